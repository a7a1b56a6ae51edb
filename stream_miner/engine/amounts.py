"""Money as exact integers: an amount is a whole number of 10**-places."""

import decimal
from decimal import Decimal

from stream_miner.engine.compiled import inline
from stream_miner.errors import InputError, OptionError

DEFAULT_PLACES = 4
MAX_PLACES = 9
# The most that a window's amounts may add up to, signs aside. A bound plus a drift still fits 64 bits.
MAX_TOTAL = 2**61
NO_FLOOR = -MAX_TOTAL - 1  # below every possible total

_MAX_DIGITS = 100
_EXACT = decimal.Context(prec=2 * _MAX_DIGITS, rounding=decimal.ROUND_HALF_EVEN)


def check_places(places: int) -> int:
    if type(places) is not int or not 0 <= places <= MAX_PLACES:
        raise OptionError(f"places must be a whole number from 0 to {MAX_PLACES}, not {places!r}")
    return places


def to_decimal(value: object) -> Decimal:
    """The number that a user wrote. A float stands for its shortest spelling, so 0.1 is 0.1."""
    text = str(value)
    try:
        number = Decimal(text)
    except decimal.InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite() or "_" in text:
        raise InputError(f"{value!r:.60} is not a number")
    if len(text) > _MAX_DIGITS or abs(number.adjusted()) > 4 * _MAX_DIGITS:
        raise InputError(f"{value!r:.60} has too many digits")
    return number


def to_units(price: object, quantity: object, places: int) -> int:
    """price × quantity in units of 10**-places, rounded half to even."""
    amount = _EXACT.multiply(to_decimal(price), to_decimal(quantity))
    units = _EXACT.to_integral_value(_EXACT.scaleb(amount, places))
    if units.copy_abs() > MAX_TOTAL:
        raise overflow(f"the amount {amount:.6g}", places)
    return int(units)


def from_units(units: int, places: int) -> Decimal:
    """The amount, with no trailing zeros after the point."""
    return _EXACT.divide(units, 10**places)


def overflow(what: str, places: int) -> InputError:
    return InputError(
        f"{what} would overflow: at {places} decimal places, amounts may add up to "
        f"{MAX_TOTAL // 10**places:,}. Correct the data, or set `places` lower."
    )


@inline
def with_gain(gains: tuple[int, int, int], amount: int) -> tuple[int, int, int]:
    """Add an amount to a running (sum, largest, second largest) of the positive ones."""
    total, largest, second = gains
    return total + max(amount, 0), max(largest, amount), max(second, min(largest, amount))


@inline
def best_gain(gains: tuple[int, int, int], room: int) -> int:
    """An upper bound on what any `room` of those amounts can add to an itemset."""
    total, largest, second = gains
    if room == 0:
        return 0
    if room > 16:  # the plain sum is about as tight
        return total
    return min(total, largest + (room - 1) * second) if second < MAX_TOTAL // 16 else total
