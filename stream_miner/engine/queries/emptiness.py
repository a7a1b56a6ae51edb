"""Why a result has no rows: the filter that, lifted alone, would let some through."""

from collections.abc import Callable
from contextlib import suppress

from stream_miner.engine.options import Options
from stream_miner.engine.results import Itemsets
from stream_miner.errors import LimitError

_PROBE = {"top": 1, "max_work": 50_000_000, "max_results": 100_000}
_LIFTED: dict[str, object] = {
    "min_utility": None,
    "min_support": 1,
    "min_length": 1,
    "include": (),
    "exclude": (),
}
_LIFTED |= {"min_by_level": (), "min_lift": None, "max_basket_share": None, "closed": False, "maximal": False}


def why_no_itemsets(options: Options, baskets: int, mine: Callable[..., Itemsets]) -> str:
    if not baskets:
        return "the window has no sales"
    shown = options.shown()
    spelt_out = _LIFTED | {"max_length": None} | shown
    filters = {
        name: f"{name} {shown[name]}" for name in _LIFTED if name in shown and shown[name] != _LIFTED[name]
    }
    for name, text in filters.items():
        with suppress(LimitError):
            if len(best := mine(**spelt_out | _PROBE | {name: _LIFTED[name]})):
                totals = f"utility {best[0].utility} and count {best[0].count}"
                return f"{text} leaves none; without it, the best has {totals}"
    return f"together, {' and '.join(filters.values())} leave none"


def why_no_rules(options: Options, itemsets: Itemsets) -> str:
    if len(itemsets.items.items) == len(itemsets):
        return "no itemset has two items or more"
    shown = options.shown()
    filters = [
        f"{name} {shown[name]}" for name in ("min_confidence", "min_lift", "drop_redundant") if name in shown
    ]
    return f"{' with '.join(filters)} leaves none"
