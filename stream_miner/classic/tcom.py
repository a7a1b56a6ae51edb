"""TCOM (Ding and Yau, 2009): a co-occurrence matrix that remembers baskets, for rules among infrequent items.

Items are sorted by falling count. The survey does not say what a cell holds. We read cell (i, j)
as the baskets in which j comes just before i: a row gives an item's baskets, and going from
cell to cell gives a basket's items. Mining takes each item from the rarest up, and finds the
itemsets that end in it. The survey's two kinds of rule are together all the splits of those.
"""

from collections import defaultdict
from itertools import pairwise

from pyroaring import BitMap

from stream_miner.classic.problem import Found, Itemset, Problem

Matrix = list[defaultdict[int, BitMap]]


def tcom(problem: Problem) -> Found:
    items = sorted(problem.large_items(), key=lambda item: -len(problem.baskets[item]))
    rank_of = {item: rank for rank, item in enumerate(items)}
    matrix: Matrix = [defaultdict(BitMap) for _ in items]
    for number, row in enumerate(problem.rows()):
        for before, rank in pairwise([-1, *sorted(rank_of[item] for item in row if item in rank_of)]):
            matrix[rank][before].add(number)
    for rank in reversed(range(len(items))):
        own, *others = _companions(problem, matrix, rank)
        waiting: list[tuple[Itemset, BitMap, list[tuple[int, BitMap]]]] = [((rank,), own[1], others)]
        while waiting:
            ranks, baskets, companions = waiting.pop()
            yield tuple(items[each] for each in ranks), len(baskets)
            if len(ranks) < problem.max_length:
                problem.try_candidates(len(companions))
                shared = ((other, baskets & theirs) for other, theirs in companions)
                large = [pair for pair in shared if len(pair[1]) >= problem.min_count]
                waiting += (
                    ((*ranks, other), both, large[:place]) for place, (other, both) in enumerate(large)
                )


def _companions(problem: Problem, matrix: Matrix, rank: int) -> list[tuple[int, BitMap]]:
    """The item and then each commoner one, with which of the item's baskets reach it."""
    reached: defaultdict[int, BitMap] = defaultdict(
        BitMap, {rank: BitMap.union(BitMap(), *matrix[rank].values())}
    )
    for later in range(rank, -1, -1):
        if baskets := reached.get(later):
            problem.spend(len(matrix[later]) // 4)
            for before, cell in matrix[later].items():
                if baskets.intersect(cell):
                    reached[before] |= baskets & cell
    return [pair for pair in reached.items() if pair[0] >= 0]
