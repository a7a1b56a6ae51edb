"""`stream-miner mine`"""

import logging
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

import click

from stream_miner.cli.options import (
    CLUSTER,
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
from stream_miner.errors import LimitError, OptionError, ShareLostError
from stream_miner.progress import progress

if TYPE_CHECKING:
    from stream_miner import Baskets, Query
    from stream_miner.engine.engine import Engine

log = logging.getLogger(__name__)
_CLUSTER_RETRIES = 3


@click.command()
@click.argument("files", nargs=-1, required=True, type=SALES)
@QUERY
@WINDOW
@GROUP_BY
@TAXONOMY
@option("--batch-size", "N", "Replay in batches, with a result after each.", type=click.IntRange(1))
@option("--algorithm", "NAME", "A classic miner in place of the engine, such as dlg or up-growth.")
@option("--max-support", "COUNT|SHARE", "With --algorithm: only items that are this rare.")
@CLUSTER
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

    paths, per_item = OUTPUTS.given(values), values["rows_per_item"] or None
    outputs.check(paths, inputs.input_files(values), with_report=not values["cluster"])
    miner, query = (_on_cluster if values["cluster"] else _in_process)(values)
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


def _in_process(values: dict[str, Any]) -> "tuple[Engine, Query]":
    from stream_miner.cli import inputs
    from stream_miner.miner import Miner

    miner = Miner(values["window"], places=values["places"], taxonomy=inputs.taxonomy_of(values))
    classic = {name: values[name] for name in ("algorithm", "max_support")}
    query = miner.query(**classic, **inputs.query_options(values))
    _replay(inputs.baskets_of(values["files"], values), miner, query, values["batch_size"])
    return miner, query


def _on_cluster(values: dict[str, Any]) -> "tuple[Engine, Query]":
    """The baskets wait on disk, from where a lost actor's are sent again."""
    from stream_miner.cli import inputs
    from stream_miner.cluster.engine import Cluster
    from stream_miner.formats.files.reader import stream_baskets
    from stream_miner.formats.files.settings import Reading
    from stream_miner.formats.files.spool import BasketSpool

    if unfit := [name for name in ("taxonomy", "algorithm", "max_support", "group_by") if values[name]]:
        raise OptionError(f"--{unfit[0].replace('_', '-')} is not available on a cluster")

    def attempt() -> "tuple[Engine, Query]":
        engine = Cluster(values["cluster"], values["shards"]).engine(values["window"], values["places"])
        query = engine.query(**inputs.query_options(values))
        for baskets in spool:
            _replay(baskets, engine, query, values["batch_size"])
        (query.rules if values["rules"] else query.itemsets)()
        return engine, query

    with closing(BasketSpool()) as spool:
        for part in stream_baskets(values["files"], Reading(**COLUMNS.given(values), **MONEY.given(values))):
            spool.append(part)
        for _ in range(_CLUSTER_RETRIES):
            try:
                return attempt()
            except ShareLostError as error:
                log.warning("%s. Starting again", error)
        return attempt()


def _replay(baskets: "Baskets", miner: "Engine", query: "Query", batch_size: int | None) -> None:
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
