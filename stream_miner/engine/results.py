"""Results, held in columns. Rows become Python objects only when they are iterated over."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import namedtuple
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np

from stream_miner.engine.amounts import from_units
from stream_miner.engine.arrays import Floats, Int64s
from stream_miner.engine.lists import Column, FloatLists, ItemLists, Names, joined

if TYPE_CHECKING:
    import pandas
    import polars

GROUP = "group"


def is_money(column: str) -> bool:
    return column.endswith("utility")


@cache
def _row_type(table: str, columns: tuple[str, ...]) -> Any:
    return namedtuple(table.removesuffix("s"), columns)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Table(ABC):
    """Sized, iterable and sliceable rows, in ranked order. A row is a named tuple of its columns."""

    utilities: Int64s
    counts: Int64s
    baskets: int | Int64s  # support's denominator; one for each row where there are groups
    places: int
    extras: Mapping[str, Column] = field(default_factory=dict)  # measures, and the group

    @abstractmethod
    def columns(self) -> dict[str, Column]:
        """By their names in output. Money is in units of 10**-places."""

    @classmethod
    def of_groups(cls, tables: Mapping[str | None, Self]) -> Self:
        """One table after another, with each row's group."""
        sizes = [len(table) for table in tables.values()]
        groups = Names.of([] if name is None else [name] for name in tables)
        whole = cls.joined(list(tables.values()))
        return replace(
            whole,
            baskets=np.repeat([table.baskets for table in tables.values()], sizes),
            extras={**whole.extras, GROUP: groups[np.repeat(np.arange(len(sizes)), sizes)]},
        )

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        filled = [table for table in tables if len(table)] or tables[:1]
        columns = {name: joined([getattr(table, name) for table in filled]) for name in filled[0]._by_row()}
        extras = {name: joined([table.extras[name] for table in filled]) for name in filled[0].extras}
        return replace(filled[0], extras=extras, **columns)  # type: ignore[arg-type]

    @property
    def supports(self) -> Floats:
        supports: Floats = self.counts / np.maximum(self.baskets, 1)
        return supports

    @property
    def groups(self) -> list[str]:
        """Those that have rows."""
        column = self.extras.get(GROUP)
        return sorted(column.names[place] for place in column.used()) if isinstance(column, Names) else []

    def of_group(self, name: str | None) -> Self:
        """One group's rows, or with None the overall ones."""
        if not isinstance(column := self.extras.get(GROUP), Names):
            return self if name is None else self[:0]
        is_in = column.sizes == (name is not None)
        if name is not None:
            is_in[is_in] = column.mapped(name.__eq__, np.bool_).take(column.items)
        rows: Int64s = is_in.nonzero()[0]
        return self[rows]

    def __len__(self) -> int:
        return len(self.counts)

    def __iter__(self) -> Iterator[Any]:
        for first in range(0, len(self), 10_000):
            lists = {name: column.tolist() for name, column in self[first : first + 10_000].columns().items()}
            for name in filter(is_money, lists):
                lists[name] = [from_units(units, self.places) for units in lists[name]]
            yield from map(_row_type(type(self).__name__, tuple(lists)), *lists.values())

    @overload
    def __getitem__(self, rows: int) -> Any: ...
    @overload
    def __getitem__(self, rows: slice | Int64s) -> Self: ...
    def __getitem__(self, rows: int | slice | Int64s) -> Any:
        if isinstance(rows, int | np.integer):
            row = range(len(self))[rows]
            return next(iter(self[row : row + 1]))
        extras = {name: column[rows] for name, column in self.extras.items()}
        return replace(self, extras=extras, **{name: getattr(self, name)[rows] for name in self._by_row()})

    def __repr__(self) -> str:
        rows = "".join(f"\n  {row}" for row in self[:5]) + ("\n  ..." if len(self) > 5 else "")
        return f"<{type(self).__name__}: {len(self):,}{rows}>"

    def to_polars(self) -> polars.DataFrame:
        """Items are lists of strings, and utility is an exact decimal."""
        from stream_miner.engine.frames import to_polars

        return to_polars(self.columns(), self.places)

    def to_pandas(self) -> pandas.DataFrame:
        """Items are tuples of strings, and utility is a float."""
        import pandas

        columns: dict[str, Any] = self.columns()
        for name, column in columns.items():
            if not isinstance(column, np.ndarray):
                columns[name] = pandas.Series(column.tolist(), dtype=object)
            elif is_money(name):
                columns[name] = column / 10**self.places
        return pandas.DataFrame(columns)

    def _by_row(self) -> list[str]:
        """The fields that have a value for each row."""
        kinds = (ItemLists, FloatLists, np.ndarray)
        return [each.name for each in fields(self) if isinstance(getattr(self, each.name), kinds)]

    def _totals(self) -> dict[str, Column]:
        return {"utility": self.utilities, "count": self.counts, "support": self.supports}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Itemsets(Table):
    items: ItemLists
    all_labels: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def labels(self) -> dict[str, str]:
        """For display, of the items in these rows that have one."""
        names = (self.items.names[place] for place in self.items.used().tolist())
        return {name: self.all_labels[name] for name in names if name in self.all_labels}

    def in_order(self, by: str) -> Itemsets:
        """As all output is, and each once."""
        values = (self.counts if by == "support" else self.utilities).tolist()
        row_of = {(-values[row], len(items), items): row for row, items in enumerate(self.items.tolist())}
        rows: Int64s = np.array([row_of[key] for key in sorted(row_of)], np.int64)
        return self[rows]

    def columns(self) -> dict[str, Column]:
        return {"items": self.items, **self._totals(), **self.extras}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rules(Table):
    """In the order of their itemsets, then by the length and the names of the consequent."""

    antecedents: ItemLists
    consequents: ItemLists
    confidences: Floats
    lifts: Floats

    @property
    def leverages(self) -> Floats:
        leverages: Floats = self.supports * (1 - 1 / self.lifts)
        return leverages

    @property
    def convictions(self) -> Floats:
        """Infinite for a rule that always holds."""
        misses, by_chance = 1 - self.confidences, 1 - self.confidences / self.lifts
        convictions: Floats = np.divide(by_chance, misses, out=np.full(len(self), np.inf), where=misses > 0)
        return convictions

    def columns(self) -> dict[str, Column]:
        sides = {"antecedent": self.antecedents, "consequent": self.consequents}
        return {**sides, **self._totals(), "confidence": self.confidences, "lift": self.lifts, **self.extras}

    def to_mlxtend(self) -> pandas.DataFrame:
        """With the columns and frozensets of mlxtend's `association_rules`, and the totals."""
        frame = self.to_pandas().assign(leverage=self.leverages, conviction=self.convictions)
        frame.insert(2, "antecedent support", self.supports / self.confidences)
        frame.insert(3, "consequent support", self.confidences / self.lifts)
        for side in ("consequent", "antecedent"):
            frame.insert(0, f"{side}s", frame.pop(side).map(frozenset))
        return frame
