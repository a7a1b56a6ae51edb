"""All that the page shows of one query and group, as plain values."""

from dataclasses import replace
from itertools import combinations, islice
from typing import Any

import numpy as np

from stream_miner.defaults import ROWS_PER_ITEM
from stream_miner.engine.baskets import NO_TIME, to_datetime
from stream_miner.engine.core import Core
from stream_miner.engine.lists import ItemLists
from stream_miner.engine.options import ITEMSET_MEASURES
from stream_miner.engine.queries.measures import Measures
from stream_miner.engine.queries.query import Query
from stream_miner.engine.totals import Profile
from stream_miner.errors import InputError
from stream_miner.retail.variety import varied

BUNDLES, RULES, EDGES, PERIODS = 20, 12, 45, 12


def overview(query: Query, group: str | None, per_item: int | None = ROWS_PER_ITEM) -> dict[str, Any]:
    whole = query.itemsets()
    if group not in query.selections:
        raise InputError(f"there is no group {group!r:.100} in this result")
    selection = query.selections[group]
    core, itemsets = selection.core, replace(selection.itemsets(), options=whole.options)
    shown, ranks, hidden, crowding = varied(itemsets, BUNDLES, per_item)
    measures = Measures(core, shown)
    shown = replace(shown, extras={name: measures.column(name) for name in ITEMSET_MEASURES})
    core.totals(shown.items, profile := Profile.zero(shown.items, _periods(core)))
    trends = (
        profile.trends[:, :, 1]
        if query.options.by == "support"
        else profile.trends[:, :, 0] / 10**shown.places
    )
    bundles = [
        row._asdict() | {"rank": rank, "trend": trend}
        for row, rank, trend in zip(shown, ranks, trends.tolist(), strict=True)
    ]
    on_page = {row["items"] for row in bundles}
    rules = [
        rule
        for rule in selection.rules()[:2_000]
        if tuple(sorted(rule.antecedent + rule.consequent)) in on_page
    ]
    pairs = dict.fromkeys(pair for row in bundles for pair in islice(combinations(row["items"], 2), EDGES))
    names = {item for row in bundles for item in row["items"]}
    earliest, latest = core.window.times()
    return {
        "options": whole.options,
        "groups": [name for name, each in query.selections.items() if name and len(each.itemsets())],
        "window": {"baskets": len(core.window), "from": to_datetime(earliest), "to": to_datetime(latest)},
        "itemsets": len(itemsets),
        "bundles": bundles,
        "hidden": {"rows": hidden, "per_item": per_item, "crowding": crowding},
        "why_empty": query.why_empty() if group is None and not len(itemsets) else None,
        "rules": [rule._asdict() for rule in sorted(rules, key=lambda rule: -rule.confidence)[:RULES]],
        "edges": [
            {"items": row.items, "count": row.count}
            for row in core.totals(ItemLists.of(islice(pairs, EDGES)))
        ],
        "labels": {name: whole.all_labels[name] for name in names if name in whole.all_labels},
    }


def _periods(core: Core) -> Any:
    """By basket: which of the equally full stretches of the window it is in."""
    numbers = core.window.numbers()
    times = core.window.stored.details["time"].take(numbers)
    periods = np.zeros(core.window.mark.arrived, np.uint8)
    in_order = numbers if NO_TIME in times else numbers[times.argsort(kind="stable")]
    periods[in_order] = np.arange(len(numbers)) * min(PERIODS, len(numbers)) // max(len(numbers), 1)
    return periods
