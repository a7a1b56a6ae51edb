"""The engine's interface over Ray actors. This process keeps no baskets."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import numpy as np

from stream_miner.cluster.connection import LOCAL, connect
from stream_miner.cluster.query import ClusterQuery
from stream_miner.cluster.share import Share
from stream_miner.engine.admission import magnitude_of
from stream_miner.engine.amounts import MAX_TOTAL, overflow
from stream_miner.engine.arrays import Records
from stream_miner.engine.baskets import DETAILS, NO_TIME, Baskets
from stream_miner.engine.engine import Engine, Statistics
from stream_miner.errors import InputError, OptionError, ShareLostError, StreamMinerError


@dataclass(frozen=True)
class Cluster:
    address: str = LOCAL
    shares: int = 2

    def engine(self, window: str = "all", places: int = 4, drop_resends: bool = False) -> "ClusterEngine":
        return ClusterEngine(self, window, places, drop_resends)

    def connect(self) -> Any:
        return connect(self.address)


class ClusterEngine(Engine):
    def __init__(self, cluster: Cluster, window: str, places: int, drop_resends: bool) -> None:
        super().__init__(window, places=places)
        if self.span.baskets:
            raise OptionError("on a cluster, window must be `all` or a duration")
        self._ray, self.shares, self.has_money = cluster.connect(), cluster.shares, False
        actor = self._ray.remote(num_cpus=0, scheduling_strategy="SPREAD")(Share)
        self.actors = [actor.remote(window, places, drop_resends) for _ in range(cluster.shares)]
        self._sums: list[dict[str, int]] = []
        self._arrivals, self._newest = 0, NO_TIME

    def call(self, method: str, *arguments: object) -> list[Any]:
        """On every share at once."""
        return self._results([getattr(actor, method).remote(*arguments) for actor in self.actors])

    def total(self, name: str) -> int:
        return sum(each[name] for each in self._sums)

    def __len__(self) -> int:
        return self.total("baskets")

    @property
    def arrivals(self) -> int:
        return self._arrivals

    def update(self, baskets: Baskets) -> None:
        """Baskets with one id go to one share, which can then tell a resend. The others go round."""
        if not len(baskets):
            return
        if self.span.microseconds and baskets.details["time"].min() == NO_TIME:
            raise InputError(f"a window of {self.span.text} needs a time for every basket")
        if self.magnitude + magnitude_of(baskets.amounts) > MAX_TOTAL:
            raise overflow("the total of the window", self.places)
        turns = np.arange(self._arrivals, self._arrivals + len(baskets))
        shares = (
            np.where(baskets.ids != "", np.fromiter(map(hash, baskets.ids.tolist()), np.int64), turns)
            % self.shares
        )
        self._newest = max(self._newest, int(baskets.details["time"].max()))
        self._arrivals, self.has_money = self._arrivals + len(baskets), self.has_money or baskets.has_money
        parts = (baskets[(shares == share).nonzero()[0]].trimmed() for share in range(self.shares))
        self._sums = self._results(
            [actor.update.remote(part, self._newest) for actor, part in zip(self.actors, parts, strict=True)]
        )

    def query(self, **options: object) -> ClusterQuery:
        return ClusterQuery(options, self)

    def baskets(self, size: int = 50_000) -> Iterator[Baskets]:
        """Share by share."""
        for actor, sums in zip(self.actors, self._sums, strict=False):
            for first in range(0, sums["baskets"], size):
                yield from self._results([actor.baskets.remote(first, size)])

    def details(self) -> Records:
        """Of an even sample, with the newest."""
        return np.concatenate(self.call("details"), dtype=DETAILS)

    def times(self) -> tuple[datetime | None, datetime | None]:
        times = [time for pair in self.call("ask", "times") for time in pair if time]
        return min(times, default=None), max(times, default=None)

    def statistics(self) -> Statistics:
        """Summed over the shares."""

        def summed(values: list[Any]) -> Any:
            return (
                {key: sum(each[key] for each in values) for key in values[0]}
                if isinstance(values[0], dict)
                else sum(values)
            )

        parts = self.call("ask", "statistics")
        return Statistics(
            *(summed([getattr(part, field.name) for part in parts]) for field in fields(Statistics))
        )

    def _results(self, pending: list[Any]) -> list[Any]:
        try:
            results: list[Any] = self._ray.get(pending)
        except self._ray.exceptions.RayTaskError as error:
            raise error.cause if isinstance(error.cause, StreamMinerError) else error from None
        except self._ray.exceptions.RayError as error:
            raise ShareLostError(f"an actor of the cluster was lost ({type(error).__name__})") from None
        return results
