"""The classic miners against the threshold, against mlxtend, and against FUUP's update."""

import statistics

from measure import alone, peak_bytes, peer, timed
from report import duration

from stream_miner import LimitError, Miner, read_baskets
from stream_miner.classic.selection import BY_SUPPORT, BY_UTILITY

FREQUENT = [name for name in BY_SUPPORT if name not in ("papg", "gapg")]  # both are dlg on plain baskets
ENGINE = "engine"
SWEEPS = [
    ("groceries (sparse)", "files/groceries.csv", "min_support", [100, 30, 10], FREQUENT),
    ("mushroom (dense)", "utility/mushroom.txt.gz", "min_support", [4000, 2800, 2000], FREQUENT),
    ("foodmart (sparse)", "utility/foodmart.txt.gz", "min_utility", [20_000, 14_000, 9_000], BY_UTILITY),
    (
        "mushroom (dense)",
        "utility/mushroom.txt.gz",
        "min_utility",
        [1_200_000, 1_000_000, 800_000],
        BY_UTILITY,
    ),
]


def _query(miner, algorithm, option, threshold):
    by = option.removeprefix("min_")
    return miner.query(algorithm=None if algorithm == ENGINE else algorithm, by=by, **{option: threshold})


def _sweep(path, algorithm, option, thresholds):
    """For each threshold: seconds, bytes above the loaded baskets, candidates and itemsets."""
    baskets, points = read_baskets(path), []
    (small := Miner()).update(baskets[:50])
    _query(small, algorithm, option, 50 if option == "min_support" else thresholds[0]).itemsets()
    base = peak_bytes()
    for threshold in [thresholds[0], *thresholds]:  # the first loads the kernels
        (miner := Miner()).update(baskets)
        query = _query(miner, algorithm, option, threshold)
        try:
            seconds, found = timed(query.itemsets)
        except LimitError:
            break
        base = base if points else peak_bytes()
        points.append((seconds, peak_bytes() - base, query.events["candidates"], len(found)))
    return points[1:]


def _apriori(path, count):
    import pandas as pd
    from mlxtend.frequent_patterns import apriori

    frame = pd.DataFrame([dict.fromkeys(basket.amounts, True) for basket in read_baskets(path)]).notna()
    return timed(lambda: apriori(frame, (count - 0.5) / len(frame), low_memory=True))[0]


def _updates(path, threshold):
    baskets, miner = read_baskets(path), Miner()
    miner.update(baskets[:-400])
    query = miner.query(min_utility=threshold)

    def step(first):
        miner.update(baskets[first : first + 10])
        query.itemsets()

    ours = statistics.mean(
        [timed(lambda n=n: step(n))[0] for n in range(len(baskets) - 400, len(baskets), 10)][10:]
    )
    return ours, {
        name: timed(miner.query(algorithm=name, min_utility=threshold).itemsets)[0] for name in BY_UTILITY
    }


def classic(datasets, report):
    """The classic miners at the lowest threshold of each sweep."""
    curves = {}
    for title, name, option, thresholds, algorithms in SWEEPS:
        found = {
            each: alone(_sweep, datasets.folder / name, each, option, thresholds)
            for each in [*algorithms, ENGINE]
        }
        curves[f"{title}, {option}"] = thresholds, found
        for algorithm, points in found.items():
            assert all(point[3] == exact[3] for point, exact in zip(points, found[ENGINE], strict=False)), (
                algorithm
            )
            cells = ["over max_work", "", ""]
            if len(points) == len(thresholds):
                seconds, memory, tried, _ = points[-1]
                cells = [duration(seconds), f"{memory / 1e6:.0f} MB", f"{tried:,}" if tried else ""]
            work = f"{title}, {option} {thresholds[-1]:,}"
            report.row(["Work", "Miner", "Time", "Memory", "Candidates"], [work, algorithm, *cells])
    report.figure(
        "mlxtend's `apriori` with `low_memory`, on groceries at 10",
        duration(peer(_apriori, datasets.folder / SWEEPS[0][1], 10, timeout=120)),
    )
    ours, afresh = alone(_updates, datasets.folder / SWEEPS[2][1], SWEEPS[2][3][-1])
    others = ", ".join(f"{name} {duration(seconds)}" for name, seconds in afresh.items())
    report.figure("FUUP's update for 10 foodmart baskets, and mining afresh", f"{duration(ours)}; {others}")
    report.curves("classic", curves, ["seconds", "bytes", "candidates"])
