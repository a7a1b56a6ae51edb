"""TBAR (Berzal, Cubero and Marín, 2001): Apriori on an itemset tree, for `column=value` records.

A path from the root is an itemset, so itemsets share their prefixes. `Candidates(k)` hangs each
leaf's later siblings beneath it, but for those of its own column. `Relevants(k)` takes the records
down the tree and cuts the leaves that too few reach. Here they go down together, as a bitmap.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from pyroaring import BitMap

from stream_miner.classic.problem import Found, Itemset, Problem


@dataclass(slots=True)
class _Node:
    item: int
    children: list["_Node"] = field(default_factory=list)


def tbar(problem: Problem) -> Found:
    items, column_of = problem.large_items(), columns_of(problem)
    tree = [_Node(item) for item in items]
    for size in range(1, problem.max_length + 1):
        relevant = _grow(problem, tree, (), BitMap(problem.numbers.tolist()), size, column_of)
        if (first := next(relevant, None)) is None:
            return
        yield first
        yield from relevant


def columns_of(problem: Problem) -> list[object]:
    """By item. Values that do share a record are no column's, so any baskets can be mined."""
    names = [name.partition("=")[0] for name in problem.names]
    values: defaultdict[str, list[BitMap]] = defaultdict(list)
    for name, baskets in zip(names, problem.baskets, strict=True):
        values[name].append(baskets)
    is_column = {
        name: sum(map(len, each)) == len(BitMap.union(BitMap(), *each)) for name, each in values.items()
    }
    return [name if is_column[name] else item for item, name in enumerate(names)]


def _grow(
    problem: Problem,
    siblings: list[_Node],
    path: Itemset,
    records: BitMap,
    size: int,
    column_of: list[object],
) -> Found:
    """Both steps in one walk: the relevant itemsets of that size beneath the path."""
    for place, node in enumerate(siblings):
        itemset = (*path, node.item)
        if len(itemset) < size - 1 and not node.children:
            continue
        reached = records & problem.baskets[node.item]
        if size == 1:
            yield itemset, len(reached)
        elif len(itemset) < size - 1:
            yield from _grow(problem, node.children, itemset, reached, size, column_of)
        else:
            candidates = [
                other.item for other in siblings[place + 1 :] if column_of[other.item] != column_of[node.item]
            ]
            problem.try_candidates(len(candidates))
            for item in candidates:
                if (count := reached.intersection_cardinality(problem.baskets[item])) >= problem.min_count:
                    node.children.append(_Node(item))
                    yield (*itemset, item), count
