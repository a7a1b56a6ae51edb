"""The way in: files, standard input and data frames, each to the reader for its kind."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from decimal import Decimal
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from stream_miner.engine.baskets import Baskets
from stream_miner.errors import InputError, OptionError
from stream_miner.formats.files.jsonl import jsonl_baskets
from stream_miner.formats.files.settings import Reading
from stream_miner.formats.files.sheets import CsvSheet, Sheet, excel_sheet, frame_sheet, parquet_sheet
from stream_miner.formats.files.spmf import spmf_baskets
from stream_miner.formats.files.tables import table_baskets, table_prices
from stream_miner.formats.files.texts import Text
from stream_miner.formats.rows import Prices, RowReader

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_COMMENT = re.compile(rb"^\s*[@#%].*", re.MULTILINE)


def read_baskets(*sources: Any, **options: Any) -> Baskets:
    """The baskets of files, of "-" for standard input, or of data frames. Options are those of `Reading`."""
    return Baskets.concatenate(list(stream_baskets(sources, reading_of(options), in_parts=False)))


def reading_of(options: dict[str, Any]) -> Reading:
    if unknown := options.keys() - {field.name for field in fields(Reading)}:
        raise OptionError(f"{min(unknown)!r} is not an option for reading")
    return Reading(**options)


def stream_baskets(sources: Sequence[Any], reading: Reading, in_parts: bool = True) -> Iterator[Baskets]:
    if not sources:
        raise InputError("name at least one file")
    prices = read_prices(reading.prices, reading) if reading.prices else None
    kinds = set()
    for is_table, opened in groupby(
        (_open(each, reading) for each in sources), lambda it: isinstance(it, Sheet)
    ):
        read: Any = partial(table_baskets, in_parts=in_parts) if is_table else _text_baskets
        for baskets in read(opened, reading, prices):
            kinds |= {baskets.has_money} if len(baskets) else set()
            if len(kinds) > 1:
                raise InputError("some of these baskets have money and others have none: read them apart")
            yield baskets


def read_prices(path: str | Path, reading: Reading | None = None) -> dict[str, Decimal]:
    reading = reading or Reading()
    return table_prices(
        open_sheet(path, Reading(encoding=reading.encoding)), Reading(decimal=reading.decimal)
    )


def open_sheet(source: Any, reading: Reading) -> Sheet:
    sheet = _open(source, replace(reading, layout="lines"))
    assert isinstance(sheet, Sheet)
    return sheet


def _open(source: Any, reading: Reading) -> Sheet | Text:
    if not isinstance(source, str | Path):
        return frame_sheet(source)
    suffix = Path(Path(source).name.lower().removesuffix(".gz")).suffix
    if suffix in (".parquet", ".pq"):
        return parquet_sheet(Path(source))
    if suffix in _WORKBOOKS:
        return excel_sheet(Path(source), reading.sheet)
    text = Text(source, reading.encoding)
    if reading.layout:
        is_table = reading.layout not in ("spmf", "jsonl")
    else:
        is_named = suffix in (".csv", ".tsv") or reading.item or reading.basket or reading.separator
        start = _COMMENT.sub(b"", text.first.text[:10_000])
        is_table = bool(is_named or (not _is_json(text) and re.search(rb"[,;|]|[A-Za-z]\t", start)))
    return CsvSheet(text, reading.separator) if is_table else text


def _is_json(text: Text) -> bool:
    return text.first.text[:10_000].lstrip()[:1] in (b"{", b"[")


def _text_baskets(texts: Iterable[Text], reading: Reading, prices: Prices | None) -> Iterator[Baskets]:
    for text in texts:
        if reading.layout == "jsonl" or (not reading.layout and _is_json(text)):
            yield from jsonl_baskets(
                text,
                RowReader(reading.places, prices, ZoneInfo(reading.timezone), with_users=bool(reading.user)),
            )
        elif prices is not None or reading.group_by:
            raise InputError(f"{text.name}: --prices and --group-by do not apply to SPMF or FIMI files")
        else:
            yield from spmf_baskets(text, reading.places)
