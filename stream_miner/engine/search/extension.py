"""Extending an itemset along the DLG graph's edges, by intersecting bit vectors.

An anchor's *neighbours* are the lower ranks that a strong edge joins it to. An
itemset is extended by the neighbours that its parent could be extended by, if
an edge also joins them to its last item: DLG*'s adjacency check.
"""

from typing import NamedTuple

import numpy as np

from stream_miner.engine.admission import Stored
from stream_miner.engine.amounts import MAX_TOTAL
from stream_miner.engine.arrays import Codes, Int32s, Int64s, Record, sort_codes
from stream_miner.engine.columns import add_amounts, intersect, load_columns, look_ahead
from stream_miner.engine.compiled import inline
from stream_miner.engine.graph import first_edge
from stream_miner.engine.search.space import FREE, Space, Target, has_room

_BASKET_WORK = 16  # to read a basket that lies anywhere in memory


class GraphView(NamedTuple):
    """The graph, with the baskets of the anchors being searched."""

    stored: Stored
    items: Int64s
    rank_of: Int32s
    edges: Int32s
    linked: int
    required: Int64s  # ranks
    unit_amount: int  # if not 0, every line's amount, and no amounts are loaded
    starts: Int64s
    baskets: Codes


@inline
def _basket_count(graph: GraphView, space: Space) -> int:
    position = space.progress[0].anchor
    count: int = graph.starts[position + 1] - graph.starts[position]
    return count


@inline
def open_in_graph(graph: GraphView, target: Target, space: Space, anchor: int) -> bool:
    """Put the neighbours on the empty stack, and the anchor over them. False if out of room."""
    progress = space.progress[0]
    baskets = graph.baskets[graph.starts[progress.anchor] : graph.starts[progress.anchor + 1]]
    neighbours = _find_neighbours(graph, target, space, anchor, baskets)
    length = len(graph.required) + (target.roles[anchor] == FREE)
    # After the counted baskets come the neighbours' columns, and then those of the root's items.
    columns, width = 1 + neighbours + length, (len(baskets) + 63) >> 6
    stride = 0 if graph.unit_amount else len(baskets)
    if not has_room(space, (columns + 1) * stride, 0, columns * width, neighbours + 1):
        return False
    for place in range(neighbours):
        neighbour = space.stack[place]
        neighbour.rank, neighbour.begin = space.neighbours[place], (place + 1) * width
        neighbour.amounts = (place + 1) * stride
        space.column_of[graph.items[neighbour.rank]] = place + 1
    space.column_of[graph.items[anchor]] = columns - 1
    for place in range(len(graph.required)):
        space.column_of[graph.items[graph.required[place]]] = 1 + neighbours + place
    load_columns(
        graph.stored, baskets, space.column_of, columns, space.words, space.amounts[: columns * stride]
    )
    progress.work += _BASKET_WORK * len(baskets)
    for rank in space.neighbours[:neighbours]:
        space.column_of[graph.items[rank]] = 0
    for required in graph.required:
        space.column_of[graph.items[required]] = 0
    space.column_of[graph.items[anchor]] = 0

    root = space.stack[neighbours]
    root.rank, root.length, root.parent, root.bound = anchor, length, -1, MAX_TOTAL
    root.begin, root.end, root.amounts = (columns - 1) * width, 0, (columns - 1) * stride
    root.free_entries, root.free_views = (columns + 1) * stride, columns * width
    root.extent = neighbours * _cost(width) if length < target.goal[0].max_length else 0
    bits, sums = space.words[root.begin : root.begin + width], space.amounts[columns * stride :]
    for column in range(columns - length, columns):
        root.count = intersect(bits, space.words[column * width :], space.words, bits)
    root.utility = graph.unit_amount * length * root.count
    if stride:
        for place in range(stride):
            sums[place] = 0
        for column in range(columns - length, columns - 1):
            add_amounts(bits, sums, space.amounts[column * stride :], sums)
        root.utility = add_amounts(bits, sums, space.amounts[root.amounts :], None)
    progress.neighbours, progress.stack, progress.stack_floor = neighbours, neighbours + 1, neighbours
    return True


