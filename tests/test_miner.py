"""The Python interface."""

from datetime import UTC, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
from streams import itemset_rows

from stream_miner import InputError, Miner

LINES = {"basket": [1, 1, 2], "item": ["tea", "jam", "tea"], "amount": [0.7, 0.1, 2.0]}
MESSAGES = [
    {"items": [{"item": "tea", "amount": 0.7}, {"item": "jam", "quantity": 2, "price": "0.05"}]},
    {"items": [{"item": "tea", "amount": Decimal(2)}], "time": datetime(2026, 3, 1, tzinfo=UTC)},
]
EXPECTED = [(("tea",), Decimal("2.7"), 2), (("jam", "tea"), Decimal("0.8"), 1)]


def mined(baskets, **columns):
    miner = Miner()
    miner.update(baskets, **columns)
    return miner.query(min_utility="0.80")


@pytest.mark.parametrize(
    "baskets", [MESSAGES, {"baskets": MESSAGES}, pl.DataFrame(LINES), pd.DataFrame(LINES)]
)
def test_every_form_of_baskets_gives_the_same_result(baskets):
    assert itemset_rows(mined(baskets).itemsets()) == EXPECTED


def test_a_frames_columns_can_be_named():
    assert (
        itemset_rows(mined(pl.DataFrame(LINES).rename({"amount": "eur"}), amount="eur").itemsets())
        == EXPECTED
    )


def test_lists_of_items_are_ranked_by_support_even_for_an_earlier_query():
    miner = Miner()
    query = miner.query(min_support=2)
    assert len(query.itemsets()) == 0
    miner.update([["tea", 7], ("tea", "7", "007")])
    assert [row.items for row in query.itemsets()] == [("7",), ("tea",), ("7", "tea")]


def test_a_bad_basket_is_named_and_nothing_is_added():
    miner = Miner()
    with pytest.raises(InputError, match="basket 1: a basket needs `items`"):
        miner.update([["tea"], "jam"])
    assert len(miner) == 0


def test_results_are_sequences_and_frames():
    query = mined(MESSAGES)
    itemsets = query.itemsets()
    assert (itemsets[-1].support, itemset_rows(itemsets[1:])) == (0.5, EXPECTED[1:])
    assert itemsets.to_polars().rows() == [
        (["tea"], Decimal("2.7"), 2, 1),
        (["jam", "tea"], Decimal("0.8"), 1, 0.5),
    ]
    assert query.rules().to_pandas().to_numpy().tolist() == [
        [("tea",), ("jam",), 0.8, 1, 0.5, 0.5, 1],
        [("jam",), ("tea",), 0.8, 1, 0.5, 1, 1],
    ]
    assert itemsets[:0].to_polars().schema == itemsets.to_polars().schema
    assert list(itemsets[:0].to_pandas().columns) == ["items", "utility", "count", "support"]


def test_a_result_stays_as_it_was_when_the_window_moves_on():
    miner = Miner(1)
    query = miner.query(min_support=1)
    miner.update([[{"item": "tea", "label": "Assam"}]])
    before = query.itemsets()
    for number in range(10):
        miner.update([[f"other {number}"]])
        query.itemsets()
    assert before[0].items == ("tea",)
