"""Any layout as one line of a sale in each row, in columns named by their roles."""

import logging
from collections.abc import Iterator

import numpy as np
import polars as pl

from stream_miner.engine.arrays import Int64s
from stream_miner.errors import InputError
from stream_miner.formats.files.cells import LINE, as_text, converted
from stream_miner.formats.files.plans import ABSENT, PRESENT, Plan
from stream_miner.formats.files.sheets import Sheet
from stream_miner.formats.values import NUMBER

log = logging.getLogger(__name__)
ROW = "row"  # tells baskets apart where each is a row


def lines_of(sheet: Sheet, plan: Plan) -> Iterator[pl.DataFrame]:
    if plan.layout == "baskets" and not plan.header:
        for cells in sheet.cells(plan.first_row):
            yield cells.select(LINE, item="cell", row=LINE).filter(_is_filled("item"))
        return
    skipped: list[Int64s] = []
    for frame in sheet.frames(plan.first_row, len(plan.header)):
        frame = _without_headers(frame, plan)
        lines = frame.select(LINE, **{role: str(column) for role, column in plan.columns.items()})
        if plan.layout != "lines":
            cells = pl.concat([_items(frame, column, plan, sheet) for column in plan.items]).sort(
                ROW, maintain_order=True
            )
            lines = lines[cells[ROW]].with_columns(cells.drop(ROW)).with_columns(row=LINE)
        if lines["item"].dtype != pl.String and not lines["item"].dtype.is_integer():
            lines = lines.with_columns(as_text(lines["item"]))
        is_filled = lines.select(_is_filled("item")).to_series()
        if plan.layout != "lines" or not is_filled.all():
            lines = lines.filter(is_filled)
            skipped.append(_filled_rows(frame.filter(~pl.col(LINE).is_in(lines[LINE].implode()))))
        yield lines
    if count := sum(map(len, skipped)):
        first = f"{sheet.name}, {sheet.row_word} {np.concatenate(skipped)[0]}"
        log.warning("Skipped %d line(s) with no item; the first is %s", count, first)


def _is_filled(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.String).str.contains(r"\S").fill_null(False)


def _filled_rows(frame: pl.DataFrame) -> Int64s:
    columns = [name for name, kind in frame.schema.items() if name != LINE and not kind.is_nested()]
    return frame.filter(pl.any_horizontal(False, *map(_is_filled, columns)))[LINE].to_numpy()


def _without_headers(frame: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """Files that were joined end to end, and reports of many pages, repeat theirs."""
    columns = [*plan.columns.values(), *plan.items[:2]][:2]
    if len(columns) < 2 or any(frame[str(column)].dtype != pl.String for column in columns):
        return frame
    is_header = frame[str(columns[1])] == plan.header[columns[1]]
    if not is_header.any():
        return frame
    first = frame[str(columns[0])].str.strip_chars("\ufeff ")
    return frame.filter(~(is_header & (first == plan.header[columns[0]])).fill_null(False))


def _items(frame: pl.DataFrame, column: int, plan: Plan, sheet: Sheet) -> pl.DataFrame:
    """What one column adds to the baskets: each `item`, with its ROW in the frame."""
    cells, name = frame[str(column)].alias("item"), plan.header[column]
    if plan.layout == "one-hot":
        quantities, codes = converted(
            [cells],
            _quantity,
            lambda row: f"{sheet.name}, {sheet.row_word} {frame[LINE][row]}, column {name!r}",
        )
        rows = np.array([quantity != "0" for quantity in quantities], np.bool_)[codes].nonzero()[0]
        quantity = pl.Series(quantities, dtype=pl.String).gather(codes[rows])
        return pl.DataFrame({ROW: rows, "quantity": quantity}).with_columns(item=pl.lit(name))
    items = pl.DataFrame({ROW: np.arange(len(frame)), "item": cells})
    items = items.explode("item") if cells.dtype == pl.List else items
    items = items.with_columns(as_text(items["item"]).str.strip_chars()).filter(pl.col("item") != "")
    return items.with_columns(item=f"{name}=" + pl.col("item")) if plan.layout == "records" else items


def _quantity(cell: str) -> str:
    if (text := cell.strip().lower()) in PRESENT or text in ABSENT:
        return str(int(text in PRESENT))
    if not NUMBER.fullmatch(text):
        raise InputError(f"{cell!r:.60} is not true, false or a quantity")
    return text if float(text) else "0"
