"""Sheets to baskets. Several are read as one table, so a basket may run on from one to the next."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from decimal import Decimal
from functools import partial

import polars as pl

from stream_miner.engine.baskets import Baskets
from stream_miner.errors import InputError
from stream_miner.formats.files.assembly import assemble, runs_of
from stream_miner.formats.files.cells import SOURCE
from stream_miner.formats.files.layouts import lines_of
from stream_miner.formats.files.lines import Converter
from stream_miner.formats.files.plans import Plan, make_plan
from stream_miner.formats.files.roles import count_column_names, recognise
from stream_miner.formats.files.settings import Reading
from stream_miner.formats.files.sheets import ROWS_AT_ONCE, Sheet
from stream_miner.formats.files.spool import FrameSpool, regrouped
from stream_miner.formats.rows import Prices
from stream_miner.progress import progress

log = logging.getLogger(__name__)


def table_baskets(
    given: Iterable[Sheet], reading: Reading, prices: Prices | None, in_parts: bool
) -> Iterator[Baskets]:
    """All at once, or else in parts that take little memory."""
    sheets: list[Sheet] = []
    if not in_parts:
        files = [_joined(list(frames)) for frames in _lines(given, reading, sheets)]
        progress("Making baskets")
        converter = Converter(files, sheets, reading, prices)
        yield assemble(_joined(list(map(converter.convert, files))), sheets, reading)
        return
    with closing(FrameSpool()) as texts, closing(FrameSpool()) as spool:
        for frames in _lines(given, reading, sheets):
            for frame in _gathered(frames):
                texts.append(frame)
        converted = map(Converter(texts, sheets, reading, prices).convert, texts)
        for parts in regrouped(converted, partial(runs_of, reading=reading), spool):
            yield assemble(_joined(parts), sheets, reading)


def table_prices(sheet: Sheet, reading: Reading) -> dict[str, Decimal]:
    at = next((place for place, row in enumerate(sheet.head) if count_column_names(row, Reading()) > 1), 0)
    header = sheet.head[at] if sheet.head else []
    item, price = (recognise(header, role, sheet.name) for role in ("item", "price"))
    if item is None or price is None:
        raise InputError(f"{sheet.name}: a price table needs the columns `item` and `price`")
    lines = pl.concat(lines_of(sheet, Plan("lines", at + 1, header, {"item": item, "price": price}, [])))
    lines = lines.with_columns(pl.lit(0).alias(SOURCE))
    return Converter([lines], [sheet], reading, None).prices(lines)


def _lines(given: Iterable[Sheet], reading: Reading, sheets: list[Sheet]) -> Iterator[Iterator[pl.DataFrame]]:
    """Each sheet's frames. They must agree on all that makes a basket."""
    first: dict[str, bool] = {}
    for sheet in given:
        plan = make_plan(sheet, reading)
        log.info("%s: %s", sheet.name, plan)
        traits = {
            "money": bool({"amount", "price"} & {*plan.columns}),
            "stores": "store" in plan.columns,
            "a basket in each row": plan.layout != "lines",
        }
        first = first or traits
        if unlike := [trait for trait in traits if traits[trait] != first[trait]]:
            raise InputError(f"only one of {sheets[0].name} and {sheet.name} has {unlike[0]}")
        sheets.append(sheet)
        yield (frame.with_columns(pl.lit(len(sheets) - 1).alias(SOURCE)) for frame in lines_of(sheet, plan))


def _gathered(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    waiting: list[pl.DataFrame] = []
    for frame in frames:
        waiting.append(frame)
        if sum(map(len, waiting)) >= ROWS_AT_ONCE:
            yield _joined(waiting)
            waiting = []
    if waiting:
        yield _joined(waiting)


def _joined(frames: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frames, how="diagonal_relaxed")
