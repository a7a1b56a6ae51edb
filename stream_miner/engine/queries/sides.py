"""The counts of rules' antecedents and consequents, kept from one result to the next.

A single item's count is its vertex's. Any other side is counted once from the
graph's bitmaps, and from then on follows the batches.
"""

import numpy as np

from stream_miner.engine.arrays import Codes, Int32s, Int64s, grown, mix, next_slot, precedes, slot_of
from stream_miner.engine.bitmaps import Bitmaps
from stream_miner.engine.compiled import inline, kernel
from stream_miner.engine.lists import ItemLists
from stream_miner.engine.totals import Totals, add_baskets, add_window
from stream_miner.engine.window import Mark, Window

_LARGE_BATCH_SHARE = 20  # a change of more than a twentieth of the window is cheaper counted afresh
_SINGLE = -1


class SideCounts:
    _known: Totals
    _size: int
    _mark: Mark
    _slots: Int32s  # a hash table of the known sides; -1 is free

    def __init__(self, window: Window, bitmaps: Bitmaps, with_utility: bool = False) -> None:
        self.window, self._bitmaps, self._with_utility = window, bitmaps, with_utility
        self._forget()

    def follow(self, sides: int) -> None:
        """Catch up with the window, before about that many sides are asked for."""
        window, mark, size = self.window, self._mark, self._size
        changed = window.mark.arrived - mark.arrived + window.mark.departed - mark.departed
        is_worthwhile = changed * _LARGE_BATCH_SHARE < len(window) and size < 2 * sides + 1000
        if mark.epoch != window.mark.epoch or not size or not is_worthwhile:
            self._forget()
            return
        self._size = 0  # meanwhile, so that an interruption leaves nothing half counted
        column_of = np.zeros(len(window.ledger.counts), np.int32)
        for baskets, sign in zip(window.since(mark), (-1, +1), strict=True):
            if len(baskets):
                add_baskets(
                    self._known, np.arange(size), window.stored, baskets.astype(np.uint32), sign, column_of
                )
        self._size, self._mark = size, window.mark

    def codes(self, lists: ItemLists) -> Codes:
        codes: Codes = lists.mapped(self.window.dictionary.codes.__getitem__, np.uint32)
        return codes

    def count(self, sides: ItemLists, code_of: Codes) -> Int64s:
        """`code_of` turns the places of their names into items."""
        places = self._places(sides, code_of)
        singles = self.window.ledger.counts.take(code_of).take(sides.items.take(sides.starts[:-1]))
        return np.where(places == _SINGLE, singles, self._known.counts.take(places))

    def totals(self, lists: ItemLists) -> tuple[Int64s, Int64s]:
        """Utilities and counts, if it was made `with_utility`."""
        places = self._places(lists, self.codes(lists))
        return self._known.utilities.take(places), self._known.counts.take(places)

    def _places(self, sides: ItemLists, code_of: Codes) -> Int64s:
        places, size, done = np.empty(len(sides), np.int64), self._size, 0
        before, self._size = size, 0
        while True:
            done, size = _look_up(
                sides.starts, sides.items, code_of, done, self._known, self._slots, size, places
            )
            if done == len(sides):
                break
            self._enlarge(size, int(sides.starts[done + 1] - sides.starts[done]))
        add_window(self._known, np.arange(before, size), self.window, self._bitmaps)
        self._size = size
        return places

    def _forget(self) -> None:
        self._known = Totals.zero(
            np.zeros(257, np.int64), np.empty(1024, np.uint32), with_utility=self._with_utility
        )
        self._slots = np.full(512, -1, np.int32)
        self._size, self._mark = 0, self.window.mark

    def _enlarge(self, size: int, length: int) -> None:
        known = self._known._replace(items=grown(self._known.items, self._known.starts[size] + length))
        if size == len(known.counts):
            known = known._replace(
                starts=grown(known.starts, 4 * size + 1, fill=0),
                counts=grown(known.counts, 4 * size, fill=0),
                utilities=grown(known.utilities, 4 * size * self._with_utility, fill=0),
            )
            self._slots = np.full(8 * size, -1, np.int32)
            _index(known, self._slots, size)
        self._known = known


@inline
def _slot(known: Totals, slots: Int32s, start: int, stop: int) -> int:
    """Where the side known.items[start:stop] is, or else belongs."""
    side, hashed = known.items[start:stop], 0
    for item in side:
        hashed = mix(hashed, item)
    slot = slot_of(hashed, len(slots))
    while slots[slot] >= 0:
        other = known.items[known.starts[slots[slot]] : known.starts[slots[slot] + 1]]
        if (
            len(other) == len(side)
            and not precedes(side, other, len(side))
            and not precedes(other, side, len(side))
        ):
            break
        slot = next_slot(slot, len(slots))
    return slot


@kernel
def _index(known: Totals, slots: Int32s, size: int) -> None:
    for place in range(size):
        slots[_slot(known, slots, known.starts[place], known.starts[place + 1])] = place


@kernel
def _look_up(
    starts: Int64s,
    names: Codes,
    code_of: Codes,
    done: int,
    known: Totals,
    slots: Int32s,
    size: int,
    places: Int64s,
) -> tuple[int, int]:
    """Find or add sides[done:], until there is no room. Returns how many are done, and how many known."""
    for row in range(done, len(places)):
        side, start = names[starts[row] : starts[row + 1]], known.starts[size]
        if len(side) == 1 and not len(known.utilities):
            places[row] = _SINGLE
            continue
        if size == len(known.counts) or start + len(side) > len(known.items):
            return row, size
        for place, name in enumerate(side):
            known.items[start + place] = code_of[name]
        slot = _slot(known, slots, start, start + len(side))
        if slots[slot] < 0:
            slots[slot], known.starts[size + 1] = size, start + len(side)
            size += 1
        places[row] = slots[slot]
    return len(places), size
