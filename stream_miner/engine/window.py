"""The baskets being mined: the truth from which every other structure can be rebuilt.

Baskets are numbered as they arrive, and any of them can leave. Readers keep a
`Mark`, and ask for what has changed since. Once more baskets have left than
remain, the window starts a new *epoch*: it renumbers them, and gives back the
memory of departed baskets and items.
"""

from typing import NamedTuple

import numpy as np

from stream_miner.engine.admission import (
    TOTALS,
    Ledger,
    Stored,
    admit,
    dismiss,
    expire,
    index_identities,
    magnitude_of,
)
from stream_miner.engine.amounts import MAX_TOTAL, overflow
from stream_miner.engine.arrays import Codes, Int64s, Record, copy_into, grown
from stream_miner.engine.baskets import DETAILS, NO_TIME, TEXT, Baskets
from stream_miner.engine.dictionary import ItemDictionary
from stream_miner.engine.span import Span
from stream_miner.errors import InputError

MAX_STORED_LINES = 2**29  # keeps every position and hash table within 31 bits


class Mark(NamedTuple):
    """A moment in the window's life."""

    epoch: int
    arrived: int
    departed: int


class Change(NamedTuple):
    """A signed batch. A basket that came and went in between is on neither side."""

    departures: Int64s
    arrivals: Int64s


def _identities(baskets: Baskets) -> Int64s:
    pairs = zip(baskets.ids.tolist(), baskets.groups.tolist(), strict=True)
    return np.where(baskets.ids != "", np.fromiter(map(hash, pairs), np.int64, len(baskets)) | 1, 0)


