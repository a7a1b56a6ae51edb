"""The candidates for a user's next location, and what is known for and against each.

It is all read from the user's earlier visits and from counts made in training, so
nothing of the visit to come, not even its time, can get in.
"""

from math import cos, exp, isnan, log1p, pi, sin
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_miner.engine.arrays import Floats, Int64s, starts_of
from stream_miner.engine.compiled import inline, kernel
from stream_miner.places.stays import metres_between
from stream_miner.places.visits import Visits

HISTORY = 500  # of a user's visits
_OWN, _SUCCESSORS, _POPULAR = 80, 15, 5
# A saved ranker has a weight for each of these columns, so to change them is to change the format.
(
    VISITS, LATELY, RECENTLY, THIS_WEEK, THIS_MONTH, AFTER_LAST, LATELY_AFTER_LAST, AFTER_BOTH, AFTER_KIND,
    AFTER_HOUR, AFTER_WEEK_HOUR, SOON_IN_DAY, SOON_IN_WEEK, BEFORE_LAST, SAME_OUTING,
    TALLIES,
) = range(16)  # fmt: skip
SHARES = TALLIES  # the same, as shares of their totals
(
    STEPS_AGO, HOURS_AGO, IS_LAST, IS_SECOND_LAST, IS_NEW, DISTANCE, SAME_KIND, POPULARITY, CROWD_AFTER,
    CROWD_SHARE, LENGTH, LAST_GAP, DAY_SINE, DAY_COSINE, WEEK_SINE, WEEK_COSINE, GEO, SEM,
    CLUES,
) = range(2 * TALLIES, 2 * TALLIES + 19)  # fmt: skip
_HOUR = 3_600e6
Clues = NDArray[np.float32]


