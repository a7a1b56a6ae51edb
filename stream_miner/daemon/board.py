"""What the page's API is told. The engine belongs to the loop, so HTTP threads queue their questions."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from queue import Empty, Full, Queue
from typing import Any

import msgspec

from stream_miner.daemon.answers import OK, Answer
from stream_miner.engine.engine import Engine
from stream_miner.errors import InputError, LimitError, StreamMinerError
from stream_miner.retail.offers import Offers
from stream_miner.retail.overview import overview

_WAIT_SECONDS = 30
_MAX_WAITING = 32
_OFFERS_IDLE_SECONDS = 3_600  # after which they are no longer kept up to date in advance


class BusyError(StreamMinerError):
    """The loop cannot answer now."""


class Board:
    def __init__(self, queries: Sequence[str], has_baskets: bool) -> None:
        self._has_baskets = has_baskets
        self.queries, self.lag = list(queries), 0
        self._questions: Queue[tuple[Callable[[], Any], Future[Any]]] = Queue(_MAX_WAITING)
        self._views: dict[tuple[str, str | None], dict[str, Any]] = {}  # since the last snapshot
        self._offers: Offers | None = None
        self._offers_asked_at = self._serve_at = 0.0

    def view(self, query: str | None, group: str | None) -> dict[str, Any]:
        key = query or self.queries[0], group or None
        if key[0] not in self.queries:
            raise InputError(f"there is no query {query!r:.100}: the daemon has {', '.join(self.queries)}")
        view: dict[str, Any] = self._views.get(key) or self._ask(lambda: self._view(*key))
        return view

    def offers(self) -> Offers:
        """As of the last snapshot. Only the first question waits for the loop."""
        self._offers_asked_at = time.monotonic()
        offers: Offers = self._offers or self._ask(self._fresh_offers)
        return offers

    def published(self, engine: Engine, answers: Sequence[Answer]) -> None:
        """For the loop to call, as is `serve`."""
        self._engine, self._answers, self._views = engine, {answer.name: answer for answer in answers}, {}
        if time.monotonic() - self._offers_asked_at > _OFFERS_IDLE_SECONDS:
            self._offers = None
        elif self._offers:
            self._fresh_offers()

    def serve(self) -> None:
        """Answer what is waiting, in no more than a third of the loop's time."""
        if (started := time.monotonic()) < self._serve_at:
            return
        try:
            work, future = self._questions.get_nowait()
        except Empty:
            return
        try:
            future.set_result(work())
        except StreamMinerError as error:
            future.set_exception(error)
        self._serve_at = started + 3 * min(time.monotonic() - started, 1)

    def _ask(self, work: Callable[[], Any]) -> Any:
        if not self._has_baskets:
            raise BusyError("the page and offers are not available on a cluster: use `watch`")
        future: Future[Any] = Future()
        try:
            self._questions.put_nowait((work, future))
            return future.result(_WAIT_SECONDS)
        except (Full, TimeoutError):
            raise BusyError("the daemon is busy: try again") from None

    def _fresh_offers(self) -> Offers:
        core = self._engine.sales.core
        if self._offers is None or self._offers.mark != core.window.mark:
            self._offers = Offers(core, detached=True)
        return self._offers

    def _view(self, name: str, group: str | None) -> dict[str, Any]:
        if (name, group) not in self._views:
            if (answer := self._answers[name]).status != OK:
                raise LimitError(f"query {name} is {answer.status}")
            view = overview(answer.query, group)
            changes = msgspec.structs.asdict(answer.last_changes) if answer.last_changes else {}
            view["changes"] = {
                kind: [change for change in changes.get(kind, ()) if change.group == group]
                for kind in ("entered", "left", "moved")
            }
            known = self._engine.dictionary.labels
            items = (
                item for listed in view["changes"].values() for change in listed for item in change.items
            )
            view["labels"] |= {item: known[item] for item in items if item in known}
            self._views[name, group] = view
        return self._views[name, group]
