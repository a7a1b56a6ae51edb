"""Columns to lines of text, without making a Python object of any row."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_miner.engine.arrays import Codes, Floats, Int64s, starts_of
from stream_miner.engine.compiled import inline, kernel
from stream_miner.engine.lists import ItemLists, Names
from stream_miner.engine.threads import THREADS, side_by_side
from stream_miner.formats.octets import PADDING, Octets, octets_of

_ROWS_AT_ONCE = 2**14
_NUMBER_BYTES = 22
_ZERO, _MINUS, _POINT = b"0-."
_TEN = np.uint64(10)


class Words(NamedTuple):
    """Row i is the words numbered words[rows[i]:rows[i + 1]]; word w is text[starts[w]:starts[w + 1]].

    Each word ends in a separator of `gap` bytes, which the last of a row goes without.
    """

    text: Octets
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
    return Words(_padded(b"".join(spelt)), starts, lists.starts, lists.items, len(separator))


def choices(column: Names, spell: Callable[[str], bytes], nothing: bytes) -> Words:
    spelt = [*map(spell, column.names), nothing]
    words = np.full(len(column), len(column.names), np.uint32)
    words[column.sizes > 0] = column.items
    starts = starts_of(np.fromiter(map(len, spelt), np.int64))
    return Words(_padded(b"".join(spelt)), starts, np.arange(len(column) + 1), words, 0)


def floats(values: Floats, infinity: bytes = b"null") -> Words:
    """Floats are slow to spell, and ratios of counts repeat, so each is spelt once."""
    distinct, words = np.unique(values, return_inverse=True)
    text = msgspec.json.encode(distinct.tolist())[1:-1].replace(b"null", infinity) + b","
    starts = np.concatenate([[0], (np.frombuffer(text, np.uint8) == ord(",")).nonzero()[0] + 1])
    return Words(_padded(text), starts, np.arange(len(values) + 1), words.astype(np.uint32), 1)


def lines(pieces: Sequence[bytes | Words | Decimals], count: int) -> Iterator[memoryview]:
    """Each row's pieces joined, in blocks of many rows. A piece of bytes is the same in every row."""
    firsts = range(0, count, _ROWS_AT_ONCE)
    for turn in range(0, len(firsts), THREADS):
        yield from side_by_side(partial(_block, pieces, count), firsts[turn : turn + THREADS])


def _block(pieces: Sequence[bytes | Words | Decimals], count: int, first: int) -> memoryview:
    last = min(first + _ROWS_AT_ONCE, count)
    fixed = (
        _NUMBER_BYTES if isinstance(piece, Decimals) else len(piece)
        for piece in pieces
        if not isinstance(piece, Words)
    )
    room = np.full(last - first, len(PADDING) + sum(fixed))
    for piece in pieces:
        if isinstance(piece, Words):
            _measure_words(piece, first, room)
    starts = starts_of(room)
    text, ends = np.empty(starts[-1], np.uint8), starts[:-1].copy()
    octets = octets_of(text.data)
    for piece in pieces:
        if isinstance(piece, Words):
            _write_words(piece, first, octets, ends)
        elif isinstance(piece, Decimals):
            _write_decimals(piece.units[first:last], piece.places, text, ends)
        else:
            _write_bytes(_padded(piece), len(piece), octets, ends)
    return text[: _close_gaps(octets, starts, ends)].data


def _padded(text: bytes) -> Octets:
    return octets_of(text + PADDING * 2)


@inline
def _copy(source: Octets, start: int, size: int, target: Octets, at: int) -> int:
    """Also overwrites up to eight bytes after the copy."""
    target[np.uint64(at)] = source[np.uint64(start)]
    for place in range(8, size, 8):
        target[np.uint64(at + place)] = source[np.uint64(start + place)]
    return at + size


@kernel
def _measure_words(column: Words, first: int, room: Int64s) -> None:
    for row in range(len(room)):
        size = 0
        for word in column.words[column.rows[first + row] : column.rows[first + row + 1]]:
            size += column.starts[word + 1] - column.starts[word]
        room[row] += size


@kernel
def _write_words(column: Words, first: int, text: Octets, ends: Int64s) -> None:
    for row in range(len(ends)):
        end = ends[row]
        for word in column.words[column.rows[first + row] : column.rows[first + row + 1]]:
            start = column.starts[word]
            end = _copy(column.text, start, column.starts[word + 1] - start, text, end)
        ends[row] = max(end - column.gap, ends[row])


@kernel
def _write_bytes(piece: Octets, size: int, text: Octets, ends: Int64s) -> None:
    for row in range(len(ends)):
        ends[row] = _copy(piece, 0, size, text, ends[row])


@kernel
def _write_decimals(units: Int64s, places: int, text: NDArray[np.uint8], ends: Int64s) -> None:
    """Exactly, with no trailing zeros after the point."""
    for row in range(len(units)):
        rest, decimals, end = np.uint64(abs(units[row])), places, ends[row]
        while decimals and rest % _TEN == 0:
            rest, decimals = rest // _TEN, decimals - 1
        text[end] = _MINUS
        end += units[row] < 0
        digits, higher = 1, rest // _TEN
        while higher or digits <= decimals:
            digits, higher = digits + 1, higher // _TEN
        ends[row] = end = end + digits + (decimals > 0)
        for digit in range(digits):
            if digit == decimals and digit:
                end -= 1
                text[end] = _POINT
            end -= 1
            text[end], rest = np.uint64(_ZERO) + rest % _TEN, rest // _TEN


@kernel
def _close_gaps(text: Octets, starts: Int64s, ends: Int64s) -> int:
    size = 0
    for row in range(len(ends)):
        size = _copy(text, starts[row], ends[row] - starts[row], text, size)
    return size
