"""Who was where, and when."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from stream_miner.engine.arrays import Floats, Int64s, starts_of

UNKNOWN = ("unknown",)


@dataclass(frozen=True, eq=False, repr=False)
class Visits:
    """In order of time. `user` and `location` are places in `users` and `locations`."""

    users: list[str]
    locations: list[str]
    labels: list[tuple[str, ...]]  # by location: its categories
    coordinates: Floats  # by location: latitude and longitude, or NaN
    user: Int64s
    location: Int64s
    time: Int64s  # microseconds since 1970

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | Int64s) -> "Visits":
        return replace(self, user=self.user[rows], location=self.location[rows], time=self.time[rows])

    def by_user(self) -> Iterator[Int64s]:
        """Each user's rows."""
        order = self.user.argsort(kind="stable")
        for first, last in pairwise(starts_of(np.bincount(self.user, minlength=len(self.users))).tolist()):
            yield order[first:last]
