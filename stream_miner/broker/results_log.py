"""The output topic, read from its beginning: the latest record of each key."""

from collections.abc import Iterator

from stream_miner.broker.connection import Connection
from stream_miner.broker.reader import Reader
from stream_miner.broker.topics import Topic, Topics
from stream_miner.errors import BrokerUnavailableError

PARTITION = 0  # all results share it, which keeps a manifest behind its chunks


def is_chunk(key: str) -> bool:
    return "/" in key


def owner_of(key: str) -> tuple[str, str]:
    """The query that a snapshot's or a chunk's key belongs to, and its shard's mark."""
    query, at, shard = key.partition("/")[0].partition("@")
    return query, at + shard


class ResultsLog:
    def __init__(self, connection: Connection, topics: Topics, topic: Topic) -> None:
        self._topics, self._topic = topics, topic._replace(partitions=[PARTITION])
        start = topics.oldest_offsets(self._topic)
        self._reader = Reader(connection, topic.name)
        self._reader.seek(start)

    def close(self) -> None:
        self._reader.close()

    def read_to_end(self) -> Iterator[tuple[str, bytes | None]]:
        """Keys and values, up to where the topic ends now."""
        while self._reader.positions()[PARTITION] < (end := self._end()):
            for _ in range(50):  # then ask the broker again, since polling does not notice it going
                yield from self.poll(0.1)
                if self._reader.positions()[PARTITION] >= end:
                    return

    def poll(self, seconds: float) -> Iterator[tuple[str, bytes | None]]:
        for record in self._reader.poll(seconds):
            yield (record.key or b"").decode(errors="replace"), record.value

    def _end(self) -> int:
        if (found := self._topics.find(self._topic.name)) is None or found.id != self._topic.id:
            raise BrokerUnavailableError(f"the topic {self._topic.name!r} was deleted")
        return self._topics.end_offsets(self._topic)[PARTITION]
