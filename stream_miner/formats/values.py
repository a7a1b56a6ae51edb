"""Single values that files and messages share: names and times."""

import re
from array import array
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from stream_miner.engine.amounts import to_units
from stream_miner.engine.arrays import Codes
from stream_miner.engine.baskets import EPOCH
from stream_miner.errors import InputError

Value = TypeVar("Value")
Locate = Callable[[int], str]  # from a row to where a user finds it, such as "sales.csv, line 7"

MAX_NAME_LENGTH = 1_000
NO_ITEM = -1
_MICROSECOND = timedelta(microseconds=1)
# A day inside what datetime can hold, so that any time zone can show them.
MIN_TIME = (datetime(1, 1, 2, tzinfo=UTC) - EPOCH) // _MICROSECOND
MAX_TIME = (datetime(9999, 12, 31, tzinfo=UTC) - EPOCH) // _MICROSECOND
NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def to_name(value: object, what: str) -> str:
    """An item, label, id or group without its outer spaces; empty if there is none."""
    if isinstance(value, str):
        name = value.strip()
    elif value is None:
        return ""
    elif isinstance(value, Integral) and not isinstance(value, bool):
        name = str(value)
    else:
        raise InputError(f"{what} must be a string, not {type(value).__name__}")
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"{what} has {len(name):,} characters, and the limit is {MAX_NAME_LENGTH:,}")
    return name


class ItemCodes(dict[Any, int]):
    """From an item as it was written to its place in `names`, a list that only grows; or to NO_ITEM."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def __missing__(self, written: object) -> int:
        if not (name := to_name(written, "an item")):
            return NO_ITEM
        if (code := self.setdefault(name, len(self))) == len(self.names):
            self.names.append(name)
        return code

    def of(self, items: Iterable[Any]) -> Codes:
        try:
            return np.frombuffer(array("I", list(map(self.__getitem__, items))), np.uint32)
        except OverflowError:
            raise InputError("an item has no name") from None


def to_time(value: object, zone: tzinfo = UTC) -> int:
    """Microseconds since 1970, from RFC 3339, Unix seconds or a datetime."""
    if type(value) is int:
        time = value * 10**6
    elif isinstance(value, datetime):
        time = (value.replace(tzinfo=value.tzinfo or zone) - EPOCH) // _MICROSECOND
    elif NUMBER.fullmatch(text := str(value).strip()):
        time = to_units(text, 1, places=6) if abs(float(text)) < 1e12 else MAX_TIME + 1
    else:
        try:
            return to_time(datetime.fromisoformat(text.upper()), zone)
        except ValueError:
            raise InputError(f"the time {value!r:.60} is neither RFC 3339 nor Unix seconds") from None
    if not MIN_TIME <= time <= MAX_TIME:
        raise InputError(f"the time {value!r:.60} is out of range: a number must be Unix seconds")
    return time


def convert_distinct(
    values: Iterable[Any], codes: Codes, convert: Callable[[Any], Value], locate: Locate
) -> list[Value]:
    """Convert the distinct values of a column. An error names the first row whose value is refused."""
    results: list[Any] = []
    faults: dict[int, InputError] = {}
    for value in values:
        try:
            results.append(convert(value))
        except InputError as error:
            faults[len(results)] = error
            results.append(None)
    if faults:
        rows = np.isin(codes, list(faults)).nonzero()[0]
        others = f" ({len(rows) - 1:,} more like it)" if len(rows) > 1 else ""
        raise InputError(f"{locate(int(rows[0]))}: {faults[int(codes[rows[0]])]}{others}")
    return results
