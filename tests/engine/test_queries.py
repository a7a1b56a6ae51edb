"""Groups, taxonomies, filters and measures equal brute force after every batch."""

import os
import random
from dataclasses import replace

import naive
import naive_retail
import pytest
from streams import drifting_sales, itemset_rows, random_options, to_baskets

from stream_miner import InputError, LimitError, Miner, OptionError, Taxonomy
from stream_miner.engine import graph, tracker

PARENTS = {f"i{n}": f"c{n % 4}" for n in range(40) if n % 5} | {"c0": "d0", "c1": "d0", "c2": "d1"}


def retail_options(rng, has_taxonomy):
    options = random_options(rng)
    choices = {
        "per_group": [True],
        "closed": [True],
        "maximal": [True],
        "min_lift": ["1", "1.5"],
        "max_basket_share": ["0.5", "0.2"],
        "drop_redundant": [True],
        "measures": ["all"],
    }
    options |= {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.3}
    if rng.random() < 0.2 and "include" not in options and "exclude" not in options:
        options["consequent"] = [rng.choice(["i0", "i1", "c1"] if has_taxonomy else ["i0", "i1"])]
    if has_taxonomy:
        options["level"] = rng.choice(["all", "all", "all", "1", "2", "item"])
        if options["level"] == "all" and rng.random() < 0.5 and not {"include", "consequent"} & {*options}:
            options["min_by_level"] = {
                level: rng.choice([2, 9, "3%", "20%"]) for level in rng.sample(["1", "2", "item"], 2)
            }
    return options


def check(query, sales, options, parents):
    groups = [None, *sorted({sale.group for sale in sales} - {""})] if options.get("per_group") else [None]
    rows = 0
    for group in groups:
        expected = naive_retail.Answer(
            [sale for sale in sales if group in (None, sale.group)], options, parents
        )
        found = query.itemsets().of_group(group)
        assert itemset_rows(found) == expected.itemsets, options
        assert all(row.support == row.count / expected.baskets for row in found)
        rules = query.rules().of_group(group)
        assert [(rule.antecedent, rule.consequent, rule.count) for rule in rules] == list(expected.rules()), (
            options
        )
        for row in found[:5] if "measures" in options else ():
            measures = expected.measures(row.items)
            assert list(row.examples) == measures.pop("examples")
            assert list(row.shares) == pytest.approx(list(map(float, measures.pop("shares"))))
            assert {name: getattr(row, name) for name in measures} == pytest.approx(
                {k: float(v) for k, v in measures.items()}
            )
        rows += len(found)
    assert rows == len(query.itemsets())


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "80"))))
def test_every_result_equals_brute_force(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(tracker, "LARGE_BATCH", rng.choice([0.1, 1]))
    monkeypatch.setattr(graph, "LINKED_RANKS", rng.choice([3, 1024]))
    parents, window = rng.choice([{}, PARENTS]), rng.choice(["all", 25, "30s"])
    sales = [
        replace(
            sale,
            amounts=dict(list(sale.amounts.items())[:3] if parents else sale.amounts),
            id=str(number),
            group=rng.choice(["", "a", "a", f"g{number // 30}"]),
        )
        for number, sale in enumerate(drifting_sales(rng, 90))
    ]
    baskets, miner = to_baskets(sales), Miner(window, taxonomy=Taxonomy(parents) if parents else None)
    standing = [
        (miner.query(**options), options) for options in (retail_options(rng, parents) for _ in range(2))
    ]
    done = 0
    while done < len(sales):
        size = rng.choice([1, 2, 5, 20])
        miner.update(baskets[done : (done := done + size)])
        for query, options in standing:
            if rng.random() < 0.8:
                check(query, naive.window_of(sales[:done], window), options, parents)


def test_one_name_under_two_parents_is_two_nodes_and_uncategorised_items_stay():
    rows = [("cola", "drinks", "other"), ("mop", "home", "other"), ("gum", "", ""), ("gin", "drinks", "")]
    miner = Miner(taxonomy=Taxonomy.from_table(["department", "kind"], rows))
    miner.update([["cola", "mop", "gum", "gin", "new"]])
    found = miner.query(min_support=1, max_length=1, level="kind").itemsets()
    assert [row.items[0] for row in found] == ["[drinks > other]", "[home > other]", "gin", "gum", "new"]
    assert miner.totals([["[drinks]", "mop"]])[0].utility == 3


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([("x", "a"), ("a", "b"), ("b", "c"), ("c", "a")], "a cycle: a → b → c → a"),
        ([("x", "a"), ("x", "b")], "'x' is under both 'a' and 'b'"),
        ([(str(n), str(n + 1)) for n in range(30)], "over 20 levels deep"),
    ],
)
def test_a_bad_taxonomy_is_named(edges, message):
    with pytest.raises(InputError, match=message):
        Taxonomy.from_edges(edges)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": "aisle"}, "no level 'aisle': it has 1, 2, item"),
        ({"include": ["i1", "d0"]}, "one is the other's category"),
        ({"min_by_level": "2%"}, "LEVEL=THRESHOLD"),
    ],
)
def test_options_are_checked_against_the_taxonomy(options, message):
    with pytest.raises(OptionError, match=message):
        Miner(taxonomy=Taxonomy(PARENTS)).query(**options)


def test_a_group_over_the_limit_is_named():
    miner = Miner()
    miner.update([{"items": ["tea"]}] * 99 + [{"items": list("abcdefghij"), "group": "kiosk"}])
    with pytest.raises(LimitError, match="in the group 'kiosk', of 1 baskets"):
        miner.query(min_support="50%", per_group=True, max_results=100).itemsets()
