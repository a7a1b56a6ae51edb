"""Columns of text to numbers. Each distinct value is converted once, by the same code as in messages."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import polars as pl

from stream_miner.engine.arrays import Codes
from stream_miner.errors import InputError

Value = TypeVar("Value")
Locate = Callable[[int], str]  # from a row to where a user finds it, such as "sales.csv, line 7"


def distinct(cells: pl.Series) -> tuple[list[str], Codes]:
    """The distinct texts, and each cell's place among them. A missing cell is empty."""
    texts = cells.cast(pl.String).fill_null("")
    values = texts.unique()
    return values.to_list(), texts.cast(pl.Enum(values)).to_physical().to_numpy().astype(np.uint32)


def converted(
    columns: Sequence[pl.Series], convert: Callable[..., Value], locate: Locate
) -> tuple[list[Value], Codes]:
    """convert(*cells) of each distinct row, and each row's place among them."""
    joined = columns[0]
    if len(columns) > 1:
        texts = (column.cast(pl.String).fill_null("") for column in columns)
        joined = pl.select(pl.concat_str(*texts, separator="\0")).to_series()
    values, codes = distinct(joined)
    results: list[Any] = []
    faults: dict[int, InputError] = {}
    for value in values:
        try:
            results.append(convert(*value.split("\0", len(columns) - 1)))
        except InputError as error:
            faults[len(results)] = error
            results.append(None)
    if faults:
        rows = np.isin(codes, list(faults)).nonzero()[0]
        others = f" ({len(rows) - 1:,} more like it)" if len(rows) > 1 else ""
        raise InputError(f"{locate(int(rows[0]))}: {faults[int(codes[rows[0]])]}{others}")
    return results, codes


def merged(names: list[str], codes: Codes) -> tuple[list[str], Codes]:
    """The same cells with the names sorted, and those that became equal made one."""
    unique = sorted(set(names))
    place_of = dict(zip(unique, range(len(unique)), strict=True))
    return unique, np.array([place_of[name] for name in names], np.uint32)[codes]
