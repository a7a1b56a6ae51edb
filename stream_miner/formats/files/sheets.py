"""Containers of cells: CSV, Excel, Parquet and data frames, each as a first look and then as frames."""

import csv
import io
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from stream_miner.engine.threads import ahead
from stream_miner.errors import InputError
from stream_miner.formats.files.cells import LINE
from stream_miner.formats.files.texts import Block, Text

HEAD_ROWS = 200
ROWS_AT_ONCE = 500_000
SEPARATORS = "\t;|,"
_HEAD_BYTES = 2**20
Rows = list[list[str]]


class Sheet(ABC):
    name: str
    head: Rows  # the first rows, with no outer spaces in their cells
    has_header = False  # whether the first row is known to name the columns
    separator = ""
    row_word = "line"

    @abstractmethod
    def frames(self, first_row: int, width: int) -> Iterator[pl.DataFrame]:
        """The rows from that one of `head` on, in columns named "0", "1" and so on, and their LINE."""

    def cells(self, first_row: int) -> Iterator[pl.DataFrame]:
        """Rows of any length, as each `cell` with its LINE and `column`."""
        for frame in self.frames(first_row, len(self.head[0])):
            cells = frame.cast(dict.fromkeys(frame.columns[:-1], pl.String)).unpivot(index=LINE)
            yield cells.select(LINE, column=pl.col("variable").cast(pl.Int64), cell="value").sort(
                LINE, "column"
            )


class CsvSheet(Sheet):
    def __init__(self, text: Text, separator: str | None) -> None:
        self.name, self._text = text.name, text
        start = text.first.text[:_HEAD_BYTES].decode(errors="ignore")
        heads = {each: list(islice(self._rows(start, each), HEAD_ROWS)) for each in separator or SEPARATORS}
        self.separator = max(heads, key=lambda each: sum(len(row) > 1 for _, _, row in heads[each]))
        self.head = [[cell.strip() for cell in row] for _, _, row in heads[self.separator]]
        self._lines_before = [0, *(last for _, last, _ in heads[self.separator])]

    def frames(self, first_row: int, width: int) -> Iterator[pl.DataFrame]:
        schema = {str(column): pl.String for column in range(width)}
        for block in ahead(self._blocks(first_row)):
            frame = self._quickly(block, schema)
            yield self._carefully(block, schema) if frame is None else frame

    def cells(self, first_row: int) -> Iterator[pl.DataFrame]:
        for block in self._blocks(first_row):
            rows = list(self._checked_rows(block))
            sizes = [len(row) for _, row in rows]
            columns = {
                LINE: np.repeat(np.array([line for line, _ in rows], np.int64), sizes),
                "column": pl.Series(list(chain.from_iterable(map(range, sizes))), dtype=pl.Int64),
                "cell": pl.Series([cell for _, row in rows for cell in row], dtype=pl.String),
            }
            yield pl.DataFrame(columns)

    def _blocks(self, first_row: int) -> Iterator[Block]:
        skipped = self._lines_before[min(first_row, len(self.head))]
        for text, first_line, lines in self._text.blocks():
            at = 0
            for _ in range(dropped := min(skipped, lines)):
                at = text.find(b"\n", at) + 1 or len(text)
            yield Block(text[at:], first_line + dropped, lines - dropped)
            skipped -= dropped

    def _quickly(self, block: Block, schema: dict[str, Any]) -> pl.DataFrame | None:
        """None unless each line is plainly one row."""
        try:
            frame = pl.read_csv(block.text, has_header=False, separator=self.separator, schema=schema)
        except pl.exceptions.PolarsError:
            return None
        is_padded = b'"' in block.text and any(column.str.starts_with(' "').any() for column in frame)
        if len(frame) != block.lines or is_padded:
            return None
        return frame.with_columns(pl.int_range(block.first_line, block.first_line + len(frame)).alias(LINE))

    def _carefully(self, block: Block, schema: dict[str, Any]) -> pl.DataFrame:
        """Polars tells no line numbers, and is strict about quotes that people type, as in 12" pizza."""
        rows, width = [], len(schema)
        for line, row in self._checked_rows(block):
            if "".join(row[width:]).strip():
                raise InputError(
                    f"{self.name}, line {line}: it has {len(row)} cells, and the header has {width}. "
                    f"A cell that holds {self.separator!r} needs quotes around it"
                )
            rows.append([*row[:width], *[""] * (width - len(row)), line])
        return pl.DataFrame(rows, schema=schema | {LINE: pl.Int64}, orient="row")

    def _checked_rows(self, block: Block) -> Iterator[tuple[int, list[str]]]:
        text = block.text.decode()
        lines = io.StringIO(text).readlines()
        for first, last, row in self._rows(text + "\n\n", self.separator):
            line = block.first_line + first - 1
            if last > first and (
                last > block.lines or not _is_strict_csv(lines[first - 1 : last], self.separator)
            ):
                raise InputError(f"{self.name}, line {line}: a quote is opened and never closed")
            yield line, row

    @staticmethod
    def _rows(text: str, separator: str) -> Iterator[tuple[int, int, list[str]]]:
        """Each with its first and last line."""
        reader, last = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), 0
        try:
            for row in reader:
                yield last + 1, (last := reader.line_num), row
        except csv.Error:  # a cell of over 128 KiB
            yield last + 1, sys.maxsize, []


