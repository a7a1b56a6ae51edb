"""The engine as Python programs use it."""

import logging
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from stream_miner.engine.baskets import Baskets
from stream_miner.engine.engine import Engine
from stream_miner.engine.queries.query import Query
from stream_miner.errors import InputError, OptionError
from stream_miner.formats.rows import RowReader
from stream_miner.retail.offers import Offer, Offers

log = logging.getLogger(__name__)


class Miner(Engine):
    """Keeps exact results for standing queries while baskets arrive and expire.

    >>> miner = Miner()
    >>> pairs = miner.query(min_support=2, min_length=2)
    >>> miner.update([["tea", "jam"], ["tea", "jam", "oil"], ["oil"]])
    >>> [(row.items, row.count) for row in pairs.itemsets()]
    [(('jam', 'tea'), 2)]
    """

    _offers: Offers | None = None

    def update(self, baskets: Any, **columns: Any) -> None:
        """Add baskets: from `read_baskets`, as in messages, as lists of items, or as a data frame.

        `columns` names a frame's columns, as for `read_baskets`. If this raises, nothing has changed.
        """
        if hasattr(type(baskets), "columns") or hasattr(baskets, "__arrow_c_stream__"):
            from stream_miner.formats.files.reader import read_baskets

            baskets = read_baskets(baskets, **columns, places=self.places)
        elif columns:
            raise InputError(f"{', '.join(columns)}: only a data frame has columns to name")
        elif not isinstance(baskets, Baskets):
            baskets = self._built(
                baskets.get("baskets", [baskets]) if isinstance(baskets, Mapping) else baskets
            )
        super().update(baskets)

    def query(self, *, algorithm: object = None, max_support: object = None, **options: object) -> Query:
        """A standing query. With `algorithm`, one of the classic miners answers it in place of the engine."""
        if algorithm is None:
            if max_support is not None:
                raise OptionError("max_support needs an algorithm, such as tcom")
            return super().query(**options)
        from stream_miner.classic.selection import classic_query

        return classic_query(self.sales, algorithm, max_support, options)

    def offers(self, cart: Iterable[str], count: int = 5, exclude: Iterable[str] = ()) -> list[Offer]:
        """Items to suggest for a cart, the best first, each with its reason."""
        if self._offers is None or self._offers.mark != self.sales.core.window.mark:
            self._offers = Offers(self.sales.core)
        return self._offers.for_cart(cart, count, exclude)

    @cached_property
    def _reader(self) -> RowReader:
        return RowReader(self.places)

    def _built(self, rows: Iterable[Any]) -> Baskets:
        self._reader.forget_if_full()
        baskets, faults, skipped_lines = self._reader.build(list(rows))
        if faults:
            raise InputError(f"basket {min(faults)}: {faults[min(faults)]}")
        if skipped_lines:
            log.warning("Skipped %d line(s) with no item", skipped_lines)
        return baskets
