"""One set of sales, with the tree and the graph that its queries share."""

import numpy as np

from stream_miner.engine.arrays import Codes
from stream_miner.engine.bitmaps import Bitmaps
from stream_miner.engine.graph import AssociationGraph
from stream_miner.engine.index import Upkeep
from stream_miner.engine.lists import ItemLists
from stream_miner.engine.results import Itemsets
from stream_miner.engine.search.runner import Searcher
from stream_miner.engine.taxonomy import Taxonomy
from stream_miner.engine.totals import Profile, Totals, add_window
from stream_miner.engine.tree import UtilityTree
from stream_miner.engine.window import Window


class Workshop:
    """What all of an engine's cores share."""

    def __init__(self) -> None:
        self.searcher = Searcher()
        self.upkeep = {"tree": Upkeep(), "graph": Upkeep()}


class Core:
    def __init__(
        self,
        window: Window,
        workshop: Workshop,
        sales: Window | None = None,
        taxonomy: Taxonomy | None = None,
    ) -> None:
        self.window, self.workshop = window, workshop
        self.sales = window if sales is None else sales  # whose amounts a percentage is of
        self.taxonomy = taxonomy  # if the baskets hold their items' ancestors too
        self.bitmaps = Bitmaps(window)
        self.tree = UtilityTree(window, self.bitmaps, workshop.upkeep["tree"])
        self.graph = AssociationGraph(window, self.bitmaps, workshop.upkeep["graph"])

    @property
    def counted(self) -> int:
        return int(self.window.totals["counted"])

    def totals(self, lists: ItemLists, profile: Profile | None = None) -> Itemsets:
        """The exact utility and count of any itemsets. Fills the profile too."""
        window, unseen = self.window, len(self.window.ledger.counts)
        codes = lists.mapped(lambda name: window.dictionary.codes.get(name, unseen), np.uint32).take(
            lists.items
        )
        seen = (np.maximum.reduceat(codes, lists.starts[:-1]) < unseen).nonzero()[0]
        totals = Totals.zero(lists.starts, codes, with_utility=True)
        add_window(totals, seen, window, self.bitmaps, profile)
        return Itemsets(
            items=lists,
            utilities=totals.utilities,
            counts=totals.counts,
            baskets=self.counted,
            places=window.places,
        )

    def codes(self, lists: ItemLists) -> Codes:
        """By place in the names of lists that hold only the window's items."""
        return lists.mapped(self.window.dictionary.codes.__getitem__, np.uint32)  # type: ignore[no-any-return]
