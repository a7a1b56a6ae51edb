"""What one actor does: it holds baskets, nominates the itemsets that are high among them, and counts any."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from stream_miner.engine.arrays import Int64s, Records
from stream_miner.engine.baskets import Baskets
from stream_miner.engine.engine import Engine
from stream_miner.engine.lists import ItemLists
from stream_miner.engine.options import Measure, Options, Threshold
from stream_miner.engine.queries.sides import SideCounts
from stream_miner.engine.tracker import Tracker

_SAMPLE = 20_000


class Share:
    def __init__(self, window: str, places: int, drop_resends: bool) -> None:
        self._engine = Engine(window, places=places, drop_resends=drop_resends)
        self._core, self._window = self._engine.sales.core, self._engine.sales.core.window
        # An itemset that only returns hold has no count here, so its gains need a nominator of their own.
        self._gainful_returns = Engine(window, places=places)
        self._trackers: dict[tuple[object, ...], Tracker] = {}
        self._watched: dict[object, SideCounts] = {}

    def update(self, baskets: Baskets, newest: int) -> dict[str, int]:
        """Returns the window's totals."""
        self._engine.update(baskets)
        gains = np.maximum.reduceat(baskets.amounts, baskets.starts[:-1]) > 0
        odd = baskets[(gains & baskets.details["is_return"]).nonzero()[0]]
        odd.details["is_return"] = False
        self._gainful_returns.update(replace(odd, amounts=odd.amounts.clip(0)))
        for engine in (self._engine, self._gainful_returns) if self._engine.span.microseconds else ():
            engine.sales.core.window.move_on(newest)
        return {name: int(self._window.totals[name]) for name in self._window.totals.dtype.names}

    def nominate(self, query: int, options: Options, by: Measure, least: int | None) -> list[tuple[str, ...]]:
        """Those with at least that utility or count; or with None, this share's own top."""
        thresholds: dict[str, Any] = {"min_utility": None, "min_support": None}
        if least is not None:
            value = Fraction(least, 10**self._engine.places if by == "utility" else 1)
            thresholds |= {"top": None, f"min_{by}": Threshold("", value, is_share=False)}
        wanted, found = replace(options, by=by, **thresholds), []
        for engine in (self._engine, self._gainful_returns)[: 1 + (by == "utility")]:
            tracker = Tracker(engine.sales.core, wanted, frozenset(), Counter())
            if least is not None:  # a share's own top is asked for only to get started
                tracker = self._trackers.setdefault((query, by, engine), tracker)
                tracker.options = wanted  # certificates hold for any threshold
            found += tracker.refresh().items.tolist()
        return found

    def totals(self, purpose: object, lists: ItemLists) -> tuple[Int64s, Int64s]:
        """Utilities and counts. Itemsets are watched, so that asking again costs only the batch."""
        known, twu = self._window.dictionary.codes, self._window.ledger.twu
        is_known = lists.mapped(lambda name: name in known and twu[known[name]] > 0, np.bool_).take(
            lists.items
        )
        rows = np.logical_and.reduceat(is_known, lists.starts[:-1]).nonzero()[0]
        watched = self._watched.setdefault(
            purpose, SideCounts(self._window, self._core.bitmaps, with_utility=True)
        )
        watched.follow(len(rows))
        utilities, counts = np.zeros((2, len(lists)), np.int64)
        utilities[rows], counts[rows] = watched.totals(lists[rows])
        return utilities, counts

    def labels(self, names: list[str]) -> dict[str, str]:
        known = self._window.dictionary.labels
        return {name: known[name] for name in names if name in known}

    def baskets(self, first: int, size: int) -> Baskets:
        return self._window.take(self._window.numbers()[first : first + size]).trimmed()

    def details(self) -> Records:
        """Of an even sample, with the newest."""
        details = self._engine.details()
        newest = details[details["time"].argmax() :][:1] if len(details) else details
        return np.concatenate([details[:: len(details) // _SAMPLE + 1], newest], dtype=details.dtype)

    def ask(self, method: str) -> Any:
        return getattr(self._engine, method)()
