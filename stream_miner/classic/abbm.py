"""ABBM (Liu and Wang, 2007): a Boolean matrix of baskets by items, which shrinks from level to level.

Before level k, a column goes if its item is in fewer than k - 1 large (k - 1)-itemsets, and
then a row goes if it has fewer than k ones.

The survey then ANDs every combination of k columns, which no real catalogue allows. We skip
the combinations whose first k - 1 columns are not large, since they cannot be large either.
"""

from collections import Counter
from itertools import chain

import numpy as np

from stream_miner.classic.problem import Found, Itemset, Problem


def abbm(problem: Problem) -> Found:
    items = problem.large_items()
    problem.spend(memory=2 * len(items) * len(problem.numbers))
    matrix = np.zeros((len(problem.numbers), len(items)), np.bool_, order="F")
    for column, item in enumerate(items):
        matrix[problem.numbers.searchsorted(problem.baskets[item].to_array()), column] = True
    level: dict[Itemset, int] = {(item,): len(problem.baskets[item]) for item in items}
    for size in range(2, problem.max_length + 1):
        yield from level.items()
        occurrences = Counter(chain.from_iterable(level))
        matrix = matrix[:, [occurrences[item] >= size - 1 for item in items]]
        matrix = np.asfortranarray(matrix[matrix.sum(axis=1) >= size])
        items = [item for item in items if occurrences[item] >= size - 1]
        column_of = {item: column for column, item in enumerate(items)}
        prefixes, level = [prefix for prefix in level if all(item in column_of for item in prefix)], {}
        for prefix in prefixes:
            columns = [column_of[item] for item in prefix]
            rows, later = np.flatnonzero(matrix[:, columns].all(axis=1)), columns[-1] + 1
            problem.try_candidates(len(items) - later)
            problem.spend(len(rows) * (len(items) - later) // 1000, memory=200 * len(level))
            counts = matrix[rows, later:].sum(axis=0)
            for column in (counts >= problem.min_count).nonzero()[0].tolist():
                level[(*prefix, items[later + column])] = int(counts[column])
        if not level:
            return
    yield from level.items()
