"""Baskets as frames of the checkpoint log. Replaying the frames gives the window back.

A frame is a columnar batch with each basket's order and whether its time was stated.
One marked `held` lists the baskets that are set aside, in place of any such before.
One with `trails` has the recent visits of some users, likewise.
"""

from collections.abc import Iterable, Iterator

import msgpack
import msgspec

from stream_miner.daemon.checkpoints import Store
from stream_miner.daemon.trails import Saved, Trails
from stream_miner.engine.baskets import Baskets
from stream_miner.engine.engine import Engine
from stream_miner.errors import InputError
from stream_miner.formats import columnar
from stream_miner.formats.values import ItemCodes

_FRAME_BASKETS = 50_000
_FRAME_COST = 50  # replaying a frame takes about as long as this many baskets


class Journal:
    def __init__(self, store: Store, trails: Trails | None) -> None:
        self._store, self.trails = store, trails
        self._has_unwanted_trails = False
        self._pending: list[Baskets] = []
        self._pending_baskets = 0
        self._replay_cost = 0
        self._held: Baskets | None = None

    def replay(self, frames: Iterator[bytes], engine: Engine) -> Baskets | None:
        """Fill the engine. Returns the held baskets."""
        for frame in frames:
            try:
                if "trails" in (fields := msgpack.unpackb(frame)):
                    self._restore_trails(msgspec.convert(fields, Saved))
                    continue
                baskets = columnar.unpack(fields, engine.places, ItemCodes())
                baskets.details["order"] = columnar.column(fields["orders"], "<i8", len(baskets), "orders")
                baskets.details["time_stated"] = columnar.column(
                    fields["stated"], "u1", len(baskets), "stated"
                )
            except (ValueError, TypeError, KeyError, msgspec.ValidationError) as error:
                raise InputError(f"a frame of baskets is malformed ({error})") from None
            self._replay_cost += len(baskets) + _FRAME_COST
            if fields.get("held"):
                self._held = baskets
            else:
                _update_in_parts(engine, baskets)
        return self._held

    def add(self, baskets: Baskets) -> None:
        self._pending.append(baskets)
        self._pending_baskets += len(baskets) + _FRAME_COST
        if self._pending_baskets >= _FRAME_BASKETS:
            self._write_pending()

    @property
    def needs_purge(self) -> bool:
        """Whether the log has visits that must not be kept."""
        return self._has_unwanted_trails or bool(self.trails and self.trails.needs_purge)

    def flush(self, engine: Engine, held: Baskets | None) -> None:
        """Leave the log ready for a checkpoint."""
        users = len(self.trails.by_user) if self.trails else 0
        if self.needs_purge or self._replay_cost > 3 * (len(engine) + users) + _FRAME_BASKETS:
            self.rewrite(engine)
        if self.trails and self.trails.unsaved:
            self._write_trails(self.trails, self.trails.unsaved, {})
        self._write_pending()
        if held is not None and held is not self._held:
            self._write(held, held=True)
            self._held = held

    def rewrite(self, engine: Engine) -> None:
        """Start a new log with just the window."""
        self._store.begin_new_log()
        self._pending, self._pending_baskets, self._replay_cost, self._held = [], 0, 0, None
        for baskets in engine.baskets(_FRAME_BASKETS):
            self._write(baskets)
        self._has_unwanted_trails = False
        if self.trails:
            self._write_trails(self.trails, self.trails.by_user, self.trails.forgotten)
            self.trails.needs_purge = False

    def _restore_trails(self, saved: Saved) -> None:
        self._replay_cost += len(saved.trails) + _FRAME_COST
        if self.trails:
            self.trails.restore(saved)
        self._has_unwanted_trails = not self.trails

    def _write_trails(self, trails: Trails, users: Iterable[str], forgotten: dict[str, int]) -> None:
        saved = Saved({user: trails.by_user[user] for user in users}, forgotten)
        self._store.append([msgspec.msgpack.encode(saved)])
        self._replay_cost += len(saved.trails) + _FRAME_COST
        trails.unsaved = set()

    def _write_pending(self) -> None:
        if self._pending:
            self._write(Baskets.concatenate(self._pending))
        self._pending, self._pending_baskets = [], 0

    def _write(self, baskets: Baskets, held: bool = False) -> None:
        orders, stated = baskets.details["order"].astype("<i8"), baskets.details["time_stated"]
        self._store.append(
            [columnar.pack(baskets, orders=orders.tobytes(), stated=stated.tobytes(), held=held)]
        )
        self._replay_cost += len(baskets) + _FRAME_COST


def _update_in_parts(engine: Engine, baskets: Baskets) -> None:
    """A frame joins batches that each fitted the window's total, though together they may not."""
    try:
        engine.update(baskets)
    except InputError:
        if len(baskets) < 2:
            raise
        _update_in_parts(engine, baskets[: len(baskets) // 2])
        _update_in_parts(engine, baskets[len(baskets) // 2 :])
