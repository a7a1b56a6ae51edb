"""BitMatrix: Apriori, in which each large itemset keeps a support index, a bit for each of its baskets.

Two itemsets that differ in their last item are joined. If every subset of the join is large, it
is counted at once as the AND of their indexes, so candidates are never stored.

The survey's step 5 deletes a candidate whose subset is in L(k). We read that as not in L(k - 1).
"""

from collections.abc import Callable, Iterator
from itertools import combinations, groupby

from pyroaring import BitMap

from stream_miner.classic.problem import Found, Itemset, Problem


def bitmatrix(problem: Problem) -> Found:
    for itemset, index in level_by_level(problem, lambda index: len(index) >= problem.min_count):
        yield itemset, len(index)


def level_by_level(problem: Problem, is_large: Callable[[BitMap], bool]) -> Iterator[tuple[Itemset, BitMap]]:
    problem.try_candidates(len(problem.baskets))
    level: dict[Itemset, BitMap] = {
        (item,): index for item, index in enumerate(problem.baskets) if is_large(index)
    }
    while level:
        yield from level.items()
        smaller, level, memory = level, {}, 0
        if len(next(iter(smaller))) == problem.max_length:
            return
        for _, group in groupby(smaller, key=lambda itemset: itemset[:-1]):
            family = list(group)
            for place, first in enumerate(family, start=1):
                problem.spend(len(family) - place, memory)
                stems = list(combinations(first, len(first) - 1))[1:]  # the two that were joined are known
                for second in family[place:]:
                    last = second[-1:]
                    if all(map(smaller.__contains__, [stem + last for stem in stems])):
                        problem.candidates += 1
                        if is_large(index := smaller[first] & smaller[second]):
                            level[first + last], memory = index, memory + 300 + 2 * len(index)
