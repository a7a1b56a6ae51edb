"""The fields of many baskets or lines at once, so that the loops run inside Python's built-ins."""

from collections.abc import Sequence
from itertools import repeat
from operator import attrgetter
from typing import Any

import msgspec


class Line(msgspec.Struct, gc=False):
    """With `Row`, the usual shape of a message, which decodes several times faster than maps do."""

    item: Any = None
    label: Any = None
    amount: Any = None
    quantity: Any = None
    price: Any = None


class Row(msgspec.Struct, gc=False):
    items: list[Line | str] | msgspec.UnsetType = msgspec.UNSET
    id: Any = None
    group: Any = None
    time: Any = None
    user: Any = None


class Fields:
    """Maps or structs by column. Anything else is the value of the main field."""

    def __init__(self, records: Sequence[Any], main: str) -> None:
        kinds = set(map(type, records))
        self._are_structs = kinds in ({Line}, {Row})
        self._is_bare = not any(issubclass(kind, dict | Line | Row) for kind in kinds)
        if not (self._is_bare or self._are_structs or kinds == {dict}):
            records = [_as_map(each, main) for each in records]
        self._records = records
        self._present = set() if self._is_bare or self._are_structs else set().union(*records)
        self.main = records if self._is_bare else self.get(main) or [None] * len(records)

    def get(self, name: str) -> list[Any] | None:
        """None if no record has the field."""
        if self._are_structs:
            column = list(map(attrgetter(name), self._records))
            return column if column[0] is not None or column.count(None) < len(column) else None
        return list(map(dict.get, self._records, repeat(name))) if name in self._present else None


def _as_map(record: Any, main: str) -> dict[str, Any]:
    if isinstance(record, Line | Row):
        return msgspec.structs.asdict(record)
    return record if isinstance(record, dict) else {main: record}
