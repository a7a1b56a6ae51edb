"""The undirected itemset graph (Shaikh, Rao and Mantha, 2011).

Every item is a node with its list of baskets, and an edge counts the baskets that two share.
No threshold goes into the graph, so it takes new baskets or a new threshold without a rescan.

The published search is garbled. We read it as: keep the nodes adjacent to every member of the
itemset, and count each by its basket list, since strong edges alone do not make a set frequent.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations

from pyroaring import BitMap

from stream_miner.classic.problem import Found, Itemset, Problem, lines_of
from stream_miner.engine.window import Mark


class ItemsetGraph:
    def __init__(self) -> None:
        self.size = 0
        self.lists: defaultdict[int, BitMap] = defaultdict(BitMap)
        self.edges: Counter[tuple[int, int]] = Counter()

    def add(self, basket: Iterable[int]) -> None:
        for item in (items := sorted(basket)):
            self.lists[item].add(self.size)
        self.edges.update(combinations(items, 2))
        self.size += 1

    def search(
        self, items: Iterable[int], min_count: int, max_length: int, tried: Callable[[int], None]
    ) -> Found:
        nodes = {item for item in items if len(self.lists[item]) >= min_count}
        later: dict[int, set[int]] = {item: set() for item in nodes}
        for (first, second), count in self.edges.items():
            if count >= min_count and first in nodes and second in nodes:
                later[first].add(second)
        waiting: list[tuple[Itemset, BitMap, set[int]]] = [
            ((item,), self.lists[item], later[item]) for item in nodes
        ]
        while waiting:
            itemset, baskets, adjacent = waiting.pop()
            yield itemset, len(baskets)
            if len(itemset) < max_length:
                tried(len(adjacent))
                for item in adjacent:
                    if len(shared := baskets & self.lists[item]) >= min_count:
                        waiting.append(((*itemset, item), shared, adjacent & later[item]))


def itemset_graph(problem: Problem) -> Found:
    """A standing query keeps its graph for as long as no basket leaves."""
    window, mark, graph = problem.core.window, problem.kept.pop("mark", None), problem.kept.get("graph")
    if not (isinstance(mark, Mark) and isinstance(graph, ItemsetGraph)) or mark[::2] != window.mark[::2]:
        mark, graph = Mark(0, 0, 0), ItemsetGraph()
    for lines in lines_of(window, problem.numbers[problem.numbers >= mark.arrived]):
        basket = [code for code, _ in lines]
        problem.spend(len(basket) ** 2 // 8, memory=120 * (len(graph.edges) + len(basket) ** 2 // 2))
        graph.add(basket)
    problem.kept.update(mark=window.mark, graph=graph)
    item_of = dict(zip(problem.codes.tolist(), range(len(problem.codes)), strict=True))
    for codes, count in graph.search(item_of, problem.min_count, problem.max_length, problem.try_candidates):
        yield tuple(map(item_of.__getitem__, codes)), count
