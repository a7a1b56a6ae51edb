"""Opening the files that sales and prices come in."""

import gzip
import zlib
from decimal import Decimal
from pathlib import Path
from typing import Any

import polars as pl

from stream_miner.engine.amounts import check_places
from stream_miner.engine.baskets import Baskets
from stream_miner.errors import InputError
from stream_miner.formats.cells import Locate
from stream_miner.formats.settings import Reading
from stream_miner.formats.spmf import spmf_baskets
from stream_miner.formats.tables import table_baskets, table_prices

_TABLES = (".csv", ".tsv")


def read_baskets(*paths: str | Path, **options: Any) -> Baskets:
    """The baskets of CSV, SPMF or FIMI files, plain or gzipped. Options are those of `Reading`."""
    reading = Reading(**options)
    check_places(reading.places)
    if not paths:
        raise InputError("name at least one file")
    return Baskets.concatenate([_read_file(Path(path), reading) for path in paths])


def frame_baskets(frame: Any, reading: Reading) -> Baskets:
    """The baskets of a Polars or pandas frame with a line in each row."""
    table = frame if isinstance(frame, pl.DataFrame) else pl.from_pandas(frame)
    prices = read_prices(reading.prices) if reading.prices else None
    return table_baskets(table, reading, prices, "the data frame", lambda row: f"row {row} of the data frame")


def read_prices(path: str | Path) -> dict[str, Decimal]:
    table, locate = _read_table(Path(path))
    return table_prices(table, str(path), locate)


def _read_file(path: Path, reading: Reading) -> Baskets:
    if Path(path.name.lower().removesuffix(".gz")).suffix in _TABLES or reading.item or reading.basket:
        table, locate = _read_table(path)
        prices = read_prices(reading.prices) if reading.prices else None
        return table_baskets(table, reading, prices, str(path), locate)
    if reading.prices:
        raise InputError(f"{path}: a price table applies to CSV files only")
    return spmf_baskets(_read_text(path).encode(), reading.places, str(path))


def _read_text(path: Path) -> str:
    """With every kind of line end made a newline."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            text: str = file.read()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text ({error.reason}): save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text (it has NUL bytes): save it as UTF-8")
    return text


def _read_table(path: Path) -> tuple[pl.DataFrame, Locate]:
    text = _read_text(path)
    body = text.lstrip("\n")
    header = body.partition("\n")[0]
    try:
        table = pl.read_csv(body.encode(), separator=max(",;\t|", key=header.count), infer_schema=False)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path} is not a table with a header row: {str(error).splitlines()[0]}") from None
    first_line = len(text) - len(body) + 2

    def locate(row: int) -> str:
        quoted_breaks = table.head(row).select(pl.all().str.count_matches("\n").sum()).row(0)
        return f"{path}, line {first_line + row + sum(quoted_breaks)}"

    return table, locate
