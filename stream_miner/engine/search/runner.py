"""Runs the search over many anchors: on several threads, within limits, and open to Ctrl-C."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from stream_miner.engine.arrays import Records
from stream_miner.engine.graph import AssociationGraph
from stream_miner.engine.limits import Limits
from stream_miner.engine.search.descent import DONE, OUT_OF_ROOM, descend
from stream_miner.engine.search.extension import GraphView
from stream_miner.engine.search.space import REQUIRED, Space, Target
from stream_miner.engine.tree import UtilityTree

THREADS = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 8)
_PAUSE_WORK = 4_000_000  # about 10 ms
_THREADED_BASKETS = 5_000  # under this many anchor baskets, threads cost more than they save
_KEPT_BYTES = 64 * 2**20


@dataclass
class _Worker:
    space: Space
    shares: list[Records] = field(default_factory=list)


@dataclass(frozen=True)
class _Share:
    certificates: Records
    graph: GraphView | None


class Searcher:
    """Keeps its working memory from one search to the next."""

    def __init__(self) -> None:
        self._spaces: list[Space] = []

    def search(
        self, index: UtilityTree | AssociationGraph, target: Target, certificates: Records, limits: Limits
    ) -> list[tuple[Records, Records]]:
        """New certificates, in groups with the nodes that they point into, valid until the next search."""
        baskets = index.window.ledger.counts[index.header.items[certificates["anchor"]]].sum()
        # The top is found by one thread, whose threshold rises from anchor to anchor.
        is_shared = baskets >= _THREADED_BASKETS and len(certificates) > 1 and not target.goal[0].top
        spaces = self._spaces + [Space.empty() for _ in range(THREADS - len(self._spaces))]
        self._spaces = []  # a search that fails leaves them dirty
        job = _Job(index, target, limits, spaces[: THREADS if is_shared else 1])
        found = job.run(certificates)
        spaces[: len(job.workers)] = [worker.space for worker in job.workers]
        self._spaces = [space for space in spaces if sum(array.nbytes for array in space) < _KEPT_BYTES]
        return found


class _Job:
    def __init__(
        self, index: UtilityTree | AssociationGraph, target: Target, limits: Limits, spaces: list[Space]
    ) -> None:
        self._index, self._target, self._limits = index, target, limits
        self._tree = index.paths if isinstance(index, UtilityTree) else None
        self._is_cancelled = False
        goal = target.goal[0]
        self.workers = [_Worker(space.fitted(len(index.header), len(index.weights))) for space in spaces]
        for worker in self.workers:
            worker.space.progress.fill(0)
            progress = worker.space.progress[0]
            progress.min_utility, progress.min_count = goal.min_utility, goal.min_count

    def run(self, certificates: Records) -> list[tuple[Records, Records]]:
        if len(self.workers) == 1:
            self._work(self.workers[0], self._in_rounds(certificates))
        else:
            self._work_together(certificates)
        return [
            (
                np.concatenate(worker.shares, dtype=certificates.dtype),
                worker.space.nodes[: worker.space.progress[0].nodes],
            )
            for worker in self.workers
            if worker.shares
        ]

    def _work_together(self, certificates: Records) -> None:
        graph, count = self._graph_view(certificates), len(certificates)
        # Many small shares even out the load, which a few anchors can dominate.
        step = -(-count // (32 * len(self.workers)))
        shares = iter(
            [
                _Share(
                    certificates[first : first + step], graph and graph._replace(starts=graph.starts[first:])
                )
                for first in range(0, count, step)
            ]
        )
        with ThreadPoolExecutor(len(self.workers) - 1) as pool:
            helpers = [pool.submit(self._work, worker, shares) for worker in self.workers[1:]]
            try:
                self._work(self.workers[0], shares)
                for helper in helpers:
                    helper.result()
            finally:
                self._is_cancelled = True

    def _in_rounds(self, certificates: Records) -> Iterator[_Share]:
        """For the top, growing shares, each without the anchors that the last one's threshold rules out."""
        index, goal = self._index, self._target.goal[0]
        size = 32 if goal.top else len(certificates)
        while len(certificates):
            share, certificates, size = certificates[:size], certificates[size:], 4 * size
            yield _Share(share, self._graph_view(share))
            if len(certificates):
                progress = self.workers[0].space.progress[0]
                cut = progress.min_utility, progress.min_count, goal.min_length
                certificates = certificates[index.may_reach(certificates["anchor"], *cut)]

    def _graph_view(self, certificates: Records) -> GraphView | None:
        graph, header = self._index, self._index.header
        if not isinstance(graph, AssociationGraph):
            return None
        return GraphView(
            graph.window.stored,
            header.items,
            header.rank_of,
            graph.edges,
            graph.linked,
            (self._target.roles == REQUIRED).nonzero()[0],
            graph.window.unit_amount(),
            *graph.bitmaps.listed(header.items[certificates["anchor"]]),
        )

    def _work(self, worker: _Worker, shares: Iterator[_Share]) -> None:
        progress = worker.space.progress[0]
        for share in shares:
            progress.anchor, status = 0, None
            while status != DONE:
                if self._is_cancelled:
                    return
                pause_at = min(progress.work + _PAUSE_WORK, self._limits.work + 1)
                status = descend(
                    self._tree, share.graph, self._target, worker.space, share.certificates, pause_at
                )
                self._check_limits()
                if status == OUT_OF_ROOM:
                    worker.space = worker.space.enlarged()
            worker.shares.append(share.certificates)

    def _check_limits(self) -> None:
        results = items = nodes = work = memory = 0
        for worker in self.workers:
            progress = worker.space.progress[0]
            results, items = results + progress["results"], items + progress["result_items"]
            nodes, work = nodes + progress["nodes"], work + progress["work"]
            memory += worker.space.wanted_bytes()
        self._limits.check_results(results, items, nodes)
        self._limits.check_effort(work, memory)
