"""Flat arrays: their types, their growth, and the few loops that every kernel shares."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from stream_miner.engine.compiled import inline, kernel

Int64s: TypeAlias = NDArray[np.int64]
Int32s: TypeAlias = NDArray[np.int32]
Codes: TypeAlias = NDArray[np.uint32]  # unsigned, so that indexing by one needs no sign check
Flags: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Records: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
Array = TypeVar("Array", bound=NDArray[Any])


def record(**fields: DTypeLike) -> np.dtype[Any]:
    """A structured type whose fields are attributes, in kernels and in Python alike."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def grown(array: Array, size: int, fill: int | None = None) -> Array:
    """The array itself if it has `size` places, or else a copy with room to spare."""
    if size <= len(array):
        return array
    larger: Array = np.empty_like(array, shape=max(size, 2 * len(array)))
    copy_into(larger, 0, array)
    if fill is not None:
        _plain(larger[len(array) :]).fill(fill)
    return larger


def copy_into(array: Array, first: int, values: Array) -> None:
    _plain(array[first : first + len(values)])[:] = _plain(values)


def _plain(array: NDArray[Any]) -> NDArray[Any]:
    """Records as bytes, since numpy would handle them a field at a time."""
    return array.view(np.uint8) if array.dtype.names else array


def starts_of(sizes: NDArray[Any]) -> Int64s:
    """Where each run begins, and the last ends, when runs of these sizes lie end to end."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def take_runs(values: Array, begins: Int64s, starts: Int64s) -> Array:
    """The runs of values that begin at `begins`, laid end to end so that they begin at `starts`."""
    taken: Array = np.empty_like(values, shape=starts[-1])
    _copy_runs(values, np.ascontiguousarray(begins), starts, taken)
    return taken


@kernel
def _copy_runs(values: Array, begins: Int64s, starts: Int64s, taken: Array) -> None:
    for run, begin in enumerate(begins):
        for place in range(starts[run + 1] - starts[run]):
            taken[np.uint64(starts[run] + place)] = values[np.uint64(begin + place)]


def occurring(codes: Codes, below: int) -> Int64s:
    """The distinct codes, in order."""
    occurs = np.zeros(below, np.bool_)
    _mark(codes, occurs)
    return occurs.nonzero()[0]


@kernel
def _mark(codes: Codes, occurs: Flags) -> None:
    for code in codes:
        occurs[code] = True


@inline
def mix(seed: int, value: int) -> int:
    """Fold a value into a running 64-bit hash."""
    product = (seed + value + 1) * -0x61C8864680B583EB
    return product ^ (product >> 29)


@inline
def slot_of(hashed: int, slots: int) -> int:
    """Spread a hash over a table of any size below 2**31, without a division."""
    return ((hashed & 0xFFFFFFFF) * slots) >> 32


@inline
def next_slot(slot: int, slots: int) -> int:
    return slot + 1 if slot + 1 < slots else 0


@inline
def sort_codes(codes: Codes, amounts: Int64s | None, size: int) -> None:
    """Shell sort of codes[:size], moving the amounts along. Short runs get plain insertion."""
    gap = 1
    while gap * 24 < size:
        gap = 3 * gap + 1
    while gap > 0:
        for unsorted in range(gap, size):
            code, place = codes[unsorted], unsorted
            amount = amounts[unsorted] if amounts is not None else 0
            while place >= gap and codes[place - gap] > code:
                codes[place] = codes[place - gap]
                if amounts is not None:
                    amounts[place] = amounts[place - gap]
                place -= gap
            codes[place] = code
            if amounts is not None:
                amounts[place] = amount
        gap //= 3


@inline
def precedes(first: Codes, second: Codes, size: int) -> bool:
    """Whether first[:size] is lexicographically before second[:size]."""
    for place in range(size):
        if first[place] != second[place]:
            return bool(first[place] < second[place])
    return False
