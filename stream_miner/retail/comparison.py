"""One query on two periods, side by side, with the differences that chance would explain marked."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from statistics import NormalDist

import numpy as np

from stream_miner.engine.arrays import Floats, Int64s
from stream_miner.engine.lists import Column, ItemLists, Names
from stream_miner.engine.queries.query import Query
from stream_miner.engine.queries.selection import Selection
from stream_miner.engine.results import Table
from stream_miner.engine.totals import Profile
from stream_miner.errors import OptionError

FALSE_ALARMS = 0.05  # the chance that noise is marked as real in any row at all


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Table):
    """The later result, and then what left it. A rank of 0 is outside that period's result."""

    items: ItemLists
    before_utilities: Int64s
    before_counts: Int64s
    before_ranks: Int64s
    after_ranks: Int64s
    scores: Floats  # the change for each basket, in standard errors
    noise_limit: float = 0
    labels: Mapping[str, str] = field(default_factory=dict)

    def columns(self) -> dict[str, Column]:
        kinds = Names.of([["entered"], ["left"], ["stayed"]])
        return {
            "items": self.items,
            "before_utility": self.before_utilities,
            "after_utility": self.utilities,
            "before_count": self.before_counts,
            "after_count": self.counts,
            "before_rank": self.before_ranks,
            "after_rank": self.after_ranks,
            "change": kinds[np.where(self.before_ranks == 0, 0, 1 + (self.after_ranks > 0))],
            "within_noise": np.abs(self.scores) <= self.noise_limit,
            **self.extras,
        }


def compare(before: Query, after: Query) -> Comparison:
    """Every itemset of either result, with its exact totals in both periods."""
    earlier, later = before.itemsets(), after.itemsets()
    if earlier.options != later.options or earlier.places != later.places:
        raise OptionError("to be compared, two queries need the same options and places")
    groups = [None, *sorted(filter(None, {*before.selections, *after.selections}))]
    tables = {
        group: _compared(before.selections.get(group), after.selections.get(group), later.places)
        for group in groups
    }
    table = Comparison.of_groups(tables) if after.options.per_group else tables[None]
    limit = NormalDist().inv_cdf(1 - FALSE_ALARMS / 2 / max(len(table), 1))
    return replace(table, noise_limit=limit, labels=earlier.labels | later.labels)


def _compared(before: Selection | None, after: Selection | None, places: int) -> Comparison:
    earlier, later = (
        {items: rank for rank, items in enumerate(each.itemsets().items.tolist() if each else (), start=1)}
        for each in (before, after)
    )
    lists = ItemLists.of(rows := list(later | earlier))
    (*was, was_mean, was_error), (*now, now_mean, now_error) = _period(before, lists), _period(after, lists)
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.nan_to_num((now_mean - was_mean) / np.sqrt(was_error + now_error))
    return Comparison(
        items=lists,
        before_utilities=was[0],
        before_counts=was[1],
        utilities=now[0],
        counts=now[1],
        before_ranks=np.array([earlier.get(items, 0) for items in rows], np.int64),
        after_ranks=np.array([later.get(items, 0) for items in rows], np.int64),
        scores=scores,
        baskets=after.core.counted if after else 0,
        places=places,
    )


def _period(selection: Selection | None, lists: ItemLists) -> tuple[Int64s, Int64s, Floats, Floats]:
    """Utilities and counts; then the ranked measure's mean over the baskets, and that mean's variance."""
    if selection is None:
        zeros = np.zeros(len(lists), np.int64)
        return zeros, zeros, np.zeros(len(lists)), np.zeros(len(lists))
    totals = selection.core.totals(lists, profile := Profile.zero(lists))
    sums, squares, baskets = totals.utilities, profile.baskets["squares"], len(selection.core.window)
    if selection.options.by == "support":
        sums, squares, baskets = totals.counts, totals.counts, selection.core.counted
    means = sums / max(baskets, 1)
    variances = np.maximum(squares / max(baskets, 1) - means**2, 0) / max(baskets - 1, 1)
    return totals.utilities, totals.counts, means, variances if baskets > 1 else variances + np.inf
