"""One query on one set of sales: its trackers' rows, merged, filtered and measured."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from stream_miner.engine.arrays import Flags, Int64s
from stream_miner.engine.core import Core
from stream_miner.engine.limits import Limits
from stream_miner.engine.options import ITEMSET_MEASURES, Options
from stream_miner.engine.queries.measures import Measures
from stream_miner.engine.queries.rules import derive_rules
from stream_miner.engine.queries.sides import SideCounts
from stream_miner.engine.queries.supersets import is_extendable, is_within_another
from stream_miner.engine.results import Itemsets, Rules
from stream_miner.engine.taxonomy import Taxonomy
from stream_miner.engine.tracker import Tracker, thresholds
from stream_miner.engine.window import Mark

_DEEPER = 4
_Part = tuple[Options, frozenset[str]]  # a tracker's options, and the levels barred from it


class Selection:
    def __init__(self, core: Core, options: Options, events: Counter[str]) -> None:
        self.core, self.options, self._events = core, options, events
        self._trackers: dict[_Part, Tracker] = {}
        self._sides: SideCounts | None = None
        self._depth = _DEEPER * (options.top or 0)  # how far down the ranking the filters have had to look
        self._mark = Mark(-1, 0, 0)

    @property
    def watched(self) -> int:
        return sum(tracker.watched for tracker in self._trackers.values())

    def itemsets(self) -> Itemsets:
        if self._mark != self.core.window.mark:
            itemsets = self._filtered()
            if names := [name for name in self.options.measures if name in ITEMSET_MEASURES]:
                measures = Measures(self.core, itemsets)
                itemsets = replace(itemsets, extras={name: measures.column(name) for name in names})
            self._itemsets, self._mark = itemsets, self.core.window.mark
            self._rules: Rules | None = None
        return self._itemsets

    def rules(self) -> Rules:
        itemsets = self.itemsets()
        if self._rules is None:
            self._sides = self._sides or SideCounts(self.core.window, self.core.bitmaps)
            self._rules = derive_rules(itemsets, self.options, self._sides, self._limits())
        return self._rules

    def _filtered(self) -> Itemsets:
        """Filters apply before `top`, so the ranking is followed down until enough rows pass."""
        options, top = self.options, self.options.top
        if not (options.closed or options.maximal or options.min_lift or options.max_basket_share):
            return self._ranked(top)
        # A superset may pass a threshold on utility though nothing between the two does.
        is_whole = not top or (options.maximal and bool(options.min_utility or options.min_by_level))
        while True:
            rows = self._ranked(None if is_whole else self._depth)
            passing = self._passing(rows, is_whole)
            if is_whole or len(passing) >= (top or 0) or len(rows) < self._depth:
                return passing[:top]
            self._depth *= _DEEPER

    def _passing(self, rows: Itemsets, is_whole: bool) -> Itemsets:
        options, core = self.options, self.core

        def unextendable(needed: Int64s) -> Flags:
            return ~is_extendable(core, rows.items, needed, self._excluded(), self._limits())

        if options.maximal and is_whole:
            rows = rows[(~is_within_another(rows.items)).nonzero()[0]]
        elif options.maximal:
            is_longest = rows.items.sizes == (options.max_length or 0)
            rows = rows[
                (is_longest | unextendable(np.full(len(rows), thresholds(options, core)[1]))).nonzero()[0]
            ]
        if options.min_lift:
            rows = rows[Measures(core, rows).has_lift(options.min_lift.value).nonzero()[0]]
        if options.closed:
            rows = rows[unextendable(rows.counts).nonzero()[0]]
        if options.max_basket_share:
            rows = rows[Measures(core, rows).is_spread(options.max_basket_share.value).nonzero()[0]]
        return rows

    def _ranked(self, top: int | None) -> Itemsets:
        options, taxonomy = (
            self.options if top == self.options.top else replace(self.options, top=top),
            self.core.taxonomy,
        )
        parts = (
            self._parts(options, taxonomy) if taxonomy and options.min_by_level else [(options, frozenset())]
        )
        self._trackers = {
            part: self._trackers.get(part) or Tracker(self.core, *part, self._events) for part in parts
        }
        tables = [tracker.refresh() for tracker in self._trackers.values()]
        return tables[0] if len(tables) == 1 else self._merged(Itemsets.joined(tables))[:top]

    def _parts(self, options: Options, taxonomy: Taxonomy) -> list[_Part]:
        """An itemset must reach the highest threshold of its levels, so each part bars the higher ones."""
        name = f"min_{options.by}"
        given: dict[str, Any] = (
            dict.fromkeys(taxonomy.levels, getattr(options, name)) | options.level_thresholds()
        )
        by_level = {level: replace(options, **{name: least}) for level, least in given.items() if least}
        least = {
            level: thresholds(each, self.core)[options.by == "support"] for level, each in by_level.items()
        }
        parts = {
            frozenset(other for other in given if other not in least or least[other] > least[level]): each
            for level, each in by_level.items()
        }
        included = set(map(taxonomy.level_of, options.include))
        return [(each, barred) for barred, each in parts.items() if included.isdisjoint(barred)]

    def _merged(self, rows: Itemsets) -> Itemsets:
        rows = rows.in_order(self.options.by)
        self._limits().check_results(len(rows), 0)
        return rows

    def _excluded(self) -> tuple[str, ...]:
        return self.options.exclude

    def _limits(self) -> Limits:
        return self.options.limits(int(self.core.window.totals["lines"]))
