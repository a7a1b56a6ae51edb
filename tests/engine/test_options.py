import pytest

from stream_miner import Miner, OptionError
from stream_miner.engine.options import Options

RULES = {"min_confidence": "0.1", "max_consequent": 1}
EXPLORING = {"by": "utility", "top": 50, "min_length": 2, "max_length": 3, "min_support": 10}


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ({}, EXPLORING),
        ({"min_support": "1%"}, EXPLORING | {"min_support": "1%"}),
        ({"min_length": 4}, EXPLORING | {"min_length": 4, "max_length": 4}),
        ({"max_length": 1}, EXPLORING | {"min_length": 1, "max_length": 1}),
        ({"min_utility": "0.03%"}, {"by": "utility", "min_utility": "0.03%", "min_length": 1}),
        ({"by": "support", "min_support": 5}, {"by": "support", "min_support": 5, "min_length": 1}),
    ],
)
def test_defaults_yield_to_explicit_options(given, shown):
    assert Options.parse(given).shown() == shown | RULES
    assert Options.parse(shown).shown() == shown | RULES


@pytest.mark.parametrize(("written", "count"), [(10, 10), ("1%", 2), (0.01, 2), ("0.55", 110), ("100%", 200)])
def test_support_is_a_count_or_a_share(written, count):
    assert Options.parse({"min_support": written}).min_support.least(200) == count


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"min_support": "1.0"}, "ambiguous"),
        ({"min_support": 1.0}, "ambiguous"),
        ({"min_support": "2.5"}, "count of baskets"),
        ({"min_utility": "nan"}, "not a number"),
        ({"min_utility": "1e999999999"}, "too many digits"),
        ({"min_utility": "120%"}, "0% to 100%"),
        ({"min_confidence": 50}, "from 0 to 1"),
        ({"top": 0}, "at least 1"),
        ({"min_length": 3, "max_length": 2}, "above max_length"),
        ({"include": "tea", "exclude": ["tea"]}, "both"),
        ({"min_suport": 1}, "did you mean min_support"),
        ({"by": "lift"}, "utility or support"),
    ],
)
def test_bad_options_are_named(given, message):
    with pytest.raises(OptionError, match=message):
        Miner().query(**given)


@pytest.mark.parametrize("window", ["0", "-5", "28 days", "0d", 2.5])
def test_bad_windows_are_refused(window):
    with pytest.raises(OptionError, match="window must be"):
        Miner(window)
