"""`stream-miner run`"""

import logging
import os
import re
import signal
from pathlib import Path
from threading import Event, Thread
from typing import Any

import click

from stream_miner import defaults
from stream_miner.cli.config import QUERIES, load_config
from stream_miner.cli.options import CONNECTION, FILE, MONEY, QUERY, TAXONOMY, option
from stream_miner.errors import OptionError

log = logging.getLogger(__name__)

_BYTES = {"MB": 10**6, "GB": 10**9, "MIB": 2**20, "GIB": 2**30}


@click.command()
@option(
    "--config",
    "FILE",
    "TOML, with any of these options and [queries.NAME].",
    type=FILE,
    is_eager=True,
    callback=load_config,
    expose_value=False,
)
@option("--input-topic", "NAME", "Where baskets come from.", default=defaults.INPUT_TOPIC)
@option("--output-topic", "NAME", "Where snapshots go.", default=defaults.OUTPUT_TOPIC)
@option("--dead-letter-topic", "NAME", "Where bad messages go.", default=defaults.DEAD_LETTER_TOPIC)
@option("--state-dir", "FOLDER", "Where checkpoints are kept.", type=Path, default="state")
@option("--window", "all|N|DURATION", "The baskets to mine, such as 100000 or 28d.", default=defaults.WINDOW)
@option("--publish-every", "DURATION", "Between snapshots.", default="5s")
@option("--metrics-host", "ADDRESS", "Where HTTP listens.", default="127.0.0.1")
@option(
    "--metrics-port",
    "PORT",
    "For the live page, /metrics, /healthz and /readyz.",
    type=click.IntRange(0, 65535),
    default=9464,
)
@option("--token-file", "FILE", "Holds the token for the page's API; or set STREAM_MINER_TOKEN.", type=FILE)
@option("--max-memory", "SIZE", "Stop before the window needs more, such as 4GB. [default: all there is]")
@QUERY
@option("--group-by", "group", "Also give results for each message's group.", type=click.Choice(["group"]))
@TAXONOMY
@option("--model", "FILE", "From `places train`: follow users, and recommend. Implies --group-by.", type=FILE)
@option("--visits-topic", "NAME", "With a model: visits, GPS fixes and requests to forget.")
@option("--recommendations-topic", "NAME", "With a model.", default=defaults.RECOMMENDATIONS_TOPIC)
@MONEY
@CONNECTION
@click.pass_context
def run(context: click.Context, /, **values: Any) -> None:
    """Run the daemon: baskets in from Kafka, snapshots out."""
    stop = Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # On a thread, since the handler may interrupt code that holds the event's lock.
        signal.signal(number, lambda *_: Thread(target=stop.set).start())

    from stream_miner.broker.connection import Connection
    from stream_miner.cli.inputs import taxonomy_of
    from stream_miner.daemon.kafka_stream import KafkaStream
    from stream_miner.daemon.loop import Daemon
    from stream_miner.daemon.settings import DEFAULT_QUERIES, Settings
    from stream_miner.daemon.web import TOKEN_VARIABLE, serving
    from stream_miner.engine.span import parse_duration

    queries, prices = context.meta.get(QUERIES, {}), None
    if given := QUERY.given(values):
        queries = {"default": {}} | queries | {"default": queries.get("default", {}) | given}
    queries = {
        name: ({"per_group": True} if values["group_by"] or values["model"] else {}) | dict(query)
        for name, query in (queries or DEFAULT_QUERIES).items()
    }
    if values["prices"]:
        from stream_miner.formats.files.reader import read_prices

        prices = read_prices(values["prices"])
    model = None
    if values["model"]:
        from stream_miner.places import load_model

        model = load_model(values["model"])
    plain: tuple[str, ...] = ("state_dir", "input_topic", "output_topic", "dead_letter_topic", "window", "places")
    plain += ("visits_topic", "recommendations_topic")
    settings = Settings(
        **{name: values[name] for name in plain},
        publish_seconds=parse_duration(values["publish_every"]) / 1e6,
        queries=queries,
        taxonomy=taxonomy_of(values),
        prices=prices,
        model=model,
        max_memory_bytes=_parse_size(values["max_memory"]) if values["max_memory"] else None,
    )
    connection = Connection(**CONNECTION.given(values))
    daemon = Daemon(settings, lambda: KafkaStream(connection, settings))
    host, token = values["metrics_host"], os.environ.get(TOKEN_VARIABLE)
    if values["token_file"]:
        token = values["token_file"].read_text(errors="replace").strip()
    if token is not None and not re.fullmatch("[!-~]{16,}", token):
        raise OptionError("the token must be 16 or more ASCII characters, with no spaces")
    with serving(host, values["metrics_port"], daemon, token) as port:
        log.info("The page is at http://%s:%d/, and metrics at /metrics", host, port)
        daemon.run(stop)


def _parse_size(text: str) -> int:
    if not (match := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([MG]I?B)", text.strip().upper())):
        raise OptionError(f"max_memory must be a size such as 800MB or 4GiB, not {text!r}")
    return max(int(float(match[1]) * _BYTES[match[2]]), 1)
