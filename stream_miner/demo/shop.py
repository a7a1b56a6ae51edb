"""An invented grocer, whose planted bundles rise and fade one after another."""

import math
import random
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

PRICES = {
    "milk": "1.15", "bread": "1.40", "bananas": "0.95", "eggs": "2.30", "apples": "1.80",
    "butter": "2.20", "potatoes": "1.25", "onions": "0.85", "yoghurt": "1.10", "carrots": "0.60",
    "rice": "1.55", "tea": "2.10", "orange juice": "1.95", "cheddar": "3.20", "tomatoes": "1.35",
    "crisps": "1.50", "porridge oats": "1.20", "chicken thighs": "4.10", "washing-up liquid": "1.30",
    "lentils": "1.45", "spinach": "1.60", "jam": "1.90", "spaghetti": "1.05", "pesto": "2.60",
    "parmesan": "4.40", "charcoal": "6.50", "burgers": "4.75", "burger buns": "1.50",
    "coffee beans": "7.20", "croissants": "2.40", "oat milk": "1.85", "tortillas": "1.70",
    "avocados": "2.25", "salsa": "2.00", "red wine": "8.50", "brie": "3.60", "crackers": "1.65",
    "salmon": "6.80", "asparagus": "2.90", "lemons": "0.90",
}  # fmt: skip
BUNDLES = [
    ("spaghetti", "pesto", "parmesan"),
    ("charcoal", "burgers", "burger buns"),
    ("coffee beans", "croissants", "oat milk"),
    ("tortillas", "avocados", "salsa"),
    ("red wine", "brie", "crackers"),
    ("salmon", "asparagus", "lemons"),
]
BASKETS_PER_DAY = 2_000
DAYS_PER_BUNDLE = 6
_PEAK_SHARE = 0.12
_STORES = ["harbour", "old-town", "station"]


def bundle_share(bundle: int, day: float) -> float:
    """The share of baskets that hold a bundle: a bell around its turn, which comes round again."""
    cycle = DAYS_PER_BUNDLE * len(BUNDLES)
    distance = (day - bundle * DAYS_PER_BUNDLE + cycle / 2) % cycle - cycle / 2
    return _PEAK_SHARE * math.exp(-((2 * distance / DAYS_PER_BUNDLE) ** 2))


def sales(seed: int = 0) -> Iterator[dict[str, Any]]:
    """Baskets in the form of input messages, without end."""
    rng, products = random.Random(seed), list(PRICES)
    popularity = list(accumulate(1 / (place + 4) for place in range(len(products))))
    number = 0
    while True:
        day = number / BASKETS_PER_DAY
        items = rng.choices(products, cum_weights=popularity, k=rng.randint(1, 5))
        for place, bundle in enumerate(BUNDLES):
            if rng.random() < bundle_share(place, day):
                items += [item for item in bundle if rng.random() < 0.9]
        yield {
            "id": str(number),
            "group": rng.choice(_STORES),
            "items": [
                {"item": item, "quantity": rng.choice([1, 1, 2]), "price": PRICES[item]} for item in items
            ],
        }
        number += 1
