"""Baskets in columns: the one form in which sales enter the engine."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import chain, count, pairwise
from typing import Any, NamedTuple, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from stream_miner.engine.amounts import MAX_TOTAL, from_units, overflow
from stream_miner.engine.arrays import Codes, Int64s, Records, occurring, record, starts_of, take_runs
from stream_miner.engine.compiled import kernel
from stream_miner.errors import InputError

MAX_LINES = 50_000
NO_TIME = -(2**63)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TEXT = np.dtypes.StringDType()
Texts: TypeAlias = np.ndarray[Any, Any]

DETAILS = record(
    time=np.int64,  # microseconds since 1970 UTC, or NO_TIME
    order=np.int64,  # "the latest N" are those with the highest order, then the latest to arrive
    is_return=np.bool_,
    time_stated=np.bool_,  # false where the time was filled in on receipt
)


def to_datetime(time: int) -> datetime | None:
    return None if time == NO_TIME else EPOCH + timedelta(microseconds=int(time))


class Basket(NamedTuple):
    """One basket, for reading."""

    amounts: dict[str, Decimal]
    id: str | None
    group: str | None
    time: datetime | None
    is_return: bool


@dataclass(frozen=True, eq=False, repr=False)
class Baskets:
    """A sequence of baskets. Basket i holds lines starts[i] to starts[i + 1], one for each item."""

    names: Sequence[str]
    labels: Mapping[str, str]
    starts: Int64s
    items: Codes  # positions in `names`
    amounts: Int64s
    details: Records
    ids: Texts  # empty where there is none
    groups: Texts
    places: int
    has_money: bool
    users: Texts | None = None  # only on the way in: a window does not keep them

    @classmethod
    def from_lines(
        cls,
        names: Sequence[str],
        sizes: ArrayLike,
        items: ArrayLike,
        amounts: ArrayLike,
        *,
        places: int,
        has_money: bool,
        labels: Mapping[str, str] | None = None,
        ids: ArrayLike = "",
        groups: ArrayLike = "",
        users: ArrayLike | None = None,
        times: ArrayLike = NO_TIME,
        returns: ArrayLike = False,
    ) -> Baskets:
        """Baskets of sizes[i] consecutive lines each. Lines of one item are added up."""
        starts = starts_of(np.asarray(sizes, np.int64))
        size = len(starts) - 1
        if (longest := np.diff(starts).max(initial=0)) > MAX_LINES:
            raise InputError(f"a basket has {longest:,} lines, and the limit is {MAX_LINES:,}")
        codes, units = np.array(items, np.uint32), np.array(amounts, np.int64)
        if not _merge_lines(starts, codes, units, np.zeros(len(names), np.uint32)):
            raise overflow("the total of a basket", places)
        details = np.zeros(size, DETAILS)
        details["time"], details["is_return"] = times, returns
        details["time_stated"] = details["time"] != NO_TIME
        ids, groups = (np.broadcast_to(np.asarray(texts, TEXT), size) for texts in (ids, groups))
        lines = slice(starts[-1])
        return cls(
            names,
            labels or {},
            starts,
            codes[lines],
            units[lines],
            details,
            ids,
            groups,
            places,
            has_money,
            None if users is None else np.broadcast_to(np.asarray(users, TEXT), size),
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Baskets]) -> Baskets:
        """One or more parts, which must agree on `places`, end to end."""
        if len(parts) == 1:
            return parts[0]
        names, items = parts[0].names, [part.items for part in parts]
        if any(part.names is not names for part in parts):
            parts = [part.trimmed() for part in parts]
            code_of: defaultdict[str, int] = defaultdict(count().__next__)
            items = [
                np.fromiter(map(code_of.__getitem__, part.names), np.uint32).take(part.items)
                for part in parts
            ]
            names = list(code_of)
        return cls(
            names,
            dict(chain.from_iterable(part.labels.items() for part in parts)),
            starts_of(np.concatenate([np.diff(part.starts) for part in parts])),
            np.concatenate(items),
            np.concatenate([part.amounts for part in parts]),
            np.concatenate([part.details for part in parts], dtype=DETAILS),
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.groups for part in parts]),
            parts[0].places,
            any(part.has_money for part in parts),
            np.concatenate(
                [np.zeros(len(part), TEXT) if part.users is None else part.users for part in parts]
            )
            if any(part.users is not None for part in parts)
            else None,
        )

    def __len__(self) -> int:
        return len(self.details)

    def __repr__(self) -> str:
        return f"<Baskets: {len(self):,} baskets, {len(self.items):,} lines>"

    def __iter__(self) -> Iterator[Basket]:
        return map(self._basket, range(len(self)))

    @overload
    def __getitem__(self, which: int) -> Basket: ...
    @overload
    def __getitem__(self, which: slice | Int64s) -> Baskets: ...
    def __getitem__(self, which: int | slice | Int64s) -> Basket | Baskets:
        if isinstance(which, int | np.integer):
            return self._basket(range(len(self))[which])
        if isinstance(which, slice) and which.step in (None, 1):
            first, last, _ = which.indices(len(self))
            starts = self.starts[first : max(first, last) + 1]
            lines, starts = slice(starts[0], starts[-1]), starts - starts[0]
            items, amounts, details = self.items[lines], self.amounts[lines], self.details[which]
        else:
            which = np.arange(len(self))[which] if isinstance(which, slice) else which
            begins = self.starts[:-1][which]
            starts, details = starts_of(self.starts[1:][which] - begins), self.details.take(which)
            items, amounts = take_runs(self.items, begins, starts), take_runs(self.amounts, begins, starts)
        return Baskets(
            self.names,
            self.labels,
            starts,
            items,
            amounts,
            details,
            self.ids[which],
            self.groups[which],
            self.places,
            self.has_money,
            None if self.users is None else self.users[which],
        )

    def trimmed(self) -> Baskets:
        """The same baskets, without the names and labels that they do not use."""
        codes = occurring(self.items, len(self.names))
        renumbered = np.empty(len(self.names), np.uint32)
        renumbered[codes] = np.arange(len(codes))
        names = list(map(self.names.__getitem__, codes.tolist()))
        labels = {name: self.labels[name] for name in names if name in self.labels} if self.labels else {}
        return replace(self, names=names, labels=labels, items=renumbered.take(self.items))

    def by_group(self) -> Iterator[tuple[str, Baskets]]:
        """Each group's baskets, in their order. Those with no group are under the empty name."""
        place_of: defaultdict[str, int] = defaultdict(count().__next__)
        places = np.fromiter(map(place_of.__getitem__, self.groups.tolist()), np.int64, len(self))
        in_order = self[places.argsort(kind="stable")] if len(place_of) > 1 else self
        for group, (first, last) in zip(
            place_of, pairwise(starts_of(np.bincount(places)).tolist()), strict=True
        ):
            yield group, in_order[first:last]

    def _basket(self, index: int) -> Basket:
        lines, details = slice(*self.starts[index : index + 2]), self.details[index]
        pairs = zip(self.items[lines].tolist(), self.amounts[lines].tolist(), strict=True)
        return Basket(
            {self.names[item]: from_units(units, self.places) for item, units in pairs},
            self.ids[index] or None,
            self.groups[index] or None,
            to_datetime(details["time"]),
            bool(details["is_return"]),
        )


@kernel
def _merge_lines(starts: Int64s, items: Codes, amounts: Int64s, line_after: Codes) -> bool:
    """Add up repeated items in place. False if a basket's total is too large."""
    kept = begin = 0
    for basket in range(len(starts) - 1):
        end, magnitude = starts[basket + 1], 0
        for line in range(begin, end):
            item, amount = items[line], amounts[line]
            if not -MAX_TOTAL <= amount <= MAX_TOTAL or magnitude + abs(amount) > MAX_TOTAL:
                return False
            magnitude += abs(amount)
            if line_after[item] > starts[basket]:
                amounts[line_after[item] - 1] += amount
            else:
                line_after[item], items[kept], amounts[kept] = kept + 1, item, amount
                kept += 1
        begin, starts[basket + 1] = end, kept
    return True
