"""A standing query: its result, brought up to date whenever it is asked for."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from stream_miner.engine.amounts import MAX_TOTAL, NO_FLOOR
from stream_miner.engine.arrays import Int64s
from stream_miner.engine.emptiness import why_no_itemsets, why_no_rules
from stream_miner.engine.graph import AssociationGraph
from stream_miner.engine.limits import Limits
from stream_miner.engine.options import Measure, Options
from stream_miner.engine.ranking import ranked
from stream_miner.engine.results import ItemLists, Itemsets, Rules
from stream_miner.engine.rules import derive_rules
from stream_miner.engine.search.runner import Searcher
from stream_miner.engine.sides import SideCounts
from stream_miner.engine.tree import UtilityTree
from stream_miner.engine.watch import WatchList
from stream_miner.engine.window import Mark

# A change of more than this share of the window is cheaper mined afresh.
LARGE_BATCH = 0.1
# The K-th value of the top is expected to fall no lower than this share of what it was.
EXPECTED_FALL_PERCENT = 70


class Query:
    """Made by `Miner.query`."""

    def __init__(
        self, given: Mapping[str, object], tree: UtilityTree, graph: AssociationGraph, searcher: Searcher
    ) -> None:
        self._tree, self._graph, self._searcher, self._window = tree, graph, searcher, tree.window
        measures: tuple[Measure, ...] = ("utility", "support")
        self._options = {by: Options.parse(given, by) for by in measures}
        self.events: Counter[str] = Counter()
        self._watch: WatchList | None = None
        self._mark, self._seen = Mark(-1, 0, 0), 0
        self._itemsets: Itemsets | None = None
        self._rules: Rules | None = None
        self._sides = SideCounts(self._window, graph.bitmaps)
        self._last_cut = NO_FLOOR

    @property
    def options(self) -> Options:
        """The options in force. Unless `by` is given, baskets with no money are ranked by support."""
        return self._options["support" if len(self._window) and not self._window.has_money else "utility"]

    @property
    def watched(self) -> int:
        """How many itemsets have their totals tracked."""
        return self._watch.size if self._watch else 0

    def itemsets(self) -> Itemsets:
        """The exact result on the window as it is now. Raises LimitError rather than give a part."""
        if self._itemsets is None or self._mark != self._window.mark:
            self._refresh()
        assert self._itemsets is not None
        return self._itemsets

    def rules(self) -> Rules:
        """The splits of `itemsets()` that are confident enough."""
        itemsets = self.itemsets()
        if self._rules is None:
            self._rules = derive_rules(itemsets, self.options, self._sides, self._limits())
        return self._rules

    def why_empty(self) -> str | None:
        """Which filter leaves no itemsets, or else no rules. None if there are both."""

        def mine(**given: object) -> Itemsets:
            return Query(given, self._tree, self._graph, self._searcher).itemsets()

        if not len(self.itemsets()):
            return why_no_itemsets(self.options, int(self._window.totals["counted"]), mine)
        return None if len(self.rules()) else why_no_rules(self.options, self.itemsets())

    def _refresh(self) -> None:
        # Held aside meanwhile, so that a limit or an interruption leaves nothing half done.
        watch, self._watch = self._watch, None
        previous, self._itemsets, self._rules = self._itemsets, None, None
        options, window = self.options, self._window
        is_warm = previous is not None and self._is_small_change()
        if watch is not None and watch.options is not options:
            watch, self._last_cut = None, NO_FLOOR
        if watch is not None and is_warm and self._mark.epoch == window.mark.epoch:
            is_warm = watch.apply(window.since(self._mark))
            watch = watch if is_warm else None
        else:
            watch = None
        watch, chosen, values = self._settle(watch, is_warm)
        starts, names, utilities, counts = ranked(
            watch.nodes, chosen, values, watch.target, watch.required, self._limits()
        )
        self._itemsets = Itemsets(
            ItemLists(watch.header.names, starts, names),
            utilities,
            counts,
            baskets=int(window.totals["counted"]),
            places=window.places,
            all_labels=window.dictionary.labels,
            options=options.shown(),
        )
        self._watch, self._mark, self._seen = watch, window.mark, window.arrivals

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
            cut = _kth(selection[1], top, expected) if selection else expected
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
            self._last_cut = _kth(values, top, least)
            is_in = values >= self._last_cut
            chosen, values = chosen[is_in], values[is_in]
            self._last_cut = max(self._last_cut, NO_FLOOR + 1)
        return watch, chosen, values

    def _search_stale(self, watch: WatchList | None, cut: int, with_slack: bool) -> tuple[WatchList, bool]:
        """Make the watch list hold all that reaches `cut`, or its top. Returns whether it changed."""
        options = self.options
        index = self._graph if options.by == "support" else self._tree
        index.cover(self, cut)
        if watch is None or watch.header is not index.header:
            watch = WatchList(self._window, index.header, options)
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
        for found in self._searcher.search(index, watch.target, watch.certificates(anchors), self._limits()):
            watch.install(*found)
        self.events["anchors_searched"] += len(anchors)
        return watch, True

    def _thresholds(self, cut: int) -> tuple[int, int]:
        """The least utility and count, with the measure that is ranked by raised to `cut`."""
        options, totals = self.options, self._window.totals
        min_utility, min_count = NO_FLOOR, 1
        if options.min_utility:
            least = options.min_utility.least(int(totals["positive"]), 10**self._window.places)
            min_utility = min(max(least, NO_FLOOR), MAX_TOTAL + 1)
        if options.min_support:
            min_count = min(max(options.min_support.least(int(totals["counted"])), 1), MAX_TOTAL)
        if options.by == "support":
            return min_utility, max(min_count, cut)
        return max(min_utility, cut), min_count

    def _limits(self) -> Limits:
        options = self.options
        narrower = "Lower top" if options.top else f"Raise min_{options.by}"
        remedy = f"{narrower}, {'lower' if options.max_length else 'set'} max_length"
        return Limits.of(options.max_results, options.max_work, int(self._window.totals["lines"]), remedy)


def _kth(values: Int64s, k: int, otherwise: int) -> int:
    return int(np.partition(values, -k)[-k]) if len(values) >= k else otherwise
