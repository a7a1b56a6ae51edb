import gzip
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from stream_miner import InputError, read_baskets

CLEAN = """\
InvoiceNo,StockCode,Description,Quantity,UnitPrice,InvoiceDate
7,007,Tea,2,1.25,2026-03-01 08:30:00
8,NA,"Jam, red",-1,3.10,2026-03-01 09:00:00
7, 7 ,Oil,1,0.00005,2026-03-01 08:26:00
7,007,Tea,1,0.00015,2026-03-01 08:31:00
"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="sales.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_baskets(tmp_path / name, **options)

    return read


def test_lines_become_baskets(read):
    baskets = read(CLEAN)
    assert list(baskets) == [
        ({"007": Decimal("2.5002"), "7": 0}, "7", None, datetime(2026, 3, 1, 8, 26, tzinfo=UTC), False),
        ({"NA": Decimal("-3.1")}, "8", None, datetime(2026, 3, 1, 9, tzinfo=UTC), True),
    ]
    assert baskets.labels == {"007": "Tea", "NA": "Jam, red", "7": "Oil"}
    assert list(baskets[1:]) == list(baskets[::-1][:1]) == [baskets[-1]]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (gzip.compress(CLEAN.encode()), "sales.csv.gz"),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), "SALES.CSV"),
        ("\n" + CLEAN.replace("\n", "\n\n") + ",,,,,\n", "sales.csv"),
        (CLEAN.replace(",", "\t").replace("\t red", ", red"), "sales.tsv"),
        (CLEAN.replace(",", ";").replace("; red", ", red"), "sales.csv"),
        (CLEAN.replace(",", ";").replace("; red", ", red").replace(".", ","), "sales.txt"),
        ("Sales, March\nExported by till 4\n\n" + CLEAN, "sales.csv"),
        ("sep=,\n" + CLEAN.replace("\n", "\r"), "sales.csv"),
        (CLEAN.replace("\n8,", "\n" + CLEAN.splitlines()[0] + "\n\0008,"), "sales.csv"),
        (CLEAN.replace("1.25", "£1.25").replace("-1,3.10", "(1),3.10 £"), "sales.csv"),
        (CLEAN.replace("2026-03-01 0", "1 Mar 2026 ").replace(":00\n", " AM\n"), "sales.csv"),
        (CLEAN.replace("2026-03-01 ", "2026/03/01 ").replace(":00\n", "+00:00\n"), "sales.csv"),
        (CLEAN.replace(",", ", ").replace(",  red", ", red"), "sales.csv"),
    ],
)
def test_a_file_saved_another_way_reads_the_same(read, content, name):
    assert list(read(content, name)) == list(read(CLEAN))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("basket,item,amount\n1,tea,1\n1,jam,two\n", "line 3: 'two' is not a number"),
        ('basket,item,amount\n1,"t\nea",1\n1,,1\n1,jam,\n', "line 5: the line has no amount"),
        ("basket,item,amount\n1,tea,inf\n", "line 2: 'inf' is not a number"),
        ("basket,item,amount\n1,tea,1e30\n", "line 2: .*overflow"),
        ("basket,item\n1,tea\n,jam\n", "line 3: the line has no basket"),
        ("basket,item,time\n1,tea,03/04/2026\n", "line 2: .*--date-order"),
        ("basket,item,time\n1,tea,46082.5\n", "line 2: .*--time-format"),
        ("basket,thing\n1,tea\n", "name --basket and --item.*'thing'"),
        ("basket,qty,thing\n1,1,tea\n", "name the item column with --item.*'thing'"),
        ("basket,item,amount\n1,tea,1\n1,jam, red,2\n", "line 3: it has 4 cells"),
        ('basket,item\n1,tea\n1,"jam\n2,oil\n', "line 3: a quote is opened and never closed"),
        ('basket,item\n1,"jam\n2,oil\n3,"tea"\n', "line 2: a quote is opened and never closed"),
        ("basket;item;amount\n1;tea;1.250\n", "line 2: .*--decimal"),
        ('basket,item,amount\n1,tea,"1,250"\n', "line 2: .*--decimal"),
        ("basket,item,amount\n1,tea,£1\n1,jam,€1\n", "is in [£€], and other amounts are in"),
        ("basket,item\n1,5.01235E+12\n", "line 2: .*a spreadsheet has rounded"),
        ("basket,item,date\n1,tea,2026-03-01\n1,jam,2026-03-05\n", "line 2: .*--ids-repeat daily"),
        ("Sales in May\n\ntea,jam\njam\ntea,oil,jam\n", "line 1: .*--skip-lines 2"),
        ("age,city\n30,Paris\n41,Rome\n", "--layout"),
        ("basket,item\n1,tea\n".encode("utf-16"), "--encoding"),
        ("basket,item,Qty,Quantity\n1,tea,1,1\n", "choose with --quantity"),
        ("basket,item\n1,thé\n".encode("cp1252"), "line 2: it is not UTF-8 text: give its --encoding"),
        ("", "is empty"),
    ],
)
def test_a_bad_table_stops_with_the_place_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_line_with_no_item_is_reported(read, caplog):
    assert len(read("basket,item\n1,tea\n\n2, \n")) == 1
    assert "Skipped 1 line(s) with no item" in caplog.text
    assert "line 4" in caplog.text


def test_a_header_alone_is_no_baskets(read):
    assert len(read(CLEAN.splitlines()[0])) == len(read("", "empty.txt")) == 0


def test_groups_zones_formats_and_prices(read, tmp_path):
    (tmp_path / "prices.csv").write_text("item,price\ntea,1.5\n")
    table = "store,basket,item,qty,Date,Time\neast,1,tea,2,01/07/2026,12:00\nwest,1,tea,1,01/07/2026,13:00\n"
    options = {"timezone": "Europe/Paris", "time_format": "%d/%m/%Y %H:%M", "prices": tmp_path / "prices.csv"}
    assert [
        (each.group, each.amounts["tea"], each.time.hour) for each in read(table, group_by="store", **options)
    ] == [
        ("east", 3, 10),
        ("west", Decimal("1.5"), 11),
    ]
    with pytest.raises(InputError, match="line 3: the price table has no item 'jam'"):
        read("basket,item\n1,tea\n1,jam\n", prices=tmp_path / "prices.csv")


def test_spmf_and_fimi(read):
    baskets = read("@ITEM=1=Tea = Assam\n# note\n1 2  1:3.5:1 -2 2.5 \n\n3:4:4\n", "sales.txt")
    assert [each.amounts for each in baskets] == [{"1": Decimal("3.5"), "2": -2}, {"3": 4}]
    assert (baskets.labels, baskets.has_money) == ({"1": "Tea = Assam"}, True)
    baskets = read("1 2 \n2\n", "sales.dat")
    assert ([each.amounts for each in baskets], baskets.has_money) == ([{"1": 1, "2": 1}, {"2": 1}], False)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1:1:1\n1 2:3:3\n", "line 2: 2 items, but 1 amounts"),
        ("1:1:1\n#\n2\n", "line 3: expected `items:total:amounts`"),
        ("1:1:1\n2 3:1:1 x\n", "line 2: 'x' is not a number"),
    ],
)
def test_bad_spmf_stops_with_the_line(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, "sales.txt")
