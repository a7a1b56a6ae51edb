"""STBAR (Pi, Qin, Gu and Cheng, 2005): TBAR's tree, with a flag on each node.

The flag says whether the node's item concatenates with the path above it, which is to say that
the two are frequent together. The tree is built from the last item to the first.

The survey gives no more than that. We read the order as the point: an itemset's tail is in the tree
before the itemset is, so a flag of 0 there, or among its siblings, rules it out without counting.
"""

from typing import NamedTuple

from pyroaring import BitMap

from stream_miner.classic.problem import Found, Itemset, Problem
from stream_miner.classic.tbar import columns_of


class _Node(NamedTuple):
    records: int
    flag: bool
    children: dict[int, "_Node"]


def stbar(problem: Problem) -> Found:
    column_of, root = columns_of(problem), _Node(len(problem.numbers), True, {})

    def grow(path: Itemset, node: _Node, tail: _Node, records: BitMap, siblings: list[int]) -> Found:
        """`tail` is the node of the path without its first item."""
        yield path, node.records
        if len(path) == problem.max_length:
            return
        candidates = [
            item
            for item in siblings
            if column_of[item] != column_of[path[-1]] and item in tail.children and tail.children[item].flag
        ]
        problem.try_candidates(len(candidates))
        for item in candidates:
            count = records.intersection_cardinality(problem.baskets[item])
            node.children[item] = _Node(count, count >= problem.min_count, {})
        flagged = [item for item in candidates if node.children[item].flag]
        for place, item in enumerate(flagged):
            shared = records & problem.baskets[item]
            yield from grow(
                (*path, item), node.children[item], tail.children[item], shared, flagged[place + 1 :]
            )

    items = problem.large_items()
    for place, item in reversed(list(enumerate(items))):
        node = root.children[item] = _Node(len(problem.baskets[item]), True, {})
        yield from grow((item,), node, root, problem.baskets[item], items[place + 1 :])
