"""How stream-miner's own costs move with the window."""

import statistics
from dataclasses import replace

import numpy as np
from datasets import JOURNEY, generated
from measure import alone, peak_bytes, timed, warm
from peer_cases import FRUITHUT
from prometheus_client import ProcessCollector
from report import duration

from stream_miner import Miner
from stream_miner.daemon.memory import needed_bytes
from stream_miner.engine.baskets import TEXT

BUNDLES, ASSOCIATIONS = {"by": "utility"}, {"by": "support"}


def _slide(baskets, window, size, options, with_rules):
    """Seconds to mine the window afresh, and for each later batch."""

    def result(query):
        return query.rules() if with_rules else query.itemsets()

    def afresh():
        miner = Miner(window)
        miner.update(baskets[:window])
        result(query := miner.query(**options))
        return miner, query

    def step(first):
        miner.update(baskets[first : first + size])
        result(query)

    for _ in range(2):  # the first pass loads the kernels
        cold, (miner, query) = warm(afresh)
        times = [timed(lambda first=first: step(first))[0] for first in range(window, len(baskets), size)]
    return cold, times


def sliding(datasets, report):
    """A batch of 200 with its result, on a sliding window of 100,000, against our own mining afresh."""
    for name, target in ((FRUITHUT, 20), (JOURNEY, 30)):
        baskets = datasets.baskets(name)
        for label, options, with_rules in [
            ("0.1%", {"min_utility": "0.1%"}, False),
            ("0.1%, with rules", {"min_utility": "0.1%"}, True),
            ("bundles, with rules", BUNDLES, True),
            ("associations, with rules", ASSOCIATIONS, True),
        ]:
            cold, times = _slide(baskets, 100_000, 200, options, with_rules)
            mean = statistics.mean(times)
            cells = [
                duration(cold),
                duration(mean),
                duration(max(times)),
                f"{cold / mean:.0f}×",
                f"{target}×",
            ]
            work = f"{name.removeprefix('utility/').removesuffix('.txt')} {label}"
            report.row(["Work", "Afresh", "Mean batch", "Worst batch", "Ratio", "Target"], [work, *cells])


def growth(datasets, report):
    """Ten times the window, over a whole turnover of generated baskets."""
    for label, options in (
        ("0.01%", {"min_utility": "0.01%"}),
        ("bundles", BUNDLES),
        ("associations", ASSOCIATIONS),
    ):
        small, large = (
            statistics.mean(_slide(generated(2 * window + 2000, seed=1), window, 200, options, False)[1])
            for window in (100_000, 1_000_000)
        )
        measured = f"{duration(small)} and {duration(large)}: {large / small:.2f}×"
        report.figure(f"Mean batch of 200 at 100,000 and 1,000,000 baskets, {label}", measured, "at most 2×")


def _peak_of_ten_million():
    miner = Miner()
    queries = [miner.query(**options) for options in (BUNDLES, ASSOCIATIONS)]
    for seed in range(100):
        miner.update(generated(100_000, seed))
        if seed >= 98:
            for query in queries:
                query.rules()
    return peak_bytes()


def _resident_bytes():
    families = ProcessCollector(registry=None).collect()
    return next(family.samples[0].value for family in families if "resident" in family.name)


def _peaks_by_turnover():
    miner, peaks = Miner(100_000), [0] * 21
    queries = [miner.query(**options) for options in (BUNDLES, ASSOCIATIONS)]
    for batch in range(21 * 20):
        miner.update(generated(5_000, seed=batch, first_item=1_000 * batch))
        for query in queries:
            query.rules()
        peaks[batch // 20] = max(peaks[batch // 20], _resident_bytes())
    return peaks


def _peak_while_sliding(window, lines, catalogue):
    miner, size = Miner(window, drop_resends=True), window // 20
    queries = [miner.query(**options) for options in (BUNDLES, ASSOCIATIONS)]
    for batch in range(45):
        ids = np.arange(batch * size, (batch + 1) * size).astype(TEXT)
        miner.update(replace(generated(size, batch, catalogue=catalogue, lines=lines), ids=ids))
        for query in queries if batch % 20 in (0, 19) else ():
            query.rules()
    return peak_bytes(), needed_bytes(miner.sales.cores())


def memory(datasets, report):
    """Memory, with both default queries and their rules."""
    peak = alone(_peak_of_ten_million)
    report.figure("Peak with ten million baskets of ten lines", f"{peak / 1e9:.1f} GB", "5 GB")
    for window, lines, catalogue in [(1_000_000, 10, 20_000), (1_000_000, 2, 20_000), (300_000, 10, 600_000)]:
        peak, estimate = alone(_peak_while_sliding, window, lines, catalogue)
        what = f"Peak with {window:,} sliding baskets of {lines} lines, among {catalogue:,} items"
        report.figure(what, f"{peak / 1e6:,.0f} MB", f"the daemon's estimate: {estimate / 1e6:,.0f} MB")
    peaks = alone(_peaks_by_turnover)
    measured = ", ".join(f"{peaks[turnover] / 1e6:.0f}" for turnover in (2, 5, 10, 15, 20)) + " MB"
    report.figure(
        "Peak in turnovers 2, 5, 10, 15 and 20 of 100,000 baskets whose items keep changing", measured, "flat"
    )
