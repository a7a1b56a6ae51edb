"""The header table: the large items, in the order that the tree or the graph was built in.

An item's place in it is its *rank*. Ranks are never reused, so an itemset keeps
its anchor, the member of highest rank, while other items come and go.
"""

from bisect import bisect
from typing import Any

import numpy as np

from stream_miner.engine.admission import Stored
from stream_miner.engine.arrays import Codes, Flags, Int32s, Int64s, grown, sort_codes
from stream_miner.engine.compiled import inline
from stream_miner.engine.dictionary import ItemDictionary

SMALL = -1


class Header:
    def __init__(self, dictionary: ItemDictionary) -> None:
        self._dictionary = dictionary
        self.revision = 0
        self.items = np.zeros(0, np.int64)  # by rank
        self.rank_of = np.zeros(0, np.int32)  # by item
        self.names: Any = np.zeros(0, object)  # of the large items, in code point order
        self.by_name = np.zeros(0, np.int64)  # their items, in the same order
        self.name_of = np.zeros(0, np.uint32)  # by rank: the place in `names`

    def __len__(self) -> int:
        """Ranks given out, including those of removed items."""
        return len(self.items)

    def fit(self, codes: int) -> None:
        """Make room for new items, which start out small."""
        self.rank_of = grown(self.rank_of, codes, fill=SMALL)

    def is_present(self) -> Flags:
        """By rank: whether its item still holds it."""
        return np.equal(self.rank_of[self.items], np.arange(len(self.items)))

    def revise(self, removed: Int64s, promoted: Int64s, weights: Int64s) -> None:
        """Take items out, and add others at the end, the heaviest first."""
        self.rank_of[removed] = SMALL
        name, is_kept = self._dictionary.names.__getitem__, self.rank_of[self.by_name] != SMALL
        kept = self.names[is_kept]
        # Equal weights go by name, so that a search for the top meets the winners of a tie first.
        promoted = np.array(sorted(promoted.tolist(), key=name), np.int64)
        new_names = list(map(name, promoted.tolist()))
        places = [bisect(kept, new_name) for new_name in new_names] if len(kept) else 0
        self.names = np.insert(kept, places, np.array(new_names, object))
        self.by_name = np.insert(self.by_name[is_kept], places, promoted)
        promoted = promoted[np.argsort(-weights[promoted], kind="stable")]
        self.rank_of[promoted] = np.arange(len(self), len(self) + len(promoted))
        self.items = np.concatenate([self.items, promoted])
        self.name_of = np.zeros(len(self), np.uint32)
        self.name_of[self.rank_of[self.by_name]] = np.arange(len(self.names))
        self.revision += 1


@inline
def read_path(stored: Stored, basket: int, rank_of: Int32s, below: int, ranks: Codes, amounts: Int64s) -> int:
    """Write a basket's large items with a rank under `below`, in rank order. Returns how many."""
    size = 0
    for line in range(stored.starts[basket], stored.starts[basket + 1]):
        rank = rank_of[stored.items[line]]
        ranks[size], amounts[size] = rank, stored.amounts[line]
        size += (rank != SMALL) & (rank < below)
    sort_codes(ranks, amounts, size)
    return size
