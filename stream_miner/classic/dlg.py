"""DLG and DLG* (Lee, Lee and Chen, 2001), and PAPG (Yen and Chen, 2001), which is the same procedure as DLG.

Each item has a bit vector of its baskets. An edge i → j, with i < j, says that the pair is
large. A large itemset is extended along the edges of its last item, and counted by AND.
DLG* first checks that the new item has enough edges coming in, and one from every member.
"""

from collections import Counter
from collections.abc import Callable
from itertools import chain

from pyroaring import BitMap

from stream_miner.classic.problem import Found, Itemset, Problem

Graph = dict[int, list[int]]


def dlg(problem: Problem) -> Found:
    return extend_directly(problem, association_graph(problem, problem.large_items()))


def dlg_star(problem: Problem) -> Found:
    graph = association_graph(problem, problem.large_items())
    in_degrees = Counter(chain.from_iterable(graph.values()))
    adjacent = {item: set(heads) for item, heads in graph.items()}

    def promising(itemset: Itemset, heads: list[int]) -> list[int]:
        size, shared = len(itemset), set(heads).intersection(*map(adjacent.__getitem__, itemset[:-1]))
        return [item for item in shared if in_degrees[item] >= size]

    return extend_directly(problem, graph, promising)


def association_graph(
    problem: Problem, items: list[int], may_join: Callable[[int, int], bool] = lambda *_: True
) -> Graph:
    """AGC. Edges run from earlier to later in `items`."""
    graph: Graph = {}
    for place, first in enumerate(items):
        others = [second for second in items[place + 1 :] if may_join(first, second)] * (
            problem.max_length > 1
        )
        problem.try_candidates(len(others))
        shared = problem.baskets[first].intersection_cardinality
        graph[first] = [second for second in others if shared(problem.baskets[second]) >= problem.min_count]
    return graph


def extend_directly(
    problem: Problem, graph: Graph, promising: Callable[[Itemset, list[int]], list[int]] | None = None
) -> Found:
    """LGDE. It goes depth first, which tries the same candidates as going level by level."""
    waiting: list[tuple[Itemset, BitMap]] = [((item,), problem.baskets[item]) for item in graph]
    while waiting:
        itemset, baskets = waiting.pop()
        yield itemset, len(baskets)
        heads = graph[itemset[-1]] if len(itemset) < problem.max_length else []
        if len(itemset) > 1:  # the pairs are the edges
            heads = promising(itemset, heads) if promising else heads
            problem.try_candidates(len(heads))
        for item in heads:
            if baskets.intersection_cardinality(problem.baskets[item]) >= problem.min_count:
                waiting.append(((*itemset, item), baskets & problem.baskets[item]))
