"""The FUUP tree: a prefix tree of the window's promising items, with exact utilities.

A basket is threaded along its promising items in header order, and baskets that
end at the same node share one *path*. A path keeps the summed amount of each of
its items, so a search needs no second pass over the baskets. An unshared run of
items is a single node, which points into the path that created it. The header
links all the paths through an item: its conditional pattern base.
"""

from typing import NamedTuple

import numpy as np

from stream_miner.engine.admission import Stored
from stream_miner.engine.arrays import (
    Codes,
    Flags,
    Int32s,
    Int64s,
    Records,
    grown,
    mix,
    next_slot,
    record,
    slot_of,
)
from stream_miner.engine.compiled import inline, kernel
from stream_miner.engine.header import read_path
from stream_miner.engine.index import REBUILD_AFTER, Index

# Index 0 is the root among nodes, and means "none" among children, paths and entries.
NODE = record(parent=np.int32, first_rank=np.uint32, start=np.int32, depth=np.int32, path=np.int32)
PATH = record(start=np.uint32, baskets=np.int32, count=np.int32)
LINK = record(next=np.uint32, path=np.uint32)
HEAD = record(entry=np.uint32, paths=np.int32)
_USED = record(nodes=np.int64, paths=np.int64, entries=np.int64)


class Paths(NamedTuple):
    """What a search reads. An *entry* is one item of one path."""

    ranks: Codes
    amounts: Int64s
    links: Records  # by entry: its path, and the next entry of the same item
    heads: Records  # by rank
    paths: Records


class _Branches(NamedTuple):
    nodes: Records
    children: Int32s  # a hash table of nodes, by parent and first rank
    used: Records


class UtilityTree(Index):
    @property
    def weights(self) -> Int64s:
        return self.window.ledger.twu

    @property
    def node_count(self) -> int:
        return int(self._branches.used["nodes"][0]) - 1

    def may_reach(self, anchors: Int64s, min_utility: int, min_count: int, min_length: int) -> Flags:
        items = self.header.items[anchors]
        return (self.weights[items] >= min_utility) & (self.window.ledger.counts[items] >= min_count)

    def _clear(self, capacity: int) -> None:
        entries = (np.zeros(1, kind) for kind in (np.uint32, np.int64, LINK))
        self.paths = Paths(*entries, np.zeros(0, HEAD), np.zeros(capacity + 1, PATH))  # type: ignore[call-arg]
        nodes = 2 * capacity + 1
        self._branches = _Branches(
            np.zeros(nodes, NODE), np.zeros(nodes + capacity // 2, np.int32), np.ones(1, _USED)
        )

    def _apply(self, baskets: Int64s, sign: int) -> None:
        window, paths = self.window, self.paths
        if len(self.header) > len(paths.heads):
            paths = paths._replace(heads=grown(paths.heads, len(self.header), fill=0))
        done = 0
        while True:
            self.paths = paths
            done = _thread(window.stored, baskets, done, sign, self.header.rank_of, paths, self._branches)
            if done == len(baskets):
                return
            # Enough until the next rebuild: unused room costs no memory, and growing would need a copy.
            room = len(paths.ranks) + int(
                (1 + REBUILD_AFTER) * window.totals["lines"] + window.totals["longest"]
            )
            paths = paths._replace(
                ranks=grown(paths.ranks, room),
                amounts=grown(paths.amounts, room),
                links=grown(paths.links, room),
            )


@kernel
def _thread(
    stored: Stored, baskets: Int64s, done: int, sign: int, rank_of: Int32s, tree: Paths, branches: _Branches
) -> int:
    """Add or take back baskets[done:], until the entries run out. Returns how many are now done."""
    used = branches.used[0]
    for position in range(done, len(baskets)):
        # The basket is read into the free entries, where it stays if its path is new.
        basket, start = baskets[position], used.entries
        if start + stored.starts[basket + 1] - stored.starts[basket] > len(tree.ranks):
            return position
        size = read_path(stored, basket, rank_of, len(tree.heads), tree.ranks[start:], tree.amounts[start:])
        if size == 0:
            continue
        node = branches.nodes[_descend(tree.ranks, branches, start, size)]
        if node.path == 0:
            node.path = _keep_path(tree, branches, start, size)
        else:
            kept = tree.paths[node.path].start
            for place in range(size):
                tree.amounts[kept + place] += sign * tree.amounts[start + place]
        tree.paths[node.path].baskets += sign
        tree.paths[node.path].count += 0 if stored.details[basket].is_return else sign
    return len(baskets)


@inline
def _descend(ranks: Codes, branches: _Branches, start: int, size: int) -> int:
    """The node at which ranks[start:start + size] ends, made if need be."""
    node = depth = 0
    while depth < size:
        slot = _child_slot(branches, node, ranks[start + depth])
        if branches.children[slot] == 0:
            return _add_node(branches, slot, node, ranks[start + depth], start, size)
        below = branches.children[slot]
        child = branches.nodes[below]
        depth += 1
        while depth < min(size, child.depth) and ranks[child.start + depth] == ranks[start + depth]:
            depth += 1
        if depth == child.depth:
            node = below
        else:  # the basket leaves the run midway, so split it
            node = _add_node(branches, slot, node, child.first_rank, child.start, depth)
            child.parent, child.first_rank = node, ranks[child.start + depth]
            branches.children[_child_slot(branches, node, child.first_rank)] = below
    return node


@inline
def _child_slot(branches: _Branches, parent: int, rank: int) -> int:
    slot = slot_of(mix(parent << 32, rank), len(branches.children))
    while branches.children[slot]:
        child = branches.nodes[branches.children[slot]]
        if child.parent == parent and child.first_rank == rank:
            break
        slot = next_slot(slot, len(branches.children))
    return slot


@inline
def _add_node(branches: _Branches, slot: int, parent: int, rank: int, start: int, depth: int) -> int:
    index: int = branches.used[0].nodes
    branches.used[0].nodes += 1
    node = branches.nodes[index]
    node.parent, node.first_rank, node.start, node.depth = parent, rank, start, depth
    branches.children[slot] = index
    return index


@inline
def _keep_path(tree: Paths, branches: _Branches, start: int, size: int) -> int:
    used = branches.used[0]
    path: int = used.paths
    used.paths += 1
    used.entries += size
    tree.paths[path].start = start
    for entry in range(start, start + size):
        head, link = tree.heads[tree.ranks[entry]], tree.links[entry]
        link.next, link.path = head.entry, path
        head.entry = entry
        head.paths += 1
    return path
