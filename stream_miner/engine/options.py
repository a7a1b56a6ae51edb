"""A query's options: how each is written, and which defaults apply."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Any, Literal

from stream_miner.engine.amounts import MAX_TOTAL, NO_FLOOR, to_decimal
from stream_miner.engine.limits import DEFAULT_MAX_RESULTS, Limits
from stream_miner.errors import InputError, OptionError

Measure = Literal["utility", "support"]
ITEMSET_MEASURES = ("shares", "basket_share", "lift", "bond", "examples")
RULE_MEASURES = ("leverage", "conviction")
MEASURES = ITEMSET_MEASURES + RULE_MEASURES
_LARGEST = 2**60


@dataclass(frozen=True)
class Threshold:
    """A number, or a share of some total, as the user wrote it."""

    text: str
    value: Fraction
    is_share: bool

    def least(self, total: int, unit: int = 1) -> int:
        """The smallest whole number of units that meets it."""
        return -(-self.value.numerator * (total if self.is_share else unit) // self.value.denominator)


@dataclass(frozen=True)
class Options:
    """The options in force. None means no threshold, or no limit."""

    by: Measure
    min_utility: Threshold | None = None
    min_support: Threshold | None = None
    top: int | None = None
    min_length: int = 1
    max_length: int | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    per_group: bool = False
    groups_only: bool = False  # no overall rows
    level: str | None = None
    min_by_level: tuple[str, ...] = ()  # each is LEVEL=THRESHOLD
    closed: bool = False
    maximal: bool = False
    min_lift: Threshold | None = None
    max_basket_share: Threshold | None = None
    measures: tuple[str, ...] = ()
    consequent: tuple[str, ...] = ()
    drop_redundant: bool = False
    min_confidence: Threshold = Threshold("0.1", Fraction(1, 10), is_share=True)
    max_consequent: int | None = 1
    max_results: int = DEFAULT_MAX_RESULTS
    max_work: int | None = None

    @classmethod
    def parse(cls, given: Mapping[str, object], default_by: Measure = "utility") -> Options:
        values = {name: _parse(name, value) for name, value in {"by": default_by, **given}.items()}
        if values.get("groups_only"):
            values["per_group"] = True
        if consequent := values.get("consequent"):
            values["include"] = _items([*values.get("include", ()), *consequent])
            values["max_consequent"] = len(consequent)
            values.setdefault("min_length", len(consequent) + 1)
        if values.get(f"min_{values['by']}") is None and not values.get("min_by_level"):
            values = _exploring_defaults(values) | values
        options = cls(**values)
        if both := sorted(set(options.include) & set(options.exclude)):
            raise OptionError(f"{both[0]!r} is in both include and exclude")
        longest = options.max_length or _LARGEST
        if options.min_length > longest:
            raise OptionError(f"min_length {options.min_length} is above max_length {longest}")
        if len(options.include) > longest:
            raise OptionError(f"include names {len(options.include)} items, but max_length is {longest}")
        options.level_thresholds()
        return options

    def level_thresholds(self) -> dict[str, Threshold]:
        """On the measure that is ranked by."""
        pairs = (pair.rpartition("=") for pair in self.min_by_level)
        return {level.strip(): _parse(f"min_{self.by}", text) for level, _, text in pairs}

    def thresholds(self, positive: int, counted: int, places: int) -> tuple[int, int]:
        """The least utility and count, for sales with these totals."""
        min_utility, min_count = NO_FLOOR, 1
        if self.min_utility:
            min_utility = min(max(self.min_utility.least(positive, 10**places), NO_FLOOR), MAX_TOTAL + 1)
        if self.min_support:
            min_count = min(max(self.min_support.least(counted), 1), MAX_TOTAL)
        return min_utility, min_count

    def limits(self, lines: int) -> Limits:
        narrower = "Lower top" if self.top else f"Raise min_{self.by}"
        remedy = f"{narrower}, {'lower' if self.max_length else 'set'} max_length"
        return Limits.of(self.max_results, self.max_work, lines, remedy)

    def shown(self) -> dict[str, Any]:
        """The options that shape the result, as plain values that `parse` takes."""
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        shown = {name: _plain(value) for name, value in values if value and name not in _LIMITS}
        return shown | ({} if self.max_consequent else {"max_consequent": "none"})


def _plain(value: object) -> object:
    if isinstance(value, Threshold):
        return int(value.text) if value.text.isdecimal() else value.text
    return list(value) if isinstance(value, tuple) else value


def _exploring_defaults(values: Mapping[str, Any]) -> dict[str, Any]:
    """Without these, the best itemsets of real sales are single items and subsets of one huge invoice."""
    return {
        "top": 50,
        "min_length": min(2, values.get("max_length") or 2),
        "max_length": max(3, values.get("min_length", 1), len(values.get("include", ()))),
        "min_support": parse_support(10),
    }


def _parse(name: str, value: object) -> Any:
    if name not in _PARSERS:
        hints = difflib.get_close_matches(name, _PARSERS, n=1)
        advice = f"did you mean {hints[0]}?" if hints else f"the options are {', '.join(_PARSERS)}"
        raise OptionError(f"{name!r} is not a query option: {advice}")
    if name in _OPTIONAL and (value is None or str(value).lower() == "none"):
        return None
    try:
        return _PARSERS[name](value)
    except (InputError, OptionError) as error:
        raise OptionError(f"{name}: {error}") from None


def _measure(value: object) -> object:
    if value not in ("utility", "support"):
        raise OptionError(f"must be utility or support, not {value!r}")
    return value


def _whole(value: object) -> int:
    number = to_decimal(value)
    if number < 1 or number != number.to_integral_value():
        raise OptionError(f"must be a whole number of at least 1, not {value!r}")
    return min(int(number), _LARGEST)


def _threshold(value: object) -> Threshold:
    text = str(value).strip()
    if not text.endswith("%"):
        return Threshold(text, Fraction(to_decimal(text)), is_share=False)
    share = Fraction(to_decimal(text[:-1])) / 100
    if not 0 <= share <= 1:
        raise OptionError(f"a percentage must be from 0% to 100%, not {text}")
    return Threshold(text, share, is_share=True)


def parse_support(value: object) -> Threshold:
    given = _threshold(value)
    if given.is_share or given.text.isdecimal():
        return given
    if given.value == 1:
        raise OptionError(f"{given.text} is ambiguous: write 1 for one basket, or 100% for all of them")
    if given.value < 0 or (given.value > 1 and given.value.denominator > 1):
        raise OptionError(f"must be a count of baskets, a percentage or a fraction below 1, not {given.text}")
    return Threshold(given.text, given.value, is_share=given.value < 1)


def _confidence(value: object) -> Threshold:
    given = _threshold(value)
    if not 0 <= given.value <= 1:
        raise OptionError(f"must be from 0 to 1, or a percentage, not {given.text}")
    return Threshold(given.text, given.value, is_share=True)


def _items(value: object) -> tuple[str, ...]:
    values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    names = {"" if item is None else str(item).strip() for item in values}
    if "" in names:
        raise OptionError("an item cannot be empty")
    return tuple(sorted(names))


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise OptionError(f"must be true or false, not {value!r}")
    return value


def _lift(value: object) -> Threshold:
    if (given := _threshold(value)).is_share or given.value <= 0:
        raise OptionError(f"must be a number above 0, not {given.text}")
    return given


def _by_level(value: object) -> tuple[str, ...]:
    pairs = _words(
        [f"{level}={least}" for level, least in value.items()] if isinstance(value, Mapping) else value
    )
    if any("=" not in pair or pair.lower().endswith("=none") for pair in pairs):
        raise OptionError("each must be LEVEL=THRESHOLD, such as department=2%")
    return pairs


def _measures(value: object) -> tuple[str, ...]:
    names = _words(value)
    if unknown := set(names) - {*MEASURES, "all"}:
        raise OptionError(f"{min(unknown)!r} is unknown: choose among {', '.join(MEASURES)}, or all")
    return tuple(name for name in MEASURES if name in names or "all" in names)


def _words(value: object) -> tuple[str, ...]:
    return _items([word for text in _items(value) for word in text.split(",")])


_PARSERS: dict[str, Callable[[object], object]] = {
    "by": _measure,
    "min_utility": _threshold,
    "min_support": parse_support,
    "top": _whole,
    "min_length": _whole,
    "max_length": _whole,
    "include": _items,
    "exclude": _items,
    "per_group": _flag,
    "groups_only": _flag,
    "level": str,
    "min_by_level": _by_level,
    "closed": _flag,
    "maximal": _flag,
    "min_lift": _lift,
    "max_basket_share": _confidence,
    "measures": _measures,
    "consequent": _items,
    "drop_redundant": _flag,
    "min_confidence": _confidence,
    "max_consequent": _whole,
    "max_results": _whole,
    "max_work": _whole,
}
_OPTIONAL = {"min_utility", "min_support", "top", "max_length", "max_consequent", "max_work"}
_OPTIONAL |= {"level", "min_lift", "max_basket_share"}
_LIMITS = {"max_results", "max_work"}
