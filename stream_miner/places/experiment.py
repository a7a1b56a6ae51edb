"""The paper's experiment on a simulated town: is what was planted found, and does keeping up pay?"""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stream_miner.formats.files.reader import read_baskets
from stream_miner.miner import Miner
from stream_miner.places.files import read_visits
from stream_miner.places.model import Model, train
from stream_miner.places.patterns import paths
from stream_miner.places.recommendations import Recommender
from stream_miner.places.simulation import Town

MIN_UTILITIES = (25, 50, 100, 200, 400, 800)
_DAY = 86_400 * 10**6


class Findings(NamedTuple):
    cluster_agreement: float  # the adjusted Rand index with the planted clusters
    routes_found: float  # the share of planted routes in their cluster's tree
    hit_rates: dict[str, list[float]]  # at each of MIN_UTILITIES


def run_experiment(town: Town) -> Findings:
    """It trains on the first half of the days, and then recommends before each basket of the second."""
    from sklearn.metrics import adjusted_rand_score

    visits = read_visits(town.visits)
    middle = (int(visits.time[len(visits) // 2]) // _DAY) * _DAY
    model = train(visits[: int(visits.time.searchsorted(middle))])
    planted, trees = [town.cluster_of[user] for user in visits.users], model.knowledge.trees
    found = []
    for cluster, routes in enumerate(town.routes):
        mined = Counter(
            ours for ours, theirs in zip(trees.cluster_of, planted, strict=True) if theirs == cluster
        )
        known = [
            [visits.locations[each] for each in path]
            for ours, _ in mined.most_common(1)
            for path, _ in paths(trees.geographic[ours])
        ]
        found += [route in known for route in routes]
    return Findings(
        adjusted_rand_score(planted, trees.cluster_of), float(np.mean(found)), _hit_rates(town, model, middle)
    )


def _hit_rates(town: Town, model: Model, middle: int) -> dict[str, list[float]]:
    """A hit is a next basket that holds the whole of an itemset recommended for the likeliest location."""
    baskets, miner = read_baskets(town.sales.sort("time"), group_by="location", user="user"), Miner("7d")
    times = baskets.details["time"]
    miner.update(baskets[: (first := int(times.searchsorted(middle)))])
    queries = [
        miner.query(min_utility=least, min_length=2, max_length=3, per_group=True) for least in MIN_UTILITIES
    ]
    once = [Recommender(model, query) for query in queries]
    hits = {"incremental FUUP": [0] * len(queries), "mined once": [0] * len(queries)}
    trails: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    for start in range(middle, int(times[-1]) + 1, _DAY):
        day = baskets[slice(*times.searchsorted([start, start + _DAY]))]
        recommenders = [Recommender(model, query) for query in queries], once
        assert day.users is not None
        for basket, user, time in zip(day, day.users.tolist(), day.details["time"].tolist(), strict=True):
            [(location, _)] = model.predict(user, trails[user], count=1)
            for counts, each in zip(hits.values(), recommenders, strict=True):
                for place, recommender in enumerate(each):
                    counts[place] += any(
                        basket.amounts.keys() >= set(row["items"]) for row in recommender.best_at(location)
                    )
            trails[user].append((time, str(basket.group)))
        miner.update(day)
    return {name: [count / (len(baskets) - first) for count in counts] for name, counts in hits.items()}


def plot_hit_rates(findings: Findings, path: Path) -> None:
    from matplotlib.figure import Figure

    axes = (figure := Figure(figsize=(5.5, 3.2), layout="constrained")).subplots()
    for name, rates in findings.hit_rates.items():
        axes.plot(MIN_UTILITIES, rates, ".-", label=name)
    axes.set(xlabel="minimum utility", ylabel="hit rate", xscale="log", ylim=(0, None))
    axes.legend()
    figure.savefig(path, metadata={"Software": None})
