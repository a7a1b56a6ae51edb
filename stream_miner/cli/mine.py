"""`stream-miner mine`"""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from stream_miner.cli.options import COLUMNS, FILE, MONEY, OUTPUTS, QUERY, option
from stream_miner.errors import LimitError

log = logging.getLogger(__name__)


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@QUERY
@option("--window", "all|N|DURATION", "Only the latest baskets, such as 100000 or 28d.", default="all")
@option(
    "--batch-size",
    "N",
    "Replay in batches, bringing the result up to date after each.",
    type=click.IntRange(1),
)
@OUTPUTS
@COLUMNS
@MONEY
def mine(files: tuple[Path, ...], window: str, batch_size: int | None, **values: Any) -> None:
    """Mine CSV, SPMF or FIMI files, plain or gzipped."""
    from rich.console import Console

    from stream_miner.cli import views
    from stream_miner.engine.engine import Engine
    from stream_miner.formats.files import read_baskets

    outputs, engine = OUTPUTS.given(values), Engine(window, places=values["places"])
    views.check_outputs(outputs, [*files, *filter(None, [values["prices"]])])
    query = engine.query(**QUERY.given(values))
    baskets = read_baskets(*files, **COLUMNS.given(values), **MONEY.given(values))
    size, retry_at = batch_size or len(baskets) or 1, 0
    for first in range(0, len(baskets), size):
        engine.update(baskets[first : first + size])
        if retry_at <= first < len(baskets) - size:
            # A window that is nearly empty can be over a limit that the full one is within.
            retry_at = 2 * first + size
            with suppress(LimitError):
                query.itemsets()
                retry_at = 0
    log.info(
        "%s baskets; --window %s %s", f"{len(engine):,}", window, views.options_line(query.options.shown())
    )
    itemsets = query.itemsets()
    views.write_outputs(outputs, itemsets, query.rules)
    if "output" not in outputs:
        Console().print(views.itemsets_view(itemsets))
