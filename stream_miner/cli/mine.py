"""`stream-miner mine`"""

import logging
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from stream_miner.cli.options import (
    COLUMNS,
    GROUP_BY,
    MONEY,
    OUTPUTS,
    QUERY,
    SALES,
    TAXONOMY,
    VIEW,
    WINDOW,
    as_flags,
    option,
)
from stream_miner.cli.terminal import show_with_progress
from stream_miner.errors import LimitError
from stream_miner.progress import progress

if TYPE_CHECKING:
    from stream_miner import Baskets, Miner, Query

log = logging.getLogger(__name__)


@click.command()
@click.argument("files", nargs=-1, required=True, type=SALES)
@QUERY
@WINDOW
@GROUP_BY
@TAXONOMY
@option("--batch-size", "N", "Replay in batches, with a result after each.", type=click.IntRange(1))
@option("--algorithm", "NAME", "A classic miner in place of the engine, such as dlg or up-growth.")
@option("--max-support", "COUNT|SHARE", "With --algorithm: only items that are this rare.")
@OUTPUTS
@VIEW
@COLUMNS
@MONEY
def mine(**values: Any) -> None:
    """Mine sales in CSV, Excel, Parquet, JSON Lines, SPMF or FIMI files, or - for standard input.

    With --output report.html, it writes the live page's view as one file.
    """
    show_with_progress(lambda: _mine(values))


def _mine(values: dict[str, Any]) -> object:
    from stream_miner.cli import inputs, outputs, views
    from stream_miner.miner import Miner

    paths, per_item = OUTPUTS.given(values), values["rows_per_item"] or None
    outputs.check(paths, inputs.input_files(values), with_report=True)
    miner = Miner(values["window"], places=values["places"], taxonomy=inputs.taxonomy_of(values))
    query = miner.query(algorithm=values["algorithm"], max_support=values["max_support"], **inputs.query_options(values))
    _replay(inputs.baskets_of(values["files"], values), miner, query, values["batch_size"])
    options = views.options_line(query.options.shown())
    log.info("%s baskets; --window %s %s", f"{len(miner):,}", values["window"], options)
    itemsets = query.itemsets()
    if values["algorithm"]:
        log.info("%s tried %s candidates", values["algorithm"], f"{query.events['candidates']:,}")
    outputs.write(paths, itemsets, query.rules, lambda: outputs.report(miner, query, per_item))
    if not len(itemsets) or ("rules" in paths and not len(query.rules())):
        log.info("No %s: %s", "rules" if len(itemsets) else "itemsets", as_flags(str(query.why_empty())))
    return (
        views.itemsets_view(itemsets, per_item=per_item) if len(itemsets) and "output" not in paths else None
    )


def _replay(baskets: "Baskets", miner: "Miner", query: "Query", batch_size: int | None) -> None:
    size, retry_at = batch_size or len(baskets) or 1, 0
    for first in range(0, len(baskets), size):
        progress(f"Mining {min(first + size, len(baskets)):,} of {len(baskets):,} baskets")
        miner.update(baskets[first : first + size])
        if retry_at <= first < len(baskets) - size:
            # A window that is nearly empty can be over a limit that the full one is within.
            retry_at = 2 * first + size
            with suppress(LimitError):
                query.itemsets()
                retry_at = 0
