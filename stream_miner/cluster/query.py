"""A query over all the shares, exactly.

An itemset that reaches a threshold overall reaches its n-th part in at least one of n shares.
So the shares nominate on the ranked measure alone, every share counts every nominee, and
the other filters come last. For `top`, the threshold is lowered until enough pass it.
"""

import uuid
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from stream_miner.engine.arrays import Codes, Int64s
from stream_miner.engine.limits import Limits
from stream_miner.engine.lists import ItemLists
from stream_miner.engine.options import Measure, Options
from stream_miner.engine.queries.query import Query
from stream_miner.engine.queries.rules import derive_rules
from stream_miner.engine.results import Itemsets, Rules
from stream_miner.engine.tracker import kth
from stream_miner.errors import OptionError

if TYPE_CHECKING:
    from stream_miner.cluster.engine import ClusterEngine

_NOT_SHARED_OUT = ("per_group", "closed", "maximal", "min_lift", "max_basket_share", "measures")


class ClusterQuery(Query):
    def __init__(self, given: dict[str, object], engine: "ClusterEngine") -> None:
        super().__init__(given, engine.sales)
        self._name = uuid.uuid4().int  # by which the shares know its trackers
        self._engine, self._seen, self._cut = engine, -1, 0
        if unfit := [name for name in _NOT_SHARED_OUT if getattr(self.options, name)]:
            raise OptionError(f"{unfit[0]} is not available on a cluster")

    @property
    def options(self) -> Options:
        return self._options["support" if len(self._engine) and not self._engine.has_money else "utility"]

    def itemsets(self) -> Itemsets:
        if self._seen != self._engine.arrivals:
            rows = self._ranked(self.options)
            names = [rows.items.names[place] for place in rows.items.used().tolist()]
            labels = dict(chain.from_iterable(each.items() for each in self._engine.call("labels", names)))
            self._itemsets = replace(rows, all_labels=labels, options=self.options.shown())
            self._rules, self._seen = None, self._engine.arrivals
        return self._itemsets

    def rules(self) -> Rules:
        itemsets = self.itemsets()
        if self._rules is None:
            self._rules = derive_rules(itemsets, self.options, self, self._limits())
        return self._rules

    def why_empty(self) -> str | None:
        return None if len(self.rules()) else "none meets these options"

    def codes(self, lists: ItemLists) -> Codes:
        """With `follow` and `count`, for rules. Each share has codes of its own."""
        return lists.items[:0]

    def follow(self, sides: int) -> None:
        """The shares catch up when they count."""

    def count(self, sides: ItemLists, code_of: Codes) -> Int64s:
        return self._totals(("sides", int(sides.sizes.max(initial=0)) > 1), sides).counts

    def _ranked(self, options: Options) -> Itemsets:
        engine, by, top = self._engine, options.by, options.top
        min_utility, min_count = options.thresholds(engine.total("positive"), engine.counted, engine.places)
        least = {"utility": min_utility, "support": min_count}

        def passing(measure: Measure, cut: int | None) -> tuple[Itemsets, Int64s]:
            part = cut and -(-cut // engine.shares)
            nominees = dict.fromkeys(
                chain.from_iterable(engine.call("nominate", self._name, options, measure, part))
            )
            self._limits().check_results(len(nominees), 0)
            rows = self._totals("nominees", ItemLists.of(nominees))
            values = rows.counts if by == "support" else rows.utilities
            kept = ((rows.utilities >= least["utility"]) & (rows.counts >= least["support"])).nonzero()[0]
            return rows[kept], values[kept]

        cut = least[by]
        if top:
            cut = self._cut or _next_cut(
                passing(by, None)[1], top, engine.total("positive" if by == "utility" else "counted")
            )
        while True:
            cut = max(cut, least[by])
            # Nothing is worth less than nothing to a share that never saw it, so below that, counts nominate.
            rows, values = passing(by, cut) if cut > 0 else passing("support", least["support"])
            if not top or cut <= max(least[by], 0) or np.count_nonzero(values >= cut) >= top:
                break
            cut = _next_cut(values, top, cut)
        self._cut = max(_next_cut(values, top, 0), 0) if top else 0
        return rows[(values >= cut).nonzero()[0] if cut > 0 else slice(None)].in_order(by)[:top]

    def _totals(self, purpose: object, lists: ItemLists) -> Itemsets:
        engine = self._engine
        utilities, counts = np.sum(
            engine.call("totals", (self._name, purpose), ItemLists.joined([lists])), axis=0
        )
        return Itemsets(
            items=lists, utilities=utilities, counts=counts, baskets=engine.counted, places=engine.places
        )

    def _limits(self) -> Limits:
        return self.options.limits(self._engine.lines)


def _next_cut(values: Int64s, top: int, cut: int) -> int:
    """The K-th value found, which the true one cannot be under; or else half the last cut."""
    return kth(values, top, cut // 2)
