"""Sales that follow a window: one group's share of it, or its baskets at a level of a taxonomy.

Each has a window, tree and graph of its own. It is handed the arrivals and the departures
when a result is asked for, and knows its baskets by their numbers in the leading window.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import replace

import numpy as np

from stream_miner.engine.arrays import Int64s
from stream_miner.engine.baskets import Baskets
from stream_miner.engine.core import Core, Workshop
from stream_miner.engine.dictionary import ItemDictionary
from stream_miner.engine.span import Span
from stream_miner.engine.taxonomy import ACROSS, ITEM, Taxonomy
from stream_miner.engine.window import Mark, Window
from stream_miner.errors import InputError, LimitError

_BASKETS_AT_ONCE = 200_000


class Sales:
    """A window, and all that follows it."""

    def __init__(self, window: Window, workshop: Workshop, taxonomy: Taxonomy | None) -> None:
        self.core, self.taxonomy = Core(window, workshop), taxonomy
        self._levels: dict[str, _Level] = {}
        self._groups: _Groups | None = None

    def at_level(self, level: str | None) -> Core:
        """With a taxonomy, None means across its levels."""
        if self.taxonomy is None or level == ITEM:
            return self.core
        if (level := level or ACROSS) not in self._levels:
            self._levels[level] = _Level(self, self.taxonomy, level)
        self._levels[level].follow()
        return self._levels[level].core

    def groups(self) -> dict[str, "Sales"]:
        """Those that have baskets in the window."""
        self._groups = self._groups or _Groups(self)
        self._groups.follow()
        return self._groups.sales

    def emptied(self) -> "Sales":
        return Sales(_new_window(self.core.window), self.core.workshop, self.taxonomy)

    def cores(self) -> list[Core]:
        """All that there are now, up to date or not."""
        groups = self._groups.sales.values() if self._groups else ()
        own = [self.core, *(level.core for level in self._levels.values())]
        return own + [core for group in groups for core in group.cores()]


class _Follower(ABC):
    def __init__(self, leader: Sales) -> None:
        self._leader, self._workshop = leader.core.window, leader.core.workshop
        self._mark = Mark(-1, 0, 0)

    @abstractmethod
    def _clear(self) -> None: ...
    @abstractmethod
    def _remove(self, numbers: Int64s) -> None: ...
    @abstractmethod
    def _add(self, baskets: Baskets) -> None: ...

    def follow(self) -> None:
        leader = self._leader
        if self._mark == leader.mark:
            return
        # Marked as void meanwhile, so that an interruption leads to a fresh start.
        mark, self._mark = self._mark, Mark(-1, 0, 0)
        if mark.epoch != leader.mark.epoch:
            self._clear()
            mark = Mark(leader.mark.epoch, 0, 0)
        departures, arrivals = leader.since(mark)
        self._remove(departures)
        for first in range(0, len(arrivals), _BASKETS_AT_ONCE):
            baskets = leader.take(numbers := arrivals[first : first + _BASKETS_AT_ONCE])
            baskets.details["order"] = numbers
            self._add(replace(baskets, labels={}))
        self._mark = leader.mark


def _new_window(leader: Window) -> Window:
    """With codes of its own, so that its arrays are as small as its share of the items."""
    return Window(Span("all"), leader.places, ItemDictionary(), drop_resends=False)


class _Level(_Follower):
    def __init__(self, leader: Sales, taxonomy: Taxonomy, level: str) -> None:
        super().__init__(leader)
        self._taxonomy, self._level = taxonomy, level

    def _clear(self) -> None:
        kinship = self._taxonomy if self._level == ACROSS else None
        self.core = Core(_new_window(self._leader), self._workshop, self._leader, kinship)

    def _remove(self, numbers: Int64s) -> None:
        self.core.window.remove(numbers)

    def _add(self, baskets: Baskets) -> None:
        try:
            self.core.window.add(self._taxonomy.generalise(baskets, self._level))
        except InputError as error:
            raise LimitError(f"with the items' categories added, {error}") from None


class _Groups(_Follower):
    def __init__(self, leader: Sales) -> None:
        super().__init__(leader)
        self._taxonomy = leader.taxonomy

    def _clear(self) -> None:
        self.sales: dict[str, Sales] = {}

    def _remove(self, numbers: Int64s) -> None:
        by_group: defaultdict[str, list[int]] = defaultdict(list)
        for number, group in zip(numbers.tolist(), self._leader.groups[numbers].tolist(), strict=True):
            by_group[group].append(number)
        for group in by_group.keys() - {""}:
            (window := self.sales[group].core.window).remove(np.array(by_group[group], np.int64))
            if not len(window):
                del self.sales[group]

    def _add(self, baskets: Baskets) -> None:
        for group, part in baskets.by_group():
            if group and group not in self.sales:
                self.sales[group] = Sales(_new_window(self._leader), self._workshop, self._taxonomy)
            if group:
                self.sales[group].core.window.add(part.trimmed())
