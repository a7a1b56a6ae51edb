import json
import random

import naive
import pytest
from streams import drifting_sales, to_baskets

from stream_miner import InputError, Miner
from stream_miner.retail.offers import Offers


@pytest.mark.parametrize("seed", range(15))
def test_offers_are_new_distinct_and_give_exact_reasons(seed):
    rng, miner = random.Random(seed), Miner(50)
    baskets = to_baskets(sales := drifting_sales(rng, 200))
    for done in range(20, 201, 20):
        miner.update(baskets[done - 20 : done])
        counts = +naive.totals(naive.window_of(sales[:done], 50), 2)[1]
        cart = [f"i{rng.randrange(12)}" for _ in range(rng.randrange(4))]
        sold = {items[0] for items in counts if len(items) == 1} - {*cart, "i0"}
        offers = miner.offers(cart, exclude=["i0"])
        assert len({offer.item for offer in offers} & sold) == len(offers) == min(len(sold), 5)
        for offer in offers:
            assert offer.together == counts[tuple(sorted({offer.item, offer.partner or offer.item}))] > 0
            assert offer.partner is None or offer.confidence == offer.together / counts[offer.partner,]


def test_a_strong_tie_beats_a_best_seller_which_then_fills_up():
    miner = Miner()
    miner.update([["milk"]] * 500 + [["pasta", "pesto"]] * 30 + [["pasta", "milk"]] * 10 + [["tea"]] * 3)
    assert [offer[::2][:2] for offer in miner.offers(["pasta", "unknown"])] == [
        ("pesto", "in 30 of the 40 baskets with pasta"),
        ("milk", "in 10 of the 40 baskets with pasta"),
        ("tea", "a best seller, in 3 baskets"),
    ]
    assert Miner().offers(["tea"]) == []
    for cart, count in (("tea", 5), (["tea"], 0), (["tea"] * 2001, 5)):
        with pytest.raises(InputError):
            miner.offers(cart, count)


def test_detached_offers_stay_as_they_were_while_the_window_moves_on():
    miner = Miner(10)
    miner.update([["tea", "jam"]] * 10)
    detached = Offers(miner.sales.core, detached=True)
    before = detached.for_cart(["tea"])
    for number in range(30):
        miner.update([["tea" if number < 5 else "gin", f"new{number}"]])
        miner.offers(["tea"])
        assert detached.for_cart(["tea"]) == before


def test_the_command(cli, tmp_path):
    (tmp_path / "sales.dat").write_text("tea jam\ntea jam\noil\n")
    result = cli("offers", tmp_path / "sales.dat", "--cart", "tea", "--cart", "gin", "--json")
    assert [json.loads(line)["item"] for line in result.stdout.splitlines()] == ["jam", "oil"]
    assert "Not sold in this window: gin" in result.stderr
