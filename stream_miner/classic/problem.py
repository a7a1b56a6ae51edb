"""What a classic miner is given, and the tally of its candidates."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from pyroaring import BitMap

from stream_miner.engine.arrays import Int64s
from stream_miner.engine.core import Core
from stream_miner.engine.limits import Limits
from stream_miner.engine.lists import ItemLists
from stream_miner.engine.options import Options
from stream_miner.engine.tracker import thresholds
from stream_miner.engine.window import Window

Itemset = tuple[int, ...]
Found = Iterator[tuple[Itemset, int]]
_STEPS_PER_CANDIDATE = 200  # about what the engine does in the same time


class Problem:
    """Items are numbers from 0. By support, returns are left out."""

    def __init__(
        self, core: Core, options: Options, limits: Limits, excluded: Sequence[str], kept: dict[str, object]
    ) -> None:
        self.core, self._limits = core, limits
        self.kept = kept  # from one result of a standing query to the next
        self.min_utility, self.min_count = thresholds(options, core)
        self.max_length = options.max_length or len(core.window.dictionary)
        self.candidates = self._steps = 0
        window, barred = core.window, set(excluded)
        codes = [
            code
            for code in window.ledger.counts.nonzero()[0].tolist()
            if window.dictionary.names[code] not in barred
        ]
        self.codes, self.names = np.array(codes, np.int64), [window.dictionary.names[code] for code in codes]
        numbers = window.numbers()
        if options.by == "support":
            numbers = numbers[~window.stored.details["is_return"][numbers]]
        self.numbers, mined = numbers, BitMap(numbers.tolist())
        self.baskets = [bitmap & mined for bitmap in core.bitmaps.of(self.codes)]  # each item's bit vector

    def large_items(self) -> list[int]:
        self.try_candidates(len(self.baskets))
        return [item for item, baskets in enumerate(self.baskets) if len(baskets) >= self.min_count]

    def rows(self) -> list[dict[int, int]]:
        """Each basket's items, with their amounts."""
        item_of = dict(zip(self.codes.tolist(), range(len(self.codes)), strict=True))
        return [
            {item_of[code]: amount for code, amount in row if code in item_of}
            for row in lines_of(self.core.window, self.numbers)
        ]

    def verified(self, candidates: Sequence[Itemset]) -> Found:
        """The second phase: read the baskets again for the candidates' true utilities."""
        exact = self.core.totals(ItemLists.of([self.names[item] for item in each] for each in candidates))
        for row in ((exact.utilities >= self.min_utility) & (exact.counts > 0)).nonzero()[0].tolist():
            yield candidates[row], int(exact.utilities[row])

    def try_candidates(self, count: int = 1) -> None:
        self.candidates += count
        self.spend(count)

    def spend(self, candidates_worth: int = 0, memory: int = 0) -> None:
        self._steps += candidates_worth * _STEPS_PER_CANDIDATE
        self._limits.check_effort(self._steps, memory)


def lines_of(window: Window, numbers: Int64s) -> Iterator[Iterator[tuple[int, int]]]:
    """Of each basket: its items' codes, with their amounts."""
    baskets = window.take(numbers)
    codes, amounts = baskets.items.tolist(), baskets.amounts.tolist()
    for first, last in pairwise(baskets.starts.tolist()):
        yield zip(codes[first:last], amounts[first:last], strict=True)
