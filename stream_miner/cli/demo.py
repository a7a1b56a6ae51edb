"""`stream-miner demo`"""

import sys
import time
from contextlib import closing, suppress
from typing import Any

import click

from stream_miner.cli.options import CONNECTION, option


@click.command()
@option("--duration", "DURATION", "Stop after this long. [default: at Ctrl-C; 5s if not on a terminal]")
@option("--metrics-port", "PORT", "For the live page. [default: any free one]", type=click.IntRange(0, 65535))
@option("--topic", "NAME", "Only send the generated sales, to this topic, for a daemon of your own.")
@CONNECTION
def demo(duration: str | None, metrics_port: int | None, **values: Any) -> None:
    """Watch the daemon mine generated sales. Needs no broker, but uses one if given --brokers."""
    from stream_miner.broker.connection import Connection
    from stream_miner.cli import views
    from stream_miner.demo.session import demo_snapshots, send_sales
    from stream_miner.engine.span import parse_duration

    duration = duration or (None if sys.stdout.isatty() or values["topic"] else "5s")
    seconds = parse_duration(duration) / 1e6 if duration else float("inf")
    if values["topic"]:
        with suppress(KeyboardInterrupt):
            send_sales(Connection(**CONNECTION.given(values)), values["topic"], seconds)
        return
    snapshots = demo_snapshots(
        Connection(**CONNECTION.given(values)) if values["brokers"] else None, metrics_port or 0
    )
    with suppress(KeyboardInterrupt), closing(snapshots):
        snapshot = next(snapshots)  # the clock starts once the kernels are compiled
        end = time.monotonic() + seconds
        with views.screen(is_live=True, most_rows=10) as show:
            show(snapshot, True)
            while time.monotonic() < end:
                show(next(snapshots), True)
