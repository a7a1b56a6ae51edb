"""Snapshots to the compacted output topic, so that a reader can always find a whole one.

Chunks go out under keys that were never used, and their manifest only once all are
acknowledged. Old chunks, and those that a crash left behind, get tombstones later.
"""

import logging
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

import msgspec

from stream_miner.broker.results_log import PARTITION, ResultsLog, is_chunk, owner_of
from stream_miner.broker.sender import Sender
from stream_miner.errors import BrokerError
from stream_miner.formats import snapshots
from stream_miner.formats.snapshots import Chunk, Manifest, Writer

log = logging.getLogger(__name__)

GRACE_SECONDS = 30
_MAX_WAIT_FOR_RIVAL_SECONDS = 30


class Publisher:
    def __init__(self, topic: str, sender: Sender, results: ResultsLog, writer: Writer, mark: str) -> None:
        self._mark = mark  # of this daemon's shard; other shards' keys are left alone
        self._topic, self._sender, self._results, self._writer = topic, sender, results, writer
        self._rows: dict[str, bytes] = {}  # by query: those behind its latest chunks
        self._generations: dict[str, list[list[Chunk]]] = {}  # by query: the latest chunks and those before
        self._unused_since: dict[str, float] = {}  # by chunk key
        self._last: Manifest | None = None
        for manifest in self._manifests():
            self._keep(manifest.query + mark, manifest.chunks)
            self._last = manifest

    def wait_for_rival(self, sleep: Callable[[float], bool]) -> None:
        """If another daemon wrote lately, see whether it still does. `sleep` returns true to give up."""
        if (last := self._last) is None or last.writer.state == self._writer.state or last.writer.is_stopping:
            return
        age = (datetime.now(UTC) - last.published).total_seconds()
        remaining = min(2 * last.writer.publish_every + 5 - age, _MAX_WAIT_FOR_RIVAL_SECONDS)
        if remaining > 0:
            log.info(
                "Another daemon wrote to %s lately; waiting %.0f s to see it gone", self._topic, remaining
            )
        deadline = time.monotonic() + remaining
        while time.monotonic() < deadline and not sleep(0.25):
            self._refuse_rivals(yields_to_any=True)

    def publish(self, results: Sequence[tuple[Manifest, bytes]]) -> None:
        """One manifest with its rows for each of the daemon's queries."""
        self._refuse_rivals(yields_to_any=False)
        for manifest, rows in results:
            self._send(manifest.query + self._mark, self._message(manifest, rows))
        for retired in self._generations.keys() - {manifest.query + self._mark for manifest, _ in results}:
            self._send(retired, None)
            del self._generations[retired]
        self._sender.flush()
        self._bury_unused_chunks()

    def _message(self, manifest: Manifest, rows: bytes) -> bytes:
        query = manifest.query + self._mark
        if len(rows) <= snapshots.CHUNK_BYTES:
            self._rows.pop(query, None)
            self._keep(query, [])
            return snapshots.encode_whole(manifest, rows)
        if self._rows.get(query) != rows:
            chunks = snapshots.cut_chunks(rows, f"{query}/{uuid.uuid4().hex}")
            for chunk, piece in chunks.items():
                self._send(chunk.key, bytes(piece))
            self._sender.flush()
            self._rows[query] = rows
            self._keep(query, list(chunks))
        return msgspec.json.encode(msgspec.structs.replace(manifest, chunks=self._generations[query][-1]))

    def _send(self, key: str, value: bytes | None) -> None:
        self._sender.send(self._topic, key.encode(), value, partition=PARTITION)

    def _keep(self, query: str, chunks: list[Chunk]) -> None:
        generations = self._generations.get(query, [])
        if not chunks or generations[-1:] != [chunks]:
            self._generations[query] = [*generations[-1:], chunks]

    def _bury_unused_chunks(self) -> None:
        now = time.monotonic()
        kept = {
            chunk.key
            for generations in self._generations.values()
            for chunks in generations
            for chunk in chunks
        }
        for key, since in list(self._unused_since.items()):
            if key in kept:
                self._unused_since[key] = now
            elif now - since >= GRACE_SECONDS:
                self._send(key, None)
                del self._unused_since[key]
        self._sender.flush()

    def _manifests(self) -> Iterator[Manifest]:
        """Those not read yet. Notes which chunks the topic holds, ours included."""
        for key, value in self._results.read_to_end():
            if owner_of(key)[1] != self._mark:
                continue
            if is_chunk(key) and value is None:
                self._unused_since.pop(key, None)
            elif is_chunk(key):
                self._unused_since[key] = time.monotonic()
            elif value is None:
                self._generations.pop(key, None)
            elif manifest := snapshots.decode_manifest(value):
                yield manifest

    def _refuse_rivals(self, yields_to_any: bool) -> None:
        """Nothing in Kafka fences a second writer, so the one that started later stops."""
        for manifest in self._manifests():
            rival, ours = manifest.writer, self._writer
            is_senior = (rival.started, rival.run) < (ours.started, ours.run)
            if rival.state != ours.state and not rival.is_stopping and (is_senior or yields_to_any):
                raise BrokerError(
                    f"another daemon, started at {rival.started:%Y-%m-%d %H:%M:%S} UTC, is writing to "
                    f"{self._topic!r}: stop it, or give this one its own output_topic"
                )
