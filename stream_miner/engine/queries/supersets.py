"""Which itemsets have a superset that matters: the tests behind `closed` and `maximal`."""

import numpy as np

from stream_miner.engine.admission import Stored
from stream_miner.engine.arrays import Codes, Flags, Int32s, Int64s, starts_of, take_runs
from stream_miner.engine.columns import intersect, load_columns
from stream_miner.engine.compiled import kernel
from stream_miner.engine.core import Core
from stream_miner.engine.limits import Limits
from stream_miner.engine.lists import ItemLists
from stream_miner.engine.machine import popcount
from stream_miner.engine.taxonomy import are_kin
from stream_miner.engine.totals import Totals, by_rarest


def is_extendable(
    core: Core, lists: ItemLists, needed: Int64s, exclude: tuple[str, ...], limits: Limits
) -> Flags:
    """Whether one more item leaves each itemset with at least its `needed` count."""
    window, stored, found = core.window, core.window.stored, np.zeros(len(lists), np.bool_)
    rows = Totals(lists.starts, core.codes(lists).take(lists.items), needed, needed[:0])
    excluded = [window.dictionary.codes.get(name, -1) for name in exclude]
    column_of = np.zeros(len(window.ledger.counts), np.int32)
    for members, baskets in by_rarest(rows, np.arange(len(lists)), window, core.bitmaps):
        begins = stored.starts.take(baskets)
        lines = take_runs(stored.items, begins, starts_of(stored.starts.take(baskets + 1) - begins))
        items, counts = np.unique(lines, return_counts=True)
        items = items[(counts >= needed[members].min()) & ~np.isin(items, excluded)]
        words = (len(items) + 2) * ((len(baskets) + 63) // 64)
        limits.check_effort(0, 8 * words)
        names = ["", *(window.dictionary.names[item] for item in items.tolist())] if core.taxonomy else []
        spans = core.taxonomy.spans(names) if core.taxonomy else np.zeros((0, 2), np.int32)
        column_of[items] = np.arange(1, len(items) + 1)
        _extend(rows, members, stored, baskets, column_of, spans, np.empty(words, np.int64), found)
        column_of[items] = 0
    return found


def is_within_another(lists: ItemLists) -> Flags:
    """The longest go first, and each is tried against the maximal ones so far."""
    used, found = lists.used(), np.zeros(len(lists), np.bool_)
    places = used.searchsorted(lists.items)
    order, done, kept = np.argsort(-lists.sizes, kind="stable"), 0, 0
    holders = np.zeros((len(used), 1), np.int64)  # by item: a bit for each maximal itemset
    while done < len(order):
        holders = np.concatenate([holders, np.zeros_like(holders)], axis=1)
        done, kept = _cover(lists.starts, places, order, done, kept, holders, found)
    return found


@kernel
def _extend(
    rows: Totals,
    members: Int64s,
    stored: Stored,
    baskets: Codes,
    column_of: Int32s,
    spans: Int32s,
    words: Int64s,
    found: Flags,
) -> None:
    width = (len(baskets) + 63) >> 6
    columns = len(words) // width - 1
    load_columns(stored, baskets, column_of, columns, words, words[:0])
    shared = words[columns * width :]
    for member in members:
        itemset, count = rows.items[rows.starts[member] : rows.starts[member + 1]], 0
        intersect(words, words, words, shared)
        for item in itemset:
            count = intersect(shared, words[column_of[item] * width :], words, shared)
        for column in range(1, columns):
            spare, word = count - rows.counts[member], 0
            while spare >= 0 and word < width:
                spare -= popcount(shared[word] & ~words[column * width + word])
                word += 1
            is_extension = spare >= 0
            for item in itemset[: len(itemset) * is_extension]:
                is_extension &= column_of[item] != column
                is_extension &= not (len(spans) and are_kin(spans, column_of[item], column))
            if is_extension:
                found[member] = True
                break


@kernel
def _cover(
    starts: Int64s, items: Int64s, order: Int64s, done: int, kept: int, holders: Int64s, found: Flags
) -> tuple[int, int]:
    """Go on with order[done:] until `holders` is full. Returns how many are done, and how many kept."""
    while done < len(order) and kept < 64 * holders.shape[1]:
        row, word, shared = order[done], 0, 0
        while not shared and 64 * word < kept:
            shared, entry = -1, starts[row]
            while shared and entry < starts[row + 1]:
                shared, entry = shared & holders[items[entry], word], entry + 1
            word += 1
        found[row] = shared != 0
        if not shared:
            for item in items[starts[row] : starts[row + 1]]:
                holders[item, kept >> 6] |= 1 << (kept & 63)
            kept += 1
        done += 1
    return done, kept
