"""Item names as small integers, which any number of engines can share."""

from collections.abc import Mapping, Sequence
from itertools import compress, repeat

import numpy as np

from stream_miner.engine.arrays import Codes, Int64s, grown, occurring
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
        # Slices of a file and batches of a stream share their table of names, so its translation is kept.
        self._table: Sequence[str] = ()
        self._translation = np.zeros(0, np.uint32)
        self._labels_taken: Mapping[str, str] = {}

    def __len__(self) -> int:
        return len(self.codes)

    def encode(self, baskets: Baskets) -> tuple[Codes, Codes]:
        """The code of every line's item, and the distinct ones, of which the caller must `hold` the new."""
        if baskets.names is not self._table:
            self._table, self._translation = baskets.names, self._translation[:0]
        self._translation = grown(self._translation, len(self._table), fill=_UNKNOWN)
        used = occurring(baskets.items, len(self._table))
        if len(unknown := used[self._translation.take(used) == _UNKNOWN]):
            names = list(map(self._table.__getitem__, unknown.tolist()))
            codes = np.fromiter(map(self.codes.get, names, repeat(_UNKNOWN)), np.uint32, len(names))
            is_new = codes == _UNKNOWN
            codes[is_new] = self._add(list(compress(names, is_new.tolist())))
            self._translation[unknown] = codes
            if labels := baskets.labels:
                self.labels.update((name, labels[name]) for name in names if name in labels)
        if baskets.labels and baskets.labels is not self._labels_taken:
            self._labels_taken = baskets.labels
            self.labels.update(pair for pair in baskets.labels.items() if pair[0] in self.codes)
        return self._translation.take(baskets.items), self._translation.take(used)

    def hold(self, codes: Codes) -> None:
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

    def _add(self, names: list[str]) -> list[int]:
        reused = [self._free.pop() for _ in names[: len(self._free)]]
        for code, name in zip(reused, names, strict=False):
            self.names[code] = name
        codes = [*reused, *range(len(self.names), len(self.names) + len(names) - len(reused))]
        self.names += names[len(reused) :]
        self.codes.update(zip(names, codes, strict=True))
        return codes
