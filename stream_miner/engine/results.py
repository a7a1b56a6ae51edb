"""Results, held in columns. Rows become Python objects only when they are iterated over."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar, overload

import numpy as np

from stream_miner.engine.amounts import from_units
from stream_miner.engine.arrays import Codes, Floats, Int64s, occurring, starts_of, take_runs

if TYPE_CHECKING:
    import pandas
    import polars

Row = TypeVar("Row")


class Itemset(NamedTuple):
    items: tuple[str, ...]
    utility: Decimal
    count: int  # type: ignore[assignment]
    support: float


class Rule(NamedTuple):
    antecedent: tuple[str, ...]
    consequent: tuple[str, ...]
    utility: Decimal
    count: int  # type: ignore[assignment]
    support: float
    confidence: float
    lift: float


@dataclass(frozen=True, eq=False)
class ItemLists:
    """List i is the names at items[starts[i]:starts[i + 1]]."""

    names: Sequence[str]
    starts: Int64s
    items: Codes

    @classmethod
    def of(cls, lists: Iterable[Sequence[str]]) -> ItemLists:
        codes: dict[str, int] = {}
        rows = list(lists)
        items = np.fromiter((codes.setdefault(name, len(codes)) for row in rows for name in row), np.uint32)
        return cls(list(codes), starts_of(np.fromiter(map(len, rows), np.int64)), items)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rows: slice | Int64s) -> ItemLists:
        begins = self.starts[:-1][rows]
        starts = starts_of(self.starts[1:][rows] - begins)
        return ItemLists(self.names, starts, take_runs(self.items, begins, starts))

    def tolist(self) -> list[tuple[str, ...]]:
        names, starts = tuple(map(self.names.__getitem__, self.items.tolist())), self.starts.tolist()
        return list(map(names.__getitem__, map(slice, starts, starts[1:])))

    def used(self) -> Int64s:
        """The places in `names` that occur."""
        return occurring(self.items, len(self.names))


Column = ItemLists | Int64s | Floats


class Table(ABC, Generic[Row]):
    """Sized, iterable and sliceable rows, in ranked order."""

    _row: type[Row]
    places: int
    baskets: int
    counts: Int64s

    @abstractmethod
    def columns(self) -> dict[str, Column]:
        """By their names in output. `utility` is in units of 10**-places."""

    @abstractmethod
    def _take(self, rows: slice) -> Self: ...

    @property
    def supports(self) -> Floats:
        return self.counts / max(self.baskets, 1)

    def __len__(self) -> int:
        return len(self.counts)

    def __iter__(self) -> Iterator[Row]:
        for first in range(0, len(self), 10_000):
            columns: dict[str, Any] = self._take(slice(first, first + 10_000)).columns()
            lists = {name: column.tolist() for name, column in columns.items()}
            lists["utility"] = [from_units(units, self.places) for units in lists["utility"]]
            yield from map(self._row, *lists.values())

    @overload
    def __getitem__(self, rows: int) -> Row: ...
    @overload
    def __getitem__(self, rows: slice) -> Self: ...
    def __getitem__(self, rows: int | slice) -> Row | Self:
        if isinstance(rows, slice):
            return self._take(rows)
        row = range(len(self))[rows]
        return next(iter(self._take(slice(row, row + 1))))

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
        columns["utility"] = columns["utility"] / 10**self.places
        for name, column in columns.items():
            if isinstance(column, ItemLists):
                columns[name] = pandas.Series(column.tolist(), dtype=object)
        return pandas.DataFrame(columns)


@dataclass(frozen=True, eq=False, repr=False)
class Itemsets(Table[Itemset]):
    items: ItemLists
    utilities: Int64s
    counts: Int64s
    baskets: int  # support's denominator
    places: int
    all_labels: Mapping[str, str]
    options: Mapping[str, Any]
    _row = Itemset

    @property
    def labels(self) -> dict[str, str]:
        """For display, of the items in these rows that have one."""
        names = (self.items.names[place] for place in self.items.used().tolist())
        return {name: self.all_labels[name] for name in names if name in self.all_labels}

    def columns(self) -> dict[str, Column]:
        return {
            "items": self.items,
            "utility": self.utilities,
            "count": self.counts,
            "support": self.supports,
        }

    def _take(self, rows: slice) -> Itemsets:
        return replace(self, items=self.items[rows], utilities=self.utilities[rows], counts=self.counts[rows])


@dataclass(frozen=True, eq=False, repr=False)
class Rules(Table[Rule]):
    """In the order of their itemsets, then by the length and the names of the consequent."""

    antecedents: ItemLists
    consequents: ItemLists
    utilities: Int64s
    counts: Int64s
    confidences: Floats
    lifts: Floats
    baskets: int
    places: int
    _row = Rule

    def columns(self) -> dict[str, Column]:
        sides: dict[str, Column] = {"antecedent": self.antecedents, "consequent": self.consequents}
        totals = {"utility": self.utilities, "count": self.counts}
        return sides | totals | {"support": self.supports, "confidence": self.confidences, "lift": self.lifts}

    def to_mlxtend(self) -> pandas.DataFrame:
        """With the columns and frozensets of mlxtend's `association_rules`, and `utility`."""
        import pandas

        frame, implied = self.to_pandas(), self.confidences / self.lifts
        given = self.supports / self.confidences
        with np.errstate(divide="ignore", invalid="ignore"):
            conviction = np.where(self.confidences < 1, (1 - implied) / (1 - self.confidences), np.inf)
        columns = {
            "antecedents": frame["antecedent"].map(frozenset),
            "consequents": frame["consequent"].map(frozenset),
            "antecedent support": given,
            "consequent support": implied,
            **{name: frame[name] for name in ("support", "confidence", "lift")},
            "leverage": self.supports - given * implied,
            "conviction": conviction,
            "utility": frame["utility"],
        }
        return pandas.DataFrame(columns)

    def _take(self, rows: slice) -> Rules:
        return Rules(
            self.antecedents[rows],
            self.consequents[rows],
            self.utilities[rows],
            self.counts[rows],
            self.confidences[rows],
            self.lifts[rows],
            self.baskets,
            self.places,
        )
