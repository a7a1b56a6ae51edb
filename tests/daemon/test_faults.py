"""What can go wrong around a running daemon, on a real broker."""

import json
import random
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import closing, nullcontext
from pathlib import Path
from threading import Event

import pytest
from kafka import KafkaConsumer, TopicPartition
from live import PATIENCE, ROOT, basket, eventually, fetch
from streams import itemset_rows

from stream_miner import BrokerError, CheckpointError, LimitError, subscribe
from stream_miner.broker import publisher
from stream_miner.daemon import loop, memory
from stream_miner.daemon.kafka_stream import KafkaStream
from stream_miner.daemon.state import State
from stream_miner.errors import BrokerUnavailableError

TEA = basket(tea=1)
EAGER_COMPACTION = {"cleanup_policy": "compact", "segment_ms": 100, "min_cleanable_dirty_ratio": 0.01}
STEPS = [
    (State, "apply"),
    (KafkaStream, "reject"),
    (State, "commit"),
    (KafkaStream, "publish"),
    (KafkaStream, "acknowledge"),
]


class CrashError(Exception):
    pass


@pytest.mark.parametrize("failure", [CrashError, BrokerUnavailableError])
def test_a_failure_around_each_step_of_the_commit_counts_every_record_once(
    pipeline, broker, monkeypatch, failure
):
    rng, sent, bad = random.Random(0), 0, 0
    broker.create(pipeline.input, partitions=2)
    steps = STEPS if failure is CrashError else [step for step in STEPS if step[0] is KafkaStream]
    for owner, name, is_after in [(*step, is_after) for step in steps for is_after in (False, True)]:
        stop, step = Event(), getattr(owner, name)

        def failing(*arguments, owner=owner, name=name, step=step, is_after=is_after, stop=stop):
            if is_after:
                step(*arguments)
            if failure is CrashError:
                raise failure
            setattr(owner, name, lambda *again: (step(*again), stop.set()))
            raise failure

        size = rng.randint(1, 9)
        pipeline.send(*[TEA] * size, b"bad %d" % bad, partition=rng.randrange(2))
        sent, bad = sent + size, bad + 1
        with (
            monkeypatch.context() as patch,
            pytest.raises(CrashError) if failure is CrashError else nullcontext(),
        ):
            patch.setattr(owner, name, failing)
            pipeline.daemon().run(stop)
    with pipeline.running():
        assert pipeline.counts() == {"tea": sent}
    records = broker.records(pipeline.input)
    for record in broker.records(pipeline.output):
        snapshot = json.loads(record.value)
        covered = [r for r in records if r.offset < snapshot["offsets"][pipeline.input][str(r.partition)]]
        assert snapshot["window"]["baskets"] == sum(not r.value.startswith(b"bad") for r in covered)
    assert {letter.value for letter in broker.records(pipeline.dead)} == {b"bad %d" % n for n in range(bad)}


def test_a_short_run_of_chaos(broker):
    command = [sys.executable, ROOT / "scripts" / "chaos", "--kills", "6", "--broker-restarts", "1"]
    assert "exact snapshots" in subprocess.check_output(command, text=True, timeout=2 * PATIENCE)


def test_a_broker_that_is_down_at_the_start_or_midway_is_waited_for(pipeline, broker):
    def wait_for(status):
        eventually(lambda: fetch(pipeline.port, "/readyz")[0] == status)

    broker.stop()
    try:
        daemon = pipeline.spawn("--min-utility", 0)
        eventually(lambda: "no Kafka broker answers" in pipeline.log())
        for count in (1, 2):
            wait_for(503)
            assert fetch(pipeline.port, "/healthz")[0] == 200
            broker.start()
            wait_for(200)
            pipeline.send(TEA)
            assert pipeline.counts() == {"tea": count}
            broker.stop()
        daemon.terminate()
        assert daemon.wait(PATIENCE) == 0
    finally:
        broker.stop()
        broker.start()


def test_offsets_that_aged_out_stop_it(pipeline, broker):
    with pipeline.running():
        pipeline.send(TEA)
        pipeline.result()
    pipeline.send(TEA, TEA)
    with broker.admin() as admin:
        admin.delete_records({TopicPartition(pipeline.input, 0): 2})
    with pytest.raises(CheckpointError, match=r"from offset 1, but its oldest is now 2.*retention.*Move"):
        pipeline.daemon().run(Event())


