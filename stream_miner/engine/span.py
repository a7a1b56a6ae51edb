"""How far back a window reaches."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import timedelta
from fractions import Fraction

from stream_miner.errors import OptionError

_SECONDS = {"ms": Fraction(1, 1000), "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DURATION = re.compile(rf"([0-9]{{1,9}}(?:\.[0-9]{{1,9}})?) ?({'|'.join(_SECONDS)})")
_FOREVER = 2**60  # longer than any two dates are apart, and safe to subtract from one


def parse_duration(text: str) -> int:
    """Microseconds in `500ms`, `5s`, `30m`, `12h`, `28d` or `2w`."""
    match = _DURATION.fullmatch(text.strip())
    if not match or not (microseconds := int(Fraction(match[1]) * _SECONDS[match[2]] * 10**6)):
        raise OptionError(f"{text!r} is not a duration: write one such as 500ms, 5s, 30m, 12h or 28d")
    return min(microseconds, _FOREVER)


@dataclass(frozen=True)
class Span:
    """The latest `baskets`, the latest `microseconds`, or everything if both are 0."""

    text: str
    baskets: int = 0
    microseconds: int = 0

    @classmethod
    def parse(cls, value: str | int | timedelta) -> Span:
        text = f"{value.total_seconds():f}s" if isinstance(value, timedelta) else str(value).strip()
        if text == "all":
            return cls(text)
        if re.fullmatch("[1-9][0-9]{0,17}", text):
            return cls(text, baskets=int(text))
        try:
            return cls(text, microseconds=parse_duration(text))
        except OptionError:
            raise OptionError(
                f"window must be `all`, a number of baskets, or a duration such as 28d, not {value!r}"
            ) from None
