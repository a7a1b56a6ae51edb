"""The itemsets that meet a query's thresholds, brought up to date whenever they are asked for."""

from collections import Counter

import numpy as np

from stream_miner.engine.amounts import NO_FLOOR
from stream_miner.engine.arrays import Int64s
from stream_miner.engine.core import Core
from stream_miner.engine.limits import Limits
from stream_miner.engine.lists import ItemLists
from stream_miner.engine.options import Options
from stream_miner.engine.ranking import ranked
from stream_miner.engine.results import Itemsets
from stream_miner.engine.watch import WatchList
from stream_miner.engine.window import Mark

# A change of more than this share of the window is cheaper mined afresh.
LARGE_BATCH = 0.1
# The K-th value of the top is expected to fall no lower than this share of what it was.
EXPECTED_FALL_PERCENT = 70


class Tracker:
    """Heeds the thresholds, `top`, the lengths, `include` and `exclude`; and leaves out the barred levels."""

    def __init__(self, core: Core, options: Options, barred: frozenset[str], events: Counter[str]) -> None:
        self._core, self._window, self.options, self._barred = core, core.window, options, barred
        self.events = events
        self._watch: WatchList | None = None
        self._mark, self._seen = Mark(-1, 0, 0), 0
        self._last_cut = NO_FLOOR

    @property
    def watched(self) -> int:
        return self._watch.size if self._watch else 0

    def refresh(self) -> Itemsets:
        # Held aside meanwhile, so that a limit or an interruption leaves nothing half done.
        watch, self._watch, window = self._watch, None, self._window
        is_warm = watch is not None and self._is_small_change()
        if watch is not None and is_warm and self._mark.epoch == window.mark.epoch:
            is_warm = watch.apply(window.since(self._mark))
            watch = watch if is_warm else None
        else:
            watch = None
        watch, chosen, values = self._settle(watch, is_warm)
        starts, names, utilities, counts = ranked(
            watch.nodes, chosen, values, watch.target, watch.required, self._limits()
        )
        self._watch, self._mark, self._seen = watch, window.mark, window.arrivals
        items = ItemLists(watch.header.names, starts, names)
        return Itemsets(
            items=items, utilities=utilities, counts=counts, baskets=self._core.counted, places=window.places
        )

    def _is_small_change(self) -> bool:
        return self._window.arrivals - self._seen <= LARGE_BATCH * len(self._window)

    def _settle(self, watch: WatchList | None, is_warm: bool) -> tuple[WatchList, Int64s, Int64s]:
        """Search until the watch list vouches for the result. Returns it with the qualifying nodes."""
        top, least = self.options.top, self._thresholds(NO_FLOOR)[self.options.by == "support"]
        cut, selection = least, None
        if top:
            expected = max(
                self._last_cut * EXPECTED_FALL_PERCENT // 100 if self._last_cut > 0 else least, least
            )
            selection = watch.select(*self._thresholds(expected)) if watch else None
            cut = kth(selection[1], top, expected) if selection else expected
            is_warm &= self._last_cut > NO_FLOOR
        while True:
            watch, has_changed = self._search_stale(watch, cut, is_warm)
            if has_changed or selection is None:
                selection = watch.select(*self._thresholds(cut))
            chosen, values = selection
            if not top or len(chosen) >= top or cut == least:
                break
            cut, selection, is_warm = least, None, False
            self.events["top_fell"] += 1
        if top:
            self._last_cut = kth(values, top, least)
            is_in = values >= self._last_cut
            chosen, values = chosen[is_in], values[is_in]
            self._last_cut = max(self._last_cut, NO_FLOOR + 1)
        return watch, chosen, values

    def _search_stale(self, watch: WatchList | None, cut: int, with_slack: bool) -> tuple[WatchList, bool]:
        """Make the watch list hold all that reaches `cut`, or its top. Returns whether it changed."""
        options = self.options
        index = self._core.graph if options.by == "support" else self._core.tree
        index.cover(self, cut)
        if watch is None or watch.header is not index.header:
            watch = WatchList(self._window, index.header, options, self._core.taxonomy, self._barred)
            self.events["afresh"] += 1
        has_changed = watch.follow_header()
        min_utility, min_count = self._thresholds(cut)
        anchors = watch.stale(min_utility, min_count)
        anchors = anchors[index.may_reach(anchors, min_utility, min_count, options.min_length)]
        if not len(anchors):
            self.events["certified"] += 1
            return watch, has_changed
        goal = watch.target.goal[0]
        goal.min_utility, goal.min_count, goal.with_slack = min_utility, min_count, with_slack
        certificates = watch.certificates(anchors)
        for found in self._core.workshop.searcher.search(index, watch.target, certificates, self._limits()):
            watch.install(*found)
        self.events["anchors_searched"] += len(anchors)
        return watch, True

    def _thresholds(self, cut: int) -> tuple[int, int]:
        """The least utility and count, with the measure that is ranked by raised to `cut`."""
        min_utility, min_count = thresholds(self.options, self._core)
        if self.options.by == "support":
            return min_utility, max(min_count, cut)
        return max(min_utility, cut), min_count

    def _limits(self) -> Limits:
        return self.options.limits(int(self._window.totals["lines"]))


def thresholds(options: Options, core: Core) -> tuple[int, int]:
    """The least utility and count that the options ask of these sales."""
    return options.thresholds(int(core.sales.totals["positive"]), core.counted, core.window.places)


def kth(values: Int64s, k: int, otherwise: int) -> int:
    return int(np.partition(values, -k)[-k]) if len(values) >= k else otherwise
