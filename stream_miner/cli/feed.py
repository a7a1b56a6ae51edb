"""`stream-miner feed`"""

import logging
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from stream_miner import defaults
from stream_miner.cli.options import COLUMNS, CONNECTION, MONEY, SALES, option
from stream_miner.cli.terminal import with_progress
from stream_miner.progress import progress

log = logging.getLogger(__name__)


@click.command()
@click.argument("files", nargs=-1, required=True, type=SALES)
@option("--topic", "NAME", "Where to send the baskets.", default=defaults.INPUT_TOPIC)
@option("--batch-size", "N", "Most baskets in a message.", type=click.IntRange(1), default=1000)
@option("--pace", "N/s|Nx", "Baskets a second, or times as fast as they were sold. [default: at once]")
@COLUMNS
@option("--group-by", "COLUMN", "The store or location. Messages are keyed by it.")
@option("--user", "COLUMN", "The customer, for a daemon with a model of places. [default: not sent]")
@MONEY
@CONNECTION
def feed(**values: Any) -> None:
    """Send the baskets of files to Kafka. Nothing is sent unless every file can be read."""
    with_progress(lambda: _feed(**values))


def _feed(
    files: tuple[Path, ...],
    topic: str,
    batch_size: int,
    pace: str | None,
    group_by: str | None,
    **values: Any,
) -> None:
    from stream_miner.broker import feeder
    from stream_miner.broker.connection import Connection
    from stream_miner.broker.pace import Pace
    from stream_miner.formats.files.reader import stream_baskets
    from stream_miner.formats.files.settings import Reading
    from stream_miner.formats.files.spool import BasketSpool

    connection, replay = Connection(**CONNECTION.given(values)), Pace(pace).replay if pace else iter
    reading = Reading(group_by=group_by, user=values["user"], **COLUMNS.given(values), **MONEY.given(values))

    def messages() -> Iterator[tuple[bytes | None, bytes]]:
        sent = 0
        for baskets in replay(spool):
            progress(f"Sent {sent:,} of {spool.baskets:,} baskets")
            yield from feeder.batches(baskets, batch_size)
            sent += len(baskets)

    with closing(BasketSpool()) as spool:
        for part in stream_baskets(files, reading):
            spool.append(part)
        count = feeder.feed(connection, topic, messages())
    log.info("Sent %s baskets to %s in %s messages", f"{spool.baskets:,}", topic, f"{count:,}")
