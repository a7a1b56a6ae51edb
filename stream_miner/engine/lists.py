"""Columns whose cells are lists or names, held flat."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import numpy as np

from stream_miner.engine.arrays import Codes, Floats, Int64s, occurring, starts_of, take_runs


@dataclass(frozen=True, eq=False)
class ItemLists:
    """List i is the names at items[starts[i]:starts[i + 1]]."""

    names: Sequence[str]
    starts: Int64s
    items: Codes

    @classmethod
    def of(cls, lists: Iterable[Sequence[str]]) -> ItemLists:
        codes: defaultdict[str, int] = defaultdict(count().__next__)
        rows = list(lists)
        items = np.fromiter(map(codes.__getitem__, chain.from_iterable(rows)), np.uint32)
        return cls(list(codes), starts_of(np.fromiter(map(len, rows), np.int64)), items)

    @classmethod
    def joined(cls, parts: Sequence[ItemLists]) -> ItemLists:
        codes: defaultdict[str, int] = defaultdict(count().__next__)
        items = [part.mapped(codes.__getitem__, np.uint32).take(part.items) for part in parts]
        return cls(
            list(codes), starts_of(np.concatenate([part.sizes for part in parts])), np.concatenate(items)
        )

    @property
    def sizes(self) -> Int64s:
        return np.diff(self.starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rows: slice | Int64s) -> ItemLists:
        return type(self)(self.names, *_take(self.starts, self.items, rows))

    def tolist(self) -> list[Any]:
        return _cut(tuple(map(self.names.__getitem__, self.items.tolist())), self.starts)

    def used(self) -> Int64s:
        """The places in `names` that occur."""
        return occurring(self.items, len(self.names))

    def mapped(self, function: Any, kind: Any) -> Any:
        """By place in `names`: the function of each name that occurs."""
        values, used = np.zeros(len(self.names), kind), self.used()
        values[used] = [function(self.names[place]) for place in used.tolist()]
        return values


class Names(ItemLists):
    """A name or None in each cell, held as a list of one or none."""

    def tolist(self) -> list[Any]:
        return [cell[0] if cell else None for cell in super().tolist()]


@dataclass(frozen=True, eq=False)
class FloatLists:
    starts: Int64s
    values: Floats

    @classmethod
    def joined(cls, parts: Sequence[FloatLists]) -> FloatLists:
        sizes = np.concatenate([np.diff(part.starts) for part in parts])
        return cls(starts_of(sizes), np.concatenate([part.values for part in parts]))

    def __getitem__(self, rows: slice | Int64s) -> FloatLists:
        return FloatLists(*_take(self.starts, self.values, rows))

    def tolist(self) -> list[Any]:
        return _cut(tuple(self.values.tolist()), self.starts)


Column = ItemLists | FloatLists | np.ndarray[Any, Any]


def joined(parts: Sequence[Any]) -> Column:
    column: Column = np.concatenate(parts) if isinstance(parts[0], np.ndarray) else parts[0].joined(parts)
    return column


def _take(starts: Int64s, values: Any, rows: slice | Int64s) -> tuple[Int64s, Any]:
    begins = starts[:-1][rows]
    taken = starts_of(starts[1:][rows] - begins)
    return taken, take_runs(values, begins, taken)


def _cut(values: tuple[Any, ...], starts: Int64s) -> list[Any]:
    bounds = starts.tolist()
    return list(map(values.__getitem__, map(slice, bounds, bounds[1:])))
