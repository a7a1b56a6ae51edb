"""Baskets written one at a time, as in messages: a map with `items`, or just a list of items."""

from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

from stream_miner.engine.amounts import MAX_TOTAL, overflow, to_decimal, to_units
from stream_miner.engine.baskets import MAX_LINES, NO_TIME, Baskets
from stream_miner.errors import InputError
from stream_miner.formats.values import to_name, to_time

Prices = Mapping[str, Decimal]
_LISTS = (list, tuple, set, frozenset)


@lru_cache(maxsize=2**16, typed=True)
def _line_money(amount: object, quantity: object, price: object, places: int) -> tuple[int | None, bool]:
    """The line's amount, if it has money, and whether it is a return."""
    is_return = quantity is not None and to_decimal(quantity) < 0
    if amount is not None:
        return to_units(amount, 1, places), is_return
    if price is not None:
        return to_units(price, 1 if quantity is None else quantity, places), is_return
    return None, is_return


class _Codes(dict[object, int]):
    """From an item as it was written to its place in `names`, or -1 if it is no item."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def __missing__(self, written: object) -> int:
        name = to_name(written, "an item")
        if not name:
            return -1
        if name is not written and name != written:
            return self[name]
        self[name] = len(self.names)
        self.names.append(name)
        return len(self.names) - 1


class BasketBuilder:
    """Gathers baskets into columns. A basket that is refused leaves no trace."""

    def __init__(self, places: int, prices: Prices | None = None) -> None:
        self._places, self._prices = places, prices
        self.skipped_lines = 0  # those with no item
        self._codes, self._has_money = _Codes(), False
        self._labels: dict[str, str] = {}
        self._items: list[int] = []
        self._amounts: list[int] = []
        self._rows: list[tuple[int, str, str, int, bool]] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, basket: Any) -> None:
        """Raises InputError for a bad basket."""
        fields = basket if isinstance(basket, dict) else {"items": basket}
        lines = fields.get("items")
        if not isinstance(lines, _LISTS):
            raise InputError("a basket needs `items`, a list")
        if len(lines) > MAX_LINES:
            raise InputError(f"a basket has {len(lines):,} lines, and the limit is {MAX_LINES:,}")
        time = NO_TIME if (stated := fields.get("time")) is None else to_time(stated)
        identity = to_name(fields.get("id"), "an id"), to_name(fields.get("group"), "a group")
        try:
            items, amounts, is_return = self._read_lines(lines)
        except TypeError:  # from hashing it
            raise InputError("a line has a list or a map where a string or a number belongs") from None
        if not items:
            raise InputError("the basket has no items")
        self.skipped_lines += len(lines) - len(items)
        self._items += items
        self._amounts += amounts
        self._rows.append((len(items), *identity, time, is_return))

    def build(self) -> Baskets:
        sizes, ids, groups, times, returns = zip(*self._rows, strict=True) if self._rows else [()] * 5
        return Baskets.from_lines(
            self._codes.names,
            sizes,
            self._items,
            self._amounts,
            places=self._places,
            has_money=self._has_money,
            labels=self._labels,
            ids=ids,
            groups=groups,
            times=times,
            returns=returns,
        )

    def _read_lines(self, lines: Any) -> tuple[list[int], list[int], bool]:
        codes, places, prices = self._codes, self._places, self._prices
        items: list[int] = []
        amounts: list[int] = []
        labels, returns = {}, 0
        for line in lines:
            if type(line) is dict:
                item, amount, quantity = line.get("item"), line.get("amount"), line.get("quantity")
                price, label = line.get("price"), line.get("label")
            else:
                item, amount, quantity, price, label = line, None, None, None, None
            if (code := codes[item]) < 0:
                continue
            items.append(code)
            if label is not None and (label := to_name(label, "a label")):
                labels[codes.names[code]] = label
            if prices is not None and amount is None and price is None:
                price = price_of(codes.names[code], prices)
            units, is_return = _line_money(amount, quantity, price, places)
            returns += is_return
            if units is not None:
                amounts.append(units)
        if amounts and len(amounts) < len(items):
            raise InputError("a line has no amount or price, though others in its basket do")
        if sum(map(abs, amounts)) > MAX_TOTAL:
            raise overflow("the total of a basket", places)
        self._has_money |= bool(amounts)
        self._labels.update(labels)
        return items, amounts or [10**places] * len(items), returns == len(items)


def price_of(item: str, prices: Prices) -> Decimal:
    if item not in prices:
        raise InputError(f"the price table has no item {item!r:.60}")
    return prices[item]
