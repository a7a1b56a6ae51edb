"""From watched nodes to rows in the order of all output: by value, then shorter first, then by names.

Rows are sorted by keys that cost one step for each node, and only then spelt out, straight
into their places. A key holds the length, the first name, and a bit for each of the names
that come soon after it. The few rows whose keys tie are then put in order by all their names.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_miner.engine.arrays import Codes, Int64s, Records, precedes
from stream_miner.engine.compiled import inline, kernel
from stream_miner.engine.limits import Limits
from stream_miner.engine.machine import prefetch
from stream_miner.engine.search.space import FREE, Target
from stream_miner.engine.threads import shares, side_by_side

_ROWS_FOR_A_THREAD = 20_000
_NO_NAME = 2**32 - 1
_LANES, _ONE = 16, np.uint64(1)


class Rows(NamedTuple):
    """Row i holds the places of its names, in order, at names[starts[i]:starts[i + 1]]."""

    starts: Int64s
    names: Codes
    utilities: Int64s
    counts: Int64s


def ranked(
    nodes: Records, chosen: Int64s, values: Int64s, target: Target, required: list[int], limits: Limits
) -> Rows:
    count, parts = len(chosen), shares(len(chosen), _ROWS_FOR_A_THREAD)
    top = min(int(target.goal[0].top) or count, count)
    lengths, keys, places = np.empty(count, np.uint16), np.empty(count, np.int64), np.empty(count, np.int64)
    size, longest = _measure(nodes, chosen, lengths)
    limits.check_results(top, size)
    name_bits = len(target.name_of).bit_length()
    later_bits = max(63 - count.bit_length() - longest.bit_length() - name_bits, 0)

    def make_keys(part: slice) -> None:
        levels = np.full((3, longest + 1), -1)
        _make_keys(nodes, chosen[part], target, name_bits, later_bits, levels, keys[part])

    side_by_side(make_keys, parts)
    order = _stable_order(keys)
    order = order.take(_stable_order(values.max(initial=0) - values.take(order)))
    rows = Rows(np.empty(count + 1, np.int64), np.empty(size, np.uint32), *np.empty((2, count), np.int64))
    _lay_out(order, lengths, rows.starts, places)

    def spell(part: slice) -> None:
        spellings = np.full(
            (max(longest, len(required)) + 1, longest + len(required) + _LANES + 1), _NO_NAME, np.uint32
        )
        spellings[len(required), : len(required)] = np.sort(target.name_of[required])
        path = np.full(longest + 1, -1)
        _spell(nodes, chosen[part], places[part], target, path, spellings, rows)

    side_by_side(spell, parts)
    _settle_ties(rows.counts if target.goal[0].by_count else rows.utilities, keys.take(order), rows)
    return Rows(
        rows.starts[: top + 1], rows.names[: rows.starts[top]], rows.utilities[:top], rows.counts[:top]
    )


def _stable_order(keys: Int64s) -> Int64s:
    """Of keys that are not negative. numpy sorts several times faster than it argsorts."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return keys.argsort(kind="stable")
    packed = np.empty_like(keys)
    _pack(keys, bits, packed)
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


@kernel
def _pack(keys: Int64s, bits: int, packed: Int64s) -> None:
    for row in range(len(keys)):
        packed[row] = keys[row] << bits | row


@kernel
def _measure(nodes: Records, chosen: Int64s, lengths: NDArray[np.uint16]) -> tuple[int, int]:
    size = longest = 0
    for row in range(len(chosen)):
        lengths[row] = length = nodes[chosen[row]].length
        size, longest = size + length, max(longest, length)
    return size, longest


@inline
def _climb(nodes: Records, index: int, path: Int64s) -> int:
    """Make path[length] the node's ancestor of each length. Returns the shortest that has changed."""
    length: int = nodes[index].length
    while True:
        path[length] = index
        if nodes[index].up == 0:
            path[length - 1] = -1
            return length
        index -= nodes[index].up
        if path[length - 1] == index:
            return length
        length -= 1


