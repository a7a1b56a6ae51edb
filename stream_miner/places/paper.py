"""The paper's predictor: semantic trees of users, location trees of their clusters, and the score."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from stream_miner.places.patterns import MAX_LENGTH, Node, maximal_patterns, prefix_span, trajectories
from stream_miner.places.similarity import FALLBACK, Patterns
from stream_miner.places.visits import Visits

DECAY, GEOGRAPHY = 0.8, 0.5  # the paper's alpha and beta
_SEMANTIC_SUPPORT, _LOCATION_SUPPORT = 0.05, 0.0005
_SHORTEST_GAP = 6 * 3_600 * 10**6
_EMPTY = Node(0, {})


class Trees(msgspec.Struct):
    label_set_of: list[int]  # by location
    semantic: list[Node]  # by user
    cluster_of: list[int]  # by user
    geographic: dict[int, Node]  # by cluster

    @classmethod
    def mine(cls, visits: Visits) -> "Trees":
        label_sets = {labels: place for place, labels in enumerate(dict.fromkeys(visits.labels))}
        label_set_of = np.array([label_sets[labels] for labels in visits.labels], np.int64)
        rows = list(visits.by_user())
        # So that weekly shoppers have trajectories too, only the longest quarter of the gaps can end one.
        gaps = np.concatenate([[0], *(np.diff(visits.time[each]) for each in rows)])
        gap = max(int(np.quantile(gaps, 0.75)), _SHORTEST_GAP)
        moves = [list(trajectories(visits.location[each], visits.time[each], gap)) for each in rows]
        as_labels = label_set_of.tolist().__getitem__
        semantic = [_tree([list(map(as_labels, move)) for move in own], _SEMANTIC_SUPPORT) for own in moves]
        cluster_of = Patterns(list(map(maximal_patterns, semantic)), list(label_sets)).clusters().tolist()
        pooled: defaultdict[int, list[list[int]]] = defaultdict(list)
        for cluster, own in zip(cluster_of, moves, strict=True):
            pooled[cluster] += own
        geographic = {cluster: _tree(sequences, _LOCATION_SUPPORT) for cluster, sequences in pooled.items()}
        for tree in geographic.values():
            tree.children = {location: node for location, node in tree.children.items() if node.children}
        return cls(label_set_of.tolist(), semantic, cluster_of, geographic)

    def scores(self, user: int | None, recent: Sequence[int]) -> tuple[dict[int, float], dict[int, float]]:
        """Geo by next location, and Sem by its label set."""
        recent = recent[1 - MAX_LENGTH :]
        labels = [self.label_set_of[each] if each < len(self.label_set_of) else -1 for each in recent]
        cluster, own = (FALLBACK, _EMPTY) if user is None else (self.cluster_of[user], self.semantic[user])
        return _best(_matches(self.geographic.get(cluster, _EMPTY), recent, 1)), _best(
            _matches(own, labels, 0)
        )

    def combined(self, geo: dict[int, float], sem: dict[int, float]) -> dict[int, float]:
        return {
            location: GEOGRAPHY * score + (1 - GEOGRAPHY) * sem.get(self.label_set_of[location], 0)
            for location, score in geo.items()
        }


def _tree(sequences: list[list[int]], support: float) -> Node:
    return prefix_span(sequences, max(2, int(support * len(sequences))))


def _matches(tree: Node, recent: Sequence[int], shortest: int) -> Iterator[tuple[float, Node]]:
    """The paths that equal a suffix of the recent moves, each with its decayed supports."""
    for length in range(shortest, len(recent) + 1):
        node, score = tree, 0.0
        for element in recent[len(recent) - length :]:
            node = node.children.get(element, _EMPTY)
            score = DECAY * (score + node.support)
        yield score, node


def _best(matches: Iterator[tuple[float, Node]]) -> dict[int, float]:
    best: dict[int, float] = {}
    for score, node in matches:
        for element, child in node.children.items():
            best[element] = max(best.get(element, 0), score + child.support)
    return best
