"""Which itemsets entered, left and moved between two results of one query."""

import msgspec
import numpy as np

from stream_miner.engine.arrays import Int64s
from stream_miner.engine.lists import ItemLists
from stream_miner.engine.results import GROUP, Itemsets

LISTED = 100
_LISTED_LETTERS = 20_000  # so that the lists always fit in a message


class Change(msgspec.Struct, frozen=True, omit_defaults=True):
    items: tuple[str, ...]
    before: int | None  # its rank, from 1, within its group
    after: int | None
    group: str | None = None


class Changes(msgspec.Struct, frozen=True):
    """Each list has the first of its kind, and `counts` tells how many there are in all."""

    entered: list[Change]
    left: list[Change]
    moved: list[Change]
    counts: dict[str, int]


def changes_between(before: Itemsets, after: Itemsets) -> Changes:
    if before is after:
        before = after = after[:0]
    _, was, now = np.intersect1d(_keys(before), _keys(after), assume_unique=True, return_indices=True)
    earlier, later = _ranks(before), _ranks(after)
    rank_before = np.zeros(len(after), np.int64)
    rank_before[now] = earlier[was]
    rows = {
        "entered": (rank_before == 0).nonzero()[0],
        "left": np.delete(np.arange(len(before)), was),
        "moved": ((rank_before > 0) & (rank_before != later)).nonzero()[0],
    }
    return Changes(
        _listed(after, rows["entered"], rank_before, later),
        _listed(before, rows["left"], earlier, np.zeros_like(earlier)),
        _listed(after, rows["moved"], rank_before, later),
        {kind: len(found) for kind, found in rows.items()},
    )


def _keys(rows: Itemsets) -> Int64s:
    """64-bit hashes, so that a million rows need no Python objects."""
    keys = _hashes(rows.items, "item")
    return keys + _hashes(groups, GROUP) if isinstance(groups := rows.extras.get(GROUP), ItemLists) else keys


def _hashes(lists: ItemLists, kind: str) -> Int64s:
    totals = np.zeros(len(lists.items) + 1, np.int64)
    lists.mapped(lambda name: hash(kind + name), np.int64).take(lists.items).cumsum(out=totals[1:])
    return np.diff(totals[lists.starts])


def _ranks(rows: Itemsets) -> Int64s:
    places = np.arange(len(rows))
    if not isinstance(groups := rows.extras.get(GROUP), ItemLists):
        return places + 1
    is_first = np.diff(_hashes(groups, GROUP), prepend=0) != 0
    return places + 1 - np.maximum.accumulate(places * is_first)


def _listed(rows: Itemsets, chosen: Int64s, before: Int64s, after: Int64s) -> list[Change]:
    changes, letters = [], 0
    for place, row in zip(chosen.tolist(), rows[chosen[:LISTED]], strict=False):
        group = getattr(row, GROUP, None)
        if (letters := letters + sum(len(name) + 3 for name in (*row.items, group or ""))) > _LISTED_LETTERS:
            break
        changes.append(Change(row.items, int(before[place]) or None, int(after[place]) or None, group))
    return changes
