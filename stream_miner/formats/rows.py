"""Baskets as they are written in messages: a map with `items`, or just a list of items."""

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, tzinfo
from decimal import Decimal
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from stream_miner.engine.amounts import MAX_TOTAL, overflow, to_decimal, to_units
from stream_miner.engine.arrays import Flags, Int64s, starts_of
from stream_miner.engine.baskets import MAX_LINES, NO_TIME, TEXT, Baskets
from stream_miner.errors import InputError
from stream_miner.formats.fields import Fields
from stream_miner.formats.values import NO_ITEM, ItemCodes, to_name, to_time

Prices = Mapping[str, Decimal]
_LISTS = {list, tuple, set, frozenset}
_PLAIN = {str, int, float, type(None)}
_NO_MONEY = -MAX_TOTAL - 1
_REMEMBERED = 2**18


class Built(NamedTuple):
    baskets: Baskets  # the sound ones
    faults: dict[int, str]  # of the others, by their places among all
    skipped_lines: int  # those with no item


class RowReader:
    """Remembers names and amounts from one batch to the next. Its batches share their table of names."""

    def __init__(
        self, places: int, prices: Prices | None = None, zone: tzinfo = UTC, with_users: bool = False
    ) -> None:
        self.places, self.prices, self.zone = places, prices, zone
        self.codes, self.with_users = ItemCodes(), with_users
        self._memos: dict[tuple[str, ...], _Memo] = {}

    def build(self, rows: Sequence[Any]) -> Built:
        if self.prices is None and (plain := self._from_names(rows)):
            return Built(plain, {}, 0)
        return _Builder(self).build(rows)

    def forget_if_full(self) -> None:
        """Between batches, so that memory stays flat while items and prices change."""
        if len(self.codes) > _REMEMBERED:
            self.codes = ItemCodes()
        if sum(map(len, self._memos.values())) > _REMEMBERED:
            self._memos = {}

    def money(self, columns: Mapping[str, Sequence[Any]]) -> Callable[[Any], int]:
        """`_line_money` of a line's value in one column, or of a tuple of its values in several."""
        fields, places = tuple(columns), self.places

        def convert(values: Any) -> int:
            return _line_money(places, **dict(zip(fields, values if fields[1:] else [values], strict=True)))

        # Other types can be equal and yet be spelt differently, as True and 1 are.
        if not all(_PLAIN.issuperset(map(type, column)) for column in columns.values()):
            return convert
        return self._memos.setdefault(fields, _Memo(convert)).__getitem__

    def _from_names(self, rows: Sequence[Any]) -> Baskets | None:
        """In one pass, if they are all sound lists of strings."""
        try:
            sizes = np.array(array("q", list(map(list.__len__, rows))))
            if (
                not len(sizes)
                or not 0 < sizes.min() <= sizes.max() <= MAX_LINES
                or type(rows[0][0]) is not str
            ):
                return None
            items = self.codes.of(chain.from_iterable(rows))
        except (TypeError, InputError):
            return None
        amounts = np.full(len(items), 10**self.places)
        return Baskets.from_lines(
            self.codes.names, sizes, items, amounts, places=self.places, has_money=False
        )


def price_of(item: str, prices: Prices) -> Decimal:
    if item not in prices:
        raise InputError(f"the price table has no item {item!r:.60}")
    return prices[item]


def _line_money(places: int, amount: object = None, quantity: object = None, price: object = None) -> int:
    """Twice the line's amount or _NO_MONEY, plus 1 for a return."""
    is_return = quantity is not None and to_decimal(quantity) < 0
    if amount is not None:
        return 2 * to_units(amount, 1, places) + is_return
    if price is not None:
        return 2 * to_units(price, 1 if quantity is None else quantity, places) + is_return
    return 2 * _NO_MONEY + is_return


def _lines(lines: Any) -> Any:
    if not isinstance(lines, list | tuple | set | frozenset | np.ndarray):
        raise InputError("a basket needs `items`, a list")
    if len(lines) > MAX_LINES:
        raise InputError(f"a basket has {len(lines):,} lines, and the limit is {MAX_LINES:,}")
    return lines


def _labels_by_name(names: list[str], items: Int64s, labels: Any) -> dict[str, str]:
    has_label = labels.astype(np.bool_)
    return dict(zip(map(names.__getitem__, items[has_label].tolist()), labels[has_label], strict=True))


class _Memo(dict[Any, int]):
    def __init__(self, convert: Callable[[Any], int]) -> None:
        self._convert = convert

    def __missing__(self, key: Any) -> int:
        return self.setdefault(key, self._convert(key))


