"""Every layout and container gives the same baskets, whole or in parts."""

import json
import random
from datetime import UTC, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest

from stream_miner import InputError, Miner, read_baskets
from stream_miner.formats.files import sheets, tables, texts
from stream_miner.formats.files.reader import stream_baskets
from stream_miner.formats.files.settings import Reading

BASKETS = [{"tea", "jam"}, {"jam"}, {"tea", "oil", "jam"}]
TABLE = pl.DataFrame(
    {
        "Order ID": [1, 1, 2],
        "SKU": ["007", "jam", "jam"],
        "Amount": [1.1, 2.0, 0.35],
        "Date": [datetime(2026, 3, 1, 8, 30)] * 3,
    }
)


def items(baskets):
    return [set(basket.amounts) for basket in baskets]


@pytest.fixture
def read(tmp_path):
    def read(*contents, name="sales.csv", **options):
        paths = [tmp_path / f"{number}-{name}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_text(content)
        return read_baskets(*paths, **options)

    return read


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("tea,jam\njam\ntea,oil,jam\n", "sales.csv"),
        ("tea;jam;\njam;;\n;;\ntea;oil;jam", "sales.csv"),
        ("Item(s),Item 1,Item 2,Item 3\n2,tea,jam,\n1,jam,,\n3,tea,oil,jam\n", "sales.csv"),
        (",tea,jam,oil\n0,TRUE,TRUE,FALSE\n1,FALSE,TRUE,FALSE\n2,TRUE,TRUE,TRUE\n", "sales.csv"),
        ("Flags\n\ntea,jam,oil,order\n1,1,0,a\n0,1,,b\n1,1,1,c\n", "sales.csv"),
        ("tea jam\njam\ntea oil jam\n", "sales.dat"),
        ("".join(json.dumps({"items": sorted(basket)}) + "\n" for basket in BASKETS), "sales.jsonl"),
        ("basket,item\n1,tea\n2,jam\n3,tea\n3,oil\n1,jam\n3,jam\n", "sales"),
    ],
)
def test_each_layout_is_recognised(read, content, name):
    assert items(read(content, name=name)) == BASKETS


def test_records_and_the_choice_shown(read, caplog):
    caplog.set_level("INFO")
    baskets = read("id,age,city\n7,30,Paris\n8,,Rome\n", layout="records", basket="id")
    assert [(each.id, set(each.amounts)) for each in baskets] == [
        ("7", {"age=30", "city=Paris"}),
        ("8", {"city=Rome"}),
    ]
    assert "column=value, with basket=id" in caplog.text


def test_one_hot_quantities_take_prices(read, tmp_path):
    (prices := tmp_path / "prices.csv").write_text("Item;Price\ntea;1,50\njam;2\n")
    assert read("tea,jam\n2,0\n", layout="one-hot", prices=prices)[0].amounts == {"tea": 3}
    with pytest.raises(InputError, match="line 3, column 'jam': 'some' is not true, false or a quantity"):
        read("tea,jam\n2,0\n1,some\n", layout="one-hot")


def test_every_container(tmp_path, cli):
    TABLE.write_csv(tmp_path / "sales.csv")
    TABLE.write_parquet(tmp_path / "sales [1].parquet")
    TABLE.write_excel(tmp_path / "sales.xlsx", position="B3")
    with_gaps = TABLE.to_pandas().astype({"Order ID": float})
    frames = [TABLE, TABLE.lazy(), TABLE.to_arrow(), with_gaps]
    moment = datetime(2026, 3, 1, 8, 30, tzinfo=UTC)
    for source in [*tmp_path.iterdir(), *frames]:
        assert list(read_baskets(source)) == [
            ({"007": Decimal("1.1"), "jam": 2}, "1", None, moment, False),
            ({"jam": Decimal("0.35")}, "2", None, moment, False),
        ], source
    for frame in frames:
        (miner := Miner()).update(frame)
        assert miner.totals([["jam"]])[0].utility == Decimal("2.35")


def test_frames_of_lists_flags_and_mixed_codes():
    flags = pd.DataFrame([{name: name in basket for name in ("tea", "jam", "oil")} for basket in BASKETS])
    lists = pl.DataFrame({"items": list(map(sorted, BASKETS))})
    assert items(read_baskets(flags)) == items(read_baskets(lists)) == BASKETS
    assert items(read_baskets(pd.DataFrame({"basket": [1, 1], "item": [7, "7A"]}))) == [{"7", "7A"}]


