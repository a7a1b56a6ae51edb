"""Lines to baskets, in the order of their first lines, however far apart the others are."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from stream_miner.engine.arrays import Codes, Flags, Int64s, starts_of
from stream_miner.engine.baskets import MAX_LINES, NO_TIME, TEXT, Baskets
from stream_miner.engine.threads import side_by_side
from stream_miner.errors import InputError
from stream_miner.formats.files.cells import LINE, SOURCE, as_text, distinct, merged, run_starts
from stream_miner.formats.files.layouts import ROW
from stream_miner.formats.files.lines import locator
from stream_miner.formats.files.settings import Reading
from stream_miner.formats.files.sheets import Sheet
from stream_miner.formats.values import MAX_NAME_LENGTH, Locate, convert_distinct, to_name

_DAY = 86_400 * 10**6
_NAMES = ("basket", "group_by", "store")
_ROUNDED = r"^[0-9][.,][0-9]+E\+[0-9]+$"
_ROUNDED_FAULT = "is a long number that a spreadsheet has rounded: save that column as text"


def runs_of(lines: pl.DataFrame, reading: Reading) -> tuple[Int64s, pl.DataFrame]:
    """Where each run of one basket's lines starts, and what identifies that basket."""
    keys = lines.select(pl.selectors.by_name(*_NAMES, ROW, require_all=False))
    if ROW in lines or reading.ids_repeat == "per-file":
        keys = keys.with_columns(lines[SOURCE])
    elif reading.ids_repeat == "daily":
        if "time" not in lines:
            raise InputError("--ids-repeat daily needs the lines' times: name the column with --time")
        times = lines["time"].cast(pl.Datetime("us", "UTC"))
        keys = keys.with_columns(day=times.dt.convert_time_zone(reading.timezone).dt.date())
    starts = run_starts(keys)
    keys = keys[starts]
    return starts, keys.with_columns(as_text(keys[name]).str.strip_chars() for name in _NAMES if name in keys)


def assemble(lines: pl.DataFrame, sheets: Sequence[Sheet], reading: Reading) -> Baskets:
    """The items are numbered on one thread while the baskets are found on another."""
    work: list[Callable[[], Any]] = [
        lambda: runs_of(lines, reading),
        lambda: _names(lines["item"], "an item", locator(lines, sheets)),
    ]
    (starts, keys), (names, items) = side_by_side(lambda step: step(), work)
    _check_keys(keys, locator(lines.select(SOURCE, LINE)[starts], sheets))
    sizes = np.diff(starts, append=len(lines))
    first_runs = keys.select(pl.int_range(pl.len()).alias("run"), pl.all())
    firsts = first_runs.select(pl.col("run").min().over(keys.columns)).to_series().to_numpy()
    if (is_later := firsts != np.arange(len(firsts))).any():
        order = np.repeat(firsts, sizes).argsort(kind="stable")
        lines, items = lines[order], items[order]
        sizes, keys = (
            np.bincount(firsts, sizes, len(sizes)).astype(np.int64)[~is_later],
            keys.filter(~is_later),
        )
    starts, locate = starts_of(sizes)[:-1], locator(lines, sheets)
    _refuse(sizes > MAX_LINES, starts, locate, f"its basket has over {MAX_LINES:,} lines, which is the limit")
    if reading.ids_repeat is None and ROW not in lines:
        _check_reuse(lines, starts, locate)
    return Baskets.from_lines(
        names,
        sizes,
        items,
        lines["amount"].to_numpy() if "amount" in lines else np.full(len(items), 10**reading.places),
        places=reading.places,
        has_money="amount" in lines,
        labels=_labels(lines["label"], names, items, locate) if "label" in lines else None,
        ids=np.array(keys["basket"].to_list(), TEXT) if "basket" in keys else "",
        groups=np.array(keys["group_by"].to_list(), TEXT) if "group_by" in keys else "",
        users=as_text(lines["user"].gather(starts)).str.strip_chars().to_list() if "user" in lines else None,
        times=np.minimum.reduceat(_times(lines), starts) if "time" in lines else NO_TIME,
        returns="is_return" in lines
        and np.logical_and.reduceat(lines["is_return"].fill_null(False).to_numpy(), starts),
    )


def _times(lines: pl.DataFrame) -> Int64s:
    return lines["time"].fill_null(NO_TIME).to_numpy()


def _refuse(is_faulty: Flags, rows: Int64s, locate: Locate, reason: str) -> None:
    if is_faulty.any():
        raise InputError(f"{locate(int(rows[is_faulty.argmax()]))}: {reason}")


def _check_keys(keys: pl.DataFrame, locate: Locate) -> None:
    rows = np.arange(len(keys))
    for name in keys.select(pl.selectors.by_name(*_NAMES, require_all=False)):
        is_long = name.str.len_chars() > MAX_NAME_LENGTH
        _refuse(is_long.to_numpy(), rows, locate, f"an id or group has over {MAX_NAME_LENGTH:,} characters")
    if ROW not in keys:
        _refuse((keys["basket"] == "").to_numpy(), rows, locate, "the line has no basket")
        _refuse(keys["basket"].str.contains(_ROUNDED).to_numpy(), rows, locate, f"its id {_ROUNDED_FAULT}")


def _check_reuse(lines: pl.DataFrame, starts: Int64s, locate: Locate) -> None:
    def spread(values: Int64s) -> Int64s:
        return np.maximum.reduceat(values, starts) - np.minimum.reduceat(values, starts)

    if "time" in lines and not lines["time"].has_nulls():
        reason = (
            "the lines with this id span over a day. If tills reuse numbers, give --ids-repeat daily, "
            "or name the store with --store; if it is one basket, give --ids-repeat never"
        )
        _refuse(spread(_times(lines)) > _DAY, starts, locate, reason)
    elif lines[SOURCE].max():
        reason = "this id is in another file too: give --ids-repeat per-file, or never if it is one basket"
        _refuse(spread(lines[SOURCE].to_numpy()) > 0, starts, locate, reason)


def _names(cells: pl.Series, what: str, locate: Locate) -> tuple[list[str], Codes]:
    def name(text: str) -> str:
        if "E+" in text and what == "an item" and re.match(_ROUNDED, text.strip()):
            raise InputError(f"the item {text!r} {_ROUNDED_FAULT}")
        return to_name(text, what)

    values, codes = distinct(cells)
    return merged(convert_distinct(values.to_list(), codes, name, locate), codes)


def _labels(cells: pl.Series, names: list[str], items: Codes, locate: Locate) -> dict[str, str]:
    """Each item's commonest label, since a few lines carry a remark in its place."""
    labels, codes = _names(cells, "a label", locate)
    pairs = pl.DataFrame({"item": items, "label": codes}).group_by("item", "label").len()
    ranked = sorted((count, labels[label], item) for item, label, count in pairs.iter_rows() if labels[label])
    return {names[item]: label for _, label, item in ranked}
