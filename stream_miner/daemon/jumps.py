"""Keeps a basket with a stray time from emptying a window that is a duration.

A basket *jumps* if it would expire over half the window, and its time has run further
ahead of the newest basket's than the records' own timestamps have. It is held aside
until a run of jumping baskets, with no ordinary one between, shows that time really
has moved on; or until the window has come close enough that it no longer jumps.
"""

from collections.abc import Callable

import numpy as np

from stream_miner.engine.arrays import Flags
from stream_miner.engine.baskets import Baskets
from stream_miner.engine.engine import Engine
from stream_miner.formats.messages import record_times

_RUN_SHARE, _SHORTEST_RUN, _LONGEST_RUN = 10, 3, 100  # a tenth of the window, within these
_FEWEST_TO_OUTNUMBER = 1_000
_CLOCK_SLACK_SHARE = 20


class JumpGuard:
    _admitted_since: int  # since the window was last measured
    _newest: int

    def __init__(
        self, engine: Engine, admit: Callable[[Baskets], None], held: Baskets | None, run: int
    ) -> None:
        self._engine, self._admit, self._duration = engine, admit, engine.span.microseconds
        self.held, self.run = held, run  # the last `run` held baskets came with no ordinary one between
        self._measure()

    def __len__(self) -> int:
        return len(self.held) if self.held else 0

    def offer(self, baskets: Baskets) -> None:
        """Admit the baskets in order, but for those that jump."""
        while len(baskets):
            if self._admitted_since > len(self._engine) // 8:
                self._measure()
            jumps = self._jumps(baskets)
            if jumps[0] and self._admitted_since and not self._empties_window(baskets):
                self._measure()
                jumps = self._jumps(baskets)
            alike = int((jumps != jumps[0]).argmax()) or len(baskets)
            if jumps[0]:
                alike = min(alike, max(self._run_needed() - self.run, 1))
                self._hold(baskets[:alike])
            else:
                alike = alike if len(self._engine) or not self._duration else 1
                if self.run and (baskets.details["time"][:alike] > self._newest - self._duration).any():
                    self.run = 0
                self._let_in(baskets[:alike])
            baskets = baskets[alike:]

    def release_ripe(self) -> None:
        """Admit the held baskets that no longer jump."""
        while self.held:
            self._measure()
            if (jumps := self._jumps(self.held)).all():
                return
            self._release(~jumps)

    def _hold(self, baskets: Baskets) -> None:
        self.held = Baskets.concatenate([self.held, baskets.trimmed()] if self.held else [baskets.trimmed()])
        self.run += len(baskets)
        times = self.held.details["time"]
        outnumber = len(times) > max(len(self._engine), _FEWEST_TO_OUTNUMBER)
        if outnumber or self.run >= self._run_needed():
            # The median, so that a stray among the witnesses confirms nothing beyond them.
            witnesses = np.sort(times if outnumber else times[-self.run :])
            self._release(times <= witnesses[(len(witnesses) - 1) // 2])
            self.release_ripe()

    def _release(self, is_released: Flags) -> None:
        assert self.held is not None
        self.run -= int(is_released[len(is_released) - self.run :].sum())
        released, self.held = self.held[is_released.nonzero()[0]], self.held[(~is_released).nonzero()[0]]
        self._let_in(released)
        self._measure()

    def _let_in(self, baskets: Baskets) -> None:
        self._admit(baskets)
        self._admitted_since += len(baskets)
        latest = baskets.details[baskets.details["time"].argmax()]
        if latest["time"] >= self._newest:
            self._newest, self._newest_record = int(latest["time"]), int(record_times(latest))

    def _run_needed(self) -> int:
        return min(max(len(self._engine) // _RUN_SHARE, _SHORTEST_RUN), _LONGEST_RUN)

    def _empties_window(self, baskets: Baskets) -> bool:
        return bool(baskets.details["time"][0] >= self._newest + self._duration)

    def _jumps(self, baskets: Baskets) -> Flags:
        if not self._duration or not len(self._engine):
            return np.zeros(len(baskets), np.bool_)
        times = baskets.details["time"]
        elapsed = np.maximum(record_times(baskets.details) - self._newest_record, 0)
        outruns_clock = times - self._newest > elapsed + self._duration // _CLOCK_SLACK_SHARE
        jumps: Flags = (times >= self._median + self._duration) & outruns_clock
        return jumps

    def _measure(self) -> None:
        self._admitted_since = self._median = self._newest_record = 0
        self._newest = -(2**62)
        if self._duration and len(details := self._engine.details()):
            self._median = int(np.partition(details["time"], len(details) // 2)[len(details) // 2])
            latest = details[details["time"].argmax()]
            self._newest, self._newest_record = int(latest["time"]), int(record_times(latest))
