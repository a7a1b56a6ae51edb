"""Result columns as a Polars frame."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from stream_miner.engine.lists import Column, FloatLists, Names
from stream_miner.engine.results import is_money


def to_polars(columns: Mapping[str, Column], places: int) -> pl.DataFrame:
    frame = pl.DataFrame({name: _series(column) for name, column in columns.items()})
    return frame.with_columns(pl.col(*filter(is_money, columns)).cast(pl.Decimal(38, places)) / 10**places)


def _series(column: Column) -> pl.Series:
    if isinstance(column, np.ndarray):
        return pl.Series(column)
    if isinstance(column, FloatLists):
        values = pl.Series(column.values).implode()
    else:
        values = pl.Series(list(column.names), dtype=pl.String).gather(column.items).implode()
    runs = pl.DataFrame({"start": column.starts[:-1], "size": np.diff(column.starts)})
    lists = (
        runs.select(pl.lit(values).list.slice("start", "size")).to_series() if len(runs) else values.clear()
    )
    return lists.list.first() if isinstance(column, Names) else lists
