"""How far back a window reaches."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from datetime import timedelta
from fractions import Fraction

from stream_miner.errors import OptionError

_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000, "w": 604_800_000}
_DURATION = re.compile(rf"([0-9]{{1,9}}(?:\.[0-9]{{1,9}})?) ?({'|'.join(_MILLISECONDS)})")
_FOREVER = 2**60  # longer than any two dates are apart, and safe to subtract from one


def parse_duration(text: str) -> int:
    """Microseconds in `500ms`, `5s`, `30m`, `12h`, `28d` or `2w`."""
    match = _DURATION.fullmatch(text.strip())
    if not match or not (microseconds := int(Fraction(match[1]) * _MILLISECONDS[match[2]] * 1000)):
        raise OptionError(f"{text!r} is not a duration: write one such as 500ms, 5s, 30m, 12h or 28d")
    return min(microseconds, _FOREVER)


@dataclass(frozen=True)
class Span:
    """The latest `baskets`, the latest `microseconds`, or everything if both are 0."""

    text: str = field(compare=False)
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
