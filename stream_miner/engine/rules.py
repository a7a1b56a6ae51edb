"""Rules: the confident splits of a result's itemsets."""

from math import comb

import numpy as np

from stream_miner.engine.arrays import Codes, Int32s, Int64s
from stream_miner.engine.compiled import inline, kernel
from stream_miner.engine.limits import Limits
from stream_miner.engine.options import Options
from stream_miner.engine.results import ItemLists, Itemsets, Rules
from stream_miner.engine.sides import SideCounts


def derive_rules(itemsets: Itemsets, options: Options, sides: SideCounts, limits: Limits) -> Rules:
    lists = itemsets.items
    antecedents, consequents, owners = _splits(lists, options.max_consequent, limits)
    codes, used = np.zeros(len(lists.names), np.uint32), lists.used()
    codes[used] = [sides.window.dictionary.codes[lists.names[place]] for place in used.tolist()]
    sides.follow(len(antecedents))
    given = sides.count(antecedents, codes)
    counts, least = itemsets.counts[owners], options.min_confidence.value
    exact = np.int64 if least.denominator < 2**31 else object
    kept = (counts.astype(exact) * least.denominator >= given.astype(exact) * least.numerator).nonzero()[0]
    consequents, counts, given = consequents[kept], counts[kept], given[kept]
    implied = sides.count(consequents, codes)
    return Rules(
        antecedents[kept],
        consequents,
        itemsets.utilities[owners[kept]],
        counts,
        counts / given,
        counts * itemsets.baskets / (given * implied),
        itemsets.baskets,
        itemsets.places,
    )


def _splits(
    lists: ItemLists, max_consequent: int | None, limits: Limits
) -> tuple[ItemLists, ItemLists, Int64s]:
    """Every antecedent and consequent, and the row that they split."""
    splits = consequent_items = items = 0
    lengths = np.bincount(np.diff(lists.starts)).tolist()
    for length, rows in enumerate(lengths):
        for size in range(1, min(length - 1, max_consequent or length) + 1) if rows else ():
            ways = rows * comb(length, size)
            splits, consequent_items, items = (
                splits + ways,
                consequent_items + ways * size,
                items + ways * length,
            )
            limits.check_rules(splits, items)
    antecedents = ItemLists(
        lists.names, np.zeros(splits + 1, np.int64), np.empty(items - consequent_items, np.uint32)
    )
    consequents = ItemLists(
        lists.names, np.zeros(splits + 1, np.int64), np.empty(consequent_items, np.uint32)
    )
    owners, picks = np.empty(splits, np.int64), np.empty(len(lengths), np.int32)
    sides = antecedents.starts, antecedents.items, consequents.starts, consequents.items
    _split(lists.starts, lists.items, max_consequent or len(lengths), picks, owners, *sides)
    return antecedents, consequents, owners


@kernel
def _split(
    starts: Int64s,
    items: Codes,
    max_consequent: int,
    picks: Int32s,
    owners: Int64s,
    antecedent_starts: Int64s,
    antecedents: Codes,
    consequent_starts: Int64s,
    consequents: Codes,
) -> None:
    rule = left = right = 0
    for row in range(len(starts) - 1):
        length = starts[row + 1] - starts[row]
        for size in range(1, min(length - 1, max_consequent) + 1):
            for pick in range(size):
                picks[pick] = pick
            has_more = True
            while has_more:
                pick = 0
                for place in range(length):
                    if pick < size and picks[pick] == place:
                        consequents[right] = items[starts[row] + place]
                        right, pick = right + 1, pick + 1
                    else:
                        antecedents[left] = items[starts[row] + place]
                        left += 1
                owners[rule] = row
                rule += 1
                antecedent_starts[rule], consequent_starts[rule] = left, right
                has_more = _next_combination(picks, size, length)


@inline
def _next_combination(picks: Int32s, size: int, length: int) -> bool:
    for pick in range(size - 1, -1, -1):
        if picks[pick] < length - size + pick:
            picks[pick] += 1
            for later in range(pick + 1, size):
                picks[later] = picks[later - 1] + 1
            return True
    return False
