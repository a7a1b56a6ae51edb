"""Applying a signed batch to watch lists, by walking each basket through their tries.

A watched itemset gets its exact share of the basket. An unwatched one leaves its
anchor's trie at some node, by some item; that step's *slot* takes an upper bound on
what the basket gave to any itemset that leaves there. Steps share slots by hashing,
which can only overstate. The anchor's *drift* is its fullest slot.
"""

from typing import NamedTuple

import numpy as np

from stream_miner.engine.admission import Stored
from stream_miner.engine.amounts import MAX_TOTAL, best_gain, with_gain
from stream_miner.engine.arrays import (
    Codes,
    Int32s,
    Int64s,
    Record,
    Records,
    mix,
    next_slot,
    record,
    slot_of,
)
from stream_miner.engine.compiled import inline, kernel
from stream_miner.engine.header import read_path
from stream_miner.engine.search.space import FREE, REQUIRED, Target, has_kin

LIST = record(
    first=np.int64,
    size=np.int64,  # 0 until the anchor is searched
    first_slot=np.int64,
    slots=np.int64,
    utility_ceiling=np.int64,
    count_ceiling=np.int64,
    utility_drift=np.int64,
    count_drift=np.int64,
)
# Slots double as the hash table of children, by parent and rank. Child 0 means none.
SLOT = record(utility_drift=np.int64, count_drift=np.int32, child=np.int32)
STEP = record(node=np.int32, before=np.int32, utility=np.int64)
_ANY_RANK = 2**31


class Lists(NamedTuple):
    anchors: Records  # a LIST for each rank
    nodes: Records
    slots: Records


class Scratch(NamedTuple):
    """One basket's free items, and the nodes that wait to be visited."""

    ranks: Codes
    amounts: Int64s
    gains: Int64s  # row i: the `with_gain` of the signed amounts before place i
    steps: Records


@inline
def _home_slot(watched: Record, node: int, rank: int) -> int:
    return slot_of(mix(node << 32, rank), watched.slots)


@kernel
def index_children(lists: Lists, anchors: Int64s) -> None:
    """Fill the slots of newly searched anchors."""
    for anchor in anchors:
        watched = lists.anchors[anchor]
        nodes, slots = lists.nodes[watched.first :], lists.slots[watched.first_slot :]
        for slot in range(watched.slots):
            slots[slot].utility_drift = slots[slot].count_drift = slots[slot].child = 0
        for child in range(1, watched.size):
            parent = child - nodes[child].up
            nodes[parent].branches = True
            slot = _home_slot(watched, parent, nodes[child].rank)
            while slots[slot].child:
                slot = next_slot(slot, watched.slots)
            slots[slot].child = child


@kernel
def walk(
    stored: Stored,
    baskets: Int64s,
    sign: int,
    rank_of: Int32s,
    target: Target,
    lists: Lists,
    scratch: Scratch,
    thread: int,
    threads: int,
) -> None:
    """Add (+1) or take back (-1) baskets, for one thread's share of the anchors."""
    goal, ranks, amounts = target.goal[0], scratch.ranks, scratch.amounts
    for basket in baskets:
        size = required = required_utility = before_required = 0
        gains = (0, 0, 0)
        for place in range(read_path(stored, basket, rank_of, len(target.roles), ranks, amounts)):
            role = target.roles[ranks[place]]
            if role == FREE:
                ranks[size], amounts[size] = ranks[place], amounts[place]
                scratch.gains[size, 0], scratch.gains[size, 1], scratch.gains[size, 2] = gains
                gains = with_gain(gains, sign * amounts[size])
                size += 1
            elif role == REQUIRED:
                required, required_utility = required + 1, required_utility + amounts[place]
                before_required = size
        scratch.gains[size, 0], scratch.gains[size, 1], scratch.gains[size, 2] = gains
        if required < goal.required:
            continue
        count = 0 if stored.details[basket].is_return else sign
        # The last required item anchors the itemsets in which nothing comes after it.
        for place in range(before_required - (required > 0), size):
            anchor, before, utility = goal.last_required, before_required, required_utility
            if place >= before_required:
                anchor, before, utility = ranks[place], place, utility + amounts[place]
            if (threads == 1 or anchor % threads == thread) and lists.anchors[anchor].size:
                root = scratch.steps[0]
                root.node, root.before, root.utility = 0, before, utility
                _walk_trie(lists, lists.anchors[anchor], scratch, target, sign, count)


@inline
def _walk_trie(
    lists: Lists, watched: Record, scratch: Scratch, target: Target, sign: int, count: int
) -> None:
    nodes, slots, waiting = lists.nodes[watched.first :], lists.slots[watched.first_slot :], 1
    while waiting:
        waiting -= 1
        step = scratch.steps[waiting]
        index, before, utility = step.node, step.before, step.utility
        node = nodes[index]
        node.utility += sign * utility
        node.count += count
        room = target.goal[0].max_length - node.length
        if room == 0 or before == 0:
            continue
        if not node.branches:
            gain = sign * utility + _gain_before(scratch, before, room)
            _drift(watched, slots[_home_slot(watched, index, _ANY_RANK)], gain, count)
            continue
        for place in range(before):
            rank, extended = scratch.ranks[place], utility + scratch.amounts[place]
            slot = home = _home_slot(watched, index, rank)
            child = slots[slot].child
            while child and (nodes[child].rank != rank or child - nodes[child].up != index):
                slot = next_slot(slot, watched.slots)
                child = slots[slot].child
            if child:
                step = scratch.steps[waiting]
                step.node, step.before, step.utility = child, place, extended
                waiting += 1
            elif not has_kin(target, nodes, index, rank):
                _drift(watched, slots[home], sign * extended + _gain_before(scratch, place, room - 1), count)


@inline
def _gain_before(scratch: Scratch, place: int, room: int) -> int:
    return best_gain((scratch.gains[place, 0], scratch.gains[place, 1], scratch.gains[place, 2]), room)


@inline
def _drift(watched: Record, slot: Record, utility: int, count: int) -> None:
    """A departure drifts too: it takes its negative amounts along."""
    slot.utility_drift = min(slot.utility_drift + max(utility, 0), MAX_TOTAL)
    slot.count_drift += max(count, 0)
    watched.utility_drift = max(watched.utility_drift, slot.utility_drift)
    watched.count_drift = max(watched.count_drift, slot.count_drift)
