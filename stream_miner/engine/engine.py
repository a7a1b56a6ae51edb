"""The engine as a whole: a window to update, and queries to ask of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from stream_miner.engine import fup
from stream_miner.engine.amounts import DEFAULT_PLACES, check_places
from stream_miner.engine.arrays import Records
from stream_miner.engine.baskets import Baskets, to_datetime
from stream_miner.engine.core import Workshop
from stream_miner.engine.dictionary import ItemDictionary
from stream_miner.engine.followers import Sales
from stream_miner.engine.lists import ItemLists
from stream_miner.engine.queries.query import Query
from stream_miner.engine.results import Itemsets
from stream_miner.engine.span import Span
from stream_miner.engine.taxonomy import Taxonomy
from stream_miner.engine.window import Window
from stream_miner.errors import InputError


@dataclass(frozen=True)
class Statistics:
    """The window as it is now; the trees and graphs, of all groups and levels, as of the last result."""

    baskets: int
    lines: int
    items: int
    late: int
    resent: int
    tree_items: int
    tree_nodes: int
    graph_items: int
    graph_edges: int
    fup_cases: dict[tuple[str, str], int]  # by structure and case: items classed so far
    upkeep: dict[tuple[str, str], int]  # by structure: items promoted and removed, and rebuilds


class Engine:
    """Takes `Baskets`, and answers queries exactly. Not thread-safe."""

    def __init__(
        self,
        window: str | int | timedelta = "all",
        *,
        places: int = DEFAULT_PLACES,
        dictionary: ItemDictionary | None = None,
        drop_resends: bool = False,
        taxonomy: Taxonomy | None = None,
    ) -> None:
        self.span, self.places = Span.parse(window), check_places(places)
        self.dictionary = ItemDictionary() if dictionary is None else dictionary
        self._window = Window(self.span, places, self.dictionary, drop_resends)
        self.sales = Sales(self._window, Workshop(), taxonomy)

    def __len__(self) -> int:
        """Baskets in the window."""
        return len(self._window)

    @property
    def counted(self) -> int:
        """Baskets in the window that are not returns: support's denominator."""
        return self.total("counted")

    @property
    def lines(self) -> int:
        return self.total("lines")

    @property
    def magnitude(self) -> int:
        """The sum of the window's amounts, signs aside, in units of 10**-places."""
        return self.total("magnitude")

    @property
    def arrivals(self) -> int:
        """Baskets ever given to `update`."""
        return self._window.arrivals

    @property
    def expired(self) -> int:
        """Baskets that were in the window and have left."""
        return self.arrivals - len(self) - self.total("late") - self.total("resent")

    def total(self, name: str) -> int:
        """One of the window's running totals."""
        return int(self._window.totals[name])

    def update(self, baskets: Baskets) -> None:
        """Let baskets arrive, and old ones expire. If this raises, nothing has changed."""
        self._window.add(baskets)

    def query(self, **options: object) -> Query:
        """A standing query. It costs nothing until its result is asked for, or once it is dropped."""
        return Query(options, self.sales)

    def totals(self, itemsets: Iterable[Iterable[str]]) -> Itemsets:
        """The exact utility and count of any itemsets, in the order given. They may hold categories."""
        rows = list(itemsets)
        lists = ItemLists.of(sorted({str(name).strip() for name in row}) for row in rows)
        if not lists.sizes.all() or any(isinstance(row, str) for row in rows):
            raise InputError("each itemset must be a list of one or more items")
        return replace(self.sales.at_level(None).totals(lists), all_labels=self.dictionary.labels)

    def baskets(self, size: int = 50_000) -> Iterator[Baskets]:
        """The baskets in the window, in their order of arrival, up to `size` at a time."""
        numbers = self._window.numbers()
        for first in range(0, len(numbers), size):
            yield self._window.take(numbers[first : first + size]).trimmed()

    def details(self) -> Records:
        """The time, order and flags of each basket in the window."""
        return self._window.stored.details.take(self._window.numbers())

    def times(self) -> tuple[datetime | None, datetime | None]:
        """Of the earliest and the latest basket in the window."""
        earliest, latest = self._window.times()
        return to_datetime(earliest), to_datetime(latest)

    def statistics(self) -> Statistics:
        totals, cores = self._window.totals, self.sales.cores()
        upkeep = self.sales.core.workshop.upkeep
        return Statistics(
            baskets=len(self),
            lines=self.lines,
            items=int(np.count_nonzero(self._window.ledger.twu)),
            late=int(totals.late),
            resent=int(totals.resent),
            tree_items=sum(len(core.tree.header.names) for core in cores),
            tree_nodes=sum(core.tree.node_count for core in cores),
            graph_items=sum(len(core.graph.header.names) for core in cores),
            graph_edges=sum(core.graph.edge_count for core in cores),
            fup_cases={
                (name, case): total
                for name, tally in upkeep.items()
                for case, total in zip(fup.CASES, tally.cases.tolist(), strict=True)
            },
            upkeep={
                (name, event): tally.events[event]
                for name, tally in upkeep.items()
                for event in ("promoted", "removed", "rebuilt")
            },
        )