class Crowd(NamedTuple):
    """What all users did, by location. Its successors lie from `starts` on, the commonest first."""

    popularity: Int64s
    popular: Int64s
    starts: Int64s
    successors: Int64s
    counts: Int64s
    kinds: Int64s
    coordinates: Floats

    @classmethod
    def of(cls, visits: Visits, kinds: list[int]) -> "Crowd":
        size, order = len(visits.locations), visits.user.argsort(kind="stable")
        path, is_move = visits.location[order], np.diff(visits.user[order]) == 0
        moves, counts = np.unique((path[:-1] * size + path[1:])[is_move], return_counts=True)
        order, popularity = np.lexsort((-counts, moves // size)), np.bincount(visits.location, minlength=size)
        return cls(
            popularity,
            np.argsort(-popularity, kind="stable")[: min(_POPULAR, np.count_nonzero(popularity))],
            starts_of(np.bincount(moves // size, minlength=size)),
            moves[order] % size,
            counts[order],
            np.array(kinds, np.int64),
            np.ascontiguousarray(visits.coordinates),
        )


def clues_for(crowd: Crowd, path: Int64s, times: Int64s) -> tuple[Int64s, Clues]:
    """Locations numbered past the crowd's are new ones, of which only the user's own visits are known."""
    room = _OWN + _SUCCESSORS + _POPULAR
    candidates, clues = np.empty(room, np.int64), np.zeros((room, CLUES), np.float32)
    row_after = np.zeros(len(crowd.popularity) + HISTORY, np.uint8)
    found = _gather(crowd, path[-HISTORY:], times[-HISTORY:], row_after, candidates, clues)
    return candidates[:found], clues[:found]


@kernel
def _gather(
    crowd: Crowd, path: Int64s, times: Int64s, row_after: NDArray[np.uint8], candidates: Int64s, clues: Clues
) -> int:
    found, size, known = 0, len(path), len(crowd.popularity)
    for step in range(size - 1, -1, -1):
        if not row_after[path[step]] and found < _OWN:
            clues[found, STEPS_AGO] = log1p(size - step)
            clues[found, HOURS_AGO] = log1p((times[-1] - times[step]) / _HOUR)
            found = _enlist(path[step], found, row_after, candidates)
        if row_after[path[step]]:
            _tally(crowd, path, times, step, clues[row_after[path[step]] - 1])
    own, last = found, path[-1] if size else known
    first, end = (crowd.starts[last], crowd.starts[last + 1]) if last < known else (0, 0)
    for location in crowd.successors[first : min(end, first + _SUCCESSORS)]:
        found = _enlist(location, found, row_after, candidates)
    for location in crowd.popular:
        found = _enlist(location, found, row_after, candidates)
    for move in range(first, end):
        if row_after[crowd.successors[move]]:
            own_clues = clues[row_after[crowd.successors[move]] - 1]
            own_clues[CROWD_AFTER] = log1p(crowd.counts[move])
            own_clues[CROWD_SHARE] = crowd.counts[move] / crowd.popularity[last]
    for column in range(TALLIES):
        total = 0.5
        for row in range(own):
            total += clues[row, column]
        for row in range(own):
            clues[row, SHARES + column], clues[row, column] = (
                clues[row, column] / total,
                log1p(clues[row, column]),
            )
    for row in range(found):
        _describe(crowd, path, times, candidates[row], clues[row])
        clues[row, IS_NEW] = row >= own
    return found


@inline
def _enlist(location: int, found: int, row_after: NDArray[np.uint8], candidates: Int64s) -> int:
    if row_after[location]:
        return found
    candidates[found], row_after[location] = location, found + 1
    return found + 1


@inline
def _kind(crowd: Crowd, location: int) -> int:
    return int(crowd.kinds[location]) if location < len(crowd.kinds) else -1


@inline
def _nearness(hours: float, period: int, width: float) -> float:
    return exp(-abs((hours + period / 2) % period - period / 2) / width)


@inline
def _tally(crowd: Crowd, path: Int64s, times: Int64s, step: int, clues: Clues) -> None:
    """Add one earlier visit to its location's clues."""
    steps, hours = len(path) - 1 - step, (times[-1] - times[step]) / _HOUR
    clues[VISITS] += 1
    clues[LATELY] += 0.8**steps
    clues[RECENTLY] += 0.96**steps
    clues[THIS_WEEK] += exp(-hours / 168)
    clues[THIS_MONTH] += exp(-hours / 720)
    fading = exp(-hours / 2_000)
    clues[SOON_IN_DAY] += fading * exp(-(-hours % 24) / 5) * (steps > 0)
    clues[SOON_IN_WEEK] += fading * exp(-(-hours % 168) / 16) * (steps > 0)
    clues[SAME_OUTING] += hours < 10
    if steps:
        clues[BEFORE_LAST] += path[step + 1] == path[-1]
    if step:
        follows, since = path[step - 1] == path[-1], (times[-1] - times[step - 1]) / _HOUR
        clues[AFTER_LAST] += follows
        clues[LATELY_AFTER_LAST] += follows * exp(-hours / 500)
        clues[AFTER_BOTH] += follows and step > 1 and path[step - 2] == path[-2]
        clues[AFTER_KIND] += _kind(crowd, path[step - 1]) == _kind(crowd, path[-1])
        clues[AFTER_HOUR] += fading * _nearness(since, 24, 1.5)
        clues[AFTER_WEEK_HOUR] += fading * _nearness(since, 168, 6.0)


@inline
def _describe(crowd: Crowd, path: Int64s, times: Int64s, location: int, clues: Clues) -> None:
    known = len(crowd.popularity)
    clues[POPULARITY] = log1p(crowd.popularity[location]) if location < known else 0
    if not len(path):
        return
    clues[IS_LAST], clues[SAME_KIND] = location == path[-1], _kind(crowd, location) == _kind(crowd, path[-1])
    clues[LENGTH], day = log1p(len(path)), 2 * pi * times[-1] / (24 * _HOUR)
    clues[DAY_SINE], clues[DAY_COSINE] = sin(day), cos(day)
    clues[WEEK_SINE], clues[WEEK_COSINE] = sin(day / 7), cos(day / 7)
    if len(path) > 1:
        clues[IS_SECOND_LAST], clues[LAST_GAP] = location == path[-2], log1p((times[-1] - times[-2]) / _HOUR)
    if location < known and path[-1] < known:
        here, there = crowd.coordinates[path[-1]], crowd.coordinates[location]
        metres = metres_between(here[0], here[1], there[0], there[1])
        clues[DISTANCE] = 0 if isnan(metres) else log1p(metres / 100)