def test_a_topic_that_was_recreated_stops_it(pipeline, broker):
    with pytest.raises(CheckpointError, match=r"it was deleted.*Move"), pipeline.running() as daemon:
        pipeline.send(TEA)
        pipeline.result()
        with broker.admin() as admin:
            admin.delete_topics([pipeline.input])
        eventually(daemon.outcome.done)
    pipeline.send(TEA, TEA, TEA)
    with pytest.raises(CheckpointError, match="it was deleted"):
        pipeline.daemon().run(Event())


def test_added_partitions_are_picked_up(pipeline, broker):
    with pipeline.running():
        pipeline.send(TEA)
        pipeline.result()
        with broker.admin() as admin:
            admin.create_partitions({pipeline.input: 3})
            eventually(lambda: len(admin.describe_topics([pipeline.input])[0]["partitions"]) == 3)
        pipeline.send(TEA, partition=2)
        assert pipeline.counts() == {"tea": 2}
    with broker.admin() as admin:
        committed = admin.list_group_offsets(pipeline.output)[pipeline.output]
    assert {where.partition: position.offset for where, position in committed.items()} == {0: 1, 1: 0, 2: 1}


def test_a_second_writer_is_refused_and_the_first_goes_on(pipeline, tmp_path):
    with pipeline.running():
        for folder in (
            tmp_path / "other",
            shutil.copytree(
                tmp_path / "state", tmp_path / "copy", ignore=lambda *_: ["checkpoint.draft.json"]
            ),
        ):
            with pytest.raises(BrokerError, match="another daemon"):
                pipeline.daemon(state_dir=folder).run(Event())
        pipeline.send(TEA)
        assert pipeline.counts() == {"tea": 1}
    with pipeline.running(state_dir=tmp_path / "other"):
        assert pipeline.counts() == {"tea": 1}


def test_an_output_topic_that_would_expire_results_is_refused(pipeline, broker):
    broker.create(pipeline.output, cleanup_policy="compact,delete")
    with pytest.raises(BrokerError, match="set it to `compact`"):
        pipeline.daemon().run(Event())


def test_a_restart_with_other_queries_keeps_the_baskets_and_retires_the_old(pipeline, broker):
    with pipeline.running():
        pipeline.send(basket(tea=1, jam=2))
        pipeline.result()
    with broker.admin() as admin:
        admin.delete_records({TopicPartition(pipeline.input, 0): 1})
    with pipeline.running(queries={"dear": {"min_utility": 3}}):
        assert itemset_rows(pipeline.result().itemsets) == [(("jam", "tea"), 3, 1)]
    assert [record.value for record in broker.records(pipeline.output) if record.key == b"all"][-1] is None


def test_a_late_subscriber_gets_a_million_itemsets_despite_compaction(pipeline, broker, monkeypatch):
    monkeypatch.setattr(publisher, "GRACE_SECONDS", 0)
    broker.create(pipeline.output, delete_retention_ms=100, **EAGER_COMPACTION)
    with broker.producer() as producer:
        producer.send(pipeline.output, b"left by a crash", b"all/orphan/0").get()
    items = list("abcdefghijklmnopqrst")
    # Each item is also left out once, so that no rule is certain and the itemsets fill the snapshot.
    wide = {"baskets": [{"items": [item for item in items if item != missing]} for missing in ["", *items]]}

    def generations():
        chunks = [
            record.key for record in broker.records(pipeline.output) if b"/" in record.key and record.value
        ]
        return {key.split(b"/")[1] for key in chunks}

    with pipeline.running(queries={"all": {"min_utility": 0, "min_confidence": 1, "max_results": 10**8}}):
        for _ in range(3):
            pipeline.send({"items": items[:12]})
            assert len(pipeline.result().itemsets) == 2**12 - 1
        eventually(lambda: len(kept := generations()) == 2 and b"orphan" not in kept)
        pipeline.send(wide)
        snapshot = pipeline.result()
    assert len(snapshot.itemsets) == 2**20 - 1
    assert snapshot.itemsets[-1] == (tuple(items), 20, 1, 1 / 24)


