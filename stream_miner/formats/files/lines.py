"""The text of lines to numbers: each one's amount, time and whether it is a return."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal

import numpy as np
import polars as pl

from stream_miner.engine.amounts import to_decimal, to_units
from stream_miner.engine.arrays import Flags, Int64s
from stream_miner.engine.threads import side_by_side
from stream_miner.errors import InputError
from stream_miner.formats.files.cells import LINE, SOURCE, converted
from stream_miner.formats.files.numbers import Numbers
from stream_miner.formats.files.settings import Reading
from stream_miner.formats.files.sheets import Sheet
from stream_miner.formats.files.times import Times
from stream_miner.formats.rows import Prices, price_of
from stream_miner.formats.values import Locate, to_name

_NUMBERS, _TIMES = ("amount", "price", "quantity"), ("date", "time")


def locator(lines: pl.DataFrame, sheets: Sequence[Sheet]) -> Locate:
    def locate(row: int) -> str:
        sheet = sheets[lines[SOURCE][row]]
        return f"{sheet.name}, {sheet.row_word} {lines[LINE][row]}"

    return locate


class Converter:
    """`frames` are all the lines, which are gone through again if a spelling is ambiguous."""

    def __init__(
        self, frames: Iterable[pl.DataFrame], sheets: Sequence[Sheet], reading: Reading, prices: Prices | None
    ) -> None:
        def texts(roles: Sequence[str]) -> Iterator[str]:
            for frame in frames:
                for column in frame.select(
                    pl.selectors.by_name(roles, require_all=False) & pl.selectors.string()
                ):
                    yield from column.drop_nulls().unique()

        self._sheets, self._places, self._prices = sheets, reading.places, prices
        has_semicolons = any(sheet.separator == ";" for sheet in sheets)
        self._numbers = Numbers(reading.decimal, lambda: texts(_NUMBERS), has_semicolons)
        self._times = Times(reading, lambda: texts(_TIMES))

    def convert(self, lines: pl.DataFrame) -> pl.DataFrame:
        locate = locator(lines, self._sheets)
        readers = {"amount": self._amounts, "time": self._moments, "is_return": self._returns}
        values = zip(readers, side_by_side(lambda read: read(lines, locate), readers.values()), strict=True)
        columns = (pl.Series(name, column) for name, column in values if column is not None)
        return lines.drop(*_NUMBERS, *_TIMES, strict=False).with_columns(columns)

    def prices(self, lines: pl.DataFrame) -> dict[str, Decimal]:
        prices: dict[str, Decimal] = {}
        read = self._reader(lines["price"])

        def note(item: str, price: str) -> None:
            number = to_decimal(read(price))
            if prices.setdefault(name := to_name(item, "an item"), number) != number:
                raise InputError(f"the item {name!r} has two prices")

        converted([lines["item"], lines["price"]], note, locator(lines, self._sheets))
        return prices

    def _reader(self, column: pl.Series) -> Callable[[str], str]:
        return str if column.dtype.is_numeric() else self._numbers.plain

    def _moments(self, lines: pl.DataFrame, locate: Locate) -> Int64s | None:
        return (
            self._times.of([lines[role] for role in _TIMES if role in lines], locate)
            if "time" in lines
            else None
        )

    def _returns(self, lines: pl.DataFrame, locate: Locate) -> Flags | None:
        if "quantity" not in lines:
            return None
        quantities, read = lines["quantity"], self._reader(lines["quantity"])
        if (plain := quantities.cast(pl.Float64, strict=False)).is_finite().all(ignore_nulls=False):
            return (plain < 0).to_numpy()
        negative, codes = converted(
            [quantities], lambda text: bool(text.strip()) and to_decimal(read(text)) < 0, locate
        )
        return np.array(negative, np.bool_).take(codes)

    def _amounts(self, lines: pl.DataFrame, locate: Locate) -> Int64s | None:
        role = next((role for role in ("amount", "price") if role in lines), "item")
        if role == "item" and self._prices is None:
            return None
        columns = [lines[role], *[lines["quantity"] for _ in range(role != "amount" and "quantity" in lines)]]
        money, count = self._reader(columns[0]), self._reader(columns[-1])

        def amount(price: str, quantity: str | None = None) -> int:
            if not price.strip() or (quantity is not None and not quantity.strip()):
                raise InputError("the line has no amount, or lacks its price or quantity")
            each = price_of(price.strip(), self._prices or {}) if role == "item" else money(price)
            return to_units(each, 1 if quantity is None else count(quantity), self._places)

        units, codes = converted(columns, amount, locate)
        return np.array(units, np.int64).take(codes)
