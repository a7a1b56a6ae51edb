"""A forest of categories over the items, numbered in post-order as in GAPG.

A node's *span* runs from the lowest number beneath it to its own. Two nodes are an
item and its ancestor exactly when their spans overlap, which needs no walk up the tree.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from stream_miner.engine.arrays import Int32s
from stream_miner.engine.baskets import Baskets
from stream_miner.engine.compiled import inline
from stream_miner.engine.lists import ItemLists
from stream_miner.errors import InputError, OptionError

ITEM, ACROSS = "item", "all"  # levels that every taxonomy has
MAX_DEPTH = 20
_NO_SPAN = (2**31 - 1, -1)


class Taxonomy:
    def __init__(self, parents: Mapping[str, str], levels: Mapping[str, str] | None = None) -> None:
        """`levels` has each category's level. Without it they are numbered by depth, from 1 at the top."""
        self._parents, self._spans = dict(parents), _post_order(parents)
        categories = dict.fromkeys(parents.values())
        self._levels = dict(levels or {name: str(len(self.lineage(name))) for name in categories})
        self.levels = [
            *dict.fromkeys(self._levels.values() if levels else sorted(self._levels.values(), key=int)),
            ITEM,
        ]

    @classmethod
    def from_edges(cls, edges: Iterable[tuple[str, str]]) -> "Taxonomy":
        """Of (child, parent). An empty parent means none."""
        parents: dict[str, str] = {}
        for child, parent in edges:
            if parent and parents.setdefault(child, parent) != parent:
                raise InputError(
                    f"{child!r} is under both {parents[child]!r} and {parent!r}: rename one, "
                    "or give a product table with `levels`, where each is a node of its own"
                )
        return cls(parents)

    @classmethod
    def from_table(cls, levels: Sequence[str], rows: Iterable[Sequence[str]]) -> "Taxonomy":
        """Each row is an item and then its categories, the widest first. A category is named by its path."""
        if {ITEM, ACROSS} & set(levels):
            raise OptionError(f"a level cannot be called {ITEM!r} or {ACROSS!r}")
        edges: dict[tuple[str, str], None] = {}
        by_level: dict[str, dict[str, str]] = {level: {} for level in levels}
        for item, *categories in rows:
            parent = ""
            for depth, level in enumerate(levels, start=1):
                if categories[depth - 1]:
                    node = f"[{' > '.join(categories[:depth])}]"
                    edges[node, parent], by_level[level][node], parent = None, level, node
            edges[item, parent] = None
        parents = cls.from_edges(edges)._parents
        return cls(parents, {node: level for nodes in by_level.values() for node, level in nodes.items()})

    def lineage(self, name: str) -> list[str]:
        """The node, and then its ancestors."""
        nodes = [name]
        while nodes[-1] in self._parents:
            nodes.append(self._parents[nodes[-1]])
        return nodes

    def level_of(self, name: str) -> str:
        return self._levels.get(name, ITEM)

    def check_level(self, level: str) -> None:
        if level not in self.levels:
            raise OptionError(f"the taxonomy has no level {level!r}: it has {', '.join(self.levels)}")

    def spans(self, names: Iterable[str]) -> Int32s:
        return np.array([self._spans.get(name, _NO_SPAN) for name in names], np.int32).reshape(-1, 2)

    def generalise(self, baskets: Baskets, level: str) -> Baskets:
        """With each item replaced by its category of a level, if it has one; or joined by all of them."""
        baskets = baskets.trimmed()
        lineages = map(self.lineage, baskets.names)
        if level != ACROSS:
            lineages = (
                [next((n for n in nodes if self.level_of(n) == level), nodes[0])] for nodes in lineages
            )  # type: ignore[assignment]
        nodes = ItemLists.of(lineages)[baskets.items.astype(np.int64)]
        lines = Baskets.from_lines(
            nodes.names,
            np.diff(nodes.starts[baskets.starts]),
            nodes.items,
            baskets.amounts.repeat(np.diff(nodes.starts)),
            places=baskets.places,
            has_money=baskets.has_money,
        )
        return replace(lines, details=baskets.details, ids=baskets.ids, groups=baskets.groups)


@inline
def are_kin(spans: Int32s, first: int, second: int) -> bool:
    """Whether one is the other's ancestor."""
    return bool((spans[first, 0] <= spans[second, 1]) & (spans[second, 0] <= spans[first, 1]))


def _post_order(parents: Mapping[str, str]) -> dict[str, tuple[int, int]]:
    children: defaultdict[str, list[str]] = defaultdict(list)
    for child, parent in parents.items():
        children[parent].append(child)
    spans: dict[str, tuple[int, int]] = {}

    def number(node: str, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise InputError(f"{node!r} is over {MAX_DEPTH} levels deep in the taxonomy, which is the limit")
        lowest = len(spans)
        for child in children.get(node, ()):
            number(child, depth + 1)
        spans[node] = lowest, len(spans)

    for root in children:
        if root not in parents:
            number(root, 1)
    if (node := next((child for child in parents if child not in spans), None)) is not None:
        path: dict[str, None] = {}
        while node not in path:
            path[node], node = None, parents[node]
        cycle = list(path)[list(path).index(node) :]
        raise InputError(f"the taxonomy has a cycle: {' → '.join([*cycle, node]):.500}")
    return spans
