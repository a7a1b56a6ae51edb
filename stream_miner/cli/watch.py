"""`stream-miner watch`"""

import logging
from contextlib import closing
from typing import Any

import click

from stream_miner import defaults
from stream_miner.cli.options import CONNECTION, OUTPUTS, VIEW, option
from stream_miner.errors import LimitError

log = logging.getLogger(__name__)


@click.command()
@option("--topic", "NAME", "The daemon's output topic.", default=defaults.OUTPUT_TOPIC)
@option("--query", "NAME", "Which query to follow. [default: the daemon's first]")
@option("--once", None, "Take the latest whole snapshot, and exit.", is_flag=True)
@option("--caught-up", None, "Wait for a snapshot that covers the input's present end.", is_flag=True)
@option("--timeout", "DURATION", "Fail after this long with no snapshot, such as 60s.")
@option("--group", "NAME", "Show one group's rows.")
@OUTPUTS
@VIEW
@CONNECTION
def watch(
    topic: str, query: str | None, once: bool, caught_up: bool, timeout: str | None, **values: Any
) -> None:
    """Follow the daemon's results."""
    from stream_miner.broker.connection import Connection
    from stream_miner.broker.subscriber import subscribe
    from stream_miner.cli import outputs, views
    from stream_miner.engine.span import parse_duration

    outputs.check(paths := OUTPUTS.given(values))
    seconds = parse_duration(timeout) / 1e6 if timeout else None
    snapshots = subscribe(
        Connection(**CONNECTION.given(values)), topic, query, caught_up=caught_up, timeout=seconds
    )
    with (
        closing(snapshots),
        views.screen(
            not once and not paths, per_item=values["rows_per_item"] or None, group=values["group"]
        ) as show,
    ):
        for snapshot in snapshots:
            if snapshot.status != "ok" and once:
                raise LimitError(f"query {snapshot.query} is {snapshot.status}")
            if snapshot.status == "ok":
                outputs.write(paths, snapshot.itemsets, lambda: snapshot.rules)  # noqa: B023
            show(snapshot, "output" not in paths)
            if once:
                return
