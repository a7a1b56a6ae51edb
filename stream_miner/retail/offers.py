"""What to offer for a cart, from the baskets that the graph's vertices list for its items.

Each item of the cart gives every other a confidence, in which a basket weighs more if it is
like the cart, short and recent. An offer's score is the sum of its cubed confidences, so one
strong tie beats many weak ones; a rare item's word counts for more, and a best seller's less.
"""

from array import array
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from stream_miner.engine.admission import Stored
from stream_miner.engine.arrays import Codes, Floats, Int64s, starts_of
from stream_miner.engine.compiled import kernel
from stream_miner.engine.core import Core
from stream_miner.engine.window import Mark
from stream_miner.errors import InputError

MAX_CART, MAX_OFFERS = 2_000, 100
# Chosen by hiding items from real baskets: see docs/performance.md.
_CART_ITEMS = 60  # the rarest, which say the most
_RECENT_BASKETS = 1_000  # of each item
_LINES = 600_000  # the most that one answer reads
_DOUBT = 30  # baskets' worth of evidence against, so that an item seen twice proves little
_HALF_LIFE = 2  # in windows
_POPULARITY_POWER = -0.3


class Offer(NamedTuple):
    item: str
    label: str | None
    reason: str
    partner: str | None  # the item of the cart that it goes with most; None for a best seller
    together: int  # the baskets that hold both, or for a best seller that hold it
    confidence: float  # their share of the partner's baskets, or of all


class Offers:
    """Answers for the window as it was. If `detached`, from any thread and while the window moves on."""

    def __init__(self, core: Core, detached: bool = False) -> None:
        window, dictionary = core.window, core.window.dictionary
        self.mark: Mark = window.mark
        self._bitmaps, self._stored, self._baskets = core.bitmaps.filled(), window.stored, core.counted
        arrived = window.mark.arrived
        self._counts = window.ledger.counts.copy()
        self._is_sale = window.stored.live[:arrived] & ~window.stored.details["is_return"][:arrived]
        self._others = BitMap(array("I", (~self._is_sale).nonzero()[0].astype(np.uint32).tobytes()))
        self._names = list(dictionary.names) if detached else dictionary.names
        self._codes: Mapping[str, int] = dict(dictionary.codes) if detached else dictionary.codes
        self._labels: Mapping[str, str] = dict(dictionary.labels) if detached else dictionary.labels

    def for_cart(self, cart: Iterable[str], count: int = 5, exclude: Iterable[str] = ()) -> list[Offer]:
        if isinstance(cart, str) or isinstance(exclude, str):
            raise InputError("a cart must be a list of items")
        held, barred = (self._known(names) for names in (cart, exclude))
        if type(count) is not int or not 1 <= count <= MAX_OFFERS:
            raise InputError(f"ask for 1 to {MAX_OFFERS} offers, not {count!r}")
        clues = sorted(held, key=lambda item: (self._counts[item], self._names[item]))[:_CART_ITEMS]
        sales = {item: self._sales(item) for item in clues}
        chosen = self._best(*self._votes(sales), count, held | barred) if sales else []
        offers = [self._with_partner(item, sales) for item in chosen]
        if len(offers) < count:
            sold = self._counts.nonzero()[0]
            rest = self._best(sold, self._counts[sold], count - len(offers), {*held, *barred, *chosen})
            offers += map(self._as_best_seller, rest)
        return offers

    def _known(self, names: Iterable[str]) -> set[int]:
        if len(given := list(names)) > MAX_CART:
            raise InputError(f"a cart has {len(given):,} items, and the limit is {MAX_CART:,}")
        codes = (self._codes.get(str(name).strip(), len(self._counts)) for name in given)
        return {code for code in codes if code < len(self._counts) and self._counts[code]}

    def _sales(self, item: int) -> BitMap:
        baskets = self._bitmaps[item] - self._others
        baskets.remove_range(len(self._is_sale), 2**32)
        return baskets

    def _votes(self, sales: Mapping[int, BitMap]) -> tuple[Int64s, Floats]:
        lists = [np.frombuffer(bitmap[-_RECENT_BASKETS:].to_array(), np.uint32) for bitmap in sales.values()]
        rarities = np.log1p(self._baskets / self._counts[list(sales)])
        starts, listed = starts_of(np.array(list(map(len, lists)))), np.concatenate(lists)
        baskets, places = np.unique(listed, return_inverse=True)
        sizes = self._stored.starts.take(baskets + 1) - self._stored.starts.take(baskets)
        ages = len(self._is_sale) - baskets.astype(np.int64)
        likeness = np.bincount(places, rarities.repeat(np.diff(starts)))
        weights = likeness**2 / sizes * 0.5 ** (ages / (_HALF_LIFE * self._baskets))
        shares, scores = np.zeros((2, len(self._counts)), np.float32)
        touched = np.empty(len(scores) + 1, np.uint32)
        _vote(self._stored, starts, listed, weights.take(places), rarities**2, shares, scores, touched)
        items = (scores > 0).nonzero()[0]
        return items, scores[items] * self._counts[items] ** _POPULARITY_POWER

    def _best(self, items: Int64s, scores: Floats | Int64s, count: int, barred: set[int]) -> list[int]:
        if (wanted := count + len(barred)) < len(scores):
            near_top = scores >= np.partition(scores, -wanted)[-wanted]
            items, scores = items[near_top], scores[near_top]
        ranked = sorted(
            zip((-scores).tolist(), map(self._names.__getitem__, items.tolist()), items.tolist(), strict=True)
        )
        return [item for _, _, item in ranked if item not in barred][:count]

    def _with_partner(self, item: int, sales: Mapping[int, BitMap]) -> Offer:
        shared = {
            other: baskets.intersection_cardinality(self._bitmaps[item]) for other, baskets in sales.items()
        }
        # A partner that was sold once or twice proves little, so its share is held back.
        partner = max(shared, key=lambda other: shared[other] / (len(sales[other]) + 5))
        together, baskets, name = shared[partner], len(sales[partner]), self._names[partner]
        reason = f"in {together:,} of the {baskets:,} baskets with {self._labels.get(name, name)}"
        return self._offer(item, reason, name, together, together / baskets)

    def _as_best_seller(self, item: int) -> Offer:
        count = int(self._counts[item])
        return self._offer(item, f"a best seller, in {count:,} baskets", None, count, count / self._baskets)

    def _offer(self, item: int, reason: str, partner: str | None, together: int, confidence: float) -> Offer:
        name = self._names[item]
        return Offer(name, self._labels.get(name), reason, partner, together, confidence)


@kernel
def _vote(
    stored: Stored,
    starts: Int64s,
    baskets: Codes,
    weights: Floats,
    says: Floats,
    shares: NDArray[np.float32],
    scores: NDArray[np.float32],
    touched: Codes,
) -> None:
    """Each clue reads its baskets from the latest back, as far as its part of the lines allows."""
    for clue in range(len(says)):
        found, total, read, place = 0, 0.0, 0, starts[clue + 1]
        while place > starts[clue] and read < _LINES // len(says):
            place -= 1
            items = stored.items[stored.starts[baskets[place]] : stored.starts[baskets[place] + 1]]
            total, read = total + weights[place], read + len(items)
            for item in items:
                touched[found] = item
                found += shares[item] == 0
                shares[item] += weights[place]
        total *= 1 + _DOUBT / (starts[clue + 1] - place)
        for item in touched[:found]:
            scores[item] += says[clue] * (shares[item] / total) ** 3
            shares[item] = 0
