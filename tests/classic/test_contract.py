"""One contract for all the classic miners: they equal brute force and the engine."""

import random
from decimal import Decimal

import naive
import naive_retail
import pytest
from streams import drifting_sales, itemset_rows, random_options, rule_rows, to_baskets

from stream_miner import LimitError, Miner, OptionError, Taxonomy
from stream_miner.classic import itemset_graph
from stream_miner.classic.selection import BY_SUPPORT, BY_UTILITY

ALGORITHMS = [*BY_SUPPORT, *BY_UTILITY]
PARENTS = {f"i{n}": f"c{n % 4}" for n in range(40) if n % 5} | {"c0": "d0", "c1": "d0"}


def miner_for(algorithm, window="all"):
    return Miner(window, taxonomy=Taxonomy(PARENTS) if algorithm == "gapg" else None)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("seed", range(12))
def test_it_equals_brute_force_and_the_engine(algorithm, seed):
    rng = random.Random(seed)
    options = random_options(rng) | {"by": "support" if algorithm in BY_SUPPORT else "utility"}
    if algorithm in BY_UTILITY:
        options.setdefault("min_utility", "3%")
    sales, window = drifting_sales(rng, 60), rng.choice(["all", 25])
    miner, parents = miner_for(algorithm, window), PARENTS if algorithm == "gapg" else {}
    classic, engine = miner.query(algorithm=algorithm, **options), miner.query(**options)
    for done in (30, 60):
        miner.update(to_baskets(sales[done - 30 : done]))
        expected = naive_retail.Answer(
            naive.window_of(sales[:done], window), options | {"level": "all"}, parents
        )
        assert itemset_rows(classic.itemsets()) == itemset_rows(engine.itemsets()) == expected.itemsets
        assert rule_rows(classic.rules()) == rule_rows(engine.rules())


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_it_takes_no_baskets_and_stops_at_the_limits(algorithm):
    miner, threshold = miner_for(algorithm), {"min_support" if algorithm in BY_SUPPORT else "min_utility": 1}
    query = miner.query(algorithm=algorithm, max_work=10**6, **threshold)
    assert len(query.itemsets()) == 0
    miner.update([list(map(str, range(40)))])
    with pytest.raises(LimitError, match="max_work"):
        query.itemsets()


def candidates(sales, algorithm, **options):
    (miner := Miner()).update(sales)
    (query := miner.query(algorithm=algorithm, **options)).itemsets()
    return query.events["candidates"]


def test_the_refinements_try_fewer_candidates():
    rng = random.Random(0)
    sales = to_baskets(
        [
            naive.Sale({f"i{int(25 * rng.random() ** 2)}": Decimal(rng.randint(1, 9)) for _ in range(6)})
            for _ in range(400)
        ]
    )
    for refined, plain in (("dlg-star", "dlg"), ("stbar", "tbar")):
        assert candidates(sales, refined, min_support=12) < candidates(sales, plain, min_support=12)
    assert candidates(sales, "up-growth", min_utility="2%") < candidates(sales, "two-phase", min_utility="2%")


@pytest.mark.parametrize("algorithm", ["tbar", "stbar"])
def test_values_of_one_column_are_never_joined_unless_they_share_a_record(algorithm):
    records = [[f"age={age}", f"city={city}"] for age in "ab" for city in "xy"]
    assert candidates(records, algorithm, min_support=1, max_length=2) == 4 + 4
    assert candidates([*records, ["age=a", "age=b"]], algorithm, min_support=1, max_length=2) == 4 + 5


def test_tcom_finds_confident_rules_among_infrequent_items(cli, tmp_path):
    (tmp_path / "sales.dat").write_text("milk bread\n" * 50 + "milk caviar blini\n" * 2)
    flags = [
        "--algorithm",
        "tcom",
        "--min-support",
        2,
        "--max-support",
        "5%",
        "--rules",
        tmp_path / "rules.txt",
    ]
    assert "tcom tried 3 candidates" in cli("mine", tmp_path / "sales.dat", *flags).stderr
    assert (tmp_path / "rules.txt").read_text().count("#SUP: 2 #CONF: 1.0") == 2


def test_the_itemset_graph_reads_each_basket_once(monkeypatch):
    added, add = [], itemset_graph.ItemsetGraph.add
    monkeypatch.setattr(
        itemset_graph.ItemsetGraph, "add", lambda graph, basket: added.append(add(graph, basket))
    )
    miner = Miner()
    query = miner.query(algorithm="itemset-graph", min_support="50%")
    for baskets, size in (([["a", "b"]], 3), ([["a"]] * 2, 1), ([["b", "a"]], 3)):
        miner.update(baskets)
        assert len(query.itemsets()) == size
    assert len(added) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "eclat"}, "one of papg"),
        ({"algorithm": "dlg", "by": "utility"}, "mines by support"),
        ({"algorithm": "up-growth"}, "given as min_utility"),
        ({"algorithm": "gapg"}, "taxonomy"),
        ({"max_support": 3}, "needs an algorithm"),
    ],
)
def test_options_that_it_cannot_heed_are_refused(options, message):
    with pytest.raises(OptionError, match=message):
        Miner().query(**options)
