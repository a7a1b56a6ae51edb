"""Rules: the confident splits of a result's itemsets."""

from dataclasses import replace
from fractions import Fraction
from math import comb
from typing import Protocol

import numpy as np

from stream_miner.engine.arrays import Codes, Flags, Int32s, Int64s, starts_of, take_runs
from stream_miner.engine.compiled import inline, kernel
from stream_miner.engine.limits import Limits
from stream_miner.engine.lists import ItemLists
from stream_miner.engine.options import RULE_MEASURES, Options
from stream_miner.engine.queries.measures import at_least
from stream_miner.engine.results import Itemsets, Rules


class Counter(Protocol):
    """Counts the sides of rules, as `SideCounts` does."""

    def codes(self, lists: ItemLists) -> Codes: ...
    def follow(self, sides: int) -> None: ...
    def count(self, sides: ItemLists, code_of: Codes) -> Int64s: ...


def derive_rules(itemsets: Itemsets, options: Options, sides: Counter, limits: Limits) -> Rules:
    lists, baskets = itemsets.items, int(itemsets.baskets)
    antecedents, consequents, owners = _splits(lists, options.max_consequent, limits)
    if options.consequent:
        hits = lists.mapped(options.consequent.__contains__, np.int64).take(consequents.items)
        fixed = (np.add.reduceat(hits, consequents.starts[:-1]) == len(options.consequent)).nonzero()[0]
        antecedents, consequents, owners = antecedents[fixed], consequents[fixed], owners[fixed]
    codes = sides.codes(lists)
    sides.follow(len(antecedents))
    given = sides.count(antecedents, codes)
    counts, least = itemsets.counts[owners], options.min_confidence.value
    exact = np.int64 if least.denominator < 2**31 else object
    kept = (counts.astype(exact) * least.denominator >= given.astype(exact) * least.numerator).nonzero()[0]
    consequents, counts, given = consequents[kept], counts[kept], given[kept]
    by_chance = given * sides.count(consequents, codes)
    rules = Rules(
        antecedents=antecedents[kept],
        consequents=consequents,
        utilities=itemsets.utilities[owners[kept]],
        counts=counts,
        confidences=counts / given,
        lifts=counts * baskets / by_chance,
        baskets=baskets,
        places=itemsets.places,
    )
    if options.min_lift:
        lifted = at_least(
            rules.lifts,
            options.min_lift.value,
            lambda row: Fraction(int(counts[row]) * baskets, int(by_chance[row])),
        )
        rules, given = rules[lifted.nonzero()[0]], given[lifted]
    if options.drop_redundant:
        rules = rules[(~_is_redundant(rules, given, sides, codes, limits)).nonzero()[0]]
    measures = [name for name in options.measures if name in RULE_MEASURES]
    return (
        replace(rules, extras={name: getattr(rules, f"{name}s") for name in measures}) if measures else rules
    )


def _is_redundant(rules: Rules, given: Int64s, sides: Counter, codes: Codes, limits: Limits) -> Flags:
    """Whether some part of the antecedent gives the consequent with as much confidence."""
    _, parts, owners = _splits(rules.antecedents, None, limits)
    implied = rules.consequents[owners]
    begins = np.stack([parts.starts[:-1], len(parts.items) + implied.starts[:-1]], axis=1).ravel()
    starts = starts_of(np.stack([parts.sizes, implied.sizes], axis=1).ravel())
    items = take_runs(np.concatenate([parts.items, implied.items]), begins, starts)
    both = sides.count(ItemLists(parts.names, starts[::2].copy(), items), codes)
    is_redundant = np.zeros(len(rules), np.bool_)
    is_redundant[owners[both * given[owners] >= rules.counts[owners] * sides.count(parts, codes)]] = True
    return is_redundant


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
