"""A trained predictor of the next location."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from stream_miner.engine.arrays import Int64s
from stream_miner.errors import InputError, OptionError
from stream_miner.places.clues import GEO, HISTORY, SEM, Clues, Crowd, clues_for
from stream_miner.places.paper import Trees
from stream_miner.places.ranker import Ranker
from stream_miner.places.visits import Visits
from stream_miner.progress import progress

METHODS = ("default", "paper")
_MINED_SHARE, _MAX_CASES = 0.6, 50_000
Trail = Sequence[tuple[int, str]]  # times and locations, in order


class Prediction(NamedTuple):
    location: str
    score: float  # by the default method, the chance among the candidates


class Evidence(NamedTuple):
    candidates: Int64s
    clues: Clues
    paper: dict[int, float]


class Knowledge:
    """What is mined from visits: the pattern trees, and the crowd's counts."""

    def __init__(self, visits: Visits, trees: Trees | None = None) -> None:
        self.trees = trees or Trees.mine(visits)
        self.crowd = Crowd.of(visits, self.trees.label_set_of)

    def evidence(self, user: int | None, path: Int64s, times: Int64s) -> Evidence:
        candidates, clues = clues_for(self.crowd, path, times)
        (geo, sem), kinds = self.trees.scores(user, path[-HISTORY:][-3:].tolist()), self.trees.label_set_of
        listed = candidates.tolist()
        clues[:, GEO] = np.sqrt([geo.get(each, 0) for each in listed])
        clues[:, SEM] = [sem.get(kinds[each], 0) if each < len(kinds) else 0 for each in listed]
        return Evidence(candidates, clues, self.trees.combined(geo, sem))

    def replay(self, visits: Visits, first: int, last: int) -> Iterator[tuple[int, Evidence]]:
        """For each of those visits that has an earlier one of its user: its row, and what came before it."""
        for user, rows in enumerate(visits.by_user()):
            path, times = visits.location[rows], visits.time[rows]
            for step in range(max(int(rows.searchsorted(first)), 1), rows.searchsorted(last)):
                yield int(rows[step]), self.evidence(user, path[:step], times[:step])


class Model:
    def __init__(self, visits: Visits, knowledge: Knowledge, ranker: Ranker) -> None:
        self.visits, self.knowledge, self.ranker = visits, knowledge, ranker
        self._users = {
            name: (user, rows[-HISTORY:])
            for user, (name, rows) in enumerate(zip(visits.users, visits.by_user(), strict=True))
        }
        self._locations = {name: location for location, name in enumerate(visits.locations)}

    def predict(
        self, user: str | None, since: Trail = (), count: int = 5, method: str = "default"
    ) -> list[Prediction]:
        """After the user's visits in training and those `since`. A stranger gets what most people do."""
        if method not in METHODS:
            raise OptionError(f"method must be {' or '.join(METHODS)}, not {method!r}")
        number, rows = self._users.get(user or "", (None, self.visits.user[:0]))
        since, known = since[-HISTORY:], self.visits.locations
        rows = rows[self.visits.time[rows] < since[0][0]] if since else rows
        new = list(dict.fromkeys(name for _, name in since if name not in self._locations))
        codes = [
            self._locations[name] if name in self._locations else len(known) + new.index(name)
            for _, name in since
        ]
        path = np.concatenate([self.visits.location[rows], np.array(codes, np.int64)])
        times = np.concatenate([self.visits.time[rows], np.array([time for time, _ in since], np.int64)])
        evidence = self.knowledge.evidence(number, path, times)
        scores = evidence.paper
        if method == "default":
            weights = (
                self.ranker.scores(evidence.clues)
                if len(path)
                else np.log(self.knowledge.crowd.popularity[evidence.candidates])
            )
            chances = np.exp(weights - weights.max())
            scores = dict(zip(evidence.candidates.tolist(), (chances / chances.sum()).tolist(), strict=True))
        best = sorted(scores, key=lambda location: -scores[location])[:count]
        return [
            Prediction(known[each] if each < len(known) else new[each - len(known)], scores[each])
            for each in best
        ]


def train(visits: Visits) -> Model:
    ranker = Ranker.fit(training_cases(visits))
    progress("Mining the pattern trees")
    return Model(visits, Knowledge(visits), ranker)


def training_cases(visits: Visits) -> list[tuple[Clues, int]]:
    """The later visits, seen with trees of the earlier ones: trees that held them would seem too wise."""
    if not len(visits):
        raise InputError("there are no visits to learn from")
    progress("Gathering cases to learn from")
    first = max(int(len(visits) * _MINED_SHARE), len(visits) - _MAX_CASES, 1)
    cases = []
    for row, (candidates, clues, _) in Knowledge(visits[:first]).replay(visits, first, len(visits)):
        cases += [
            (clues.copy(), truth) for truth in (candidates == visits.location[row]).nonzero()[0].tolist()
        ]
    return cases
