import pytest

from stream_miner import InputError, OptionError
from stream_miner.broker import pace
from stream_miner.formats.rows import RowReader

BASKETS = RowReader(4).build([{"items": ["tea"], "time": second} for second in (0, 0, 60, 30, 180)]).baskets


@pytest.mark.parametrize(
    ("text", "expected"),
    [("60x", [(0, 2), (1, 1), (0.5, 1), (3, 1)]), ("20/s", [(0, 2), (0.1, 1), (0.1, 1), (0.2, 1)])],
)
def test_baskets_wait_for_their_moment(monkeypatch, text, expected):
    waits = []
    monkeypatch.setattr(pace.time, "monotonic", lambda: 0)
    monkeypatch.setattr(pace.time, "sleep", waits.append)
    assert [(waits[-1], len(part)) for part in pace.Pace(text).replay([BASKETS[:3], BASKETS[3:]])] == expected


def test_a_pace_that_cannot_be_kept_is_refused():
    with pytest.raises(OptionError, match="such as 500/s"):
        pace.Pace("fast")
    with pytest.raises(InputError, match="needs a time"):
        next(pace.Pace("2x").replay([RowReader(4).build([["tea"]]).baskets]))
