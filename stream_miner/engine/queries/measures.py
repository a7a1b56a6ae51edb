"""What else can be said of an itemset, and the filters on that. No float decides a filter."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from math import prod

import numpy as np
from pyroaring import BitMap

from stream_miner.engine.arrays import Flags, Floats, Int64s
from stream_miner.engine.core import Core
from stream_miner.engine.lists import Column, FloatLists, ItemLists
from stream_miner.engine.results import Itemsets
from stream_miner.engine.totals import Profile


def at_least(estimates: Floats, least: Fraction, exact: Callable[[int], Fraction]) -> Flags:
    """Those too close to call are worked out exactly."""
    passes: Flags = estimates >= float(least)
    for row in np.isclose(estimates, float(least), rtol=1e-9, atol=0).nonzero()[0].tolist():
        passes[row] = exact(row) >= least
    return passes


class Measures:
    def __init__(self, core: Core, itemsets: Itemsets) -> None:
        self._core, self._itemsets, self._lists = core, itemsets, itemsets.items

    def column(self, name: str) -> Column:
        column: Column = getattr(self, name)()
        return column

    def shares(self) -> FloatLists:
        """Each item's part of the utility."""
        return FloatLists(
            self._lists.starts,
            _ratio(self._profile.by_item, self._itemsets.utilities.repeat(self._lists.sizes)),
        )

    def basket_share(self) -> Floats:
        """The largest basket's part of what the baskets gave, returns aside."""
        return _ratio(self._profile.baskets["largest"], self._profile.baskets["positive"])

    def lift(self) -> Floats:
        """The support, over what it would be if the items sold independently."""
        supports = self._item_counts / max(self._core.counted, 1)
        with np.errstate(divide="ignore", over="ignore"):
            lifts: Floats = self._itemsets.supports / np.multiply.reduceat(supports, self._lists.starts[:-1])
        return lifts

    def bond(self) -> Floats:
        """The baskets with all the items, over those with any."""
        window, used = self._core.window, self._lists.used()
        returns = BitMap(window.stored.details["is_return"][: window.mark.arrived].nonzero()[0].tolist())
        bitmaps = self._core.bitmaps.of(self._core.codes(self._lists)[used].astype(np.int64))
        sold = {
            self._lists.names[place]: bitmap - returns for place, bitmap in zip(used, bitmaps, strict=True)
        }
        unions = [
            len(BitMap.union(*map(sold.__getitem__, (items[0], *items)))) for items in self._lists.tolist()
        ]
        return _ratio(self._itemsets.counts, np.array(unions, np.int64))

    def examples(self) -> ItemLists:
        """The ids of the latest baskets that hold it."""
        numbers = self._profile.examples
        ids = np.where(numbers >= 0, self._core.window.ids[numbers], "") if len(numbers) else numbers
        return ItemLists.of(list(filter(None, row)) for row in ids.tolist())

    def has_lift(self, least: Fraction) -> Flags:
        def exact(row: int) -> Fraction:
            counts = self._item_counts[self._lists.starts[row] : self._lists.starts[row + 1]].tolist()
            return Fraction(
                int(self._itemsets.counts[row]) * self._core.counted ** (len(counts) - 1), prod(counts)
            )

        return at_least(self.lift(), least, exact)

    def is_spread(self, most: Fraction) -> Flags:
        def exact(row: int) -> Fraction:
            spread = self._profile.baskets[row]
            return -Fraction(int(spread["largest"]), int(spread["positive"]) or 1)

        return at_least(-self.basket_share(), -most, exact)

    @cached_property
    def _item_counts(self) -> Int64s:
        return self._core.window.ledger.counts.take(self._core.codes(self._lists).take(self._lists.items))

    @cached_property
    def _profile(self) -> Profile:
        self._core.totals(self._lists, profile := Profile.zero(self._lists))
        return profile


def _ratio(parts: Int64s, wholes: Int64s) -> Floats:
    ratios: Floats = np.divide(parts, wholes, out=np.zeros(len(parts)), where=wholes != 0)
    return ratios
