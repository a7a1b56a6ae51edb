"""Item names as small integers, which any number of engines can share."""

from collections.abc import Sequence

import numpy as np

from stream_miner.engine.arrays import Codes, Int64s, grown
from stream_miner.engine.baskets import Baskets

_UNKNOWN = 2**32 - 1


class ItemDictionary:
    """Gives each item a code, which is reused once no window holds the item. Not thread-safe."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.codes: dict[str, int] = {}
        self.labels: dict[str, str] = {}
        self._holders = np.zeros(0, np.int32)
        self._free: list[int] = []
        # Slices of one file share their table of names, so its translation is kept.
        self._table: Sequence[str] = ()
        self._translation = np.zeros(0, np.uint32)

    def __len__(self) -> int:
        return len(self.codes)

    def encode(self, baskets: Baskets) -> Codes:
        """The code of every line's item. The caller must `hold` those that are new to it."""
        if baskets.names is not self._table:
            self._table = baskets.names
            self._translation = np.full(len(baskets.names), _UNKNOWN, np.uint32)
        codes = self._translation.take(baskets.items)
        if codes.max(initial=0) != _UNKNOWN:
            return codes
        used = np.zeros(len(self._table), np.bool_)
        used[baskets.items] = True
        unknown = np.flatnonzero(used & (self._translation == _UNKNOWN))
        names = [self._table[position] for position in unknown.tolist()]
        self._add([name for name in names if name not in self.codes])
        self._translation[unknown] = [self.codes[name] for name in names]
        if labels := baskets.labels:
            self.labels.update((name, labels[name]) for name in names if name in labels)
        return self._translation.take(baskets.items)

    def hold(self, codes: Int64s) -> None:
        self._holders = grown(self._holders, len(self.names), fill=0)
        self._holders[codes] += 1

    def release(self, codes: Int64s) -> None:
        self._holders[codes] -= 1
        for code in codes[self._holders[codes] == 0].tolist():
            name, self.names[code] = self.names[code], ""
            del self.codes[name]
            self.labels.pop(name, None)
            self._free.append(code)
            self._table = ()

    def _add(self, names: list[str]) -> None:
        while names and self._free:
            code, name = self._free.pop(), names.pop()
            self.names[code], self.codes[name] = name, code
        self.codes.update(zip(names, range(len(self.names), len(self.names) + len(names)), strict=True))
        self.names += names