class FrameSheet(Sheet):
    row_word = "row"

    def __init__(self, name: str, frame: pl.LazyFrame, has_header: bool = True) -> None:
        self.name, self._frame, self.has_header = name, frame, has_header
        with _polars_errors(name):
            head = frame.head(HEAD_ROWS).collect()
        rows = chain([head.columns] * has_header, head.iter_rows())
        self.head = [["" if cell is None else str(cell).strip() for cell in row] for row in rows]

    def frames(self, first_row: int, width: int) -> Iterator[pl.DataFrame]:
        done = max(first_row - self.has_header, 0)
        while True:
            with _polars_errors(self.name):
                frame = self._frame.slice(done, ROWS_AT_ONCE).collect()
            frame.columns = list(map(str, range(frame.width)))
            yield frame.with_columns(pl.int_range(done + 1, done + 1 + len(frame)).alias(LINE))
            if len(frame) < ROWS_AT_ONCE:
                return
            done += ROWS_AT_ONCE


def parquet_sheet(path: Path) -> Sheet:
    return FrameSheet(str(path), pl.scan_parquet(path.absolute(), glob=False))


def excel_sheet(path: Path, wanted: str | None) -> Sheet:
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        names = [name for name in book.sheet_names if wanted in (name, None)]
        frames = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names
        }
        filled = [sheet.to_polars() for sheet in frames.values() if sheet.height]
    except (fastexcel.FastExcelError, OSError) as error:
        raise InputError(f"cannot read {path} as a workbook: {str(error).splitlines()[0]}") from None
    if len(filled) != 1:
        sheets = ", ".join(map(repr, book.sheet_names))
        raise InputError(f"{path}: choose one sheet that has cells with --sheet. It has {sheets}")
    return FrameSheet(str(path), filled[0].lazy(), has_header=False)


def frame_sheet(frame: Any) -> Sheet:
    """Of pandas, Polars or Arrow."""
    if type(frame).__module__.startswith("pandas"):
        frame = frame.reset_index() if any(frame.index.names) else frame
        frame = pl.DataFrame([_from_pandas(str(name), column) for name, column in frame.items()])
    return FrameSheet(
        "the data frame", frame if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame).lazy()
    )


def _from_pandas(name: str, column: Any) -> pl.Series:
    if hasattr(column, "sparse"):
        column = column.sparse.to_dense()
    try:
        return pl.Series(name, column)
    except (TypeError, ValueError):  # numbers among strings, as item codes come from Excel
        return pl.Series(name, column.astype("string"))


def _is_strict_csv(lines: list[str], separator: str) -> bool:
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


@contextmanager
def _polars_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"cannot read {name}: {str(error).splitlines()[0]}") from None
