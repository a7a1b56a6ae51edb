"""Groups, taxonomies, filters and measures, on Complete Journey with the default query."""

import statistics
from dataclasses import replace

import numpy as np
from datasets import generated, journey_file
from interface_cases import command
from measure import alone, peak_bytes, timed, warm
from report import duration

from stream_miner import Miner, read_baskets, read_taxonomy
from stream_miner.engine.baskets import TEXT

LEVELS = "department,product_category,product_type"
WINDOW, BATCH, BATCHES = 100_000, 200, 30


def _small_groups():
    baskets, miner = generated(500_000, seed=0), Miner()
    miner.update(replace(baskets, groups=(np.arange(len(baskets)) % 10_000).astype(TEXT)))
    seconds, _ = timed(miner.query(per_group=True, min_support=2).rules)
    return seconds, peak_bytes()


def retail(datasets, report):
    """Groups, levels and filters: the default query with its rules, on 100,000 sliding baskets."""
    baskets = read_baskets(journey_file(), group_by="store_id")
    taxonomy = read_taxonomy(journey_file("products"), LEVELS)

    def afresh(options):
        miner = Miner(WINDOW, taxonomy=taxonomy if "level" in options else None)
        miner.update(baskets[:WINDOW])
        (query := miner.query(**options)).rules()
        return miner, query

    def step(first):
        miner.update(baskets[first : first + BATCH])
        query.rules()

    for options in [
        {},
        {"per_group": True},
        {"level": "product_category"},
        {"level": "all"},
        {"level": "product_category", "per_group": True},
        {"closed": True, "min_lift": 2, "drop_redundant": True},
        {"maximal": True, "max_basket_share": "10%", "measures": "all"},
    ]:
        cold, (miner, query) = warm(lambda options=options: afresh(options), seconds=1)
        times = [timed(lambda n=n: step(WINDOW + n * BATCH))[0] for n in range(2 * BATCHES)][BATCHES:]
        work = ", ".join(name if value is True else f"{name}={value}" for name, value in options.items())
        report.row(
            ["Options", "Afresh", "Batch of 200"],
            [work or "none", duration(cold), duration(statistics.mean(times))],
        )
    flags = ["mine", journey_file(), "--output", datasets.scratch / "out.jsonl"]
    whole, grouped = (
        warm(lambda more=more: command(*flags, *more), seconds=4)[0]
        for more in ([], ["--group-by", "store_id"])
    )
    report.figure(
        "`mine`, whole and by its 457 stores",
        f"{duration(whole)} and {duration(grouped)}: {grouped / whole:.1f}×",
        "at most 3×",
    )
    seconds, peak = alone(_small_groups)
    report.figure("10,000 groups of 50 generated baskets, afresh", f"{seconds:.0f} s, {peak / 1e9:.1f} GB")
