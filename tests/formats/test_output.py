import csv
import json
from decimal import Decimal

import polars as pl
import pytest
from streams import itemset_rows

from stream_miner import Miner, write_table

AMOUNTS = {
    "=1+1": "0.0001",
    'say "hi", twice': "-12.5",
    "line\nbreak": "1000",
    "thé\x1b[2J": "0",
    "007": "-0.03",
}


@pytest.fixture(scope="module")
def query():
    miner = Miner()
    miner.update([[{"item": item, "amount": amount} for item, amount in AMOUNTS.items()], ["007"], ["007"]])
    return miner.query(min_utility=-100, max_length=2)


def read_back(path):
    if path.suffix == ".parquet":
        return pl.read_parquet(path).rows()
    if path.suffix == ".jsonl":
        return [
            tuple(json.loads(line, parse_float=Decimal).values()) for line in path.read_bytes().splitlines()
        ]
    with path.open(newline="", encoding="utf-8") as file:
        return [
            tuple(json.loads(cell, parse_float=Decimal) for cell in row) for row in list(csv.reader(file))[1:]
        ]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.parquet"])
def test_items_and_amounts_survive_a_round_trip(query, tmp_path, name):
    write_table(query.itemsets(), tmp_path / name)
    rows = read_back(tmp_path / name)
    assert [(tuple(row[0]), *row[1:3]) for row in rows] == itemset_rows(query.itemsets())
    assert [float(row[3]) for row in rows] == [row.support for row in query.itemsets()]
    write_table(query.rules(), tmp_path / name)
    rows = [
        (tuple(row[0]), tuple(row[1]), *row[2:4], *map(float, row[4:])) for row in read_back(tmp_path / name)
    ]
    assert rows == list(query.rules())
    write_table(query.rules()[:0], tmp_path / name)
    assert read_back(tmp_path / name) == []
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("baskets", "text"),
    [
        ([["2", "10"]], "10 #SUP: 1\n2 #SUP: 1\n10 2 #SUP: 1\n"),
        ([[{"item": "green tea", "amount": 2.5}]], "@CONVERTED_FROM_TEXT\n@ITEM=1=green tea\n1 #UTIL: 2.5\n"),
    ],
)
def test_spmf_text(tmp_path, baskets, text):
    miner = Miner()
    miner.update(baskets)
    write_table(miner.query(min_support=1, min_utility=0).itemsets(), tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text() == text


def test_rules_in_the_columns_of_mlxtend():
    miner = Miner()
    miner.update([["tea", "jam"], ["tea"], ["tea", "jam"], ["oil"]])
    rows = miner.query(min_support=2).rules().to_mlxtend().to_dict("records")
    assert (rows[0].pop("antecedents"), rows[0].pop("consequents")) == ({"tea"}, {"jam"})
    assert rows[0] == pytest.approx(
        {
            "antecedent support": 0.75,
            "consequent support": 0.5,
            "support": 0.5,
            "confidence": 2 / 3,
            "lift": 4 / 3,
            "leverage": 0.125,
            "conviction": 1.5,
            "utility": 4,
            "count": 2,
        }
    )
    assert rows[1]["conviction"] == float("inf")
