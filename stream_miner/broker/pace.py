"""Replaying baskets at a chosen pace."""

import re
import time
from collections.abc import Iterable, Iterator

import numpy as np

from stream_miner.engine.baskets import NO_TIME, Baskets
from stream_miner.errors import InputError, OptionError

_TICKS_PER_SECOND = 10


class Pace:
    """`500/s` is baskets a second, and `60x` is that many times as fast as they were sold."""

    def __init__(self, text: str) -> None:
        match = re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]{1,6})?)(/s|x)", text.strip())
        if not match or not float(match[1]):
            raise OptionError(
                f"pace must be baskets a second, such as 500/s, or a speed such as 60x, not {text!r}"
            )
        self._rate, self._by_time = float(match[1]), match[2] == "x"

    def replay(self, parts: Iterable[Baskets]) -> Iterator[Baskets]:
        """The baskets of each tick, when it comes."""
        started, done, origin = time.monotonic(), 0, None
        for baskets in filter(len, parts):
            times = baskets.details["time"]
            if self._by_time and times.min() == NO_TIME:
                raise InputError("a pace such as 60x needs a time for every basket: give one such as 500/s")
            origin = times[0] if origin is None else origin
            clock = (
                (np.maximum.accumulate(times) - origin) / 1e6
                if self._by_time
                else done + np.arange(len(times))
            )
            ticks, firsts = np.unique(np.floor(clock / self._rate * _TICKS_PER_SECOND), return_index=True)
            for tick, first, last in zip(ticks, firsts, [*firsts[1:], len(times)], strict=True):
                time.sleep(max(started + tick / _TICKS_PER_SECOND - time.monotonic(), 0))
                yield baskets[first:last]
            done += len(times)
