"""MSTP similarity between users' maximal semantic patterns, and their clusters.

Complete linkage needs all pairs, so it runs on a sample. Every other user then joins
the cluster whose most central member is most like them.
"""

from collections.abc import Sequence

import numpy as np

from stream_miner.engine.arrays import Floats, Int64s
from stream_miner.engine.compiled import inline, kernel
from stream_miner.engine.threads import THREADS, side_by_side
from stream_miner.places.patterns import MAX_LENGTH, Pattern

FALLBACK = 0  # the cluster of users with no pattern
SAMPLE, MAX_PATTERNS, MAX_CENTRES = 1_200, 8, 60
MAX_DISTANCE = 0.8  # between any two of a cluster
_MATCH = 100.0  # more than any shares add up to, so the alignment with the most matches wins


class Patterns:
    """Each user's first maximal patterns, whose elements are places in `label_sets`."""

    def __init__(self, by_user: Sequence[Sequence[Pattern]], label_sets: Sequence[Sequence[str]]) -> None:
        self._elements = np.full((len(by_user), MAX_PATTERNS, MAX_LENGTH), -1, np.int64)
        for user, patterns in enumerate(by_user):
            for place, pattern in enumerate(patterns[:MAX_PATTERNS]):
                self._elements[user, place, : len(pattern)] = pattern
        code_of = {
            label: code for code, label in enumerate({label for labels in label_sets for label in labels})
        }
        has = np.zeros((len(label_sets), len(code_of)), np.float32)
        for row, labels in enumerate(label_sets):
            has[row, [code_of[label] for label in labels]] = 1
        shares = (has @ has.T).astype(np.float64) / has.sum(axis=1)
        self._gains = np.where(shares > 0, _MATCH + shares + shares.T, 0)

    def similarities(self, users: Int64s, others: Int64s) -> Floats:
        found = np.empty((len(users), len(others)))

        def work(thread: int) -> None:
            scratch = np.zeros((MAX_LENGTH + 1, MAX_LENGTH + 1)), np.zeros(MAX_PATTERNS)
            _compare(self._elements, users, others, self._gains, thread, THREADS, *scratch, found)

        side_by_side(work, range(THREADS))
        return found

    def clusters(self) -> Int64s:
        from scipy.cluster.hierarchy import fcluster, linkage
        from scipy.spatial.distance import squareform

        cluster_of = np.full(len(self._elements), FALLBACK)
        users = np.random.default_rng(0).permutation((self._elements[:, 0, 0] >= 0).nonzero()[0])
        if len(sample := users[:SAMPLE]) < 2:
            return cluster_of
        alike = self.similarities(sample, sample)
        tree = linkage(squareform((1 - alike).clip(0), checks=False), "complete")
        cluster_of[sample] = labels = fcluster(tree, MAX_DISTANCE, "distance")
        largest = np.argsort(-np.bincount(labels), kind="stable")[: min(MAX_CENTRES, labels.max())]
        members = [(labels == cluster).nonzero()[0] for cluster in largest]
        centres = np.array([sample[rows[alike[np.ix_(rows, rows)].sum(axis=1).argmax()]] for rows in members])
        to_centres = self.similarities(users[SAMPLE:], centres)
        cluster_of[users[SAMPLE:]] = np.where(
            to_centres.max(axis=1) > 0, largest[to_centres.argmax(axis=1)], FALLBACK
        )
        return cluster_of


@kernel
def _compare(
    elements: Int64s,
    users: Int64s,
    others: Int64s,
    gains: Floats,
    thread: int,
    threads: int,
    table: Floats,
    best: Floats,
    found: Floats,
) -> None:
    """The mean of each pattern's best match, one way and the other."""
    for row in range(thread, len(users), threads):
        for column in range(len(others)):
            ours, theirs = elements[users[row]], elements[others[column]]
            our_count, their_count = _filled(ours[:, 0]), _filled(theirs[:, 0])
            our_total = their_total = 0.0
            for second in range(their_count):
                best[second] = 0
            for first in range(our_count):
                most = 0.0
                for second in range(their_count):
                    alike = _align(ours[first], theirs[second], gains, table)
                    most, best[second] = max(most, alike), max(best[second], alike)
                our_total += most
            for second in range(their_count):
                their_total += best[second]
            found[row, column] = (our_total / max(our_count, 1) + their_total / max(their_count, 1)) / 2


@inline
def _filled(elements: Int64s) -> int:
    size = 0
    for element in elements:
        size += element >= 0
    return size


@inline
def _align(first: Int64s, second: Int64s, gains: Floats, table: Floats) -> float:
    """By longest common subsequence: the mean share of each element's labels that its partner has."""
    rows, columns = _filled(first), _filled(second)
    for row in range(rows):
        for column in range(columns):
            matched = table[row, column] + gains[first[row], second[column]]
            table[row + 1, column + 1] = max(matched, table[row, column + 1], table[row + 1, column])
    return float((table[rows, columns] - _MATCH * int(table[rows, columns] / _MATCH)) / (rows + columns))
