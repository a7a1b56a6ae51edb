"""Next locations: accuracy, speed, and stay points against trackintel."""

import statistics

import numpy as np
from datasets import journey_file
from measure import alone, peak_bytes, timed, warm
from report import duration

from stream_miner import Miner, places, read_baskets
from stream_miner.places.similarity import Patterns
from stream_miner.places.stays import StayRules, stay_points


def _stays_of_both():
    import geopandas
    import trackintel

    fixes = places.simulate(users=40, days=20).fixes().sort("user", "time")
    user = fixes["user"].rank("dense").to_numpy().astype(np.int64)
    time, points = (
        fixes["time"].dt.epoch("us").to_numpy().copy(),
        fixes.select("lat", "lon").to_numpy(order="c", writable=True),
    )
    ours, (firsts, _, _) = warm(lambda: stay_points(user, time, points, StayRules()))
    frame = geopandas.GeoDataFrame(
        {"user_id": user, "tracked_at": fixes["time"].to_pandas()},
        geometry=geopandas.points_from_xy(*points.T[::-1]),
        crs="EPSG:4326",
    )
    theirs, (_, stays) = timed(
        lambda: trackintel.Positionfixes(frame).generate_staypoints(
            dist_threshold=200, time_threshold=20, gap_threshold=60
        )
    )
    starts = {
        (each, moment.value // 1000)
        for each, moment in zip(stays["user_id"], stays["started_at"], strict=True)
    }
    agreed = len(starts & set(zip(user[firsts].tolist(), time[firsts].tolist(), strict=True)))
    counts = f"{len(firsts):,} and {len(starts):,} stays, {agreed:,} alike"
    return f"{counts}; {duration(ours)} against {duration(theirs)}", len(fixes)


def _many_users():
    rng = np.random.default_rng(0)
    patterns = [[tuple(each) for each in own] for own in rng.integers(0, 200, (100_000, 8, 3)).tolist()]
    return timed(Patterns(patterns, [[str(label)] for label in range(200)]).clusters)[0], peak_bytes()


def next_locations(datasets, report):
    """Predicting the last tenth of the visits."""
    sets = {
        "NYC": places.read_visits(datasets.folder / "places" / "nyc_visits.csv.gz"),
        "Complete Journey": places.read_visits(journey_file()),
    }
    for name, visits in sets.items():
        for method, measures in places.evaluate(visits).items():
            cells = [f"{measures[each]:.3f}" for each in ("acc1", "acc5", "mrr", "precision", "coverage")]
            report.row(
                ["Visits", "Method", "Acc@1", "Acc@5", "MRR", "Precision", "Coverage"], [name, method, *cells]
            )
    seconds, model = timed(lambda: places.train(sets["NYC"]))
    report.figure("Training on NYC", f"{seconds:.0f} s", "60 s")
    (miner := Miner()).update(read_baskets(journey_file(), group_by="store_id"))
    recommender = places.Recommender(model, miner.query(per_group=True))
    times = [timed(lambda user=user: recommender.recommend(user))[0] for user in model.visits.users]
    report.figure(
        "A prediction with its recommendations, 99th percentile",
        duration(statistics.quantiles(times, n=100)[98]),
        "5 ms",
    )
    measured, fixes = alone(_stays_of_both)
    report.figure(f"Stay points of {fixes:,} simulated fixes, ours and trackintel's", measured, "10×")
    seconds, peak = alone(_many_users)
    report.figure(
        "Clustering 100,000 users with eight patterns each", f"{seconds:.0f} s, {peak / 1e9:.1f} GB"
    )
