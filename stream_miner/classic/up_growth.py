"""UP-Growth (Tseng, Wu, Shie and Yu, 2010): pattern growth on a tree of overestimates, then a check.

Four strategies keep the overestimates, and so the candidates, down:

- DGU: items whose TWU is too low leave the baskets, and take their amounts along.
- DGN: a node is not credited with the amounts of the items beneath it.
- DLU and DLN: the same in a conditional tree, where only each item's least amount is known.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from stream_miner.classic.problem import Found, Itemset, Problem


@dataclass(slots=True, eq=False)
class _Node:
    item: int
    parent: "_Node | None"
    count: int = 0
    utility: int = 0
    children: dict[int, "_Node"] = field(default_factory=dict)


_Header = dict[int, list[_Node]]
_Path = tuple[dict[int, int], int, int]  # each item's amount that is known, the count, and the utility


def up_growth(problem: Problem) -> Found:
    rows = [{item: max(amount, 0) for item, amount in row.items()} for row in problem.rows()]
    least: dict[int, int] = {}
    for row in rows:
        least.update((item, min(amount, least.get(item, amount))) for item, amount in row.items())
    tree = _tree(problem, [(row, 1, sum(row.values())) for row in rows])
    return problem.verified(list(_grow(problem, tree, (), least)))


def _tree(problem: Problem, paths: list[_Path]) -> _Header:
    """With exact amounts this does DGU and DGN; with the least ones, DLU and DLN."""
    weights: Counter[int] = Counter()
    counts: Counter[int] = Counter()
    for amounts, count, utility in paths:
        for item in amounts:
            weights[item] += utility
            counts[item] += count
    problem.spend(sum(len(amounts) for amounts, _, _ in paths) // 2)
    promising = [item for item, weight in weights.most_common() if weight >= problem.min_utility]
    rank_of = {item: rank for rank, item in enumerate(promising) if counts[item] >= problem.min_count}
    root, header = _Node(-1, None), defaultdict(list)
    for amounts, count, utility in paths:
        items, node = sorted(rank_of.keys() & amounts, key=rank_of.__getitem__), root
        above_all = utility - sum(amounts.values())
        for item, so_far in zip(items, accumulate(amounts[item] for item in items), strict=True):
            if item not in node.children:
                header[item].append(node.children.setdefault(item, _Node(item, node)))
            node = node.children[item]
            node.count, node.utility = node.count + count, node.utility + above_all + so_far
    return header


def _grow(problem: Problem, header: _Header, suffix: Itemset, least: dict[int, int]) -> Iterator[Itemset]:
    for item, nodes in header.items():
        if sum(node.utility for node in nodes) < problem.min_utility:
            continue
        problem.try_candidates()
        yield (itemset := (*suffix, item))
        if len(itemset) < problem.max_length:
            base = [
                ({each: least[each] * node.count for each in _above(node)}, node.count, node.utility)
                for node in nodes
            ]
            yield from _grow(problem, _tree(problem, base), itemset, least)


def _above(node: _Node) -> Iterator[int]:
    while node.parent and node.parent.parent:
        node = node.parent
        yield node.item
