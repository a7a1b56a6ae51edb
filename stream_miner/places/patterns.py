"""Trajectories, and their frequent subsequences in a trie: PrefixSpan."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import msgspec
import numpy as np

from stream_miner.engine.arrays import Int64s

MAX_LENGTH = 3
_LONGEST_TRAJECTORY = 12  # longer ones are cut, since their subsequences are many and say little
Pattern = tuple[int, ...]


class Node(msgspec.Struct, array_like=True, gc=False):
    support: float  # the share of trajectories that have the path to here
    children: dict[int, "Node"] = {}


def trajectories(values: Int64s, times: Int64s, gap: int) -> Iterator[list[int]]:
    listed, cuts = values.tolist(), ((np.diff(times) > gap).nonzero()[0] + 1).tolist()
    for first, last in zip([0, *cuts], [*cuts, len(listed)], strict=True):
        for start in range(first, last, _LONGEST_TRAJECTORY):
            yield listed[start : min(start + _LONGEST_TRAJECTORY, last)]


def prefix_span(sequences: Sequence[list[int]], min_count: int) -> Node:
    def grow(suffixes: Sequence[list[int]], length: int) -> Node:
        node = Node(len(suffixes) / max(len(sequences), 1), {})
        projected: defaultdict[int, list[list[int]]] = defaultdict(list)
        for suffix in suffixes if length < MAX_LENGTH else ():
            for element in dict.fromkeys(suffix):
                projected[element].append(suffix[suffix.index(element) + 1 :])
        node.children = {
            each: grow(rest, length + 1) for each, rest in projected.items() if len(rest) >= min_count
        }
        return node

    return grow(sequences, 0)


def paths(node: Node, prefix: Pattern = ()) -> Iterator[tuple[Pattern, float]]:
    for element, child in node.children.items():
        yield (*prefix, element), child.support
        yield from paths(child, (*prefix, element))


def maximal_patterns(tree: Node) -> list[Pattern]:
    """The best supported first."""
    supports = dict(paths(tree))
    within = {part for pattern in supports for part in combinations(pattern, len(pattern) - 1)}
    return sorted(supports.keys() - within, key=lambda pattern: (-supports[pattern], pattern))
