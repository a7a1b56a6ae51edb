"""Queues in place of topics, so that the demo runs the real loop with no broker."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from queue import Empty, SimpleQueue
from time import time
from typing import NamedTuple

from stream_miner.daemon.stream import DeadLetter
from stream_miner.formats.snapshots import Manifest, Snapshot, Writer, decode_snapshot


class _Record(NamedTuple):
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None


class LocalStream:
    topic_id = "local"

    def __init__(self) -> None:
        self.snapshots: SimpleQueue[Snapshot] = SimpleQueue()  # of the first query
        self.dead_letters: list[DeadLetter] = []
        self._records: SimpleQueue[_Record] = SimpleQueue()
        self._produced = self._polled = 0
        self.baskets, self.visits = self, None
        self.recommendations: dict[str, bytes | None] = {}

    def produce(self, value: bytes) -> None:
        self._records.put(_Record(0, self._produced, int(time() * 1000), None, value))
        self._produced += 1

    def start(self, writer: Writer, sleep: Callable[[float], bool]) -> None:
        """Nobody else writes to the queue."""

    def seek(self, offsets: Mapping[int, int]) -> None:
        """A queue has no past to seek in."""

    def poll(self, seconds: float) -> list[_Record]:
        try:
            records = [self._records.get(timeout=seconds)]
        except Empty:
            return []
        records += (self._records.get() for _ in range(self._records.qsize()))
        self._polled += len(records)
        return records

    def positions(self) -> dict[int, int]:
        return {0: self._polled}

    def ends(self) -> dict[int, int]:
        return {0: self._produced}

    def reject(self, letters: Sequence[DeadLetter]) -> None:
        self.dead_letters += letters

    def publish(self, results: Sequence[tuple[Manifest, bytes]]) -> None:
        self.snapshots.put(decode_snapshot(*results[0]))

    def recommend(self, records: Iterable[tuple[str, bytes | None]]) -> None:
        self.recommendations.update(records)

    def retention_seconds(self) -> float:
        return float("inf")

    def acknowledge(self, offsets: Mapping[int, int]) -> None:
        """Nobody else reads the queue."""

    def close(self) -> None:
        """There is nothing to let go of."""
