"""GAPG (Yen and Chen, 2001): PAPG on baskets that also hold their items' ancestors.

Nodes are numbered in post-order, and no edge leads to an ancestor. That alone keeps an item
from its ancestor: whatever is numbered between the two is beneath that ancestor as well,
so no path can get round.
"""

from stream_miner.classic.dlg import association_graph, extend_directly
from stream_miner.classic.problem import Found, Problem


def gapg(problem: Problem) -> Found:
    assert problem.core.taxonomy is not None
    spans = problem.core.taxonomy.spans(problem.names).tolist()  # the lowest number beneath it, and its own
    items = sorted(problem.large_items(), key=lambda item: spans[item][1])
    graph = association_graph(problem, items, lambda first, second: spans[second][0] > spans[first][1])
    return extend_directly(problem, graph)
