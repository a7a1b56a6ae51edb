"""Recommendations for the users that the daemon follows: on request, and as records to publish."""

import time
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

import msgspec

from stream_miner.daemon.answers import OK, Answer
from stream_miner.daemon.trails import Trail, Trails

if TYPE_CHECKING:
    from stream_miner.places.model import Model

VERSION = 1
ENCODER = msgspec.json.Encoder(decimal_format="number")
_REFRESH_SECONDS = 0.1  # of each commit, for users who have not moved


class Advice:
    def __init__(self, model: "Model", trails: Trails, answer: Answer) -> None:
        self._model, self._trails, self._answer = model, trails, answer
        self._sent: dict[str, int] = {}  # by user: a hash of their last record
        self._round: list[str] = []
        self.follow(with_itemsets=False)

    def follow(self, with_itemsets: bool = True) -> None:
        """Take up the result that was just published."""
        from stream_miner.places.recommendations import Recommender

        self._recommender = Recommender(
            self._model, self._answer.query if with_itemsets and self._answer.status == OK else None
        )

    def for_user(self, user: str) -> dict[str, Any]:
        """A forgotten user is a stranger, whatever the model knows."""
        since = self._trails.by_user.get(user, Trail()).visits
        found = self._recommender.recommend(None if self._trails.is_forgotten(user) else user, since)
        return {"version": VERSION, "user": user, "locations": found}

    def records(self, seconds: float) -> Iterator[tuple[str, bytes | None]]:
        """Of users who have moved, for up to that long; then of others in turn, if theirs has changed."""
        trails, started = self._trails, time.monotonic()
        self._round = self._round or list(trails.by_user)
        for user in chain(list(trails.unpublished), (self._round.pop() for _ in range(len(self._round)))):
            has_moved = trails.unpublished.pop(user, False) is None
            if trails.by_user.get(user, Trail()).visits:
                value = ENCODER.encode(self.for_user(user))
                if has_moved or self._sent.get(user) != hash(value):
                    self._sent[user] = hash(value)
                    yield user, value
            if time.monotonic() - started > (seconds if trails.unpublished else _REFRESH_SECONDS):
                return

    def erasures(self) -> list[tuple[str, bytes | None]]:
        for user in self._trails.erased:
            self._sent.pop(user, None)
        return [(user, None) for user in self._trails.erased]

    def resend_all(self) -> None:
        """After a fault, when it is not known what arrived."""
        self._sent = {}
