"""The engine's promises beyond exact queries: totals, sharing, memory, resends and refusals."""

import random
from decimal import Decimal
from itertools import combinations

import naive
import pytest
from streams import drifting_sales, itemset_rows, to_baskets

from stream_miner import InputError, ItemDictionary, Miner
from stream_miner.engine.search.space import Space


def priced(**amounts):
    return [{"item": item, "amount": amount} for item, amount in amounts.items()]


@pytest.mark.parametrize("seed", range(10))
def test_totals_of_any_itemsets_equal_brute_force(seed):
    rng = random.Random(seed)
    sales, miner = drifting_sales(rng, 400), Miner(150)
    for first in range(0, len(sales), 10):
        miner.update(to_baskets(sales[first : first + 10]))
        utilities, counts = naive.totals(naive.window_of(sales[: first + 10], 150))
        asked = [tuple(sorted(f"i{n}" for n in rng.sample(range(20), rng.randint(1, 3)))) for _ in range(30)]
        assert itemset_rows(miner.totals(asked)) == [
            (items, utilities[items], counts[items]) for items in asked
        ]


def test_totals_of_an_empty_miner_and_of_nothing():
    assert itemset_rows(Miner().totals([["tea"]])) == [(("tea",), 0, 0)]
    assert len(Miner().totals([])) == 0
    with pytest.raises(InputError, match="list of one or more items"):
        Miner().totals(["tea"])


def test_engines_that_share_a_dictionary_stay_exact():
    rng, dictionary = random.Random(1), ItemDictionary()
    options = {"by": "utility", "min_utility": "3%"}
    miners = [Miner(window, dictionary=dictionary) for window in (5, 40)]
    queries, seen = [miner.query(**options) for miner in miners], [[], []]
    for number in range(600):
        which = rng.randrange(2)
        sale = naive.Sale(
            {f"i{number // 10 + rng.randrange(4)}": Decimal(rng.randint(1, 9)) for _ in range(3)}
        )
        seen[which].append(sale)
        miners[which].update(to_baskets([sale]))
        for query, sales, window in zip(queries, seen, (5, 40), strict=True):
            assert itemset_rows(query.itemsets()) == naive.itemsets(sales[-window:], options)
    assert len(dictionary.names) < 40


def test_items_that_leave_the_window_give_their_memory_back():
    miner = Miner(100)
    query = miner.query(top=5, min_support=1)
    for batch in range(200):
        miner.update([[{"item": f"{batch}-{n}", "label": "new"}, "bag"] for n in range(10)])
        assert len(query.itemsets()) == 5
    assert len(miner.dictionary.names) <= 250
    assert len(miner.dictionary.labels) <= 250


def test_small_batches_search_few_anchors():
    rng = random.Random(0)
    baskets = [[f"i{int(200 * rng.random() ** 3)}" for _ in range(5)] for _ in range(22_000)]
    miner = Miner(20_000)
    query = miner.query(by="utility", min_utility="0.1%")
    miner.update(baskets[:20_000])
    query.itemsets()
    afresh = query.events["anchors_searched"]
    for first in range(20_000, 22_000, 20):
        miner.update(baskets[first : first + 20])
        query.itemsets()
    assert query.events["afresh"] == 1
    assert query.events["anchors_searched"] < 5 * afresh


def test_a_late_basket_counts_only_inside_the_window():
    miner = Miner("10s")
    miner.update([{"time": time, "items": ["tea"]} for time in (100, 91, 90, 50)])
    assert (len(miner), miner.statistics().late) == (2, 2)


@pytest.mark.parametrize(
    ("change", "is_resend"),
    [
        ({}, True),
        ({"items": [*priced(jam=2), *priced(tea="0.25"), *priced(tea="0.75")]}, True),
        ({"items": priced(tea=1, jam=3)}, False),
        ({"id": "8"}, False),
        ({"group": "west"}, False),
        ({"time": 1001}, False),
    ],
)
def test_a_resend_repeats_id_group_time_and_merged_lines(change, is_resend):
    first = {"id": "7", "group": "east", "time": 1000, "items": priced(tea=1, jam=2)}
    miner = Miner(drop_resends=True)
    miner.update([first, *({"id": f"other {n}", "items": ["oil"]} for n in range(50))])
    miner.update([first | change])
    assert (len(miner), miner.statistics().resent) == (52 - is_resend, is_resend)


def test_no_resend_without_an_id_or_once_the_original_has_left():
    miner, named = Miner(2, drop_resends=True), {"id": "7", "items": ["tea"]}
    miner.update([named, ["oil"], ["oil"], named])
    assert miner.statistics().resent == 0


def test_a_total_that_would_overflow_is_refused_and_changes_nothing():
    miner = Miner()
    miner.update([priced(tea="2e14")])
    with pytest.raises(InputError, match=r"overflow.*places"):
        miner.update([priced(jam=1), priced(tea="-2e14")])
    assert itemset_rows(miner.query(min_utility=0).itemsets()) == [(("tea",), Decimal("2e14"), 1)]


def test_totals_near_the_limit_stay_exact():
    sales = [naive.Sale({item: Decimal(7 * 10**11 + n) for item in "abcdefgh"[n % 3 :]}) for n in range(90)]
    miner, options = Miner(40), {"by": "utility", "min_utility": "30%", "max_length": 6}
    query = miner.query(**options)
    for number, sale in enumerate(sales, start=1):
        miner.update(to_baskets([sale]))
        assert itemset_rows(query.itemsets()) == naive.itemsets(sales[:number][-40:], options)


def test_a_duration_needs_times():
    with pytest.raises(InputError, match="needs a time"):
        Miner("28d").update([["tea"]])


@pytest.mark.parametrize(("by", "length"), [("utility", 2), ("utility", 3), ("support", 2), ("support", 5)])
def test_millions_of_ties_are_settled_by_name(by, length):
    names = [f"k{n:04}" for n in range(1100)]
    miner = Miner()
    miner.update([random.Random(n).sample(names, len(names)) for n in range(10)])
    lengths = {"max_length": length} if by == "utility" else {"min_length": length}
    result = miner.query(by=by, max_work=200_000_000, **lengths).itemsets()
    first = [items for items, _ in zip(combinations(names, length), range(50), strict=False)]
    assert [row.items for row in result] == first


def test_a_search_space_has_room_for_every_rank_however_the_header_grows():
    space = Space.empty()
    for ranks in range(7, 300):
        space = space.fitted(ranks, 1)
        assert min(len(space.touched) - 2, len(space.neighbours) - 1, len(space.spellings) // 2 - 1) >= ranks
