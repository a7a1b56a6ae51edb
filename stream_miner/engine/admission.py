"""Which baskets are in the window, decided one basket at a time, so that batch cuts cannot matter."""

from typing import NamedTuple

import numpy as np

from stream_miner.engine.amounts import MAX_TOTAL
from stream_miner.engine.arrays import (
    Codes,
    Flags,
    Int32s,
    Int64s,
    Record,
    Records,
    mix,
    next_slot,
    record,
    slot_of,
)
from stream_miner.engine.compiled import inline, kernel

RESEND_MICROSECONDS = 600 * 10**6

TOTALS = record(
    baskets=np.int64,
    counted=np.int64,  # baskets that are not returns
    lines=np.int64,
    positive=np.int64,  # the sum of the positive amounts
    magnitude=np.int64,  # the sum of all amounts, signs aside
    irregular=np.int64,  # returns, and lines whose amount is not 1
    longest=np.int64,
    newest=np.int64,
    departed=np.int64,
    late=np.int64,
    resent=np.int64,
)


class Stored(NamedTuple):
    """Baskets by their number of arrival, including those that have left."""

    starts: Int64s
    items: Codes
    amounts: Int64s
    details: Records
    live: Flags


class Ledger(NamedTuple):
    """What admission keeps up to date."""

    totals: Records  # one TOTALS
    twu: Int64s  # by item: the positive totals of its baskets, each at least 1
    counts: Int64s  # by item: its baskets that are not returns
    queue: Int32s  # a heap of the live baskets, next to leave first
    departures: Int32s
    identities: Int64s  # by basket: a hash of its id and group, or 0 if it cannot be resent
    seen: Int32s  # a hash table of baskets that have an identity; -1 is free


@kernel
def magnitude_of(amounts: Int64s) -> int:
    """The sum of the amounts, signs aside, or something above MAX_TOTAL."""
    total = 0
    for amount in amounts:
        total = min(total + abs(amount), MAX_TOTAL + 1)
    return total


@kernel
def admit(stored: Stored, ledger: Ledger, first: int, last: int, size: int, duration: int, one: int) -> None:
    """Let baskets first to last arrive in a window of a size or a duration; 0 means no limit."""
    totals, by_time = ledger.totals[0], duration > 0
    for basket in range(first, last):
        time = stored.details[basket].time
        stored.live[basket] = False
        if len(ledger.seen) and ledger.identities[basket]:
            slot = _seen_slot(stored, ledger, basket)
            if slot < 0:
                totals.resent += 1
                continue
            ledger.seen[slot] = basket
        totals.newest = max(totals.newest, time)
        if size or by_time:
            _enqueue(stored, ledger.queue, totals.baskets, basket, by_time)
        _account(stored, ledger, basket, True, one)
        while (size and totals.baskets > size) or (
            by_time and stored.details[ledger.queue[0]].time <= totals.newest - duration
        ):
            oldest = _dequeue(stored, ledger.queue, totals.baskets, by_time)
            _depart(stored, ledger, oldest, one)
            totals.late += oldest == basket


@kernel
def expire(stored: Stored, ledger: Ledger, newest: int, duration: int, one: int) -> None:
    """Move a window of a duration on, with no arrival."""
    totals = ledger.totals[0]
    totals.newest = max(totals.newest, newest)
    while totals.baskets and stored.details[ledger.queue[0]].time <= totals.newest - duration:
        _depart(stored, ledger, _dequeue(stored, ledger.queue, totals.baskets, True), one)


@kernel
def dismiss(stored: Stored, ledger: Ledger, arrived: int, orders: Int64s, one: int) -> None:
    for order in orders:
        low, high = 0, arrived - 1
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if stored.details[middle].order < order else (low, middle)
        _depart(stored, ledger, low, one)


@inline
def _depart(stored: Stored, ledger: Ledger, basket: int, one: int) -> None:
    _account(stored, ledger, basket, False, one)
    ledger.departures[ledger.totals[0].departed] = basket
    ledger.totals[0].departed += 1


@kernel
def index_identities(stored: Stored, ledger: Ledger, last: int) -> None:
    """Fill an empty `seen` table."""
    for basket in range(last):
        if stored.live[basket] and ledger.identities[basket]:
            ledger.seen[_seen_slot(stored, ledger, basket)] = basket


@inline
def _account(stored: Stored, ledger: Ledger, basket: int, arrives: bool, one: int) -> None:
    totals, sign = ledger.totals[0], 1 if arrives else -1
    begin, end = stored.starts[basket], stored.starts[basket + 1]
    counted = 0 if stored.details[basket].is_return else 1
    positive, magnitude, irregular = 0, 0, 1 - counted
    for amount in stored.amounts[begin:end]:
        positive += max(amount, 0)
        magnitude += abs(amount)
        irregular += amount != one
    for item in stored.items[begin:end]:
        ledger.twu[item] += sign * max(positive, 1)
        ledger.counts[item] += sign * counted
    stored.live[basket] = arrives
    totals.baskets += sign
    totals.counted += sign * counted
    totals.lines += sign * (end - begin)
    totals.positive += sign * positive
    totals.magnitude += sign * magnitude
    totals.irregular += sign * irregular
    totals.longest = max(totals.longest, end - begin)


@inline
def _leaves_before(stored: Stored, basket: int, other: int, by_time: bool) -> bool:
    ours, theirs = stored.details[basket], stored.details[other]
    key, other_key = (ours.time, theirs.time) if by_time else (ours.order, theirs.order)
    return bool(key < other_key or (key == other_key and basket < other))


@inline
def _enqueue(stored: Stored, queue: Int32s, place: int, basket: int, by_time: bool) -> None:
    while place > 0 and _leaves_before(stored, basket, queue[(place - 1) >> 1], by_time):
        queue[place] = queue[(place - 1) >> 1]
        place = (place - 1) >> 1
    queue[place] = basket


@inline
def _dequeue(stored: Stored, queue: Int32s, size: int, by_time: bool) -> int:
    oldest: int = queue[0]
    place, child = 0, 1
    while child < size - 1:
        child += _leaves_before(stored, queue[child + 1], queue[child], by_time)
        queue[place] = queue[child]
        place, child = child, 2 * child + 1
    _enqueue(stored, queue, place, queue[size - 1], by_time)
    return oldest


@inline
def _fingerprint(stored: Stored, ledger: Ledger, basket: int) -> int:
    """A hash of the id, the group, the stated time and the lines in any order."""
    details: Record = stored.details[basket]
    hashed = mix(ledger.identities[basket], details.time if details.time_stated else -1)
    for line in range(stored.starts[basket], stored.starts[basket + 1]):
        hashed += mix(mix(stored.amounts[line], 0), stored.items[line])
    return hashed


@inline
def _seen_slot(stored: Stored, ledger: Ledger, basket: int) -> int:
    """The free slot for a basket, or -1 if it repeats one in the window."""
    hashed, details = _fingerprint(stored, ledger, basket), stored.details[basket]
    slot = slot_of(hashed, len(ledger.seen))
    while ledger.seen[slot] >= 0:
        other = ledger.seen[slot]
        if (
            stored.live[other]
            and ledger.identities[other] == ledger.identities[basket]
            and abs(stored.details[other].time - details.time) <= RESEND_MICROSECONDS
            and _fingerprint(stored, ledger, other) == hashed
        ):
            return -1
        slot = next_slot(slot, len(ledger.seen))
    return slot