def test_a_workbook_of_several_sheets_needs_a_choice(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "sales.xlsx") as book:
        TABLE.to_pandas().to_excel(book, sheet_name="May")
        TABLE.to_pandas()[:1].to_excel(book, sheet_name="June")
    with pytest.raises(InputError, match=r"--sheet. It has 'May', 'June'"):
        read_baskets(path)
    assert len(read_baskets(path, sheet="June")) == 1


@pytest.mark.parametrize(
    ("spelt", "amounts"),
    [
        (["1.234,50 €", "1.234"], ["1234.5", 1234]),
        (["$1,234.50", "1,234", "1.234"], ["1234.5", 1234, "1.234"]),
        (["1 234,5", "12-", "(3)", "-EUR 4", "1e2"], ["1234.5", -12, -3, -4, 100]),
        (["1'234.50", "12,34,567.00", ".5", "0,125"], ["1234.5", 1234567, "0.5", "0.125"]),
    ],
)
def test_spellings_of_money(read, spelt, amounts):
    table = "basket|item|amount\n" + "".join(f"{n}|tea|{text}\n" for n, text in enumerate(spelt))
    assert [each.amounts["tea"] for each in read(table)] == list(map(Decimal, amounts))


@pytest.mark.parametrize(
    ("spelt", "options"),
    [
        (["03/04/2026 15:05", "13/04/2026"], {}),
        (["4/3/26 3:05 PM", "4/13/26"], {}),
        (["03.04.2026 15:05:00"], {"date_order": "dmy"}),
        (["Fri, 3rd April 2026 17:05 +0200"], {}),
        (["Apr 3, 2026 3:05:00 p.m."], {}),
        (["2026-04-03 16:05"], {"timezone": "Europe/London"}),
        (["2026-04-03 16:05:00"], {"timezone": "Europe/London"}),
        (["1775228700"], {}),
        (["46115.628472222"], {"time_format": "excel"}),
    ],
)
def test_spellings_of_time(read, spelt, options):
    table = "basket|item|time\n" + "".join(f"{n}|tea|{text}\n" for n, text in enumerate(spelt))
    assert read(table, **options)[0].time == datetime(2026, 4, 3, 15, 5, tzinfo=UTC)


def test_a_typed_quote_is_text(read):
    assert items(read('basket,item\n1,12" pizza\n2,tea\n2,9" pizza\n')) == [
        {'12" pizza'},
        {"tea", '9" pizza'},
    ]


def test_reused_ids(read):
    days = "basket,item,date\n1,tea,2026-03-01\n1,jam,2026-03-05\n"
    assert (len(read(days, ids_repeat="daily")), len(read(days, ids_repeat="never"))) == (2, 1)
    assert len(read("Store,basket,item\neast,1,tea\nwest,1,jam\n")) == 2
    files = "basket,item\n1,tea\n", "item,basket\njam,1\n"
    assert (len(read(*files, ids_repeat="per-file")), len(read(*files, ids_repeat="never"))) == (2, 1)
    with pytest.raises(InputError, match=r"0-sales.csv, line 2: .*--ids-repeat per-file"):
        read(*files)
    with pytest.raises(InputError, match=r"only one of .* has money"):
        read(files[0], "basket,item,amount\n2,tea,1\n")


@pytest.mark.parametrize("name", ["sales.csv", "sales.parquet"])
def test_reading_in_parts_gives_the_same_baskets_however_far_apart_their_lines(tmp_path, monkeypatch, name):
    rng, path = random.Random(0), tmp_path / name
    rows = [(number // 4, f"i\n{rng.randrange(9)}", "1,250", "03/04/2026") for number in range(400)]
    rng.shuffle(rows)
    table = pl.DataFrame(
        [*rows, (999, "i", "2,5", "13/04/2026")], ["basket", "item", "amount", "date"], orient="row"
    )
    (table.write_csv if name.endswith("csv") else table.write_parquet)(path)
    whole = list(read_baskets(path))
    monkeypatch.setattr(texts, "BLOCK_LETTERS", 300)
    for module in (sheets, tables):
        monkeypatch.setattr(module, "ROWS_AT_ONCE", 30)
    parts = list(stream_baskets([path], Reading()))
    assert len(parts) > 3
    assert [basket for part in parts for basket in part] == whole == list(read_baskets(path))
    assert sum(whole[0].amounts.values()) == 5


def test_a_bad_json_line_is_located(read):
    with pytest.raises(InputError, match="line 3: 'x' is not a number"):
        read('["a"]\n\n{"items": [{"item": "a", "amount": "x"}]}\n', name="sales.jsonl")
