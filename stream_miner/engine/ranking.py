"""From watched nodes to rows in the order of all output: by value, then shorter first, then by names."""

import numpy as np

from stream_miner.engine.arrays import Codes, Int64s, Records, precedes, sort_codes
from stream_miner.engine.compiled import inline, kernel
from stream_miner.engine.limits import Limits
from stream_miner.engine.search.space import Target


def ranked(
    nodes: Records, chosen: Int64s, values: Int64s, target: Target, required: list[int], limits: Limits
) -> tuple[Int64s, Codes, Int64s, Int64s]:
    """The chosen nodes as columns: starts, the places of their names in order, utilities and counts."""
    starts = np.empty(len(chosen) + 1, np.int64)
    size = _measure(nodes, chosen, starts)
    top = int(target.goal[0].top) or len(chosen)
    limits.check_results(min(top, len(chosen)), size)
    names = np.empty(size, np.uint32)
    _spell(nodes, chosen, target, target.name_of.take(required), starts, names)
    order = (-values).argsort()
    _settle_ties(order, values, starts, names, np.empty_like(order))
    order = order[:top]
    new_starts, new_names = np.empty(len(order) + 1, np.int64), np.empty(size, np.uint32)
    utilities, counts = np.empty((2, len(order)), np.int64)
    _gather(nodes, chosen, order, starts, names, new_starts, new_names, utilities, counts)
    return new_starts, new_names[: new_starts[-1]], utilities, counts


@kernel
def _measure(nodes: Records, chosen: Int64s, starts: Int64s) -> int:
    size = starts[0] = 0
    for row in range(len(chosen)):
        size += nodes[chosen[row]].length
        starts[row + 1] = size
    return size


@kernel
def _spell(
    nodes: Records, chosen: Int64s, target: Target, required: Codes, starts: Int64s, names: Codes
) -> None:
    for row in range(len(chosen)):
        spelling, index = names[starts[row] : starts[row + 1]], chosen[row]
        for place in range(len(required)):
            spelling[place] = required[place]
        for place in range(len(required), len(spelling)):
            spelling[place] = target.name_of[nodes[index].rank]
            index -= nodes[index].up
        sort_codes(spelling, None, len(spelling))


@kernel
def _settle_ties(order: Int64s, values: Int64s, starts: Int64s, names: Codes, spare: Int64s) -> None:
    """Merge sort each run of equal values by length and names."""
    first = 0
    while first < len(order):
        last = first + 1
        while last < len(order) and values[order[last]] == values[order[first]]:
            last += 1
        width = 1
        while width < last - first:
            for left in range(first, last - width, 2 * width):
                _merge(order, left, left + width, min(left + 2 * width, last), starts, names, spare)
            width *= 2
        first = last


@inline
def _merge(
    order: Int64s, left: int, right: int, end: int, starts: Int64s, names: Codes, spare: Int64s
) -> None:
    size, taken = right - left, 0
    for place in range(size):
        spare[place] = order[left + place]
    while taken < size:
        if right < end and _comes_first(order[right], spare[taken], starts, names):
            order[left] = order[right]
            right += 1
        else:
            order[left] = spare[taken]
            taken += 1
        left += 1


@inline
def _comes_first(row: int, other: int, starts: Int64s, names: Codes) -> bool:
    length, other_length = starts[row + 1] - starts[row], starts[other + 1] - starts[other]
    if length != other_length:
        return bool(length < other_length)
    return precedes(names[starts[row] :], names[starts[other] :], length)


@kernel
def _gather(
    nodes: Records,
    chosen: Int64s,
    order: Int64s,
    starts: Int64s,
    names: Codes,
    new_starts: Int64s,
    new_names: Codes,
    utilities: Int64s,
    counts: Int64s,
) -> None:
    size = new_starts[0] = 0
    for place in range(len(order)):
        row = order[place]
        for name in range(starts[row], starts[row + 1]):
            new_names[size] = names[name]
            size += 1
        new_starts[place + 1] = size
        utilities[place], counts[place] = nodes[chosen[row]].utility, nodes[chosen[row]].count
