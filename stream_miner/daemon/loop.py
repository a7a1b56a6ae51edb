"""The daemon's loop. `_commit` owns the order that makes each record count exactly once."""

import logging
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from itertools import groupby
from threading import Event

import msgspec

from stream_miner.daemon.advice import Advice
from stream_miner.daemon.answers import Answer
from stream_miner.daemon.board import Board
from stream_miner.daemon.checkpoints import Store
from stream_miner.daemon.memory import available_bytes, check_memory
from stream_miner.daemon.metrics import Metrics
from stream_miner.daemon.settings import Settings
from stream_miner.daemon.state import State
from stream_miner.daemon.stream import DeadLetter, Stream
from stream_miner.errors import BrokerUnavailableError, ShareLostError
from stream_miner.formats import snapshots
from stream_miner.formats.messages import Message, Rejection

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_CHECK_SECONDS = 1.0  # between questions to the broker, since polling does not notice it going
_DRAIN_SECONDS = 0.2
_MAX_BACKOFF_SECONDS = 5.0
_BYTES_AT_ONCE = 4 * 2**20
_REASONS_SHOWN = 5


class Daemon:
    def __init__(self, settings: Settings, open_stream: Callable[[], Stream]) -> None:
        self._settings, self._open_stream = settings, open_stream
        self.metrics = Metrics()
        self.board = Board(list(settings.queries), has_baskets=not settings.cluster)
        self.advice: Advice | None = None
        self.not_ready: str | None = "starting"
        self._max_memory = settings.max_memory_bytes or available_bytes()
        self._dead_letters: list[DeadLetter] = []

    def run(self, stop: Event) -> None:
        """Until `stop` is set, or a fault that waiting cannot mend is raised."""
        with closing(Store(self._settings.state_dir)) as store:
            self._resume(store)
            backoff = _POLL_SECONDS
            while not stop.is_set():
                try:
                    with closing(self._open_stream()) as stream:
                        self._consume(stream, stop)
                except ShareLostError as error:
                    log.warning("%s. Resuming from the checkpoint", error)
                    self.not_ready, self._dead_letters = "rebuilding the cluster's shares", []
                    self._resume(store)
                except BrokerUnavailableError as error:
                    backoff = min(2 * backoff, _MAX_BACKOFF_SECONDS) if self.not_ready else _POLL_SECONDS
                    log.warning("%s. Trying again in %.1f s", error, backoff)
                    self.not_ready = "Kafka is unavailable"
                    retry_at = time.monotonic() + backoff
                    while time.monotonic() < retry_at and not stop.wait(_POLL_SECONDS):
                        self.board.serve()
        self.not_ready = "stopped"

    def _resume(self, store: Store) -> None:
        settings = self._settings
        self._state = state = State(settings, store)
        imposed = {"groups_only": True} if settings.shard else {}
        self._answers = [
            Answer(name, state.engine.query(**{"by": "utility", **options, **imposed}))
            for name, options in settings.queries.items()
        ]
        self.board.published(state.engine, self._answers)
        if settings.model and state.trails:
            self.advice = Advice(settings.model, state.trails, self._answers[0])
        identity = f"{state.checkpoint.state_id}-{store.inode:x}"
        self._writer = snapshots.Writer(
            identity, uuid.uuid4().hex, datetime.now(UTC), settings.publish_seconds
        )
        self.metrics.show_engine(state.engine.statistics(), is_new=True)
        self.metrics.show_answers(self._answers)
        log.info(
            "Starting with %d baskets in a window of %s, from %s",
            len(state.engine),
            settings.window,
            store.folder,
        )

    def _consume(self, stream: Stream, stop: Event) -> None:
        self._state.bind(stream.baskets.topic_id)
        stream.start(self._writer, stop.wait)
        self.metrics.retention.set(stream.retention_seconds())
        stream.baskets.seek(self._state.checkpoint.offsets)
        if stream.visits:
            stream.visits.seek(self._state.visit_offsets(stream.visits.topic_id))
        if self.advice:
            self.advice.resend_all()
        if stop.is_set():
            return
        log.info("Mining %s into %s", self._settings.input_topic, self._settings.output_topic)
        publish_at = check_at = time.monotonic()
        while not stop.is_set():
            now = time.monotonic()
            if now >= publish_at:
                is_caught_up = self._commit(stream)
                self.not_ready, took = None, time.monotonic() - now
                # While it is behind, mining may take no more than half the time.
                publish_at = now + max(self._settings.publish_seconds, took * (1 if is_caught_up else 2))
            elif now >= check_at:
                self._show_progress(stream.baskets.ends())
                check_at = now + _CHECK_SECONDS
            self._ingest(stream, min(max(publish_at - time.monotonic(), 0), _POLL_SECONDS))
            self.board.serve()
        self._writer = msgspec.structs.replace(self._writer, is_stopping=True)
        self._commit(stream)
        log.info("Stopped, with %d baskets saved", len(self._state.engine))

    def _ingest(self, stream: Stream, seconds: float) -> None:
        """Apply one poll. No call to the broker comes between its baskets and its offsets."""
        messages, state, metrics = stream.baskets.poll(seconds), self._state, self.metrics
        positions = stream.baskets.positions()
        for part in _in_parts(messages):
            with metrics.update_seconds.time():
                decoded = state.apply(part)
            self._dead_letters += _dead_letters(self._settings.input_topic, part, decoded.rejections)
            metrics.messages.inc(len(part))
            metrics.baskets.inc(len(decoded.baskets))
            metrics.rejects.inc(len(decoded.rejections))
            metrics.skipped_lines.inc(decoded.skipped_lines)
            check_memory(self._max_memory, [state.engine.sales.core])
        state.advance(positions)
        if stream.visits and state.trails:
            visits, positions = stream.visits.poll(0), stream.visits.positions()
            rejections = state.trails.add_messages(visits)
            self._dead_letters += _dead_letters(str(self._settings.visits_topic), visits, rejections)
            metrics.rejects.inc(len(rejections))
            state.advance_visits(stream.visits.topic_id, positions)
        self._send_dead_letters(stream)

    def _commit(self, stream: Stream) -> bool:
        """A crash at any step repeats only dead letters and snapshots. Returns whether it is caught up."""
        state, metrics = self._state, self.metrics
        is_caught_up = self._drain(stream)
        with metrics.publish_seconds.time():
            # 1. The records came from the topic that the checkpoint names.
            ends = stream.baskets.ends()
            if stream.visits:
                stream.visits.ends()
            # 2. Dead letters and erasures are stored before the checkpoint passes over their records.
            self._send_dead_letters(stream)
            if self.advice and state.trails:
                stream.recommend(self.advice.erasures())
                state.trails.erased.clear()
            # 3. The checkpoint is durable before anyone sees a result that rests on it.
            state.commit()
            metrics.last_checkpoint.set_to_current_time()
            # 4. Snapshots and recommendations.
            with metrics.mine_seconds.time():
                for answer in self._answers:
                    answer.refresh(state.engine.arrivals)
            stream.publish(self._snapshots(is_caught_up))
            metrics.last_snapshot.set_to_current_time()
            if self.advice:
                self.advice.follow()
                stream.recommend(self.advice.records(self._settings.publish_seconds / 2))
            # 5. Offsets, which only show the lag to others.
            stream.acknowledge(state.checkpoint.offsets)
        for answer in self._answers:
            answer.note_published()
        self.board.published(state.engine, self._answers)
        metrics.show_answers(self._answers)
        check_memory(self._max_memory, state.engine.sales.cores())
        self._show_progress(ends)
        return is_caught_up

    def _drain(self, stream: Stream) -> bool:
        """Try briefly to apply all that the input holds now."""
        ends, deadline = stream.baskets.ends(), time.monotonic() + _DRAIN_SECONDS
        self._state.advance(stream.baskets.positions())
        while any(self._state.checkpoint.offsets[partition] < end for partition, end in ends.items()):
            if time.monotonic() > deadline:
                return False
            self._ingest(stream, _POLL_SECONDS / 10)
        return True

    def _send_dead_letters(self, stream: Stream) -> None:
        if letters := self._dead_letters:
            stream.reject(letters)
            self._dead_letters = []
            first, topic = letters[0].message, self._settings.dead_letter_topic
            log.warning(
                "Sent %d message(s) to %s, from partition %d, offset %d",
                len(letters),
                topic,
                first.partition,
                first.offset,
            )

    def _snapshots(self, is_caught_up: bool) -> list[tuple[snapshots.Manifest, bytes]]:
        checkpoint, window = self._state.checkpoint, self._state.window()
        return [
            (
                snapshots.Manifest(
                    version=snapshots.VERSION,
                    query=answer.name,
                    status=answer.status,
                    published=datetime.now(UTC),
                    caught_up=is_caught_up,
                    options=answer.query.options.shown(),
                    window=window,
                    offsets={checkpoint.topic: checkpoint.offsets},
                    topic_id=str(checkpoint.topic_id),
                    places=checkpoint.places,
                    queries=list(self._settings.queries),
                    writer=self._writer,
                    changes=answer.changes,
                    shard=self._settings.shard,
                ),
                answer.rows,
            )
            for answer in self._answers
        ]

    def _show_progress(self, ends: Mapping[int, int]) -> None:
        offsets = self._state.checkpoint.offsets
        lags = {partition: max(end - offsets.get(partition, 0), 0) for partition, end in ends.items()}
        for partition, lag in lags.items():
            self.metrics.lag.labels(partition).set(lag)
        self.board.lag = sum(lags.values())
        self.metrics.held.set(self._state.held)
        self.metrics.show_engine(self._state.engine.statistics())


def _in_parts(messages: Sequence[Message]) -> Iterator[Sequence[Message]]:
    """Few enough bytes at a time that decoding them takes little memory."""
    first = size = 0
    for last, message in enumerate(messages, start=1):
        size += len(message.value or b"")
        if size >= _BYTES_AT_ONCE or last == len(messages):
            yield messages[first:last]
            first, size = last, 0


def _dead_letters(
    topic: str, messages: Sequence[Message], rejections: list[Rejection]
) -> Iterator[DeadLetter]:
    """One for each message with any fault."""
    in_order = sorted(rejections, key=lambda fault: (fault.message, fault.basket or 0))
    for index, group in groupby(in_order, key=lambda fault: fault.message):
        faults = list(group)
        reasons = [
            reason if basket is None else f"basket {basket}: {reason}"
            for _, basket, reason in faults[:_REASONS_SHOWN]
        ]
        more = [f"and {len(faults) - _REASONS_SHOWN} more"] * (len(faults) > _REASONS_SHOWN)
        baskets = [fault.basket for fault in faults if fault.basket is not None]
        yield DeadLetter(topic, messages[index], "; ".join(reasons + more), baskets)