@inline
def _cost(width: int) -> int:
    return 1 + (width >> 3)


@inline
def _find_neighbours(graph: GraphView, target: Target, space: Space, anchor: int, baskets: Codes) -> int:
    floor, stored, found = space.progress[0].count_floor, graph.stored, 0
    if anchor < graph.linked:
        counts = graph.edges[first_edge(anchor) :]
        for rank in range(anchor):
            if counts[rank] >= floor and target.roles[rank] == FREE:
                space.neighbours[found] = rank
                found += 1
        return found
    touched = 0
    for place, basket in enumerate(baskets):
        look_ahead(stored, baskets, place)
        for item in stored.items[stored.starts[basket] : stored.starts[basket + 1]]:
            # Small and later items are tallied with the anchor, which spares a branch.
            seen = min(np.uint32(graph.rank_of[item]), np.uint32(anchor))
            space.touched[np.uint64(touched)] = seen
            touched += space.tallies[seen].count == 0
            space.tallies[seen].count += 1
    for seen in space.touched[:touched]:
        if space.tallies[seen].count >= floor and seen != anchor and target.roles[seen] == FREE:
            space.neighbours[found] = seen
            found += 1
        space.tallies[seen].count = 0
    sort_codes(space.neighbours, None, found)
    return found


@inline
def has_room_in_graph(graph: GraphView, space: Space, candidate: Record) -> bool:
    stack, baskets = space.progress[0].stack, _basket_count(graph, space)
    siblings = stack - 1 - candidate.end
    entries = candidate.free_entries + (0 if graph.unit_amount else baskets)
    return has_room(
        space, entries, 0, candidate.free_views + siblings * ((baskets + 63) >> 6), stack + siblings
    )


@inline
def extend_in_graph(graph: GraphView, target: Target, space: Space, candidate: Record, node: int) -> None:
    """Replace the candidate, just popped, by its frequent extensions.

    Its siblings lie on the stack from `end` up. Its parent's amounts, summed for
    each basket, are the last before `free_entries`; `free_views` counts words.
    """
    progress, goal, words = space.progress[0], target.goal[0], space.words
    baskets = _basket_count(graph, space)
    width, stride = (baskets + 63) >> 6, 0 if graph.unit_amount else baskets
    rank, length, first_sibling = candidate.rank, candidate.length + 1, candidate.end
    free_entries, free_words = candidate.free_entries, candidate.free_views
    bits, sums = words[candidate.begin : candidate.begin + width], space.amounts[free_entries:]
    if stride:
        add_amounts(bits, space.amounts[free_entries - stride :], space.amounts[candidate.amounts :], sums)
    floor, first_child = progress.count_floor, progress.stack
    is_linked, edges = rank < graph.linked, graph.edges[first_edge(rank) :]
    for place in range(first_sibling, first_child):
        sibling = space.stack[place]
        if is_linked and edges[sibling.rank] < floor:
            continue
        shared = words[free_words : free_words + width]
        count = intersect(bits, words[sibling.begin :], words, shared)
        if count < floor:
            continue
        child, older = space.stack[progress.stack], progress.stack - first_child
        progress.stack += 1
        child.rank, child.length, child.parent, child.bound = sibling.rank, length, node, MAX_TOTAL
        child.count, child.utility = count, graph.unit_amount * length * count
        child.begin, child.end, child.amounts = free_words, first_child, sibling.amounts
        can_grow = length < goal.max_length and length + older >= goal.min_length
        child.extent = older * _cost(width) * can_grow
        free_words += width
        if stride:
            child.utility = add_amounts(shared, sums, space.amounts[sibling.amounts :], None)
            progress.work += count >> 1
    for place in range(first_child, progress.stack):
        space.stack[place].free_entries, space.stack[place].free_views = free_entries + stride, free_words
