"""The real commands, on a real broker."""

import json
import random
import re
import signal
import subprocess
from decimal import Decimal

import msgpack
import naive
import pytest
from live import COMMAND, PATIENCE, basket, eventually, fetch, metric
from streams import itemset_rows, rule_rows

DEFAULTS = {"top": 50, "min_length": 2, "max_length": 3, "min_support": 10}


def write_sales(path, sales, first_id):
    lines = ["basket,store,item,amount,time"] + [
        f"{first_id + number},store-{number % 7},{item},{amount},{1_700_000_000 + sale.time}"
        for number, sale in enumerate(sales)
        for item, amount in sale.amounts.items()
    ]
    path.write_text("\n".join(lines))
    return path


def test_a_file_fed_across_a_restart_gives_the_brute_force_result(pipeline, broker, cli, tmp_path):
    rng, brokers = random.Random(0), ["--brokers", broker.address]
    amounts = (
        {f"i{int(30 * rng.random() ** 2)}": Decimal(rng.randint(1, 999)) / 100 for _ in range(4)}
        for _ in range(4000)
    )
    sales = [naive.Sale(each, time=number) for number, each in enumerate(amounts)]
    watch = [COMMAND, "watch", *brokers, "--topic", pipeline.output, "--once", "--timeout", f"{PATIENCE}s"]
    with subprocess.Popen(watch, stdout=subprocess.PIPE, text=True) as started_first:
        broker.create(pipeline.input, partitions=3)
        for half in (0, 2000):
            path = write_sales(tmp_path / "sales.csv", sales[half : half + 2000], half)
            fed = cli(
                "feed", path, *brokers, "--topic", pipeline.input, "--group-by", "store", "--batch-size", 100
            )
            assert "Sent 2,000 baskets" in fed.stderr
            daemon = pipeline.spawn("--window", "2500s")
            assert pipeline.result().window.baskets == min(half + 2000, 2500)
            daemon.send_signal(signal.SIGTERM)
            assert daemon.wait(PATIENCE) == 0, pipeline.log()
        assert started_first.communicate()[0].startswith("bundles: ")
    assert {record.partition for record in broker.records(pipeline.input)} == {0, 1, 2}
    assert {record.key for record in broker.records(pipeline.input)} == {b"store-%d" % n for n in range(7)}
    for name, by in (("bundles", "utility"), ("associations", "support")):
        snapshot = pipeline.result(name)
        assert itemset_rows(snapshot.itemsets) == naive.itemsets(sales[-2500:], DEFAULTS | {"by": by})
        assert rule_rows(snapshot.rules) == naive.rules(sales[-2500:], DEFAULTS | {"by": by})
    cli("watch", *watch[2:], "--caught-up", "--output", tmp_path / "watched.jsonl")
    cli(
        "mine",
        write_sales(tmp_path / "all.csv", sales, 0),
        "--window",
        "2500s",
        "--output",
        tmp_path / "mined.jsonl",
    )
    assert (tmp_path / "watched.jsonl").read_text() == (tmp_path / "mined.jsonl").read_text()


def test_kcat_can_produce_baskets_and_read_the_result(pipeline, broker, kcat):
    with pipeline.running(window="28d", queries={"default": {"min_utility": 3}}):
        line = b'{"items": [{"item": "tea", "amount":1.10,"label":"Assam"},{"item":"jam","amount":0.40}]}\n'
        subprocess.run([kcat, "-P", "-b", broker.address, "-t", pipeline.input], input=line * 2, check=True)
        pipeline.result()
    last = [kcat, "-C", "-b", broker.address, "-t", pipeline.output, "-o", "-1", "-e", "-q", "-f", "%k %s"]
    key, value = subprocess.check_output(last, text=True).split(" ", 1)
    snapshot = json.loads(value)
    assert (key, snapshot["version"], snapshot["status"], snapshot["caught_up"]) == ("default", 1, "ok", True)
    assert snapshot["itemsets"] == [{"items": ["jam", "tea"], "utility": 3, "count": 2, "support": 1}]
    assert (snapshot["offsets"], snapshot["labels"]) == ({pipeline.input: {"0": 2}}, {"tea": "Assam"})
    assert {"baskets", "from", "to"} <= snapshot["window"].keys()


