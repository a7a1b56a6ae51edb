"""The window with the offsets that it is exact for. The two change, and are saved, together."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from stream_miner.daemon.checkpoints import Checkpoint, Store
from stream_miner.daemon.journal import Journal
from stream_miner.daemon.jumps import JumpGuard
from stream_miner.daemon.settings import Settings
from stream_miner.daemon.trails import Trails
from stream_miner.engine.amounts import MAX_TOTAL, overflow
from stream_miner.engine.baskets import Baskets
from stream_miner.engine.engine import Engine
from stream_miner.engine.span import Span
from stream_miner.errors import CheckpointError
from stream_miner.formats.messages import Decoded, Message, Rejection, decode
from stream_miner.formats.rows import RowReader
from stream_miner.formats.snapshots import WindowState

log = logging.getLogger(__name__)

# No one basket may use up the window's total, and so get the sound ones after it refused.
MAX_BASKET_TOTAL = MAX_TOTAL // 1024


class State:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        self._committed: Checkpoint | None = None
        self._is_dirty = False
        self._reader = RowReader(settings.places, settings.prices, with_users=settings.model is not None)
        restored = store.load(self._restore)
        if restored is None:
            empty = Checkpoint(
                topic=settings.input_topic,
                window=settings.window,
                places=settings.places,
                shard=settings.shard,
            )
            store.commit(empty)  # so that a log with no checkpoint always means damage
            restored = self._restore(empty, iter(()))
        self.checkpoint, self.engine, self._journal, held = restored
        self.trails = self._journal.trails
        if Span.parse(settings.window) != self.engine.span:
            self._change_window()
        self._guard = JumpGuard(self.engine, self._admit, held, self.checkpoint.jump_run)

    @property
    def held(self) -> int:
        return len(self._guard)

    def bind(self, topic_id: str) -> None:
        """Refuse a topic that is not the one that the offsets are of."""
        if self.checkpoint.offsets and self.checkpoint.topic_id != topic_id:
            raise CheckpointError(
                f"cannot resume {self.checkpoint.topic!r}: it was deleted since the checkpoint, or these are "
                f"other brokers. Move {self._store.folder} aside to mine the topic as it is now."
            )
        self._update(topic_id=topic_id)

    def apply(self, messages: Sequence[Message]) -> Decoded:
        """Take in the messages' baskets. Follow with `advance`."""
        decoded = self._within_total(decode(messages, self._reader))
        if self.trails:
            self.trails.add_baskets(decoded.baskets)
        self._guard.offer(replace(decoded.baskets, users=None))
        return decoded

    def advance(self, offsets: Mapping[int, int]) -> None:
        self._update(offsets=dict(offsets))

    def visit_offsets(self, topic_id: str) -> Mapping[int, int]:
        """Another topic of visits is read from its beginning, since a visit that comes again counts once."""
        return self.checkpoint.visit_offsets if self.checkpoint.visits_topic_id == topic_id else {}

    def advance_visits(self, topic_id: str, offsets: Mapping[int, int]) -> None:
        self._update(visits_topic_id=topic_id, visit_offsets=dict(offsets))

    def commit(self) -> None:
        self._guard.release_ripe()
        has_expired = self.engine.expired > 0
        self._update(
            is_cut=self.checkpoint.is_cut or has_expired or self.engine.total("late") > 0,
            lacks=None if has_expired else self.checkpoint.lacks,
            jump_run=self._guard.run,
        )
        if self._is_dirty or self.checkpoint != self._committed:
            is_purge = self._journal.needs_purge
            self._journal.flush(self.engine, self._guard.held)
            self._store.commit(self.checkpoint)
            if is_purge:  # again, so that the checkpoint to fall back on has no forgotten visits either
                self._store.commit(self.checkpoint)
            self._committed, self._is_dirty = self.checkpoint, False

    def window(self) -> WindowState:
        engine = self.engine
        earliest, latest = engine.times()
        return WindowState(
            engine.span.text, len(engine), engine.counted, earliest, latest, self.held, self.checkpoint.lacks
        )

    def _update(self, **changes: object) -> None:
        self.checkpoint = msgspec.structs.replace(self.checkpoint, **changes)

    def _admit(self, baskets: Baskets) -> None:
        self.engine.update(baskets)
        self._journal.add(baskets)
        self._is_dirty = True

    def _restore(
        self, checkpoint: Checkpoint, frames: Iterator[bytes]
    ) -> tuple[Checkpoint, Engine, Journal, Baskets | None]:
        settings = self._settings
        for name, stored in (
            ("input_topic", checkpoint.topic),
            ("places", checkpoint.places),
            ("shard", checkpoint.shard),
        ):
            if stored != getattr(settings, name):
                raise CheckpointError(
                    f"{self._store.folder} was written with {name} {stored!r}: "
                    "change it back, or use another state_dir"
                )
        engine, journal = (
            self._new_engine(checkpoint.window),
            Journal(self._store, Trails(settings.model.visits) if settings.model else None),
        )
        return checkpoint, engine, journal, journal.replay(frames, engine)

    def _new_engine(self, window: str) -> Engine:
        if cluster := self._settings.cluster:
            return cluster.engine(window, self._settings.places, drop_resends=True)
        return Engine(
            window, places=self._settings.places, drop_resends=True, taxonomy=self._settings.taxonomy
        )

    def _change_window(self) -> None:
        before, settings = self.engine, self._settings
        self.engine = self._new_engine(settings.window)
        for baskets in before.baskets():
            self.engine.update(baskets)
        self._journal.rewrite(self.engine)
        lacks = self.checkpoint.lacks
        if self.checkpoint.is_cut and not lacks:
            earliest = f"{before.times()[0]:%Y-%m-%dT%H:%M:%SZ}"
            lacks = f"the baskets that a window of {before.span.text} had let go, up to {earliest}"
        if len(self.engine) < len(before):
            lacks = None
        if lacks:
            log.warning("Until it has filled, the window of %s lacks %s", settings.window, lacks)
        self._update(
            window=settings.window,
            lacks=lacks,
            is_cut=self.checkpoint.is_cut or len(self.engine) < len(before),
        )

    def _within_total(self, decoded: Decoded) -> Decoded:
        """Reject the baskets that the window's total has no room for."""
        baskets, held = decoded.baskets, self._guard.held
        room = MAX_TOTAL - self.engine.magnitude - (int(np.abs(held.amounts).sum()) if held else 0)
        magnitudes = np.add.reduceat(np.abs(baskets.amounts), baskets.starts[:-1])
        if magnitudes.max(initial=0) <= min(MAX_BASKET_TOTAL, room // max(len(baskets), 1)):
            return decoded
        kept, largest = [], MAX_BASKET_TOTAL // 10**baskets.places
        for place, magnitude in enumerate(magnitudes.tolist()):
            if magnitude <= min(room, MAX_BASKET_TOTAL):
                room -= magnitude
                kept.append(place)
                continue
            reason = f"the basket's amounts add up to more than {largest:,}, and could overflow the totals"
            if magnitude <= MAX_BASKET_TOTAL:
                reason = str(overflow("the total of the window", baskets.places))
            message, position = decoded.origins[place].tolist()
            decoded.rejections.append(Rejection(message, position, reason))
        places = np.array(kept, np.int64)
        return Decoded(baskets[places], decoded.origins[places], decoded.rejections, decoded.skipped_lines)
