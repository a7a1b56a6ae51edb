"""After every batch, every query equals brute force on the window."""

import os
import random
from collections import Counter

import naive
import pytest
from streams import drifting_sales, itemset_rows, random_options, rule_rows, to_baskets

from stream_miner.engine import bitmaps, graph, index, ranking, totals, tracker, watch
from stream_miner.engine.engine import Engine
from stream_miner.engine.queries import sides
from stream_miner.engine.search import runner

SEEDS = int(os.environ.get("SEEDS", "120"))
# With these, small streams also reach the code that only large ones would.
SIZES = [
    (bitmaps, "_FILLED_AT_ONCE", 7),
    (graph, "LINKED_RANKS", 3),
    (index, "_SPARE_RANKS", 0),
    (tracker, "LARGE_BATCH", 1),
    (ranking, "_ROWS_FOR_A_THREAD", 20),
    (runner, "_SOLO_WORK", 100),
    (runner, "_PAUSE_WORK", 50),
    (sides, "_LARGE_BATCH_SHARE", 1),
    (totals, "_BASKETS_AT_ONCE", 7),
    (watch, "_THREADED_WORK", 300),
]
USUAL = {name: getattr(module, name) for module, name, _ in SIZES}


def replay(seed, monkeypatch):
    """Returns how often each step of the upkeep was taken."""
    rng = random.Random(seed)
    for module, name, small in SIZES:
        monkeypatch.setattr(module, name, rng.choice([small, USUAL[name]]))
    sales, window = drifting_sales(rng, 300), rng.choice(["all", 7, 60, 120, "20s", "100s"])
    baskets, engine = to_baskets(sales), Engine(window)
    standing, done = [], 0
    while done < len(sales):
        if len(standing) < 2 or (len(standing) < 5 and rng.random() < 0.1):
            options = random_options(rng)
            standing.append((engine.query(**options), options))
        size = rng.choice([0, 1, 1, 2, 3, 5, 8, 40])
        engine.update(baskets[done : done + size])
        done += size
        inside = naive.window_of(sales[:done], window)
        known = naive.totals(inside)
        assert len(engine) == len(inside)
        for standing_query, options in standing:
            if rng.random() < 0.9:
                assert itemset_rows(standing_query.itemsets()) == naive.itemsets(inside, options, known), (
                    options
                )
            if rng.random() < 0.4:
                assert rule_rows(standing_query.rules()) == naive.rules(inside, options, known), options
    statistics = engine.statistics()
    steps = Counter(statistics.fup_cases) + Counter(statistics.upkeep)
    for standing_query, options in standing:
        steps.update({(options["by"], event): times for event, times in standing_query.events.items()})
    return steps


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_result_equals_brute_force(seed, monkeypatch):
    replay(seed, monkeypatch)


@pytest.mark.parametrize("amount", [1, 10**11])
@pytest.mark.parametrize("include", [[], ["i70", "i3"]])
def test_ties_among_many_names_go_in_name_order(amount, include):
    rng = random.Random(0)
    sales = [
        naive.Sale({f"i{item}": amount for item in {3, 70, *rng.sample(range(300), 20)}}) for _ in range(30)
    ]
    options = {"by": "utility", "min_utility": 0, "max_length": 3 + len(include) // 2, "include": include}
    engine = Engine()
    engine.update(to_baskets(sales))
    assert itemset_rows(engine.query(**options).itemsets()) == naive.itemsets(sales, options)


def test_the_streams_reach_every_fup_case_and_every_step_of_the_certificate(monkeypatch):
    steps = sum((replay(seed, monkeypatch) for seed in range(60)), Counter())
    upkeep = ["large_large", "large_small", "small_large", "small_small", "promoted", "removed", "rebuilt"]
    certificate = ["afresh", "certified", "anchors_searched", "top_fell"]
    expected = [(structure, step) for structure in ("tree", "graph") for step in upkeep]
    expected += [(by, step) for by in ("utility", "support") for step in certificate]
    assert [step for step in expected if not steps[step]] == []
