"""A ranking thinned for people. One item, such as postage, can otherwise fill every row."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from stream_miner.engine.results import Itemsets

_LOOKED_AT = 5_000


class Varied(NamedTuple):
    rows: Itemsets
    ranks: list[int]  # in the exact ranking, from 1
    hidden: int  # rows passed over
    crowding: str | None  # the item that hid the most


def varied(itemsets: Itemsets, rows: int, per_item: int | None) -> Varied:
    """The first rows, with at most `per_item` for any item that was not asked for."""
    shown: Counter[str] = Counter()
    crowding: Counter[str] = Counter()
    kept: list[int] = []
    hidden, included = 0, set(itemsets.options.get("include", ()))
    for row, items in enumerate(itemsets.items[:_LOOKED_AT].tolist()):
        if len(kept) == rows:
            break
        if full := [item for item in items if shown[item] == per_item and item not in included]:
            crowding.update(full)
            hidden += 1
        else:
            shown.update(items)
            kept.append(row)
    worst = crowding.most_common(1)[0][0] if crowding else None
    return Varied(itemsets[np.array(kept, np.int64)], [row + 1 for row in kept], hidden, worst)
