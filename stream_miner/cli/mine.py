"""`stream-miner mine`"""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from stream_miner.cli.options import COLUMNS, MONEY, OUTPUTS, QUERY, SALES, as_flags, option
from stream_miner.cli.terminal import with_progress
from stream_miner.errors import LimitError
from stream_miner.progress import progress

log = logging.getLogger(__name__)


@click.command()
@click.argument("files", nargs=-1, required=True, type=SALES)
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
def mine(**values: Any) -> None:
    """Mine sales in CSV, Excel, Parquet, JSON Lines, SPMF or FIMI files, or - for standard input."""
    if view := with_progress(lambda: _mine(**values)):
        from rich.console import Console

        Console().print(view)


def _mine(files: tuple[Path, ...], window: str, batch_size: int | None, **values: Any) -> object:
    from stream_miner.cli import views
    from stream_miner.engine.engine import Engine
    from stream_miner.formats.files.reader import read_baskets

    outputs, engine = OUTPUTS.given(values), Engine(window, places=values["places"])
    views.check_outputs(outputs, [*files, *filter(None, [values["prices"]])])
    query = engine.query(**QUERY.given(values))
    baskets = read_baskets(*files, **COLUMNS.given(values), **MONEY.given(values))
    size, retry_at = batch_size or len(baskets) or 1, 0
    for first in range(0, len(baskets), size):
        progress(f"Mining {min(first + size, len(baskets)):,} of {len(baskets):,} baskets")
        engine.update(baskets[first : first + size])
        if retry_at <= first < len(baskets) - size:
            # A window that is nearly empty can be over a limit that the full one is within.
            retry_at = 2 * first + size
            with suppress(LimitError):
                query.itemsets()
                retry_at = 0
    options = views.options_line(query.options.shown())
    log.info("%s baskets; --window %s %s", f"{len(engine):,}", window, options)
    itemsets = query.itemsets()
    views.write_outputs(outputs, itemsets, query.rules)
    if not len(itemsets) or ("rules" in outputs and not len(query.rules())):
        log.info("No %s: %s", "rules" if len(itemsets) else "itemsets", as_flags(str(query.why_empty())))
    return views.itemsets_view(itemsets) if len(itemsets) and "output" not in outputs else None
