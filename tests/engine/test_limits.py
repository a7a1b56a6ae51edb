import pytest

from stream_miner import LimitError, Miner

HUGE = [f"k{n}" for n in range(60)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"by": "support", "min_support": 1, "max_results": 1000},
            "more than 1,000 itemsets.*min_support.*max_results",
        ),
        ({"by": "utility", "min_utility": 1, "max_results": 1000}, "itemsets.*min_utility.*max_results"),
        ({"by": "utility", "min_utility": 55, "max_work": 10_000}, "more than 10,000 steps.*max_work"),
    ],
)
def test_a_search_stops_at_its_limit_and_recovers(options, message):
    miner = Miner(2)
    query = miner.query(**options)
    miner.update([HUGE])
    with pytest.raises(LimitError, match=message):
        query.itemsets()
    miner.update([[{"item": "tea", "amount": 60}]] * 2)
    assert [row.items for row in query.itemsets()] == [("tea",)]


@pytest.mark.parametrize("by", ["utility", "support"])
def test_the_default_limits_stop_a_basket_of_thousands_of_items(by):
    miner = Miner()
    miner.update([[f"k{n}" for n in range(20_000)]])
    with pytest.raises(LimitError, match="max_length"):
        miner.query(by=by, min_utility=1, min_support=1).itemsets()


def test_rules_have_a_limit_of_their_own():
    miner = Miner()
    miner.update([HUGE[:40]])
    query = miner.query(min_support=1, min_length=40, max_consequent="none")
    assert len(query.itemsets()) == 1
    with pytest.raises(LimitError, match="rules"):
        query.rules()
