"""Result columns as a Polars frame."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from stream_miner.engine.results import Column, ItemLists


def to_polars(columns: Mapping[str, Column], places: int) -> pl.DataFrame:
    frame = pl.DataFrame(
        {
            name: _lists(column) if isinstance(column, ItemLists) else column
            for name, column in columns.items()
        }
    )
    return frame.with_columns(pl.col("utility").cast(pl.Decimal(38, places)) / 10**places)


def _lists(lists: ItemLists) -> pl.Series:
    names = pl.Series(lists.names, dtype=pl.String).gather(lists.items).implode()
    if not len(lists):
        return names.clear()
    runs = pl.DataFrame({"start": lists.starts[:-1], "size": np.diff(lists.starts)})
    return runs.select(pl.lit(names).list.slice(pl.col("start"), pl.col("size"))).to_series()
