"""SPMF's `items:total:amounts` lines, and FIMI's, which have items alone."""

import logging

import numpy as np
import polars as pl

from stream_miner.engine.amounts import to_units
from stream_miner.engine.arrays import Int64s, starts_of
from stream_miner.engine.baskets import Baskets
from stream_miner.errors import InputError
from stream_miner.formats.cells import Locate, converted, merged
from stream_miner.formats.values import to_name

log = logging.getLogger(__name__)


def spmf_baskets(text: str, places: int, source: str) -> Baskets:
    lines = pl.Series("line", text.splitlines(), pl.String).str.strip_chars()
    labels = lines.filter(lines.str.starts_with("@ITEM=")).str.slice(len("@ITEM=")).to_list()
    is_basket = lines.str.contains("^[^@#%]")
    numbers, lines = is_basket.arg_true() + 1, lines.filter(is_basket)

    def locate(row: int) -> str:
        return f"{source}, line {numbers[row]}"

    colons = lines.str.count_matches(":", literal=True).to_numpy()
    has_money = bool(colons.any())
    if len(faulty := (colons != 2 * has_money).nonzero()[0]):
        raise InputError(f"{locate(int(faulty[0]))}: expected `items:total:amounts`, as in SPMF")
    log.info("%s: %s", source, "SPMF, with amounts" if has_money else "FIMI, with no amounts")
    fields = lines.str.split_exact(":", 2).struct.unnest()
    sizes, words = _words(fields.to_series(0))
    starts = starts_of(sizes)

    def locate_word(word: int) -> str:
        return locate(int(np.searchsorted(starts, word, side="right")) - 1)

    names, items = merged(*converted([words], _item, locate_word))
    amounts = np.full(len(items), 10**places)
    if has_money:
        amounts = _amounts(fields.to_series(2), sizes, places, locate, locate_word)
    pairs = (label.partition("=") for label in labels)
    return Baskets.from_lines(
        names,
        sizes,
        items,
        amounts,
        places=places,
        has_money=has_money,
        labels={item.strip(): to_name(label, "a label") for item, _, label in pairs},
    )


def _words(lines: pl.Series) -> tuple[Int64s, pl.Series]:
    words = lines.str.strip_chars().str.replace_all(r"\s\s+|\t", " ").str.split(" ")
    return words.list.len().to_numpy().astype(np.int64), words.explode(empty_as_null=False)


def _item(word: str) -> str:
    if not word or "," in word or ";" in word:
        raise InputError(
            f"expected items with spaces between them, not {word!r:.60}. A table must be named .csv"
        )
    return to_name(word, "an item")


def _amounts(lines: pl.Series, sizes: Int64s, places: int, locate: Locate, locate_word: Locate) -> Int64s:
    counts, words = _words(lines)
    if len(faulty := (counts != sizes).nonzero()[0]):
        row = int(faulty[0])
        raise InputError(f"{locate(row)}: {sizes[row]} items, but {counts[row]} amounts")
    units, codes = converted([words], lambda word: to_units(word, 1, places), locate_word)
    return np.array(units, np.int64)[codes]
