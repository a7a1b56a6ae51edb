"""SPMF's `items:total:amounts` lines, and FIMI's, which have items alone."""

import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from stream_miner.engine.amounts import to_units
from stream_miner.engine.arrays import Codes, Int64s, starts_of
from stream_miner.engine.baskets import Baskets
from stream_miner.errors import InputError
from stream_miner.formats.files.texts import Text
from stream_miner.formats.files.words import Scanned, scan
from stream_miner.formats.values import convert_distinct, to_name

log = logging.getLogger(__name__)
Value = TypeVar("Value")


def spmf_baskets(text: Text, places: int) -> Iterator[Baskets]:
    labels: dict[str, str] = {}
    has_money = None
    for block in text.blocks():
        scanned = scan(block.text)
        if has_money is None and len(scanned.colons):
            has_money = bool(scanned.colons.any())
            log.info("%s: %s", text.name, "SPMF, with amounts" if has_money else "FIMI, with no amounts")
        pairs = re.findall(rb"@ITEM=([^=\n]*)=(.*)", block.text)
        labels.update((item.decode().strip(), to_name(label.decode(), "a label")) for item, label in pairs)
        scanned = scanned._replace(numbers=scanned.numbers + np.int64(block.first_line - 1))
        yield replace(_baskets(scanned, bool(has_money), places, text.name), labels=labels)


def _baskets(scanned: Scanned, has_money: bool, places: int, source: str) -> Baskets:

    def locate(row: int) -> str:
        return f"{source}, line {scanned.numbers[row]}"

    if len(faulty := (scanned.colons != 2 * has_money).nonzero()[0]):
        raise InputError(f"{locate(int(faulty[0]))}: expected `items:total:amounts`, as in SPMF")

    def converted(words: list[str], codes: Codes, convert: Callable[[str], Value]) -> list[Value]:
        def locate_word(word: int) -> str:
            return locate(int(np.searchsorted(starts_of(scanned.sizes), word, side="right")) - 1)

        return convert_distinct(words, codes, convert, locate_word)

    names = converted(scanned.item_words, scanned.items, _item)
    amounts: Int64s = np.full(len(scanned.items), 10**places)
    if has_money:
        _check_sizes(scanned, locate)
        units = converted(scanned.amount_words, scanned.amounts, lambda word: to_units(word, 1, places))
        amounts = np.array(units, np.int64).take(scanned.amounts)
    return Baskets.from_lines(
        names, scanned.sizes, scanned.items, amounts, places=places, has_money=has_money
    )


def _item(word: str) -> str:
    if not word.isdecimal() and ("," in word or ";" in word or to_name(word, "an item") != word):
        raise InputError(f"expected items with spaces between them, not {word!r:.60}: give --layout")
    return word


def _check_sizes(scanned: Scanned, locate: Callable[[int], str]) -> None:
    if len(faulty := ((scanned.amount_sizes != scanned.sizes) | (scanned.sizes == 0)).nonzero()[0]):
        row = int(faulty[0])
        raise InputError(
            f"{locate(row)}: {scanned.sizes[row]} items, but {scanned.amount_sizes[row]} amounts"
        )
