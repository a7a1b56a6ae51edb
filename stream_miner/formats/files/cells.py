"""Columns of cells to values. Each distinct cell is converted once."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import polars as pl

from stream_miner.engine.arrays import Codes, Int64s
from stream_miner.errors import InputError
from stream_miner.formats.values import Locate, convert_distinct

Value = TypeVar("Value")
LINE, SOURCE = "line", "source"  # the columns that say where a row came from


def as_text(cells: pl.Series) -> pl.Series:
    """A missing cell is empty. A whole float has no ".0", since pandas makes floats of ids with gaps."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Duration):
        raise InputError(f"the {cells.name} column holds {cells.dtype}, where text or numbers belong")
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0").fill_null("")
    return cells.cast(pl.String).fill_null("")


def run_starts(frame: pl.DataFrame) -> Int64s:
    """The rows that differ from the one before."""
    is_first = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()), pl.int_range(pl.len()) == 0)
    return frame.select(is_first.arg_true()).to_series().to_numpy().astype(np.int64)


def distinct(cells: pl.Series) -> tuple[pl.Series, Codes]:
    """The distinct cells as text, and each cell's place among them."""
    if cells.dtype.is_numeric():
        values = cells.unique()
        places = cells.replace_strict(values, pl.int_range(len(values), dtype=pl.UInt32, eager=True))
        return as_text(values), places.to_numpy().astype(np.uint32)
    texts = as_text(cells).cast(pl.Categorical(pl.Categories.random()))
    codes = texts.to_physical().to_numpy()
    rows = np.zeros(codes.max(initial=0) + bool(len(codes)), np.int64)
    rows[codes] = np.arange(len(codes))
    return texts.gather(rows).cast(pl.String), codes


def converted(
    columns: Sequence[pl.Series], convert: Callable[..., Value], locate: Locate
) -> tuple[list[Value], Codes]:
    """convert(*cells) of each distinct row, and each row's place among them."""
    values, codes = distinct(columns[0])
    rows = [values]
    for column in columns[1:]:
        others, other_codes = distinct(column)
        pairs = pl.Series(codes.astype(np.int64) * len(others) + other_codes)
        numbers, codes = distinct(pairs)
        ours, theirs = np.divmod(numbers.cast(pl.Int64).to_numpy(), max(len(others), 1))
        rows = [*(texts.gather(ours) for texts in rows), others.gather(theirs)]
    cells = zip(*(texts.to_list() for texts in rows), strict=True)
    return convert_distinct(cells, codes, lambda row: convert(*row), locate), codes


def merged(names: list[str], codes: Codes) -> tuple[list[str], Codes]:
    """The same cells, with the names that became equal made one."""
    place_of: dict[str, int] = {}
    places = [place_of.setdefault(name, len(place_of)) for name in names]
    return list(place_of), codes if len(place_of) == len(names) else np.array(places, np.uint32).take(codes)