def test_aborted_records_never_count_even_once_their_markers_are_compacted(pipeline, broker):
    broker.create(pipeline.input, delete_retention_ms=1, **EAGER_COMPACTION)
    with broker.producer(transactional_id=pipeline.input) as producer:
        producer.init_transactions()
        for item, finish in [("tea", "commit"), ("jam", "abort"), ("tea", "commit"), ("jam", "abort")]:
            producer.begin_transaction()
            producer.send(pipeline.input, json.dumps(basket(**{item: 1})).encode(), uuid.uuid4().bytes).get()
            getattr(producer, f"{finish}_transaction")()
        # A successor aborts this one with a marker of a new epoch, which compaction keeps, empty.
        producer.begin_transaction()
        producer.send(pipeline.input, json.dumps(basket(jam=1)).encode(), b"unfinished").get()
        with broker.producer(transactional_id=pipeline.input) as successor:
            successor.init_transactions()
    with pipeline.running():
        assert pipeline.counts() == {"tea": 2}
    shutil.rmtree(pipeline.folder / "state")

    def stock_client_is_stuck():
        pipeline.send(None)  # rolls the segment, so that it can be cleaned
        time.sleep(0.3)
        with closing(
            KafkaConsumer(bootstrap_servers=broker.address, isolation_level="read_committed")
        ) as consumer:
            consumer.assign([where := TopicPartition(pipeline.input, 0)])
            consumer.seek(where, 0)
            try:
                while consumer.poll(timeout_ms=300):
                    pass
            except RuntimeError:
                return True
        return False

    eventually(stock_client_is_stuck)
    with pipeline.running():
        pipeline.send(TEA)
        assert pipeline.counts() == {"tea": 3}


def test_every_codec_is_read(pipeline):
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        pipeline.send({"baskets": [TEA] * 100}, compression_type=codec)
    with pipeline.running():
        assert pipeline.counts() == {"tea": 400}


def test_a_message_too_large_for_the_dead_letter_topic_is_cut_and_says_so(pipeline, broker):
    broker.create(pipeline.input, max_message_bytes=2**23)
    broker.create(pipeline.dead)
    pipeline.send(b"x" * 5_000_000, TEA)
    with pipeline.running():
        assert pipeline.counts() == {"tea": 1}
    [letter] = broker.records(pipeline.dead)
    assert dict(letter.headers)["original_bytes"] == b"5000000"


def test_a_query_over_its_limit_says_so_holds_up_nothing_and_recovers(pipeline, broker, cli):
    queries = {
        "wide": {"min_utility": "1%", "max_results": 1000},
        "narrow": {"min_utility": 1, "max_length": 1},
    }
    with pipeline.running(queries=queries, window="2"):
        pipeline.send({"items": [f"k{number}" for number in range(40)]})
        wide = pipeline.result("wide")
        assert ("max_results" in wide.status, len(wide.itemsets)) == (True, 0)
        assert len(pipeline.result("narrow").itemsets) == 40
        assert cli("watch", "--brokers", broker.address, "--topic", pipeline.output, "--once").exit_code == 1
        pipeline.send(TEA, TEA)
        assert len(pipeline.result("wide", where=lambda snapshot: snapshot.status == "ok").itemsets) == 1


def test_snapshots_say_when_they_are_behind(pipeline, broker, monkeypatch):
    monkeypatch.setattr(loop, "_DRAIN_SECONDS", -1)
    pipeline.send(TEA)
    with pipeline.running():
        assert pipeline.result(where=lambda snapshot: snapshot.caught_up).window.baskets == 1
    assert json.loads(broker.records(pipeline.output)[0].value)["caught_up"] is False


def test_a_window_that_outgrows_its_memory_stops_it_and_loses_nothing(pipeline):
    pipeline.send(*[{"baskets": [TEA] * 1000}] * 5)
    with pytest.raises(LimitError, match="Shorten window, or raise max_memory"):
        pipeline.daemon(max_memory_bytes=memory.BASE_BYTES + 10**5).run(Event())
    with pipeline.running():
        assert pipeline.counts() == {"tea": 5000}


def test_a_snapshot_that_does_not_verify_is_never_given_and_format_1_still_reads(pipeline, broker):
    fixture = json.loads((Path(__file__).parents[1] / "fixtures" / "snapshots-1.json").read_text())
    broker.create(pipeline.output, cleanup_policy="compact")
    with broker.producer() as producer:
        for records in fixture.values():
            for key, value in records:
                producer.send(pipeline.output, value.encode(), key.encode()).get()
            snapshot = next(subscribe(broker.address, pipeline.output, timeout=PATIENCE))
            assert itemset_rows(snapshot.itemsets) == [(("jam", "tea"), 3.5, 1), (("tea",), 2.5, 1)]
            assert (len(snapshot.rules), snapshot.labels, snapshot.window.baskets) == (2, {"tea": "Assam"}, 1)
        producer.send(pipeline.output, b"damaged", records[0][0].encode()).get()
    with pytest.raises(BrokerError, match="not whole"):
        next(subscribe(broker.address, pipeline.output, timeout=1))
