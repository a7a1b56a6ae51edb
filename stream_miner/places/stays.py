"""From traces to stays: GPS fixes to stay points, those to locations, and cells that people stay in."""

from dataclasses import dataclass
from math import asin, cos, radians, sin, sqrt

import numpy as np

from stream_miner.engine.arrays import Flags, Floats, Int64s
from stream_miner.engine.compiled import inline, kernel

EARTH_METRES = 6_371_000
_MINUTE = 60 * 10**6


@dataclass(frozen=True)
class StayRules:
    metres: float = 200
    microseconds: int = 20 * _MINUTE
    gap: int = 60 * _MINUTE  # in the recording, after which nothing is known of a stay
    crowd: int = 2  # stays that make a location, or visitors that make a cell one


def stay_points(user: Int64s, time: Int64s, fixes: Floats, rules: StayRules) -> tuple[Int64s, Floats, int]:
    """Of fixes sorted by user and time: each stay's first fix and centre, and the anchor that is left."""
    firsts, centres = np.empty(len(time), np.int64), np.empty((len(time), 2))
    found, anchor = _stays(
        user, time, fixes, float(rules.metres), rules.microseconds, rules.gap, firsts, centres
    )
    return firsts[:found], centres[:found], anchor


def stay_locations(centres: Floats, rules: StayRules) -> tuple[Int64s, Floats]:
    """Each stay point's location, or -1; and each location's centre."""
    from sklearn.cluster import DBSCAN

    if not len(centres):
        return np.zeros(0, np.int64), centres
    # Points within about 10 m are one, or a busy place would need all its pairs in memory.
    spots, spot_of, weights = np.unique(centres.round(4), axis=0, return_inverse=True, return_counts=True)
    clustering = DBSCAN(rules.metres / 2 / EARTH_METRES, min_samples=rules.crowd, metric="haversine")
    location = clustering.fit(np.radians(spots), sample_weight=weights).labels_[spot_of]
    members, sizes = location >= 0, np.bincount(location[location >= 0])
    sums = [np.bincount(location[members], axis[members]) for axis in centres.T]
    return location, np.stack(sums, axis=1) / sizes[:, None]


def cell_stays(user: Int64s, cell: Int64s, duration: Int64s, rules: StayRules) -> Flags:
    """Those that are long enough, in cells where enough users have such."""
    is_long = duration >= rules.microseconds
    cells = np.unique(np.stack([cell[is_long], user[is_long]]), axis=1)[0]
    is_stay: Flags = is_long & (np.bincount(cells, minlength=cell.max(initial=0) + 1)[cell] >= rules.crowd)
    return is_stay


@kernel
def nearest(points: Floats, latitude: float, longitude: float, within: float) -> int:
    """Or -1."""
    found = -1
    for place in range(len(points)):
        metres = metres_between(points[place, 0], points[place, 1], latitude, longitude)
        if metres <= within:
            found, within = place, metres
    return found


@inline
def metres_between(latitude: float, longitude: float, other_latitude: float, other_longitude: float) -> float:
    north, east = sin(radians(latitude - other_latitude) / 2), sin(radians(longitude - other_longitude) / 2)
    chord = sqrt(north**2 + cos(radians(latitude)) * cos(radians(other_latitude)) * east**2)
    return 2 * EARTH_METRES * asin(1.0 if chord > 1 else chord)


@kernel
def _stays(
    user: Int64s,
    time: Int64s,
    fixes: Floats,
    metres: float,
    least: int,
    gap: int,
    firsts: Int64s,
    centres: Floats,
) -> tuple[int, int]:
    found = anchor = 0
    north = east = 0.0  # the fixes' summed offsets from the anchor
    for fix in range(1, len(time)):
        is_unbroken = user[fix] == user[anchor] and time[fix] - time[fix - 1] <= gap
        if (
            is_unbroken
            and metres_between(fixes[anchor, 0], fixes[anchor, 1], fixes[fix, 0], fixes[fix, 1]) < metres
        ):
            north += fixes[fix, 0] - fixes[anchor, 0]
            east += (fixes[fix, 1] - fixes[anchor, 1] + 180) % 360 - 180
            continue
        if is_unbroken and time[fix] - time[anchor] >= least:
            firsts[found] = anchor
            centres[found, 0] = fixes[anchor, 0] + north / (fix - anchor)
            centres[found, 1] = fixes[anchor, 1] + east / (fix - anchor)
            found += 1
        anchor, north, east = fix, 0.0, 0.0
    return found, anchor
