"""One window, with the tree and the graph that its standing queries share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from stream_miner.engine import fup
from stream_miner.engine.amounts import DEFAULT_PLACES, check_places
from stream_miner.engine.arrays import Records
from stream_miner.engine.baskets import Baskets, to_datetime
from stream_miner.engine.bitmaps import Bitmaps
from stream_miner.engine.dictionary import ItemDictionary
from stream_miner.engine.graph import AssociationGraph
from stream_miner.engine.query import Query
from stream_miner.engine.results import ItemLists, Itemsets
from stream_miner.engine.search.runner import Searcher
from stream_miner.engine.span import Span
from stream_miner.engine.totals import Totals, add_window
from stream_miner.engine.tree import UtilityTree
from stream_miner.engine.window import Window
from stream_miner.errors import InputError


@dataclass(frozen=True)
class Statistics:
    """The window as it is now; the tree and the graph as of the last result."""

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
    ) -> None:
        self.span, self.places = Span.parse(window), check_places(places)
        self.dictionary = ItemDictionary() if dictionary is None else dictionary
        self._window = Window(self.span, places, self.dictionary, drop_resends)
        self._bitmaps = Bitmaps(self._window)
        self._tree = UtilityTree(self._window, self._bitmaps)
        self._graph = AssociationGraph(self._window, self._bitmaps)
        self._searcher = Searcher()

    def __len__(self) -> int:
        """Baskets in the window."""
        return len(self._window)

    @property
    def counted(self) -> int:
        """Baskets in the window that are not returns: support's denominator."""
        return int(self._window.totals["counted"])

    @property
    def lines(self) -> int:
        return int(self._window.totals["lines"])

    @property
    def magnitude(self) -> int:
        """The sum of the window's amounts, signs aside, in units of 10**-places."""
        return int(self._window.totals["magnitude"])

    @property
    def arrivals(self) -> int:
        """Baskets ever given to `update`."""
        return self._window.arrivals

    @property
    def expired(self) -> int:
        """Baskets that were in the window and have left."""
        totals = self._window.totals
        return self.arrivals - len(self) - int(totals.late + totals.resent)

    def update(self, baskets: Baskets) -> None:
        """Let baskets arrive, and old ones expire. If this raises, nothing has changed."""
        self._window.add(baskets)

    def query(self, **options: object) -> Query:
        """A standing query. It costs nothing until its result is asked for, or once it is dropped."""
        return Query(options, self._tree, self._graph, self._searcher)

    def totals(self, itemsets: Iterable[Iterable[str]]) -> Itemsets:
        """The exact utility and count of any itemsets, in the order given."""
        window, rows = self._window, list(itemsets)
        lists = ItemLists.of(sorted({str(name).strip() for name in row}) for row in rows)
        sizes = np.diff(lists.starts)
        if not sizes.all() or any(isinstance(row, str) for row in rows):
            raise InputError("each itemset must be a list of one or more items")
        unseen = len(window.ledger.counts)
        codes = np.array([self.dictionary.codes.get(name, unseen) for name in lists.names], np.int64)
        seen = (np.maximum.reduceat(codes[lists.items], lists.starts[:-1]) < unseen).nonzero()[0]
        totals = Totals.zero(lists.starts, codes[lists.items].astype(np.uint32), with_utility=True)
        add_window(totals, seen, window, self._bitmaps)
        return Itemsets(
            lists, totals.utilities, totals.counts, self.counted, self.places, self.dictionary.labels, {}
        )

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
        totals, indexes = self._window.totals, {"tree": self._tree, "graph": self._graph}
        return Statistics(
            baskets=len(self),
            lines=self.lines,
            items=int(np.count_nonzero(self._window.ledger.twu)),
            late=int(totals.late),
            resent=int(totals.resent),
            tree_items=len(self._tree.header.names),
            tree_nodes=self._tree.node_count,
            graph_items=len(self._graph.header.names),
            graph_edges=self._graph.edge_count,
            fup_cases={
                (name, case): total
                for name, index in indexes.items()
                for case, total in zip(fup.CASES, index.cases.tolist(), strict=True)
            },
            upkeep={
                (name, event): index.events[event]
                for name, index in indexes.items()
                for event in ("promoted", "removed", "rebuilt")
            },
        )
