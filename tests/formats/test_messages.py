import json
from datetime import UTC, datetime
from decimal import Decimal

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st
from records import FUZZ, NOW, Record, mutations

from stream_miner import Miner
from stream_miner.formats import columnar
from stream_miner.formats.messages import decode
from stream_miner.formats.rows import RowReader
from stream_miner.formats.values import ItemCodes

BASKET = {
    "id": "536365",
    "time": "2026-03-01T08:26:00+01:00",
    "group": "store-7",
    "unknown": {"ignored": [1]},
    "items": [
        {"item": "85123A", "quantity": 6, "price": 2.55, "label": "Heart"},
        {"item": " 71053 ", "amount": "20.34"},
        {"item": 71053, "amount": 0.00005},
        {"item": "", "amount": 5},
    ],
}
READ = (
    {"85123A": Decimal("15.3"), "71053": Decimal("20.34")},
    "536365",
    "store-7",
    datetime(2026, 3, 1, 7, 26, tzinfo=UTC),
    False,
)


def decoded(*values, prices=None):
    encoded = [json.dumps(value).encode() if isinstance(value, dict) else value for value in values]
    return decode([Record(value, offset) for offset, value in enumerate(encoded)], RowReader(4, prices))


COLUMNAR = columnar.pack(decoded(BASKET, {"items": [{"item": "oil", "quantity": -1}]}).baskets)


def test_json_msgpack_and_columns_read_alike_and_in_order():
    result = decoded(BASKET, msgpack.packb({"baskets": [BASKET]}), None, COLUMNAR, {"items": ["tea"]})
    received = datetime.fromtimestamp(NOW, UTC)
    others = [({"oil": 1}, None, None, received, True), ({"tea": 1}, None, None, received, False)]
    assert list(result.baskets) == [READ, READ, READ, *others]
    assert result.origins.tolist() == [[0, 0], [1, 0], [3, 0], [3, 1], [4, 0]]
    assert (result.rejections, result.skipped_lines, result.baskets.labels) == ([], 2, {"85123A": "Heart"})


def test_json_numbers_are_exact():
    [basket] = decoded(b'{"items": [{"item": "tea", "amount": 0.000050000000000000000001}]}').baskets
    assert basket.amounts == {"tea": Decimal("0.0001")}


def test_a_price_table_fills_in_lines_with_no_money():
    message = {"items": ["tea", {"item": "tea", "quantity": 2}, {"item": "jam", "amount": 1}]}
    result = decoded(message, {"items": ["oil"]}, prices={"tea": Decimal("1.5")})
    assert [basket.amounts for basket in result.baskets] == [{"tea": Decimal("4.5"), "jam": 1}]
    assert "no item 'oil'" in result.rejections[0].reason


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ({}, "needs `items`"),
        ({"items": "tea"}, "needs `items`"),
        ({"items": []}, "no items"),
        ({"items": [True]}, "must be a string"),
        ({"items": [["tea"]]}, "list or a map"),
        ({"items": ["x" * 1001]}, "limit is 1,000"),
        ({"items": ["x"] * 50_001}, "limit is 50,000"),
        ({"items": ["tea", {"item": "jam", "amount": 1}]}, "no amount or price"),
        ({"items": [{"item": "tea", "amount": float("nan")}]}, "not a number"),
        ({"items": [{"item": "tea", "price": "-Infinity"}]}, "not a number"),
        ({"items": [{"item": "tea", "amount": True}]}, "not a number"),
        ({"items": [{"item": "tea", "amount": "1e999999999999"}]}, "too many digits"),
        ({"items": [{"item": "tea", "amount": "2e14"}] * 2}, "overflow"),
        ({"items": ["tea"], "time": "yesterday"}, "RFC 3339"),
        ({"items": ["tea"], "time": NOW * 1000}, "Unix seconds"),
        ({"items": ["tea"], "time": NOW + 3 * 86_400}, "after the record's timestamp"),
    ],
)
def test_a_bad_basket_costs_no_other(bad, reason):
    result = decoded(msgpack.packb({"baskets": [BASKET, bad, BASKET]}))
    assert list(result.baskets) == [READ, READ]
    [(message, position, text)] = result.rejections
    assert (message, position) == (0, 1)
    assert reason in text


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b"", "not valid JSON"),
        (b'{"items": ["\xff"]}', "not valid JSON"),
        (b'{"items": [{"item": "tea", "amount": NaN}]}', "not valid JSON"),
        (b'["tea"]', "must be an object"),
        (b'{"items":' + b"[" * 100_000, "nested too deeply"),
        (b"\x81\xa1a" * 100_000, "nested too deeply"),
        (b"\x81\xa5items\xdd\xff\xff\xff\xff", "not valid msgpack"),
        (b" " * (4 * 2**20 + 1), "the limit is"),
        (msgpack.packb(msgpack.unpackb(COLUMNAR) | {"places": 2}), "decimal places"),
        (msgpack.packb(msgpack.unpackb(COLUMNAR) | {"names": ["a"]}), "no name"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_message_is_refused_whole(value, reason):
    [(message, position, text)] = decoded(value).rejections
    assert (message, position) == (0, None)
    assert reason in text


KEYS = st.sampled_from(
    ["items", "item", "baskets", "amount", "quantity", "price", "time", "id", "group", "label"]
)
SCALARS = st.one_of(
    st.none(), st.booleans(), st.integers(-(2**63), 2**63), st.floats(), st.text(), st.binary()
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4)
)
LINES = st.lists(
    st.fixed_dictionaries(
        {"item": st.text()}, optional=dict.fromkeys(["amount", "quantity", "price", "label"], SCALARS)
    )
)
BASKETS = st.fixed_dictionaries({"items": LINES}, optional=dict.fromkeys(["time", "id", "group"], VALUES))
FIELDS = st.dictionaries(st.sampled_from(sorted(msgpack.unpackb(COLUMNAR))), VALUES, max_size=2)


@FUZZ
@given(
    st.one_of(
        st.one_of(VALUES, BASKETS, FIELDS.map(lambda fields: msgpack.unpackb(COLUMNAR) | fields)).map(
            msgpack.packb
        ),
        *map(mutations, [json.dumps(BASKET).encode(), msgpack.packb(BASKET), COLUMNAR]),
    )
)
def test_any_message_is_either_mined_or_rejected(value):
    result = decoded(BASKET, value)
    assert result.baskets[0] == READ
    assert all(rejection.message == 1 and rejection.reason for rejection in result.rejections)
    miner = Miner()
    miner.update(columnar.unpack(msgpack.unpackb(columnar.pack(result.baskets[-1:])), 4, ItemCodes()))
    assert list(next(miner.baskets())) == list(result.baskets[-1:])
