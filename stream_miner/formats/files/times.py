"""Dates and times as people spell them. 03/04/2026 is read in the order that the other dates show."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from stream_miner.engine.arrays import Int64s
from stream_miner.engine.baskets import NO_TIME
from stream_miner.errors import InputError
from stream_miner.formats.files.cells import as_text, converted, run_starts
from stream_miner.formats.files.settings import Reading
from stream_miner.formats.values import MAX_TIME, MIN_TIME, NUMBER, Locate, to_time

_CLOCK = re.compile(
    r"(?:[T ]|^)([0-9]{1,2})(:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?) ?(?:([AP])\.?M\.?)?"
    r" ?(?:(Z|UTC|GMT)?([-+][0-9]{2}(?::?[0-9]{2})?)?)(?= |$)"
)
_NOISE = re.compile(r"\b(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|(?<=[0-9])(?:ST|ND|RD|TH)\b|\bAT\b|[-/.,]")
_MONTH = re.compile(r"(JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)[A-Z]*")
_PLAIN_DATES = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_ORDERS = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y")}
_EXCEL_EPOCH = datetime(1899, 12, 30)


class Times:
    def __init__(self, reading: Reading, others: Callable[[], Iterable[str]]) -> None:
        self._zone, self._format, self._order = (
            ZoneInfo(reading.timezone),
            reading.time_format,
            reading.date_order,
        )
        self._others = others

    def of(self, columns: list[pl.Series], locate: Locate) -> Int64s:
        """Microseconds since 1970, from one column or from a date and a time of day."""
        cells = columns[0]
        if len(columns) > 1:
            dates = as_text(cells).str.replace(r"[ T]00:00:00(\.0+)?$", "")
            clocks = as_text(columns[1]).str.replace(r"^(1899-12-3[01]|1900-01-01)[ T]", "")
            cells = pl.select(
                pl.when(clocks.str.len_bytes() > 18).then(clocks).otherwise(dates + " " + clocks)
            )[:, 0]
        starts = run_starts(cells.to_frame())
        heads = cells.gather(starts)
        times = self._of_iso(heads)
        if len(rest := ((times < MIN_TIME) | (times > MAX_TIME)).nonzero()[0]):
            values, codes = converted(
                [heads.gather(rest)], self._time, lambda row: locate(int(starts[rest[row]]))
            )
            times[rest] = np.array(values, np.int64).take(codes)
        return np.repeat(times, np.diff(starts, append=len(cells)).astype(np.int64))

    def _of_iso(self, cells: pl.Series) -> Int64s:
        """The commonest spelling at once, and NO_TIME for the others."""
        if cells.dtype == pl.String and not self._format:
            texts = cells.str.replace("T", " ", literal=True)
            texts = texts.set(~texts.str.contains("^[0-9]{4}-").fill_null(False), None)
            cells = texts.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False, cache=False)
        if not isinstance(cells.dtype, pl.Datetime):
            return np.full(len(cells), NO_TIME)
        if cells.dtype.time_zone is None:
            cells = cells.dt.replace_time_zone(self._zone.key, ambiguous="earliest", non_existent="null")
        return cells.dt.epoch("us").fill_null(NO_TIME).to_numpy().copy()

    def _time(self, cell: str) -> int:
        if not (text := " ".join(cell.split())):
            raise InputError("the line has no time. To do without times, give --time none")
        with suppress(ValueError, OverflowError):
            if self._format == "excel":
                return to_time(_EXCEL_EPOCH + timedelta(seconds=round(float(text) * 86_400)), self._zone)
            if self._format not in (None, "unix"):
                return to_time(datetime.strptime(text, str(self._format)), self._zone)
            # A smaller number is more likely a spreadsheet's day, or a date with no dashes.
            if self._format or (NUMBER.fullmatch(text) and float(text) >= 1e8):
                return to_time(text)
            if re.match("[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{8}T", text):
                return to_time(text, self._zone)
        date, clock = _split(text.upper())
        if not self._format and (dates := _dates(date)):
            order = self._order if "" not in dates else ""
            if order is None:
                order = next(iter(dates)) if len(set(dates.values())) == 1 else self._settle(text)
            with suppress(ValueError, KeyError):
                return to_time(datetime.fromisoformat(f"{dates[order]}T{clock}"), self._zone)
        raise InputError(
            f"cannot read the time {text!r:.60}: give --time-format, such as '%d/%m/%Y %H:%M', unix or excel"
        )

    def _settle(self, text: str) -> str:
        if len(self._orders_shown) != 1:
            raise InputError(
                f"nothing tells the day from the month in {text!r}: give --date-order dmy or mdy"
            )
        return next(iter(self._orders_shown))

    @cached_property
    def _orders_shown(self) -> set[str]:
        readings = map(_dates, {_split(" ".join(text.upper().split()))[0] for text in self._others()})
        return {next(iter(dates)) for dates in readings if len(dates) == 1} - {""}


def _split(text: str) -> tuple[str, str]:
    """The date as it was written, and the time of day in ISO 8601."""
    if not (clock := _CLOCK.search(text)):
        return text, "00:00"
    hour, rest, half, zone, offset = clock.groups("")
    hours = int(hour) % 12 + 12 * (half == "P") if half and int(hour) <= 12 else int(hour)
    return f"{text[: clock.start()]} {text[clock.end() :]}", f"{hours:02}{rest}{offset or (zone and 'Z')}"


@lru_cache(maxsize=2**14)
def _dates(text: str) -> dict[str, str]:
    """In ISO 8601, by each order that makes sense of it; or by "" if it needs none."""
    plain, found = " ".join(_MONTH.sub(r" \1 ", _NOISE.sub(" ", text[:60])).split()), {}
    if NUMBER.fullmatch(text) and not re.fullmatch("[0-9]{8}", text):
        return {}
    for order, formats in {"": _PLAIN_DATES, **_ORDERS}.items():
        for spelling in formats:
            with suppress(ValueError):
                found[order] = datetime.strptime(plain, spelling).date().isoformat()
                break
    # In 26-03-25 the year may also come first.
    return {} if re.fullmatch(r"\s*[0-9]{2}-[0-9]{2}-[0-9]{2}\s*", text) else found
