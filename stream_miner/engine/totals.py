"""Exact totals of any itemsets, from the graph's bitmaps."""

import numpy as np

from stream_miner.engine.admission import Stored
from stream_miner.engine.arrays import Codes, Int32s, Int64s, gather_runs
from stream_miner.engine.bitmaps import Bitmaps
from stream_miner.engine.columns import add_amounts, intersect, load_columns
from stream_miner.engine.compiled import kernel
from stream_miner.engine.window import Window


def total_itemsets(
    window: Window, bitmaps: Bitmaps, starts: Int64s, items: Int64s, *, with_utility: bool
) -> tuple[Int64s, Int64s]:
    """The utility and the count of each items[starts[i]:starts[i + 1]], none of which is empty.

    Only the baskets of an itemset's rarest item are read, and only once for all who share it.
    """
    sizes = np.diff(starts)
    utilities, counts = np.zeros(len(sizes), np.int64), np.zeros(len(sizes), np.int64)
    if not len(sizes):
        return utilities, counts
    rarest = np.minimum.reduceat(window.ledger.counts[items] << 32 | items, starts[:-1]) & 0xFFFFFFFF
    order = np.argsort(rarest)
    anchors, firsts = np.unique(rarest[order], return_index=True)
    column_of = np.zeros(len(window.ledger.counts), np.int32)
    for bitmap, members in zip(bitmaps.of(anchors), np.split(order, firsts[1:]), strict=True):
        baskets = np.array(bitmap.to_array(), np.uint32)
        used = np.unique_values(items[gather_runs(starts[members], sizes[members])[1]])
        column_of[used] = np.arange(1, len(used) + 1)
        columns = len(used) + 1
        words = np.empty((columns + 1) * ((len(baskets) + 63) // 64), np.int64)
        amounts = np.zeros((columns + 1) * len(baskets) * with_utility, np.int64)
        _total(
            window.stored,
            baskets,
            column_of,
            columns,
            words,
            amounts,
            members,
            starts,
            items,
            utilities,
            counts,
        )
        column_of[used] = 0
    return utilities, counts


@kernel
def _total(
    stored: Stored,
    baskets: Codes,
    column_of: Int32s,
    columns: int,
    words: Int64s,
    amounts: Int64s,
    members: Int64s,
    starts: Int64s,
    items: Int64s,
    utilities: Int64s,
    counts: Int64s,
) -> None:
    load_columns(stored, baskets, column_of, columns, words, amounts)
    width = (len(baskets) + 63) >> 6
    shared, zeros = words[columns * width :], amounts[columns * len(baskets) :]
    for member in members:
        itemset = items[starts[member] : starts[member + 1]]
        so_far = words[column_of[itemset[0]] * width :]
        for item in itemset:
            counts[member] = intersect(so_far, words[column_of[item] * width :], words, shared)
            so_far = shared
        if len(amounts):
            for item in itemset:
                utilities[member] += add_amounts(
                    shared, zeros, amounts[column_of[item] * len(baskets) :], None
                )
