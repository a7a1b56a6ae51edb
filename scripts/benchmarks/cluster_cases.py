"""One window over a local Ray cluster."""

import os

from datasets import generated
from measure import peak_bytes, timed
from report import duration

from stream_miner.cluster.engine import Cluster

BASKETS, PART = 2_000_000, 100_000


def cluster(datasets, report):
    """Two million generated baskets of ten lines on a local cluster, with the default query."""
    answers = []
    for shares in (1, 2, 4):
        engine = Cluster("local", shares).engine()
        query = engine.query()
        for seed in range(BASKETS // PART):
            engine.update(generated(PART, seed))
        afresh, times = timed(query.itemsets)[0], []
        for batch in (generated(200, seed) for seed in range(100, 112)):
            times.append(timed(lambda e=engine, q=query, b=batch: (e.update(b), q.itemsets()))[0])
        answers.append(list(query.itemsets()))
        assert answers[0] == answers[-1]
        ray = Cluster().connect()
        peak = max(
            map(
                peak_bytes,
                ray.get([actor.__ray_call__.remote(lambda _: os.getpid()) for actor in engine.actors]),
            )
        )
        cells = [str(shares), f"{peak / 1e6:,.0f} MB", f"{afresh:.1f} s", duration(sum(times[2:]) / 10)]
        report.row(["Actors", "Peak memory of each", "First result", "Batch of 200"], cells)
    ray.shutdown()
