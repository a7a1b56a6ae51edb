"""The DLG association graph: large items, joined by edges that count the baskets they share.

An edge's count bounds the count of every itemset that holds both its ends. Edges
are kept between the first `LINKED_RANKS` items of the header. Later items have few
baskets, so their edges are counted from their bitmaps when a search needs them.
"""

import numpy as np

from stream_miner.engine.admission import Stored
from stream_miner.engine.arrays import Codes, Flags, Int32s, Int64s, grown
from stream_miner.engine.compiled import inline, kernel
from stream_miner.engine.header import read_path
from stream_miner.engine.index import Index

LINKED_RANKS = 1024  # 2 MB of edges


class AssociationGraph(Index):
    @property
    def weights(self) -> Int64s:
        return self.window.ledger.counts

    @property
    def linked(self) -> int:
        """How many ranks have their edges kept."""
        return min(len(self.header), LINKED_RANKS)

    @property
    def edge_count(self) -> int:
        return int(np.count_nonzero(self.edges))

    def may_reach(self, anchors: Int64s, min_utility: int, min_count: int, min_length: int) -> Flags:
        """Adds DLG*'s degree check: an itemset of n items needs n - 1 strong edges at its anchor."""
        passed = np.greater_equal(self.weights[self.header.items[anchors]], min_count)
        if min_length > 1:
            _check_degrees(self.edges, self.linked, anchors, min_length - 1, min_count, passed)
        return passed

    def _clear(self, capacity: int) -> None:
        self.edges = np.zeros(0, np.int32)

    def _apply(self, baskets: Int64s, sign: int) -> None:
        self.edges = grown(self.edges, self.linked * (self.linked - 1) // 2, fill=0)
        longest = self.window.totals["longest"]
        path = np.empty(longest, np.uint32), np.empty(longest, np.int64)
        _count_edges(self.window.stored, baskets, sign, self.header.rank_of, self.linked, self.edges, *path)


@inline
def first_edge(rank: int) -> int:
    """Where the edges from a linked rank to each lower one begin."""
    return (rank * (rank - 1)) >> 1


@kernel
def _count_edges(
    stored: Stored,
    baskets: Int64s,
    sign: int,
    rank_of: Int32s,
    linked: int,
    edges: Int32s,
    ranks: Codes,
    amounts: Int64s,
) -> None:
    for basket in baskets:
        if not stored.details[basket].is_return:
            for upper in range(1, read_path(stored, basket, rank_of, linked, ranks, amounts)):
                counts = edges[first_edge(ranks[upper]) :]
                for lower in range(upper):
                    counts[ranks[lower]] += sign


@kernel
def _check_degrees(
    edges: Int32s, linked: int, anchors: Int64s, degree: int, min_count: int, passed: Flags
) -> None:
    for position in range(len(anchors)):
        if passed[position] and anchors[position] < linked:
            counts, strong = edges[first_edge(anchors[position]) :], 0
            for lower in range(anchors[position]):
                strong += counts[lower] >= min_count
            passed[position] = strong >= degree
