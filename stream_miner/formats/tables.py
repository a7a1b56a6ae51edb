"""Tables with one line of a sale in each row."""

import logging
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from functools import partial
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import polars as pl

from stream_miner.engine.amounts import to_decimal, to_units
from stream_miner.engine.arrays import Codes, Flags, Int64s, starts_of
from stream_miner.engine.baskets import NO_TIME, TEXT, Baskets
from stream_miner.errors import InputError, OptionError
from stream_miner.formats.cells import Locate, converted, merged
from stream_miner.formats.roles import choose_columns, recognise
from stream_miner.formats.rows import Prices, price_of
from stream_miner.formats.settings import Reading
from stream_miner.formats.values import NUMBER, to_name, to_time

log = logging.getLogger(__name__)
_Cells = dict[str, list[pl.Series]]


def table_baskets(
    table: pl.DataFrame, reading: Reading, prices: Prices | None, source: str, locate: Locate
) -> Baskets:
    """Baskets in the order of their first rows, which may be far from the others."""
    chosen = choose_columns(table.columns, reading, source)
    shown = ", ".join(f"{role.replace('_', '-')}={'+'.join(columns)}" for role, columns in chosen.items())
    log.info("%s: a line in each row, with %s", source, shown)
    names, items = _names([table[chosen["item"][0]]], "an item", locate)
    if names and not names[0]:
        table, locate = _without_empty_items(table, items == 0, locate)
        names, items = names[1:], items[items != 0] - 1
    cells = {role: [table[column] for column in columns] for role, columns in chosen.items()}
    ids, id_codes = _names(cells["basket"], "a basket's id", locate)
    if ids and not ids[0]:
        raise InputError(f"{locate(int(id_codes.argmin()))}: the line has no {chosen['basket'][0]}")
    groups, group_codes = [""], np.zeros(len(items), np.uint32)
    if "group_by" in cells:
        groups, group_codes = _names(cells["group_by"], "a group", locate)
    order, sizes = _by_basket(group_codes.astype(np.int64) * len(ids) + id_codes)
    firsts = starts_of(sizes)[:-1]
    amounts = _amounts(cells, prices, reading.places, locate)
    times = _times(cells["time"], reading, locate) if "time" in cells else None
    returns = _returns(cells["quantity"], locate) if "quantity" in cells else None
    return Baskets.from_lines(
        names,
        sizes,
        items[order],
        np.full(len(items), 10**reading.places) if amounts is None else amounts[order],
        places=reading.places,
        has_money=amounts is not None,
        labels=_labels(cells["label"], names, items, locate) if "label" in cells else None,
        ids=np.array(ids, TEXT)[id_codes[order[firsts]]],
        groups=np.array(groups, TEXT)[group_codes[order[firsts]]],
        times=NO_TIME if times is None else np.minimum.reduceat(times[order], firsts),
        returns=False if returns is None else np.logical_and.reduceat(returns[order], firsts),
    )


def table_prices(table: pl.DataFrame, source: str, locate: Locate) -> dict[str, Decimal]:
    columns = [recognise(table.columns, role, source) for role in ("item", "price")]
    if None in columns:
        raise InputError(f"{source}: a price table needs the columns `item` and `price`")
    prices: dict[str, Decimal] = {}

    def note(item: str, price: str) -> None:
        if (name := to_name(item, "an item")) and prices.setdefault(name, to_decimal(price)) != to_decimal(
            price
        ):
            raise InputError(f"the item {name!r} has two prices")

    converted([table[column] for column in columns if column], note, locate)
    return prices


def _names(cells: list[pl.Series], what: str, locate: Locate) -> tuple[list[str], Codes]:
    return merged(*converted(cells, lambda text: to_name(text, what), locate))


def _without_empty_items(table: pl.DataFrame, is_empty: Flags, locate: Locate) -> tuple[pl.DataFrame, Locate]:
    has_text = pl.any_horizontal(pl.all().cast(pl.String).str.strip_chars().fill_null("") != "")
    skipped = is_empty.nonzero()[0][table.filter(is_empty).select(has_text).to_series().to_numpy()]
    if len(skipped):
        log.warning("Skipped %d line(s) with no item; the first is %s", len(skipped), locate(int(skipped[0])))
    kept = (~is_empty).nonzero()[0]
    return table.filter(~is_empty), lambda row: locate(int(kept[row]))


def _by_basket(keys: Int64s) -> tuple[Int64s, Int64s]:
    """The rows, basket by basket, and how many each basket has."""
    runs = np.flatnonzero(np.diff(keys, prepend=-1))
    _, first_runs, basket_of_run = np.unique(keys[runs], return_index=True, return_inverse=True)
    first_rows = np.repeat(runs[first_runs][basket_of_run], np.diff(runs, append=len(keys)))
    sizes = np.bincount(first_rows)
    return first_rows.argsort(kind="stable"), sizes[sizes > 0]


def _amounts(cells: _Cells, prices: Prices | None, places: int, locate: Locate) -> Int64s | None:
    money = cells.get("amount") or cells.get("price") or (cells["item"] if prices is not None else None)
    if money is None:
        return None

    def amount(price: str, quantity: str = "1") -> int:
        if money is cells["item"] and prices is not None:
            price = str(price_of(price.strip(), prices))
        if not price.strip() or not quantity.strip():
            raise InputError("the line has no amount, or lacks its price or quantity")
        return to_units(price, quantity, places)

    units, codes = converted(money + ([] if "amount" in cells else cells.get("quantity", [])), amount, locate)
    return np.array(units, np.int64)[codes]


def _returns(cells: list[pl.Series], locate: Locate) -> Flags:
    negative, codes = converted(cells, lambda quantity: to_decimal(quantity.strip() or 0) < 0, locate)
    return np.array(negative, np.bool_)[codes]


def _times(cells: list[pl.Series], reading: Reading, locate: Locate) -> Int64s:
    try:
        convert = partial(to_time, zone=ZoneInfo(reading.timezone))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise OptionError(
            f"timezone {reading.timezone!r} is unknown: write one such as Europe/London"
        ) from None
    times, codes = converted(cells, partial(_cell_time, convert, reading.time_format), locate)
    return np.array(times, np.int64)[codes]


def _cell_time(convert: Callable[[object], int], time_format: str | None, *parts: str) -> int:
    text = " ".join(parts).strip()
    try:
        if time_format not in (None, "unix"):
            return convert(datetime.strptime(text, str(time_format)))
        # A small number is more likely a spreadsheet's day or a date with no dashes.
        if time_format or not NUMBER.fullmatch(text) or float(text) >= 1e8:
            return convert(text)
    except ValueError:
        pass
    raise InputError(
        f"cannot read the time {text!r:.60}: give --time-format, such as '%d/%m/%Y %H:%M' or 'unix'"
    )


def _labels(cells: list[pl.Series], names: list[str], items: Codes, locate: Locate) -> dict[str, str]:
    """Each item's commonest label, since a few lines carry a remark in its place."""
    labels, codes = _names(cells, "a label", locate)
    pairs = pl.DataFrame({"item": items, "label": codes}).group_by("item", "label").len().sort("len", "label")
    return {names[item]: labels[label] for item, label, _ in pairs.iter_rows() if labels[label]}
