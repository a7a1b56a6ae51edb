"""The upkeep that the FUUP tree and the DLG graph share.

Both hold the window's baskets, restricted to the large items. After `cover`,
every item that is left out weighs less than the threshold, and so does every
itemset that holds one.
"""

from abc import ABC, abstractmethod
from collections import Counter
from weakref import WeakKeyDictionary

import numpy as np

from stream_miner.engine import fup
from stream_miner.engine.arrays import Flags, Int64s, grown
from stream_miner.engine.bitmaps import Bitmaps
from stream_miner.engine.header import SMALL, Header
from stream_miner.engine.window import Mark, Window

# Items near the threshold are built in, or come along when one must be promoted, and an
# item is removed only far below it. So upkeep is rare, and no item goes back and forth.
BUILD_IN_AT_PERCENT = 70
PROMOTE_AT_PERCENT = 85
REMOVE_BELOW_PERCENT = 35
# After this many insertions for each basket it was built with, the order has drifted.
REBUILD_AFTER = 1.25
_SPARE_RANKS = 100  # past these, a header whose ranks are mostly vacant is rebuilt too


class Upkeep:
    """A tally of the work done."""

    def __init__(self) -> None:
        self.cases = np.zeros(len(fup.CASES), np.int64)
        self.events: Counter[str] = Counter()


class Index(ABC):
    def __init__(self, window: Window, bitmaps: Bitmaps, upkeep: Upkeep) -> None:
        self.window, self.bitmaps = window, bitmaps
        self.header = Header(window.dictionary)
        self.cases, self.events = upkeep.cases, upkeep.events
        self._demands: WeakKeyDictionary[object, int] = WeakKeyDictionary()
        self._mark, self._threshold = Mark(-1, 0, 0), 0
        self._weights_before = np.zeros(0, np.int64)
        self._insertions_left = 0
        self._clear(0)

    @property
    @abstractmethod
    def weights(self) -> Int64s:
        """By item: an upper bound on the value of any itemset that holds it."""

    @abstractmethod
    def may_reach(self, anchors: Int64s, min_utility: int, min_count: int, min_length: int) -> Flags:
        """For each anchor, false if the running totals rule out all its itemsets."""

    @abstractmethod
    def _clear(self, capacity: int) -> None:
        """Become empty, with room for that many insertions."""

    @abstractmethod
    def _apply(self, baskets: Int64s, sign: int) -> None:
        """Add (+1) or take back (-1) baskets, as the present header reads them."""

    def cover(self, user: object, threshold: int) -> None:
        """Catch up with the window, and hold every item that reaches any user's threshold."""
        self._demands[user] = max(threshold, 1)
        threshold = min(self._demands.values())
        if (self._mark, self._threshold) == (self.window.mark, threshold):
            return
        # Marked as void meanwhile, so that an interrupted upkeep leads to a rebuild.
        mark, self._mark = self._mark, Mark(-1, 0, 0)
        if mark.epoch != self.window.mark.epoch or not self._update(mark, threshold):
            self._rebuild(threshold)
        self._mark, self._threshold = self.window.mark, threshold

    def _update(self, mark: Mark, threshold: int) -> bool:
        """Apply what changed since the mark. False if building afresh is the better way."""
        departures, arrivals = self.window.since(mark)
        if not self._spend(len(arrivals)):
            return False
        weights, header = self.weights, self.header
        header.fit(len(weights))
        self._apply(departures, -1)
        self._apply(arrivals, +1)
        self._weights_before = grown(self._weights_before, len(weights), fill=0)
        remove_below = max(threshold * REMOVE_BELOW_PERCENT // 100, 1)
        rise = threshold - self._threshold
        reached, fallen = fup.partition(
            weights[: len(self.window.dictionary.names)],
            self._weights_before,
            header.rank_of,
            threshold,
            rise,
            remove_below,
            self.cases,
        )
        if not reached and fallen <= len(header.names) // 8:
            return True
        is_large = header.rank_of[: len(weights)] != SMALL
        removed = (is_large & (weights < remove_below)).nonzero()[0]
        return self._revise(removed, (~is_large & self._is_near(threshold, PROMOTE_AT_PERCENT)).nonzero()[0])

    def _revise(self, removed: Int64s, promoted: Int64s) -> bool:
        """Change the header, and thread again just the baskets that hold a changed item."""
        changed = np.concatenate([removed, promoted])
        is_hollow = 2 * (len(self.header.names) - len(removed)) + _SPARE_RANKS < len(self.header)
        if is_hollow or self.window.ledger.counts[changed].sum() > len(self.window):
            return False
        baskets = self.bitmaps.holding_any(changed)
        if not self._spend(len(baskets)):
            return False
        self._apply(baskets, -1)
        self.header.revise(removed, promoted, self.weights)
        self._apply(baskets, +1)
        self.events.update(removed=len(removed), promoted=len(promoted))
        return True

    def _rebuild(self, threshold: int) -> None:
        large = self._is_near(threshold, BUILD_IN_AT_PERCENT).nonzero()[0]
        self.header = Header(self.window.dictionary)
        self.header.fit(len(self.weights))
        self.header.revise(large[:0], large, self.weights)
        self._weights_before = self.weights.copy()
        self._insertions_left = int(len(self.window) * REBUILD_AFTER)
        self._clear(len(self.window) + self._insertions_left)
        self._apply(self.window.numbers(), +1)
        self.events["rebuilt"] += 1

    def _is_near(self, threshold: int, percent: int) -> Flags:
        return np.greater_equal(self.weights, max(threshold * percent // 100, 1))

    def _spend(self, insertions: int) -> bool:
        self._insertions_left -= insertions
        return self._insertions_left >= 0
