"""Exact totals of any itemsets, from bit vectors over the baskets that can hold them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_miner.engine.admission import Stored
from stream_miner.engine.arrays import Codes, Int32s, Int64s, Records, record
from stream_miner.engine.bitmaps import Bitmaps
from stream_miner.engine.columns import add_amounts, intersect, load_columns, lowest_bit
from stream_miner.engine.compiled import inline, kernel
from stream_miner.engine.lists import ItemLists
from stream_miner.engine.threads import shares, side_by_side
from stream_miner.engine.window import Window

EXAMPLES = 3
SPREAD = record(largest=np.int64, positive=np.int64, squares=np.float64)  # of its utility in each basket
_BASKETS_AT_ONCE = 4096
_CHECKS_FOR_A_THREAD = 20_000_000  # of one itemset in one basket


class Totals(NamedTuple):
    """Itemset i is items[starts[i]:starts[i + 1]], and is never empty."""

    starts: Int64s
    items: Codes
    counts: Int64s
    utilities: Int64s  # empty if they are not wanted

    @classmethod
    def zero(cls, starts: Int64s, items: Codes, *, with_utility: bool) -> "Totals":
        count = len(starts) - 1
        return cls(starts, items, np.zeros(count, np.int64), np.zeros(count * with_utility, np.int64))


class Profile(NamedTuple):
    """How each itemset's utility is spread over its items, its baskets and the window."""

    by_item: Int64s  # in step with the items
    baskets: Records  # a SPREAD for each itemset
    examples: Int64s  # a row for each itemset: the latest baskets that count, or -1
    period_of: NDArray[np.uint8]  # by basket; empty if trends are not wanted
    trends: Int64s  # by itemset and period: the utility and the count

    @classmethod
    def zero(cls, lists: ItemLists, period_of: NDArray[np.uint8] | None = None) -> "Profile":
        period_of = np.zeros(0, np.uint8) if period_of is None else period_of
        return cls(
            np.zeros(len(lists.items), np.int64),
            np.zeros(len(lists), SPREAD),
            np.full((len(lists), EXAMPLES), -1),
            period_of,
            np.zeros((len(lists), int(period_of.max()) + 1 if len(period_of) else 0, 2), np.int64),
        )


def add_window(
    totals: Totals, members: Int64s, window: Window, bitmaps: Bitmaps, profile: Profile | None = None
) -> None:
    """Add the whole window to some itemsets."""
    column_of = np.zeros(len(window.ledger.counts), np.int32)
    for group, baskets in by_rarest(totals, members, window, bitmaps):
        add_baskets(totals, group, window.stored, baskets, +1, column_of, profile)


def by_rarest(
    totals: Totals, members: Int64s, window: Window, bitmaps: Bitmaps
) -> Iterator[tuple[Int64s, Codes]]:
    """The itemsets with one rarest item, which can share a reading of its baskets."""
    if not len(members):
        return
    rarest = np.empty(len(members), np.int64)
    _find_rarest(totals, members, window.ledger.counts, rarest)
    order = rarest.argsort()
    anchors, firsts = np.unique(rarest[order], return_index=True)
    starts, baskets = bitmaps.listed(anchors)
    for place, group in enumerate(np.split(members[order], firsts[1:])):
        yield group, baskets[starts[place] : starts[place + 1]]


def add_baskets(
    totals: Totals,
    members: Int64s,
    stored: Stored,
    baskets: Codes,
    sign: int,
    column_of: Int32s,
    profile: Profile | None = None,
) -> None:
    """Add (+1) or take back (-1) baskets. `column_of` has a place for each item, and is left all zero."""
    columns = _number_columns(totals, members, column_of, True)
    size = min(len(baskets), _BASKETS_AT_ONCE)

    def add(part: slice) -> None:
        words = np.empty((columns + 1) * ((size + 63) // 64), np.int64)
        amounts = np.zeros((columns + 1) * size * bool(len(totals.utilities)), np.int64)
        for first in range(0, len(baskets), _BASKETS_AT_ONCE):
            _add(
                totals,
                members[part],
                stored,
                baskets[first : first + size],
                sign,
                column_of,
                columns,
                words,
                amounts,
                profile,
            )

    side_by_side(add, shares(len(members), _CHECKS_FOR_A_THREAD // (len(baskets) + 1000) + 1000))
    _number_columns(totals, members, column_of, False)


@kernel
def _number_columns(totals: Totals, members: Int64s, column_of: Int32s, is_wanted: bool) -> int:
    """Give each of the members' items a column, or take them back. Returns how many columns there are."""
    columns = 1
    for member in members:
        for item in totals.items[totals.starts[member] : totals.starts[member + 1]]:
            if (column_of[item] == 0) == is_wanted:
                column_of[item] = columns * is_wanted
                columns += 1
    return columns


@kernel
def _find_rarest(totals: Totals, members: Int64s, counts: Int64s, rarest: Int64s) -> None:
    for place, member in enumerate(members):
        least = 2**62
        for item in totals.items[totals.starts[member] : totals.starts[member + 1]]:
            least = min(least, counts[item] << 32 | item)
        rarest[place] = least & 0xFFFFFFFF


@kernel
def _add(
    totals: Totals,
    members: Int64s,
    stored: Stored,
    baskets: Codes,
    sign: int,
    column_of: Int32s,
    columns: int,
    words: Int64s,
    amounts: Int64s,
    profile: Profile | None,
) -> None:
    load_columns(stored, baskets, column_of, columns, words, amounts)
    width = (len(baskets) + 63) >> 6
    shared = words[columns * width : (columns + 1) * width]
    zeros = amounts[len(amounts) - len(baskets) :]
    for member in members:
        itemset = totals.items[totals.starts[member] : totals.starts[member + 1]]
        so_far, count = words[column_of[itemset[0]] * width :], 0
        for item in itemset[min(len(itemset) - 1, 1) :]:
            count = intersect(so_far, words[column_of[item] * width :], words, shared)
            so_far = shared
        totals.counts[member] += sign * count
        if len(amounts):
            for item in itemset:
                column = amounts[column_of[item] * len(baskets) :]
                totals.utilities[member] += sign * add_amounts(shared, zeros, column, None)
        if profile is not None:
            _add_profile(profile, totals, member, stored, baskets, shared, column_of, amounts)


@inline
def _add_profile(
    profile: Profile,
    totals: Totals,
    member: int,
    stored: Stored,
    baskets: Codes,
    bits: Int64s,
    column_of: Int32s,
    amounts: Int64s,
) -> None:
    spread, examples = profile.baskets[member], profile.examples[member]
    for word in range(len(bits)):
        remaining = bits[word]
        while remaining:
            place, utility = (word << 6) + lowest_bit(remaining), 0
            remaining &= remaining - 1
            for entry in range(totals.starts[member], totals.starts[member + 1]):
                amount = amounts[column_of[totals.items[entry]] * len(baskets) + place]
                profile.by_item[entry] += amount
                utility += amount
            spread.largest = max(spread.largest, utility)
            spread.positive += max(utility, 0)
            spread.squares += float(utility) ** 2
            counts = not stored.details[baskets[place]].is_return
            if counts:
                for older in range(len(examples) - 1, 0, -1):
                    examples[older] = examples[older - 1]
                examples[0] = baskets[place]
            if len(profile.period_of):
                profile.trends[member, profile.period_of[baskets[place]], 0] += utility
                profile.trends[member, profile.period_of[baskets[place]], 1] += counts
