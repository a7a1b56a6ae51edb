"""Columns to lines of text, without making a Python object of any row."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_miner.engine.arrays import Codes, Floats, Int64s, starts_of
from stream_miner.engine.compiled import inline, kernel
from stream_miner.engine.results import ItemLists

Bytes = NDArray[np.uint8]
_ROWS_AT_ONCE = 2**14
_NUMBER_BYTES = 22
_ZERO, _MINUS, _POINT = b"0-."


class Words(NamedTuple):
    """Row i is the words numbered words[rows[i]:rows[i + 1]]; word w is text[starts[w]:starts[w + 1]].

    Each word ends in a separator of `gap` bytes, which the last of a row goes without.
    """

    text: Bytes
    starts: Int64s
    rows: Int64s
    words: Codes
    gap: int


class Decimals(NamedTuple):
    units: Int64s
    places: int


def names(lists: ItemLists, spell: Callable[[str], bytes], separator: bytes) -> Words:
    spelt = [b""] * len(lists.names)
    for place in lists.used().tolist():
        spelt[place] = spell(lists.names[place]) + separator
    starts = starts_of(np.fromiter(map(len, spelt), np.int64))
    return Words(_bytes(b"".join(spelt)), starts, lists.starts, lists.items, len(separator))


def floats(values: Floats) -> Words:
    text = _bytes(msgspec.json.encode(values.tolist())[1:-1] + b",")
    starts = np.concatenate([[0], (text == ord(",")).nonzero()[0] + 1])
    return Words(text, starts, np.arange(len(values) + 1), np.arange(len(values), dtype=np.uint32), 1)


def lines(pieces: Sequence[bytes | Words | Decimals], count: int) -> Iterator[memoryview]:
    """Each row's pieces joined, in blocks of many rows. A piece of bytes is the same in every row."""
    for first in range(0, count, _ROWS_AT_ONCE):
        last = min(first + _ROWS_AT_ONCE, count)
        room = np.zeros(last - first, np.int64)
        for piece in pieces:
            if isinstance(piece, Words):
                _measure_words(piece, first, room)
            else:
                room += _NUMBER_BYTES if isinstance(piece, Decimals) else len(piece)
        starts = starts_of(room)
        text, ends = np.empty(starts[-1], np.uint8), starts[:-1].copy()
        for piece in pieces:
            if isinstance(piece, Words):
                _write_words(piece, first, text, ends)
            elif isinstance(piece, Decimals):
                _write_decimals(piece.units[first:last], piece.places, text, ends)
            else:
                _write_bytes(_bytes(piece), text, ends)
        yield text[: _close_gaps(text, starts, ends)].data


def _bytes(text: bytes) -> Bytes:
    return np.frombuffer(text, np.uint8)


@inline
def _copy(source: Bytes, start: int, size: int, target: Bytes, at: int) -> int:
    for place in range(size):
        target[np.uint64(at + place)] = source[np.uint64(start + place)]
    return at + size


@kernel
def _measure_words(column: Words, first: int, room: Int64s) -> None:
    for row in range(len(room)):
        for word in column.words[column.rows[first + row] : column.rows[first + row + 1]]:
            room[row] += column.starts[word + 1] - column.starts[word]


@kernel
def _write_words(column: Words, first: int, text: Bytes, ends: Int64s) -> None:
    for row in range(len(ends)):
        end = ends[row]
        for word in column.words[column.rows[first + row] : column.rows[first + row + 1]]:
            end = _copy(
                column.text, column.starts[word], column.starts[word + 1] - column.starts[word], text, end
            )
        ends[row] = end - column.gap


@kernel
def _write_bytes(piece: Bytes, text: Bytes, ends: Int64s) -> None:
    for row in range(len(ends)):
        ends[row] = _copy(piece, 0, len(piece), text, ends[row])


@kernel
def _write_decimals(units: Int64s, places: int, text: Bytes, ends: Int64s) -> None:
    """Exactly, with no trailing zeros after the point."""
    for row in range(len(units)):
        rest, decimals, end = abs(units[row]), places, ends[row]
        while decimals and rest % 10 == 0:
            rest, decimals = rest // 10, decimals - 1
        text[end] = _MINUS
        end += units[row] < 0
        digits, higher = 1, rest // 10
        while higher or digits <= decimals:
            digits, higher = digits + 1, higher // 10
        ends[row] = end = end + digits + (decimals > 0)
        for digit in range(digits):
            if digit == decimals and digit:
                end -= 1
                text[end] = _POINT
            end -= 1
            text[end], rest = _ZERO + rest % 10, rest // 10


@kernel
def _close_gaps(text: Bytes, starts: Int64s, ends: Int64s) -> int:
    size = 0
    for row in range(len(ends)):
        size = _copy(text, starts[row], ends[row] - starts[row], text, size)
    return size
