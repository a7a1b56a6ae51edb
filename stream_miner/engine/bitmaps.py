"""The vertices of the DLG graph: a roaring bitmap of baskets for each item.

A call into pyroaring costs far more than reading a line, so bitmaps are filled
in bulk. Until then, those that are asked for catch up by scanning the recent lines.
"""

from array import array
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from pyroaring import BitMap

from stream_miner.engine.admission import Stored
from stream_miner.engine.arrays import Codes, Int32s, Int64s, starts_of
from stream_miner.engine.compiled import kernel
from stream_miner.engine.window import Mark, Window

# What filling every bitmap costs, measured in lines scanned.
_COST_PER_ITEM, _COST_PER_LINE = 500, 6
_FILLED_AT_ONCE = 500_000


class Bitmaps:
    _mark: Mark
    _filled: int  # every bitmap holds the baskets that arrived before this one
    _scanned: int

    def __init__(self, window: Window) -> None:
        self._window = window
        self._clear()

    def of(self, items: Int64s) -> list[BitMap]:
        """The baskets in the window that hold each of these distinct items."""
        self._follow_window()
        return self._bitmaps_of(items)

    def listed(self, items: Int64s) -> tuple[Int64s, Codes]:
        """The same as `of`, for kernels: where each item's baskets start, and the baskets."""
        self._follow_window()
        if not self._filled:
            return self._recent(items, self._mark.arrived)
        lists = [bitmap.to_array() for bitmap in self._bitmaps_of(items)]
        baskets = np.frombuffer(bytearray().join(lists), np.uint32)
        return starts_of(np.fromiter(map(len, lists), np.int64)), baskets

    def holding_any(self, items: Int64s) -> Int64s:
        return np.array(BitMap.union(BitMap(), *self.of(items)).to_array(), np.int64)

    def filled(self) -> Mapping[int, BitMap]:
        """Every item's bitmap. It may hold baskets that have left, and later ones may be added."""
        self._follow_window()
        if self._filled < self._mark.arrived:
            self._fill_all()
        return self._bitmaps

    def _fill_all(self) -> None:
        while self._filled < self._mark.arrived:
            last = min(self._filled + _FILLED_AT_ONCE, self._mark.arrived)
            self._fill(np.arange(len(self._window.ledger.twu)), last)
            self._filled = last
        self._scanned = 0

    def _clear(self) -> None:
        self._bitmaps: defaultdict[int, BitMap] = defaultdict(BitMap)
        self._departed = BitMap()
        self._mark = Mark(self._window.mark.epoch, 0, 0)
        self._filled = self._scanned = 0

    def _follow_window(self) -> None:
        window = self._window
        if self._mark.epoch != window.mark.epoch:
            self._clear()
        departures = window.ledger.departures[self._mark.departed : window.mark.departed]
        self._departed.update(array("I", departures.tobytes()))
        recent = int(window.stored.starts[window.mark.arrived] - window.stored.starts[self._filled])
        self._mark, self._scanned = window.mark, self._scanned + recent
        if self._scanned > _COST_PER_ITEM * len(window.dictionary) + _COST_PER_LINE * recent:
            self._fill_all()

    def _bitmaps_of(self, items: Int64s) -> list[BitMap]:
        if self._filled < self._mark.arrived:
            self._fill(items, self._mark.arrived)
        bitmaps = [self._bitmaps[item] for item in items.tolist()]
        if self._departed:
            for bitmap in bitmaps:
                bitmap.difference_update(self._departed)
        return bitmaps

    def _recent(self, items: Int64s, last: int) -> tuple[Int64s, Codes]:
        """As `listed`, of the baskets that arrived since the bitmaps were filled."""
        window = self._window
        list_of = np.full(len(window.ledger.twu), len(items), np.int32)
        list_of[items] = np.arange(len(items))
        first = self._filled
        sizes = np.zeros(len(items) + 1, np.int64)
        _list_baskets(window.stored, first, last, list_of, sizes, np.zeros(0, np.uint32))
        starts = starts_of(sizes[:-1])
        baskets = np.empty(starts[-1], np.uint32)
        _list_baskets(window.stored, first, last, list_of, starts.copy(), baskets)
        return starts, baskets

    def _fill(self, items: Int64s, last: int) -> None:
        starts, listed = self._recent(items, last)
        baskets, found = array("I", listed.tobytes()), np.diff(starts).nonzero()[0]
        for item, begin, end in zip(
            items[found].tolist(), starts[found].tolist(), starts[found + 1].tolist(), strict=True
        ):
            self._bitmaps[item].update(baskets[begin:end])


@kernel
def _list_baskets(
    stored: Stored, first: int, last: int, list_of: Int32s, ends: Int64s, baskets: Codes
) -> None:
    """Append each basket to its items' lists, the last of which is ignored. With no room, only count."""
    ignored, basket = len(ends) - 1, first
    for line in range(stored.starts[first], stored.starts[last]):
        which = list_of[stored.items[np.uint64(line)]]
        if which != ignored:
            while stored.starts[np.uint64(basket + 1)] <= line:
                basket += 1
            if stored.live[np.uint64(basket)]:
                if len(baskets):
                    baskets[np.uint64(ends[which])] = basket
                ends[which] += 1
