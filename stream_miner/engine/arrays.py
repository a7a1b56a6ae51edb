"""Flat arrays: their types, their growth, and the few loops that every kernel shares."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

from stream_miner.engine.compiled import inline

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
    larger[: len(array)] = array
    if fill is not None:
        larger[len(array) :] = fill
    return larger


def starts_of(sizes: NDArray[Any]) -> Int64s:
    """Where each run begins, and the last ends, when runs of these sizes lie end to end."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def gather_runs(begins: NDArray[Any], sizes: NDArray[Any]) -> tuple[Int64s, Int64s]:
    """Lay runs end to end: their new starts, and the old position of every element."""
    starts = starts_of(sizes)
    return starts, np.repeat(begins - starts[:-1], sizes) + np.arange(starts[-1])


@intrinsic
def _popcount(_context: Any, word: Any) -> Any:
    return word(word), lambda _target, builder, _signature, args: builder.ctpop(args[0])


popcount = cast(Callable[[int], int], _popcount)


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
