"""Money and quantities as people spell them: 1.234,50 €, $1,234.50, (12.00) or 12-."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from stream_miner.errors import InputError

_CURRENCY = r"[A-Z]{0,3}[$£€¥₹₩₽₺₪฿₫]|[A-Z]{3}|(?:kr|Fr|zł|Kč|Ft|Rs)\.?"
_SPELT = re.compile(
    rf"(?P<open>[-+(]?)\s*(?P<before>{_CURRENCY})?\s*(?P<sign>[-(]?)"
    rf"(?P<digits>[0-9.,](?:[0-9.,'\u2019\s]*[0-9])?[.]?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"\s*(?P<after>{_CURRENCY})?(?P<close>[-)]?)\s*(?P<last>{_CURRENCY})?"
)
_USUAL = re.compile(r"-?[0-9]+(\.[0-9]{1,2})?")
_WHOLE = r"([0-9]*|[1-9][0-9]{0,2}(?:([%s'\u2019\s])[0-9]{2,3})*?(?:[%s'\u2019\s][0-9]{3}))"
_BY_MARK = {
    "point": re.compile(_WHOLE % (",", ",") + r"(?:\.(?P<fraction>[0-9]*))?"),
    "comma": re.compile(_WHOLE % (".", ".") + r"(?:,(?P<fraction>[0-9]+))?"),
}


class Numbers:
    """A spelling such as 1,234 is read by the decimal mark that the other numbers show."""

    def __init__(self, mark: str | None, others: Callable[[], Iterable[str]], has_semicolons: bool) -> None:
        self._mark, self._others, self._has_semicolons = mark, others, has_semicolons
        self._currency: str | None = None

    def plain(self, text: str) -> str:
        """As `Decimal` reads it."""
        if _USUAL.fullmatch(text) and self._mark != "comma":
            return text
        if len(text) > 100 or not (spelt := _SPELT.fullmatch(text.strip().replace("\u2212", "-"))):
            raise InputError(f"{text!r:.60} is not a number")
        readings = _readings(spelt["digits"])
        signs = spelt["open"].strip("+") + spelt["sign"] + spelt["close"]
        if not readings or signs not in ("", "-", "()") or self._mark not in (None, *readings):
            raise InputError(
                f"{text!r:.60} is not a number" + f" with a decimal {self._mark}" * bool(self._mark)
            )
        if currency := spelt["before"] or spelt["after"] or spelt["last"]:
            self._currency = self._currency or currency
            if currency != self._currency:
                raise InputError(f"{text!r} is in {currency}, and other amounts are in {self._currency}")
        digits = readings[self._mark] if self._mark else next(iter(readings.values()))
        if not self._mark and len(set(readings.values())) > 1:
            digits = readings[self._settle(text)]
        return ("-" if signs else "") + digits + (spelt["exponent"] or "")

    def _settle(self, text: str) -> str:
        if len(self._marks_shown) == 1:
            return next(iter(self._marks_shown))
        if not self._marks_shown and "," not in text and not self._has_semicolons:
            return "point"
        raise InputError(f"{text!r} may have decimals or thousands: give --decimal point or --decimal comma")

    @cached_property
    def _marks_shown(self) -> set[str]:
        spellings = (_SPELT.search(text[:100]) for text in self._others())
        readings = (_readings(spelt["digits"]) for spelt in spellings if spelt)
        return {next(iter(reading)) for reading in readings if len(reading) == 1}


def _readings(digits: str) -> dict[str, str]:
    """By each decimal mark that makes sense of them."""
    matches = {mark: match for mark, pattern in _BY_MARK.items() if (match := pattern.fullmatch(digits))}
    return {
        mark: f"{re.sub('[^0-9]', '', match[1])}.{match['fraction'] or ''}"
        for mark, match in matches.items()
        if match[1] or match["fraction"]
    }
