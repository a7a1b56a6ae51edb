"""How a file is to be read."""

import codecs
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from stream_miner.defaults import LAYOUTS
from stream_miner.engine.amounts import DEFAULT_PLACES, check_places
from stream_miner.errors import OptionError

_CHOICES = {
    "layout": LAYOUTS,
    "decimal": ("point", "comma"),
    "date_order": ("dmy", "mdy"),
    "ids_repeat": ("never", "daily", "per-file"),
}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What is None is worked out from the file. A column named "none" is done without."""

    layout: str | None = None
    basket: str | None = None
    item: str | None = None
    amount: str | None = None
    quantity: str | None = None
    price: str | None = None
    time: str | None = None
    label: str | None = None
    store: str | None = None
    group_by: str | None = None
    user: str | None = None
    prices: str | Path | None = None
    ids_repeat: str | None = None
    timezone: str = "UTC"
    time_format: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    separator: str | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    skip_lines: int | None = None
    places: int = DEFAULT_PLACES

    def __post_init__(self) -> None:
        check_places(self.places)
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise OptionError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        if self.separator and (len(self.separator.encode()) != 1 or self.separator in '"\r\n'):
            raise OptionError(f"separator must be one character, such as ';', not {self.separator!r}")
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise OptionError(f"encoding {self.encoding!r} is unknown: write one such as cp1252") from None
        try:
            ZoneInfo(self.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise OptionError(
                f"timezone {self.timezone!r} is unknown: write one such as Europe/London"
            ) from None
