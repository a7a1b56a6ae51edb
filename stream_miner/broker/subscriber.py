"""Following the daemon's results from another program."""

import logging
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from itertools import chain

from stream_miner.broker.connection import Connection
from stream_miner.broker.results_log import ResultsLog, is_chunk, owner_of
from stream_miner.broker.topics import Topics
from stream_miner.defaults import BROKERS, OUTPUT_TOPIC
from stream_miner.errors import BrokerError, BrokerUnavailableError, OptionError
from stream_miner.formats.shards import joined_manifest, joined_snapshot
from stream_miner.formats.snapshots import Manifest, Snapshot, decode_manifest, join_chunks, shard_mark

log = logging.getLogger(__name__)


def subscribe(
    brokers: str | Connection = BROKERS,
    topic: str = OUTPUT_TOPIC,
    query: str | None = None,
    *,
    caught_up: bool = False,
    timeout: float | None = None,
) -> Generator[Snapshot, None, None]:
    """A query's latest whole snapshot, and then each newer one. A slow reader skips to the latest.

    With no `query`, the daemon's first. With `caught_up`, only snapshots that cover the
    input topic as it is when they are first asked for. Waits for the broker and the
    topic to appear, and raises BrokerError after `timeout` seconds with no snapshot.
    """
    connection = Connection(brokers) if isinstance(brokers, str) else brokers
    subscription = _Subscription(topic, query, caught_up, timeout)
    while True:
        try:
            with closing(Topics(connection)) as topics:
                yield from subscription.follow(connection, topics)
        except BrokerUnavailableError as error:
            subscription.wait(str(error), seconds=0.5)


class _Subscription:
    def __init__(self, topic: str, query: str | None, caught_up: bool, timeout: float | None) -> None:
        self._topic, self._query, self._must_catch_up, self._timeout = topic, query, caught_up, timeout
        self._started, self._waiting_since, self._told = datetime.now(UTC), time.monotonic(), ""
        self._input_ends: dict[str, dict[int, int]] = {}  # by topic id
        self._given: list[Manifest] = []
        self._latest: dict[str, tuple[Manifest, bytes]] = {}  # by query, the newest last
        self._chunks: dict[str, bytes] = {}

    def follow(self, connection: Connection, topics: Topics) -> Iterator[Snapshot]:
        while (topic := topics.find(self._topic)) is None:
            self.wait(f"the topic {self._topic!r} does not exist yet", seconds=0.25)
        self._latest, self._chunks = {}, {}
        with closing(ResultsLog(connection, topics, topic)) as results:
            self._take(results.read_to_end())
            while True:
                if isinstance(found := self._next_snapshot(topics), str):
                    self.wait(found, seconds=0)
                else:
                    yield found
                    self._waiting_since = time.monotonic()
                self._take(chain(results.poll(0.25), results.read_to_end()))

    def wait(self, reason: str, seconds: float) -> None:
        if self._timeout is not None and time.monotonic() - self._waiting_since > self._timeout:
            raise BrokerError(
                f"no snapshot after {self._timeout:g} s: {reason or 'none newer was published'}"
            )
        if reason and reason != self._told:
            log.info("Waiting: %s", reason)
            self._told = reason
        time.sleep(seconds)

    def _take(self, records: Iterable[tuple[str, bytes | None]]) -> None:
        for key, value in records:
            if is_chunk(key):
                if value is not None and self._query in (None, owner_of(key)[0]):
                    self._chunks[key] = value
            elif value is None:
                self._latest.pop(key, None)
            elif manifest := decode_manifest(value):
                self._latest.pop(key, None)
                self._latest[key] = manifest, value
                listed, prefix = {chunk.key for chunk in manifest.chunks}, f"{key}/"
                self._chunks = {
                    name: chunk
                    for name, chunk in self._chunks.items()
                    if name in listed or not name.startswith(prefix)
                }

    def _next_snapshot(self, topics: Topics) -> Snapshot | str:
        """Or else what it is waiting for."""
        if not self._latest:
            return f"{self._topic!r} has no snapshot yet"
        newest = next(reversed(self._latest.values()))[0]
        name = self._query or newest.queries[0]
        shards = newest.shard[1] if newest.shard else 0
        keys = [name + shard_mark((shard, shards)) for shard in range(shards)] or [name]
        if name not in newest.queries:
            missing = f"no query {name!r} is published; the daemon has {', '.join(newest.queries)}"
            if newest.published > self._started:
                raise OptionError(missing)
            return missing
        if absent := [key for key in keys if key not in self._latest]:
            return f"{absent[0]} is not published yet" if shards else ""
        manifests, messages = zip(*map(self._latest.__getitem__, keys), strict=True)
        if list(manifests) == self._given:
            return ""
        whole = joined_manifest(manifests)
        if self._must_catch_up and not self._covers_input(whole, topics):
            return "the latest snapshot does not cover the input yet"
        rows = [
            join_chunks(each, self._chunks) if each.chunks else message
            for each, message in zip(manifests, messages, strict=True)
        ]
        if None in rows:
            return "the latest snapshot is not whole"
        self._given = list(manifests)
        return joined_snapshot(whole, list(filter(None, rows)))

    def _covers_input(self, manifest: Manifest, topics: Topics) -> bool:
        [(name, offsets)] = manifest.offsets.items()
        if manifest.topic_id not in self._input_ends:
            if (topic := topics.find(name)) is None or topic.id != manifest.topic_id:
                return False
            self._input_ends[topic.id] = topics.end_offsets(topic)
        return all(
            offsets.get(partition, 0) >= end for partition, end in self._input_ends[manifest.topic_id].items()
        )