def test_metrics_and_probes(pipeline):
    pipeline.spawn("--min-utility", "1%", "--window", 50)
    eventually(lambda: fetch(pipeline.port, "/readyz")[0] == 200)
    pipeline.send(*[basket(secret_item=5, jam=1)] * 60, b"nonsense")
    pipeline.result()
    pipeline.send(basket(secret_item=5))
    eventually(lambda: metric(pipeline.port, 'fup_items_total{case="large_small",structure="tree"}'))
    expected = {
        'lag_records{partition="0"}': 0,
        "baskets_total": 61,
        "rejects_total": 1,
        "window_baskets": 50,
        "tree_items": 2,
        'result_itemsets{query="default"}': 3,
        'result_rules{query="default"}': 2,
    }
    eventually(lambda: {name: metric(pipeline.port, name) for name in expected} == expected)
    for name in (
        "last_snapshot_timestamp_seconds",
        "update_seconds_count",
        "publish_seconds_count",
        "tree_nodes",
    ):
        assert metric(pipeline.port, name) > 0
    assert "secret_item" not in fetch(pipeline.port, "/metrics")[1]
    assert [fetch(pipeline.port, path)[0] for path in ("/healthz", "/other")] == [200, 404]
    assert "http://127.0.0.1:" in pipeline.log()


def test_metrics_are_served_in_the_middle_of_a_search(pipeline):
    endless = {"items": [f"k{number}" for number in range(80)]}
    pipeline.spawn(
        "--min-utility",
        50,
        "--max-length",
        49,
        "--min-support",
        2,
        "--max-work",
        10**15,
        "--by",
        "support",
        "--top",
        1,
    )
    eventually(lambda: fetch(pipeline.port, "/readyz")[0] == 200)
    pipeline.send(endless, endless)
    eventually(lambda: metric(pipeline.port, "baskets_total") == 2)
    eventually(
        lambda: (
            metric(pipeline.port, "last_checkpoint_timestamp_seconds")
            > metric(pipeline.port, "last_snapshot_timestamp_seconds")
        )
    )
    assert {metric(pipeline.port, "baskets_total") for _ in range(50)} == {2}
    assert metric(pipeline.port, "last_checkpoint_timestamp_seconds") > metric(
        pipeline.port, "last_snapshot_timestamp_seconds"
    )


def test_dead_letters_carry_the_bytes_the_position_and_the_reason(pipeline, broker):
    mixed = msgpack.packb({"baskets": [basket(tea=1), basket(tea="much"), basket(tea=1)]})
    with pipeline.running():
        pipeline.send(b"{", mixed, None, basket(tea=1), basket(tea="1e13"))
        assert pipeline.counts() == {"tea": 3}
    letters = [(letter.value, dict(letter.headers)) for letter in broker.records(pipeline.dead)]
    assert [(value, headers["offset"]) for value, headers in letters[:2]] == [(b"{", b"0"), (mixed, b"1")]
    assert letters[1][1] == {
        "reason": b"basket 1: 'much' is not a number",
        "topic": pipeline.input.encode(),
        "partition": b"0",
        "offset": b"1",
        "baskets": b"1",
    }
    assert b"overflow" in letters[2][1]["reason"]


def test_a_configuration_file_names_queries_and_yields_to_flags(pipeline, cli, broker, tmp_path):
    config = tmp_path / "miner.toml"
    config.write_text(
        'window = 9\nplaces = 2\n[queries.cheap]\nmin_utility = 0.10\nexclude = ["jam"]\n[queries.other]\n'
    )
    pipeline.send(basket(tea="0.104", jam=1))
    pipeline.spawn("--config", config, "--window", 5)
    snapshot = pipeline.result()
    assert (snapshot.query, snapshot.window.span) == ("cheap", "5")
    assert itemset_rows(snapshot.itemsets) == [(("tea",), Decimal("0.1"), 1)]
    result = cli("watch", "--brokers", broker.address, "--topic", pipeline.output, "--query", "dear")
    assert "no query 'dear' is published; the daemon has cheap, other" in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("windw = 5", "did you mean 'window'"),
        ("[queries.a]\ntopp = 5", "query a: .*did you mean top"),
        ("=", "cannot read"),
    ],
)
def test_a_mistake_in_the_configuration_is_named(tmp_path, text, message):
    (tmp_path / "miner.toml").write_text(text)
    result = subprocess.run(
        [COMMAND, "run", "--config", "miner.toml"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 2
    assert re.search(message, result.stderr)
