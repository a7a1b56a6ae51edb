"""Splits SPMF and FIMI text into words, and numbers the distinct ones, in one compiled pass."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_miner.engine.arrays import (
    Codes,
    Int64s,
    Records,
    mix,
    next_slot,
    record,
    slot_of,
    starts_of,
    take_runs,
)
from stream_miner.engine.compiled import inline, kernel
from stream_miner.engine.threads import side_by_side
from stream_miner.formats.octets import PADDING, Octets, octets_of

_NEWLINE, _SPACE, _COLON, _AT, _HASH, _PERCENT = b"\n :@#%"
_ITEMS, _AMOUNTS = 0, 2  # by the colons before them
_SLOT = record(head=np.int64, size=np.int32, code=np.uint32)  # a word's first eight bytes; size 0 is free
_LINE = record(number=np.uint32, colons=np.uint32, size=np.uint32)


class Scanned(NamedTuple):
    """The lines that are neither empty nor comments. Codes are places among the words."""

    numbers: Int64s
    colons: Int64s
    sizes: Int64s
    amount_sizes: Int64s
    item_words: list[str]
    items: Codes
    amount_words: list[str]
    amounts: Codes


class _Vocabulary(NamedTuple):
    slots: Records
    spans: Int64s  # by code: where the word starts and stops


def scan(text: bytes) -> Scanned:
    padded = text + b"\n" + PADDING * 2
    most = len(text) // 2 + 1  # of lines or words; memory that is never written to costs nothing

    def field(which: int) -> tuple[Records, list[str], Codes]:
        lines, codes, room = np.empty(most, _LINE), np.empty(most, np.uint32), 2**12
        while True:
            vocabulary = _Vocabulary(np.zeros(2 * room, _SLOT), np.empty((room, 2), np.int64))
            letters = np.frombuffer(padded, np.uint8)[: len(text) + 1]
            rows, words, distinct = _scan(letters, octets_of(padded), which, vocabulary, lines, codes)
            if distinct < room:
                return lines[:rows], _spelt(letters, vocabulary.spans[:distinct]), codes[:words]
            room *= 32

    (lines, *items), (amount_lines, *amounts) = side_by_side(field, [_ITEMS, _AMOUNTS])
    return Scanned(lines["number"], lines["colons"], lines["size"], amount_lines["size"], *items, *amounts)  # type: ignore[arg-type]


def _spelt(text: NDArray[np.uint8], spans: Int64s) -> list[str]:
    starts = starts_of(spans[:, 1] + 1 - spans[:, 0])
    letters = take_runs(text, spans[:, 0], starts)
    letters[starts[1:] - 1] = _NEWLINE
    return letters.tobytes().decode().split("\n")[:-1]


@kernel
def _scan(
    text: NDArray[np.uint8], octets: Octets, field: int, vocabulary: _Vocabulary, lines: Records, codes: Codes
) -> tuple[int, int, int]:
    """Code one field's words until the vocabulary is full. Returns the rows, words and distinct words."""
    rows = words = distinct = at = number = 0
    while at < len(text):
        number += 1
        while _is_blank(text[at]):
            at += 1
        is_basket = (
            not _ends_line(text[at]) and text[at] != _AT and text[at] != _HASH and text[at] != _PERCENT
        )
        colons, first_word = 0, words
        while not _ends_line(text[np.uint64(at)]):
            letter = text[np.uint64(at)]
            if colons != field or not is_basket or _ends_word(letter):
                colons += letter == _COLON
                at += 1
                continue
            start = at
            while not _ends_word(text[np.uint64(at)]):
                at += 1
            codes[words] = code = _code_of(octets, start, at, vocabulary, distinct)
            words, distinct = words + 1, distinct + (code == distinct)
            if distinct == len(vocabulary.spans):
                return rows, words, distinct
        if is_basket:
            lines[rows].number, lines[rows].colons, lines[rows].size = number, colons, words - first_word
            rows += 1
        at += 1
    return rows, words, distinct


@inline
def _ends_line(letter: int) -> bool:
    return letter == _NEWLINE


@inline
def _ends_word(letter: int) -> bool:
    return (letter <= _SPACE) | (letter == _COLON)


@inline
def _is_blank(letter: int) -> bool:
    return letter <= _SPACE and not _ends_line(letter)


@inline
def _eight(octets: Octets, start: int, stop: int) -> int:
    """The bytes from start, up to eight of them."""
    word: int = octets[np.uint64(start)] << 8 * max(8 - (stop - start), 0)
    return word


@inline
def _code_of(octets: Octets, start: int, stop: int, vocabulary: _Vocabulary, unused: int) -> int:
    head, size = _eight(octets, start, stop), stop - start
    hashed = mix(0, head ^ head >> 32)
    for later in range(start + 8, stop, 8):
        hashed = mix(hashed, _eight(octets, later, stop))
    place = slot_of(hashed, len(vocabulary.slots))
    while vocabulary.slots[place].size:
        slot = vocabulary.slots[place]
        is_same = (slot.head == head) & (slot.size == size)
        for later in range(8, size * is_same, 8):
            theirs = vocabulary.spans[slot.code, 0]
            is_same &= _eight(octets, start + later, stop) == _eight(octets, theirs + later, theirs + size)
        if is_same:
            return int(slot.code)
        place = next_slot(place, len(vocabulary.slots))
    slot = vocabulary.slots[place]
    slot.head, slot.size, slot.code = head, size, unused
    vocabulary.spans[unused, 0], vocabulary.spans[unused, 1] = start, stop
    return unused
