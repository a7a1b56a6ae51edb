"""What is in deploy/, against a real Prometheus and a real daemon."""

import json
import subprocess
from urllib.parse import urlencode

from live import ROOT, eventually, fetch, free_port

DEPLOY = ROOT / "deploy"


def test_the_alerts_fire_when_they_should_and_each_has_a_remedy(prometheus):
    folder = DEPLOY / "prometheus"
    for words in (["check", "config", "prometheus.yml"], ["test", "rules", "alerts.test.yml"]):
        subprocess.run(["promtool", *words], cwd=folder, check=True)
    alerts = [
        line.split()[-1] for line in (folder / "alerts.yml").read_text().splitlines() if "- alert:" in line
    ]
    assert [alert for alert in alerts if alert not in (ROOT / "docs" / "operations.md").read_text()] == []


def test_prometheus_gets_data_for_every_query_of_the_dashboard(prometheus, pipeline, tmp_path, cli):
    port, target = (
        free_port(),
        {"job_name": "stream-miner", "static_configs": [{"targets": [f"127.0.0.1:{pipeline.port}"]}]},
    )
    (tmp_path / "config.yml").write_text(
        json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [target]})
    )
    panels = json.loads((DEPLOY / "grafana" / "dashboard.json").read_text())["panels"]

    def has_data(query):
        status, text = fetch(port, f"/api/v1/query?{urlencode({'query': query})}")
        return status == 200 and json.loads(text)["data"]["result"]

    pipeline.spawn("--config", DEPLOY / "stream-miner.toml")
    flags = [f"--config.file={tmp_path}/config.yml", f"--storage.tsdb.path={tmp_path}/data"]
    with subprocess.Popen(
        [prometheus, *flags, f"--web.listen-address=127.0.0.1:{port}"], stderr=subprocess.DEVNULL
    ) as server:
        try:
            cli("demo", "--brokers", pipeline.broker.address, "--topic", pipeline.input, "--duration", "1s")
            assert len(pipeline.result().itemsets)
            for target in (target for panel in panels for target in panel["targets"]):
                eventually(lambda target=target: has_data(target["expr"]))
        finally:
            server.kill()
    subprocess.run(
        ["promtool", "check", "metrics"], input=fetch(pipeline.port, "/metrics")[1], text=True, check=True
    )
    assert {json.loads(line)["level"] for line in pipeline.log().splitlines()} <= {"info", "warning"}


def test_check_reports_the_topics_and_names_what_is_wrong(cli, pipeline, tmp_path):
    pipeline.broker.create(pipeline.input, partitions=2)
    flags = [
        "check",
        "--brokers",
        pipeline.broker.address,
        "--input-topic",
        pipeline.input,
        "--output-topic",
        pipeline.output,
    ]
    result = cli(*flags, "--config", DEPLOY / "stream-miner.toml")
    assert (
        result.exit_code,
        "has 2 partition(s)" in result.stdout,
        f"{pipeline.output} is missing" in result.stdout,
    ) == (0, True, True)
    (tmp_path / "bad.toml").write_text("[queries.a]\nmin_utilty = 5\n")
    assert "did you mean --min-utility" in cli(*flags, "--config", tmp_path / "bad.toml").stderr
    assert "did you mean STREAM_MINER_WINDOW?" in cli(*flags, STREAM_MINER_WINDWO="7d").stderr
    assert "lower --shard-count" in cli(*flags, "--shard-count", 3).stderr
    pipeline.broker.create(pipeline.output)
    assert "cleanup.policy=delete" in cli(*flags).stderr