@kernel
def _make_keys(
    nodes: Records,
    chosen: Int64s,
    target: Target,
    name_bits: int,
    later_bits: int,
    levels: Int64s,
    keys: Int64s,
) -> None:
    """Required items are in every row, so they cannot change the order, and are left out."""
    path, firsts, masks = levels[0], levels[1], levels[2]
    top_bit = 1 << later_bits
    for row in range(len(chosen)):
        length = int(nodes[chosen[row]].length)
        for level in range(_climb(nodes, chosen[row], path), length + 1):
            node, first, mask = nodes[path[level]], firsts[level - 1], masks[level - 1]
            if node.up == 0:
                first, mask = (1 << name_bits) - 1, 0
            if target.roles[node.rank] == FREE:
                name = int(target.name_of[node.rank])
                least = min(name, first)
                mask = mask >> min(first - least, 63) | top_bit >> min(name - least, 63)
                first = least
            firsts[level], masks[level] = first, mask
        keys[row] = (length << name_bits | firsts[length]) << later_bits | ~masks[length] & (top_bit - 1)


@kernel
def _lay_out(order: Int64s, lengths: NDArray[np.uint16], starts: Int64s, places: Int64s) -> None:
    """A place is a row's number, and above it the start of its names: one cache miss for both."""
    size = starts[0] = 0
    for place in range(len(order)):
        places[order[place]] = size << 32 | place
        size += lengths[order[place]]
        starts[place + 1] = size


@kernel
def _spell(
    nodes: Records, chosen: Int64s, places: Int64s, target: Target, path: Int64s, spellings: Codes, rows: Rows
) -> None:
    """spellings[n] holds the names of path[n], and at first those of the required items."""
    required = target.goal[0].required
    for row in range(len(chosen)):
        node, later = nodes[chosen[row]], places[min(row + 8, len(places) - 1)]
        prefetch(rows.names, later >> 32)
        prefetch(rows.names, (later >> 32) + node.length)
        prefetch(rows.utilities, later & 0xFFFFFFFF)
        prefetch(rows.counts, later & 0xFFFFFFFF)
        for level in range(max(_climb(nodes, chosen[row], path), required + 1), node.length + 1):
            name, above, below = (
                target.name_of[nodes[path[level]].rank],
                spellings[level - 1],
                spellings[level],
            )
            below[0] = min(name, above[0])
            for first in range(0, level, _LANES):  # an insertion with no branch, which runs as vectors
                for place in range(first, first + _LANES):
                    at = np.uint64(place)
                    below[at + _ONE] = max(above[at], min(name, above[at + _ONE]))
        place, names = places[row] & 0xFFFFFFFF, rows.names[places[row] >> 32 :]
        for name_at in range(node.length):
            names[name_at] = spellings[node.length, name_at]
        rows.utilities[place], rows.counts[place] = node.utility, node.count


@kernel
def _settle_ties(values: Int64s, keys: Int64s, rows: Rows) -> None:
    """Heap sort each run of rows with one value and one key. They are of one length too."""
    first = 0
    for last in range(1, len(keys) + 1):
        if last < len(keys) and (keys[last] == keys[first]) & (values[last] == values[first]):
            continue
        for root in range((last - first) // 2 - 1, -1, -1):
            _sift(rows, first, root, last - first)
        for size in range(last - first - 1, 0, -1):
            _swap(rows, first, first + size)
            _sift(rows, first, 0, size)
        first = last


@inline
def _sift(rows: Rows, first: int, parent: int, size: int) -> None:
    while 2 * parent + 1 < size:
        child = 2 * parent + 1
        child += child + 1 < size and _comes_first(rows, first + child, first + child + 1)
        if not _comes_first(rows, first + parent, first + child):
            return
        _swap(rows, first + parent, first + child)
        parent = child


@inline
def _comes_first(rows: Rows, row: int, other: int) -> bool:
    start = rows.starts[row]
    return precedes(rows.names[start:], rows.names[rows.starts[other] :], rows.starts[row + 1] - start)


@inline
def _swap(rows: Rows, row: int, other: int) -> None:
    ours, theirs = rows.names[rows.starts[row] : rows.starts[row + 1]], rows.names[rows.starts[other] :]
    for place in range(len(ours)):
        ours[place], theirs[place] = theirs[place], ours[place]
    rows.utilities[row], rows.utilities[other] = rows.utilities[other], rows.utilities[row]
    rows.counts[row], rows.counts[other] = rows.counts[other], rows.counts[row]
