"""SPMF's `items:total:amounts` lines, and FIMI's, which have items alone."""

import logging
import re
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from stream_miner.engine.amounts import to_units
from stream_miner.engine.arrays import Codes, Int64s, starts_of
from stream_miner.engine.baskets import Baskets
from stream_miner.errors import InputError
from stream_miner.formats.values import convert_distinct, to_name
from stream_miner.formats.words import Scanned, scan

log = logging.getLogger(__name__)
Value = TypeVar("Value")


def spmf_baskets(text: bytes, places: int, source: str) -> Baskets:
    scanned = scan(text)
    has_money = bool(scanned.colons.any())

    def locate(row: int) -> str:
        return f"{source}, line {scanned.numbers[row]}"

    if len(faulty := (scanned.colons != 2 * has_money).nonzero()[0]):
        raise InputError(f"{locate(int(faulty[0]))}: expected `items:total:amounts`, as in SPMF")
    log.info("%s: %s", source, "SPMF, with amounts" if has_money else "FIMI, with no amounts")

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
    pairs = re.findall(rb"@ITEM=([^=\r\n]*)=([^\r\n]*)", text)
    labels = {item.decode().strip(): to_name(label.decode(), "a label") for item, label in pairs}
    return Baskets.from_lines(
        names, scanned.sizes, scanned.items, amounts, places=places, has_money=has_money, labels=labels
    )


def _item(word: str) -> str:
    if "," in word or ";" in word or to_name(word, "an item") != word:
        raise InputError(
            f"expected items with spaces between them, not {word!r:.60}. For a table, give --layout"
        )
    return word


def _check_sizes(scanned: Scanned, locate: Callable[[int], str]) -> None:
    if len(faulty := ((scanned.amount_sizes != scanned.sizes) | (scanned.sizes == 0)).nonzero()[0]):
        row = int(faulty[0])
        raise InputError(
            f"{locate(row)}: {scanned.sizes[row]} items, but {scanned.amount_sizes[row]} amounts"
        )