class _Builder:
    _starts: Int64s

    def __init__(self, reader: RowReader) -> None:
        self._reader, self._places, self._prices = reader, reader.places, reader.prices
        self._faults: dict[int, str] = {}

    def build(self, rows: Sequence[Any]) -> Built:
        fields = Fields(rows, "items")
        lists, zone = fields.main, self._reader.zone
        if not _LISTS.issuperset(map(type, lists)) or max(map(len, lists), default=0) > MAX_LINES:
            lists = self._read(list, _lines, [lists], ())
        heads = {
            name: self._read(list, convert, [column], otherwise)
            if (column := fields.get(field))
            else otherwise
            for name, field, convert, otherwise in (
                ("times", "time", lambda time: NO_TIME if time is None else to_time(time, zone), NO_TIME),
                ("ids", "id", lambda text: to_name(text, "an id"), ""),
                ("groups", "group", lambda text: to_name(text, "a group"), ""),
                ("users", "user", lambda text: to_name(text, "a user"), ""),
            )
            if field != "user" or self._reader.with_users
        }
        self._starts = starts_of(np.fromiter(map(len, lists), np.int64, len(lists)))
        lines = Fields(list(chain.from_iterable(lists)), "item")
        code_of, names = self._reader.codes.__getitem__, self._reader.codes.names
        if lines.main and type(lines.main[0]) is not str:  # numbers are never keys, lest True pass for 1
            code_of = cache(code_of)
        items = self._read_lines(code_of, [lines.main], NO_ITEM)
        has_item = items != NO_ITEM
        amounts, priced, returns = self._money(lines, has_item)
        labels = self._labels(lines)
        written = np.diff(self._starts)
        sizes = written if has_item.all() else self._per_basket(has_item)
        self._refuse(sizes == 0, "the basket has no items")
        self._refuse(
            (priced > 0) & (priced < sizes), "a line has no amount or price, though others in its basket do"
        )

        kept: slice | Flags = slice(None)
        if self._faults:
            kept = np.ones(len(rows), np.bool_)
            kept[list(self._faults)] = False
            has_item &= np.repeat(kept, written)
            heads = {
                name: np.broadcast_to(np.array(values, TEXT if name != "times" else np.int64), len(rows))[
                    kept
                ]
                for name, values in heads.items()
            }
        if not has_item.all():
            items, amounts = items[has_item], amounts[has_item]
        baskets = Baskets.from_lines(
            names,
            sizes[kept],
            items,
            amounts,
            places=self._places,
            has_money=bool(priced[kept].any()),
            labels=_labels_by_name(names, items, labels[has_item]) if len(labels) else None,
            returns=(returns == sizes)[kept],
            **heads,
        )
        return Built(baskets, self._faults, int((written - sizes)[kept].sum()))

    def _money(self, lines: Fields, has_item: Flags) -> tuple[Int64s, Int64s, Int64s]:
        """Each line's amount, and for each basket its lines with money and its returned lines."""
        one, none = 10**self._places, np.zeros(len(self._starts) - 1, np.int64)
        columns = {name: column for name in ("amount", "quantity", "price") if (column := lines.get(name))}
        for line in (~has_item).nonzero()[0].tolist():
            for column in columns.values():
                column[line] = None
        if self._prices is not None:
            given = [columns.get(name, [None] * len(has_item)) for name in ("amount", "price")]
            columns["price"] = self._read(list, self._price, [lines.main, *given], 0, self._basket_of)
        if not columns:
            return np.full(len(has_item), one), none, none
        values = (
            list(zip(*columns.values(), strict=True)) if len(columns) > 1 else next(iter(columns.values()))
        )
        money = self._read_lines(self._reader.money(columns), [values], 0)
        amounts = money >> 1
        is_priced = amounts != _NO_MONEY
        amounts[~is_priced] = one
        magnitudes = np.abs(amounts)
        if magnitudes.max(initial=0) > MAX_TOTAL // MAX_LINES:
            self._refuse(
                self._per_basket(magnitudes.astype(object)) > MAX_TOTAL,
                str(overflow("the total of a basket", self._places)),
            )
        return amounts, self._per_basket(is_priced), self._per_basket(money & 1)

    def _price(self, item: object, amount: object, price: object) -> object:
        name = to_name(item, "an item")
        return str(price_of(name, self._prices or {})) if name and amount is None and price is None else price

    def _labels(self, lines: Fields) -> Any:
        if not (column := lines.get("label")):
            return ()
        label = cache(lambda text: to_name(text, "a label"))
        return np.array(self._read(list, label, [column], "", self._basket_of), object)

    def _per_basket(self, values: np.ndarray[Any, Any]) -> Int64s:
        totals = np.concatenate([[0], values.cumsum()])
        return np.diff(totals[self._starts])

    def _refuse(self, is_faulty: Flags, reason: str) -> None:
        for basket in is_faulty.nonzero()[0].tolist():
            self._faults.setdefault(basket, reason)

    def _basket_of(self, line: int) -> int:
        return int(self._starts.searchsorted(line, side="right")) - 1

    def _read_lines(self, convert: Callable[..., int], columns: Sequence[Any], otherwise: int) -> Int64s:
        count = self._starts[-1]
        numbers: Int64s = self._read(
            lambda values: np.fromiter(values, np.int64, count), convert, columns, otherwise, self._basket_of
        )
        return numbers

    def _read(
        self,
        collect: Callable[[Iterable[Any]], Any],
        convert: Callable[..., Any],
        columns: Sequence[Any],
        otherwise: object,
        basket_of: Callable[[int], int] = int,
    ) -> Any:
        """Convert each row of the columns. One that is refused gives `otherwise`, and faults its basket."""

        def carefully(place: int, values: tuple[Any, ...]) -> Any:
            try:
                return convert(*values)
            except InputError as error:
                reason = str(error)
            except TypeError:  # from hashing it
                reason = "a line has a list or a map where a string or a number belongs"
            self._faults.setdefault(basket_of(place), reason)
            return otherwise

        try:
            return collect(map(convert, *columns))
        except (InputError, TypeError):
            return collect(carefully(*row) for row in enumerate(zip(*columns, strict=False)))
