"""Runs the search over many anchors: on several threads, within limits, and open to Ctrl-C."""

from collections.abc import Iterator

import numpy as np

from stream_miner.engine.arrays import Records
from stream_miner.engine.graph import AssociationGraph
from stream_miner.engine.limits import Limits
from stream_miner.engine.search.descent import DONE, OUT_OF_ROOM, descend
from stream_miner.engine.search.extension import GraphView
from stream_miner.engine.search.space import REQUIRED, Space, Target
from stream_miner.engine.threads import THREADS, side_by_side
from stream_miner.engine.tree import UtilityTree

_PAUSE_WORK = 4_000_000  # about 10 ms
_SOLO_WORK = 150_000  # a search that ends sooner is not worth a thread
_KEPT_BYTES = 64 * 2**20


class Searcher:
    """Keeps its working memory from one search to the next."""

    def __init__(self) -> None:
        self._spaces: list[Space] = []

    def search(
        self, index: UtilityTree | AssociationGraph, target: Target, certificates: Records, limits: Limits
    ) -> list[tuple[Records, Records]]:
        """New certificates, in groups with the nodes that they point into, valid until the next search."""
        spaces, self._spaces = self._spaces, []  # a search that fails leaves them dirty
        found = _Job(index, target, limits, spaces).run(certificates)
        self._spaces = [space for space in spaces if sum(array.nbytes for array in space) < _KEPT_BYTES]
        return found


class _Job:
    """Each worker has a space of its own, and takes the next anchor that no other has."""

    def __init__(
        self, index: UtilityTree | AssociationGraph, target: Target, limits: Limits, spaces: list[Space]
    ) -> None:
        self._index, self._target, self._limits, self._spaces = index, target, limits, spaces
        self._tree = index.paths if isinstance(index, UtilityTree) else None
        self._workers, self._is_cancelled = 0, False

    def run(self, certificates: Records) -> list[tuple[Records, Records]]:
        self._hire()
        if self._target.goal[0]["top"]:  # by one worker, whose threshold rises from anchor to anchor
            certificates = np.concatenate(list(self._in_rounds(certificates)), dtype=certificates.dtype)
        else:
            self._begin(certificates)
            if not self._work(0, until=_SOLO_WORK):
                while self._workers < min(THREADS, len(certificates)):
                    self._hire()
                side_by_side(self._work, range(self._workers))
        return [
            (
                certificates[certificates["worker"] == worker] if self._workers > 1 else certificates,
                space.nodes[: space.progress[0]["nodes"]],
            )
            for worker, space in enumerate(self._spaces[: self._workers])
        ]

    def _hire(self) -> None:
        worker, goal = self._workers, self._target.goal[0]
        if worker == len(self._spaces):
            self._spaces.append(Space.empty())
        space = self._spaces[worker] = self._spaces[worker].fitted(
            len(self._index.header), len(self._index.weights)
        )
        space.progress.view(np.uint8).fill(0)
        progress = space.progress[0]
        progress["worker"], progress["min_utility"], progress["min_count"] = (
            worker,
            goal["min_utility"],
            goal["min_count"],
        )
        self._workers += 1

    def _in_rounds(self, certificates: Records) -> Iterator[Records]:
        """Search growing shares, each without the anchors that the last one's threshold rules out."""
        size = 32
        while len(certificates):
            share, certificates, size = certificates[:size], certificates[size:], 4 * size
            self._begin(share)
            self._work(0)
            yield share
            if len(certificates):
                progress = self._spaces[0].progress[0]
                cut = progress["min_utility"], progress["min_count"], self._target.goal[0]["min_length"]
                certificates = certificates[self._index.may_reach(certificates["anchor"], *cut)]

    def _begin(self, certificates: Records) -> None:
        self._certificates, self._taken, self._graph = certificates, np.zeros(1, np.int64), None
        graph, header = self._index, self._index.header
        if isinstance(graph, AssociationGraph):
            self._graph = GraphView(
                graph.window.stored,
                header.items,
                header.rank_of,
                graph.edges,
                graph.linked,
                (self._target.roles == REQUIRED).nonzero()[0],
                graph.window.unit_amount(),
                *graph.bitmaps.listed(header.items[certificates["anchor"]]),
            )

    def _work(self, worker: int, until: int = 2**62) -> bool:
        """False if anchors remain after that much work."""
        progress, status = self._spaces[worker].progress[0], None
        try:
            while status != DONE and progress["work"] < until and not self._is_cancelled:
                pause_at = min(progress["work"] + _PAUSE_WORK, until, self._limits.work + 1)
                space = self._spaces[worker]
                status = descend(
                    self._tree, self._graph, self._target, space, self._certificates, self._taken, pause_at
                )
                self._check_limits()
                if status == OUT_OF_ROOM:
                    self._spaces[worker] = space.enlarged()
        except BaseException:
            self._is_cancelled = True
            raise
        return status == DONE

    def _check_limits(self) -> None:
        results = items = nodes = work = memory = 0
        for space in self._spaces[: self._workers]:
            progress = space.progress[0]
            results, items = results + progress["results"], items + progress["result_items"]
            nodes, work = nodes + progress["nodes"], work + progress["work"]
            memory += space.wanted_bytes()
        self._limits.check_results(results, items, nodes)
        self._limits.check_effort(work, memory)
