import json
import random

import naive
import pytest
from streams import drifting_sales, to_baskets

from stream_miner import Miner, changes_between, compare


def ranks(itemsets):
    found = {}
    for group in [None, *itemsets.groups]:
        found |= {(group, row.items): rank for rank, row in enumerate(itemsets.of_group(group), start=1)}
    return found


def grouped_sales(rng, count):
    return [
        naive.Sale(sale.amounts, is_return=sale.is_return, group=rng.choice("ab"))
        for sale in drifting_sales(rng, count)
    ]


@pytest.mark.parametrize("seed", range(10))
def test_changes_are_the_differences_of_the_ranks(seed):
    rng, miner = random.Random(seed), Miner(60)
    baskets, query = (
        to_baskets(grouped_sales(rng, 200)),
        miner.query(top=8, min_support=2, per_group=bool(seed % 2)),
    )
    for first in range(0, 200, 20):
        before = query.itemsets()
        miner.update(baskets[first : first + 20])
        was, now, changes = ranks(before), ranks(query.itemsets()), changes_between(before, query.itemsets())
        listed = [*changes.entered, *changes.left, *changes.moved]
        assert {(each.group, each.items): (each.before, each.after) for each in listed} == {
            key: (was.get(key), now.get(key)) for key in was | now if was.get(key) != now.get(key)
        }
        assert changes.counts["entered"] == len(now.keys() - was) == len(changes.entered)


@pytest.mark.parametrize("seed", range(10))
def test_a_comparison_has_both_exact_values_even_under_the_threshold(seed):
    sales = grouped_sales(random.Random(seed), 160)
    periods, queries = [sales[:80], [sale for sale in sales[80:] if sale.group == "a"]], []
    for period in periods:
        (miner := Miner()).update(to_baskets(period))
        queries.append(miner.query(by="utility", top=5, min_support=2, per_group=True))
    rows = list(compare(*queries))
    for period, query, side in zip(periods, queries, ("before", "after"), strict=True):
        for row in rows:
            utilities, counts = naive.totals([sale for sale in period if row.group in (None, sale.group)], 3)
            found = [getattr(row, f"{side}_{name}") for name in ("utility", "count", "rank")]
            assert found == [
                utilities[row.items],
                counts[row.items],
                ranks(query.itemsets()).get((row.group, row.items), 0),
            ]
    assert len(rows) == len(ranks(queries[0].itemsets()) | ranks(queries[1].itemsets()))


def test_compare_tells_a_planted_rise_from_noise(cli, tmp_path):
    rng, lines = random.Random(0), ["basket,item,amount,date"]
    for number in range(4000):
        items = rng.sample("abcdefgh", 3) + ["pesto", "pasta"] * (
            rng.random() < (0.02 if number < 2000 else 0.2)
        )
        lines += [f"{number},{item},2,2026-03-{1 + number // 2000 * 7:02}" for item in items]
    (sales := tmp_path / "sales.csv").write_text("\n".join(lines))
    assert (
        cli("compare", sales, "--max-length", 2, "--top", 20, "--output", tmp_path / "out.jsonl").exit_code
        == 0
    )
    rows = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert [(row["items"], row["change"]) for row in rows if not row["within_noise"]] == [
        (["pasta", "pesto"], "entered")
    ]
    shown = cli(
        "compare", sales, "--before", "2026-03-01..2026-03-02", "--after", "2026-03-08..2026-03-09"
    ).stdout
    assert "differences are more than noise" in shown
