"""An invented town, as in the paper's experiment: a mesh of shops, planted routes, and baskets that drift."""

import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

SIDE, METRES_APART = 6, 600
CLUSTERS, ROUTES_EACH, ROUTE_LENGTH = 4, 2, 3
DAYS_PER_BUNDLE = 14
_KINDS = [
    "bakery",
    "grocer",
    "gym",
    "cafe",
    "books",
    "pharmacy",
    "market",
    "cinema",
    "garden",
    "toys",
    "bar",
    "deli",
]
_PRODUCTS, _STRAYING, _START = 60, 0.1, datetime(2026, 1, 5, 9, tzinfo=UTC)
_DEGREE_METRES = 111_195


@dataclass(frozen=True)
class Town:
    landmarks: pl.DataFrame  # location, category, lat, lon
    visits: pl.DataFrame  # those, and user and time
    sales: pl.DataFrame  # basket, user, location, time, item, amount
    cluster_of: dict[str, int]
    routes: list[list[list[str]]]  # by cluster

    def fixes(self, seed: int = 0) -> pl.DataFrame:
        """GPS, every minute: forty at each visit, and four on the way to the day's next one."""
        rng, rows = np.random.default_rng(seed), []
        for here, there in pairwise(
            self.visits.sort("user", "time").select("user", "time", "lat", "lon").rows()
        ):
            goal = (
                there[2:]
                if there[0] == here[0] and there[1].date() == here[1].date()
                else (here[2] + 0.02, here[3])
            )
            track = np.concatenate([np.tile(here[2:], (40, 1)), np.linspace(here[2:], goal, 6)[1:-1]])
            track += rng.normal(0, 15 / _DEGREE_METRES, track.shape)
            rows += [
                (here[0], here[1] + timedelta(minutes=minute), *fix)
                for minute, fix in enumerate(track.tolist())
            ]
        return pl.DataFrame(rows, ["user", "time", "lat", "lon"], orient="row")


def simulate(users: int = 80, days: int = 56, seed: int = 0) -> Town:
    """Each cluster of users has its own kinds of shop, and each day a user walks one of its routes."""
    rng, step = random.Random(seed), METRES_APART / _DEGREE_METRES
    shops = [
        (f"shop-{n}", _KINDS[n % len(_KINDS)], 10 + n // SIDE * step, 20 + n % SIDE * step)
        for n in range(SIDE**2)
    ]
    routes = [
        [
            [
                rng.choice(shops[cluster * ROUTE_LENGTH + kind :: len(_KINDS)])
                for kind in rng.sample(range(ROUTE_LENGTH), ROUTE_LENGTH)
            ]
            for _ in range(ROUTES_EACH)
        ]
        for cluster in range(CLUSTERS)
    ]
    cluster_of = {f"user-{n}": n % CLUSTERS for n in range(users)}
    visits: list[tuple[Any, ...]] = []
    sales: list[tuple[Any, ...]] = []
    for day in range(days):
        for user, cluster in cluster_of.items():
            start = _START + timedelta(days=day, minutes=rng.randrange(240))
            for stop, planned in enumerate(rng.choice(routes[cluster])):
                shop = rng.choice(shops) if rng.random() < _STRAYING else planned
                visits.append((user, time := start + timedelta(minutes=44 * stop), *shop))
                favourite = random.Random(f"{shop[0]} {(day + shops.index(shop)) // DAYS_PER_BUNDLE}").sample(
                    range(_PRODUCTS), 2
                )
                items = {*rng.sample(range(_PRODUCTS), 2), *(favourite if rng.random() < 0.6 else ())}
                sales += [
                    (len(visits), user, shop[0], time, f"product-{item}", 1 + item % 5)
                    for item in sorted(items)
                ]
    place = ["location", "category", "lat", "lon"]
    return Town(
        pl.DataFrame(shops, place, orient="row"),
        pl.DataFrame(visits, ["user", "time", *place], orient="row"),
        pl.DataFrame(sales, ["basket", "user", "location", "time", "item", "amount"], orient="row"),
        cluster_of,
        [[[shop[0] for shop in route] for route in own] for own in routes],
    )