class Window:
    mark: Mark
    stored: Stored
    ledger: Ledger

    def __init__(self, span: Span, places: int, dictionary: ItemDictionary, drop_resends: bool) -> None:
        self.span, self.places, self.dictionary = span, places, dictionary
        self.has_money = False
        self.arrivals = 0  # over all epochs
        self._drop_resends = drop_resends
        self._held = np.zeros(0, np.bool_)
        self._begin_epoch(0)

    def __len__(self) -> int:
        return int(self.totals["baskets"])

    def add(self, baskets: Baskets) -> None:
        """Let baskets arrive and others expire. If this raises, nothing has changed."""
        if not len(baskets):
            return
        self._check(baskets)
        self.has_money |= baskets.has_money
        self.arrivals += len(baskets)
        codes, distinct = self.dictionary.encode(baskets)
        self._hold(distinct)
        self._append(baskets, codes, _identities(baskets) if self._drop_resends else None)
        if self.mark.arrived > 2 * len(self):
            self._compact()

    def remove(self, orders: Int64s) -> None:
        """Let baskets leave a window of all, in which they arrived by their `order`."""
        dismiss(self.stored, self.ledger, self.mark.arrived, orders, 10**self.places)
        self._after_departures()

    def move_on(self, newest: int) -> None:
        """Expire what a basket of that time would, in a window of a duration."""
        expire(self.stored, self.ledger, newest, self.span.microseconds, 10**self.places)
        self._after_departures()

    def _after_departures(self) -> None:
        self.mark = self.mark._replace(departed=int(self.totals["departed"]))
        if self.mark.arrived > 2 * len(self):
            self._compact()

    def since(self, mark: Mark) -> Change:
        """What has changed since a mark of this epoch."""
        departures = self.ledger.departures[mark.departed : self.mark.departed]
        arrivals = self.stored.live[mark.arrived : self.mark.arrived].nonzero()[0] + mark.arrived
        return Change(departures[departures < mark.arrived].astype(np.int64), arrivals)

    def numbers(self) -> Int64s:
        return self.stored.live[: self.mark.arrived].nonzero()[0]

    def times(self) -> tuple[int, int]:
        """The earliest and the latest time in the window, or NO_TIME."""
        times = self.stored.details["time"][: self.mark.arrived]
        times = times[self.stored.live[: self.mark.arrived] & (times != NO_TIME)]
        return (int(times.min()), int(times.max())) if len(times) else (NO_TIME, NO_TIME)

    def unit_amount(self) -> int:
        """The amount 1 if every line has it and none is a return, so that counts give utilities."""
        return 0 if self.totals["irregular"] else int(10**self.places)

    def _check(self, baskets: Baskets) -> None:
        if baskets.places != self.places:
            raise InputError(
                f"these baskets have {baskets.places} decimal places and the miner has "
                f"{self.places}: give both the same `places`"
            )
        if self.span.microseconds and baskets.details["time"].min() == NO_TIME:
            raise InputError(
                f"a window of {self.span.text} needs a time for every basket: name the column "
                "with `time`, or make `window` a number of baskets or `all`"
            )
        if self.totals["magnitude"] + magnitude_of(baskets.amounts) > MAX_TOTAL:
            raise overflow("the total of the window", self.places)
        if self.totals["lines"] + len(self) + len(baskets.items) + len(baskets) > MAX_STORED_LINES // 2:
            raise InputError(
                f"a window holds at most {MAX_STORED_LINES // 2:,} lines and baskets: shorten `window`"
            )

    def _begin_epoch(self, epoch: int) -> None:
        self.mark = Mark(epoch, 0, 0)
        self.stored = Stored(
            np.zeros(1, np.int64),
            np.zeros(0, np.uint32),
            np.zeros(0, np.int64),
            np.zeros(0, DETAILS),
            np.zeros(0, np.bool_),
        )
        wide, narrow = np.zeros(0, np.int64), np.zeros(0, np.int32)
        self.ledger = Ledger(np.zeros(1, TOTALS), wide, wide, narrow, narrow, wide, narrow)
        self.totals: Record = self.ledger.totals[0]
        self.totals.newest = NO_TIME
        self.ids, self.groups = np.zeros(0, TEXT), np.zeros(0, TEXT)

    def _append(self, baskets: Baskets, codes: Codes, identities: Int64s | None) -> None:
        first, last = self.mark.arrived, self.mark.arrived + len(baskets)
        begin = int(self.stored.starts[first])
        end = begin + len(codes)
        self._make_room(last, end)
        stored = self.stored
        np.add(baskets.starts, begin, out=stored.starts[first : last + 1])
        stored.items[begin:end], stored.amounts[begin:end] = codes, baskets.amounts
        copy_into(stored.details, first, baskets.details)
        self.ids[first:last], self.groups[first:last] = baskets.ids, baskets.groups
        if identities is not None:
            self.ledger.identities[first:last] = identities
        span = self.span
        admit(stored, self.ledger, first, last, span.baskets, span.microseconds, 10**self.places)
        self.mark = Mark(self.mark.epoch, last, int(self.totals["departed"]))

    def _make_room(self, baskets: int, lines: int) -> None:
        stored, ledger, codes = self.stored, self.ledger, len(self.dictionary.names)
        if lines > len(stored.items):
            stored = stored._replace(items=grown(stored.items, lines), amounts=grown(stored.amounts, lines))
        if codes > len(ledger.twu):
            ledger = ledger._replace(twu=grown(ledger.twu, codes, 0), counts=grown(ledger.counts, codes, 0))
        if baskets > len(stored.live):
            room = max(baskets, 2 * len(stored.live))
            stored = stored._replace(
                starts=grown(stored.starts, room + 1),
                details=grown(stored.details, room),
                live=grown(stored.live, room),
            )
            ledger = ledger._replace(
                queue=grown(ledger.queue, room), departures=grown(ledger.departures, room)
            )
            self.ids, self.groups = grown(self.ids, room), grown(self.groups, room)
            if self._drop_resends:
                seen = np.full(2 * room, -1, np.int32)
                ledger = ledger._replace(identities=grown(ledger.identities, room), seen=seen)
                index_identities(stored, ledger, self.mark.arrived)
        self.stored, self.ledger = stored, ledger

    def _hold(self, codes: Codes) -> None:
        self._held = grown(self._held, len(self.dictionary.names), fill=False)
        if len(new := codes[~self._held.take(codes)]):
            self._held[new] = True
            self.dictionary.hold(new)

    def take(self, numbers: Int64s) -> Baskets:
        """Copies of these baskets, which share the dictionary's names."""
        stored, arrived = self.stored, self.mark.arrived
        everything = Baskets(
            self.dictionary.names,
            self.dictionary.labels,
            stored.starts[: arrived + 1],
            stored.items,
            stored.amounts,
            stored.details[:arrived],
            self.ids,
            self.groups,
            self.places,
            self.has_money,
        )
        return everything[numbers]

    def _compact(self) -> None:
        remaining, before = self.take(numbers := self.numbers()), self.totals
        identities = self.ledger.identities.take(numbers) if self._drop_resends else None
        self._begin_epoch(self.mark.epoch + 1)
        self._make_room(2 * len(remaining) + 1, 2 * len(remaining.items))
        self._append(remaining, remaining.items, identities)
        self.totals.late, self.totals.resent, self.totals.newest = before.late, before.resent, before.newest
        held = self._held.nonzero()[0]
        gone = held[self.ledger.twu[held] == 0]
        self._held[gone] = False
        self.dictionary.release(gone)
