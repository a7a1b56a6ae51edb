"""Each user's recent visits. They are personal, so no message or log line from here may hold a user."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from math import isfinite
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from stream_miner.engine.baskets import Baskets
from stream_miner.errors import InputError
from stream_miner.formats.messages import MAX_SECONDS_AHEAD, Message, Rejection, record_times
from stream_miner.formats.values import to_name, to_time

if TYPE_CHECKING:
    from stream_miner.places.visits import Visits

KEPT_VISITS = 200
_MAX_MESSAGE_BYTES = 10_000
_Fix = tuple[int, float, float]


class Trail(msgspec.Struct, frozen=True, array_like=True):
    visits: tuple[tuple[int, str], ...] = ()  # times and locations, in order
    fixes: tuple[_Fix, ...] = ()  # of a stay that may be under way: the first and the latest


class Saved(msgspec.Struct):
    trails: dict[str, Trail]
    forgotten: dict[str, int]


class _Message(msgspec.Struct):
    user: str | int
    forget: bool = False
    location: str | int | None = None
    lat: float | None = None
    lon: float | None = None
    time: str | int | float | None = None


class Trails:
    def __init__(self, places: "Visits") -> None:
        self._places = places
        self.by_user: dict[str, Trail] = {}
        self.forgotten: dict[str, int] = {}  # by a hash of the user: the timestamp of the request
        self.unsaved: set[str] = set()
        self.unpublished: dict[str, None] = {}
        self.erased: set[str] = set()  # users who must still be struck from the topic
        self.needs_purge = False

    def is_forgotten(self, user: str) -> bool:
        return _digest(user) in self.forgotten

    def restore(self, saved: Saved) -> None:
        self.by_user |= saved.trails
        self.forgotten |= saved.forgotten
        self.unpublished |= dict.fromkeys(saved.trails)

    def add_baskets(self, baskets: Baskets) -> None:
        if baskets.users is not None:
            visits: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
            columns = baskets.users, baskets.groups, baskets.details["time"], record_times(baskets.details)
            for user, group, time, sent in zip(*(column.tolist() for column in columns), strict=True):
                if user and group and not self._is_void(user, sent):
                    visits[user].append((time, group))
            for user, added in visits.items():
                self._extend(user, added)

    def add_messages(self, messages: Sequence[Message]) -> list[Rejection]:
        rejections = []
        for index, message in enumerate(messages):
            try:
                self._take(message)
            except (InputError, ValueError, RecursionError, msgspec.DecodeError):
                reason = "expected JSON with `user`, `location` or `lat` and `lon`, and no future time"
                rejections.append(Rejection(index, None, reason))
        return rejections

    def _take(self, message: Message) -> None:
        if len(message.value or b"") > _MAX_MESSAGE_BYTES:
            raise InputError("too long")
        given = (
            _Message((message.key or b"").decode(), forget=True)
            if message.value is None
            else msgspec.json.decode(message.value, type=_Message)
        )
        sent = message.timestamp * 1000
        user, time = to_name(given.user, "a user"), sent if given.time is None else to_time(given.time)
        if not user or time > sent + MAX_SECONDS_AHEAD * 10**6:
            raise InputError("unusable")
        if given.forget:
            self._forget(user, sent)
        elif self._is_void(user, sent):
            return
        elif location := to_name(given.location, "a location"):
            self._extend(user, [(time, location)])
        elif given.lat is not None and given.lon is not None and isfinite(given.lon) and abs(given.lat) <= 90:
            self._add_fix(user, (time, given.lat, given.lon))
        else:
            raise InputError("nowhere")

    def _is_void(self, user: str, sent: int) -> bool:
        """Topics run apart, so a record from before a request to forget may be read after it."""
        return bool(self.forgotten) and sent <= self.forgotten.get(_digest(user), -1)

    def _forget(self, user: str, sent: int) -> None:
        self.by_user.pop(user, None)
        self.unpublished.pop(user, None)
        self.unsaved.discard(user)
        self.forgotten[_digest(user)], self.needs_purge = sent, True
        self.erased.add(user)

    def _extend(
        self, user: str, visits: list[tuple[int, str]], fixes: tuple[_Fix, ...] | None = None
    ) -> None:
        trail = self.by_user.get(user, Trail())
        kept = tuple(sorted({*trail.visits, *visits})[-KEPT_VISITS:])  # a resent visit is the same visit
        self.by_user[user] = Trail(kept, trail.fixes if fixes is None else fixes)
        self.unsaved.add(user)
        if visits:
            self.unpublished[user] = None

    def _add_fix(self, user: str, fix: _Fix) -> None:
        from stream_miner.places.stays import StayRules, nearest, stay_points

        fixes, rules, visits = [*self.by_user.get(user, Trail()).fixes, fix], StayRules(), []
        if len(fixes) > 1 and fix[0] < fixes[-2][0]:
            return
        times, points = np.array([each[0] for each in fixes]), np.array([each[1:] for each in fixes])
        # Only two fixes of a stay are kept, so the time between those is no gap in the recording.
        is_broken = len(fixes) > 1 and fix[0] - fixes[-2][0] > rules.gap
        firsts, centres, anchor = stay_points(np.zeros_like(times), times, points, StayRules(gap=2**62))
        for first, (lat, lon) in zip(firsts.tolist(), [] if is_broken else centres.tolist(), strict=False):
            place = nearest(self._places.coordinates, lat, lon, float(rules.metres))
            visits.append(
                (fixes[first][0], self._places.locations[place] if place >= 0 else f"{lat:.3f},{lon:.3f}")
            )
        self._extend(user, visits, (fix,) if is_broken else tuple(dict.fromkeys([fixes[anchor], fix])))


def _digest(user: str) -> str:
    return hashlib.sha256(user.encode()).hexdigest()
