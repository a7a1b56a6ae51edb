"""`stream-miner feed`"""

import logging
from pathlib import Path
from typing import Any

import click

from stream_miner import defaults
from stream_miner.cli.options import COLUMNS, CONNECTION, FILE, MONEY, option

log = logging.getLogger(__name__)


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@option("--topic", "NAME", "Where to send the baskets.", default=defaults.INPUT_TOPIC)
@option("--batch-size", "N", "Most baskets in a message.", type=click.IntRange(1), default=1000)
@COLUMNS
@option("--group-by", "COLUMN", "The store or location. Messages are keyed by it.")
@MONEY
@CONNECTION
def feed(files: tuple[Path, ...], topic: str, batch_size: int, group_by: str | None, **values: Any) -> None:
    """Send the baskets of files to Kafka."""
    from stream_miner.broker import feeder
    from stream_miner.broker.connection import Connection
    from stream_miner.formats.files import read_baskets

    connection = Connection(**CONNECTION.given(values))
    baskets = read_baskets(*files, group_by=group_by, **COLUMNS.given(values), **MONEY.given(values))
    messages = feeder.feed(connection, topic, feeder.batches(baskets, batch_size))
    log.info("Sent %s baskets to %s in %s messages", f"{len(baskets):,}", topic, f"{messages:,}")
