"""The daemon's topics on real brokers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing

from stream_miner.broker.connection import Connection
from stream_miner.broker.publisher import Publisher
from stream_miner.broker.reader import Reader
from stream_miner.broker.results_log import ResultsLog
from stream_miner.broker.sender import MAX_REQUEST_BYTES, Sender
from stream_miner.broker.topics import Topics
from stream_miner.daemon.kafka_input import KafkaInput
from stream_miner.daemon.settings import Settings
from stream_miner.daemon.stream import DeadLetter
from stream_miner.errors import BrokerError
from stream_miner.formats.snapshots import Manifest, Writer, shard_mark

# Only closed segments are compacted, so they are kept small.
OUTPUT_SETTINGS = {
    "cleanup.policy": "compact",
    "segment.ms": 600_000,
    "segment.bytes": 64 * 2**20,
    "delete.retention.ms": 3_600_000,
}
_USUAL_MESSAGE_BYTES = 2**20
_HEADER_BYTES = 8_192


def check_compacted(topics: Topics, name: str) -> None:
    if (policy := topics.setting(name, "cleanup.policy")) not in ("compact", None):
        raise BrokerError(
            f"{name!r} has cleanup.policy={policy}, so its results would expire: "
            "set it to `compact`, or delete the topic and let the daemon create it"
        )


class KafkaStream:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection, self._settings = connection, settings
        with ExitStack() as self._clients:
            self._topics = self._clients.enter_context(closing(Topics(connection)))
            self.baskets = self._open_input(settings.input_topic)
            self.visits = self._open_input(settings.visits_topic) if settings.visits_topic else None
            self._clients = self._clients.pop_all()

    def start(self, writer: Writer, sleep: Callable[[float], bool]) -> None:
        connection, settings, topics = self._connection, self._settings, self._topics
        output = topics.ensure(settings.output_topic, partitions=1, settings=OUTPUT_SETTINGS)
        check_compacted(topics, output.name)
        topics.ensure(
            settings.dead_letter_topic, partitions=1, settings={"max.message.bytes": MAX_REQUEST_BYTES}
        )
        room = int(topics.setting(settings.dead_letter_topic, "max.message.bytes") or _USUAL_MESSAGE_BYTES)
        self._letter_bytes = max(min(room, MAX_REQUEST_BYTES) - _HEADER_BYTES, 0)
        self._sender = self._clients.enter_context(closing(Sender(connection)))
        results = self._clients.enter_context(closing(ResultsLog(connection, topics, output)))
        self._publisher = Publisher(output.name, self._sender, results, writer, shard_mark(settings.shard))
        self._publisher.wait_for_rival(sleep)
        if settings.model:
            topics.ensure(
                settings.recommendations_topic,
                settings=OUTPUT_SETTINGS | {"max.compaction.lag.ms": 3_600_000},
            )

    def _open_input(self, name: str) -> KafkaInput:
        topic = self._topics.ensure(name)
        reader = self._clients.enter_context(closing(Reader(self._connection, name)))
        return KafkaInput(self._topics, reader, topic, self._settings)

    def close(self) -> None:
        self._clients.close()

    def reject(self, letters: Sequence[DeadLetter]) -> None:
        for topic, message, reason, baskets in letters:
            key, value = (message.key or b"")[:1024] or None, message.value or b""
            if self._settings.model:  # either could tell where a user was
                key, value = None, b""
            headers = {
                "reason": reason,
                "topic": topic,
                "partition": message.partition,
                "offset": message.offset,
            }
            if baskets:
                headers["baskets"] = ",".join(map(str, baskets[:500]))
            if len(value) > self._letter_bytes:
                headers["original_bytes"] = len(value)
            encoded = [(name, str(text).encode(errors="replace")[:3000]) for name, text in headers.items()]
            self._sender.send(self._settings.dead_letter_topic, key, value[: self._letter_bytes], encoded)
        self._sender.flush()

    def publish(self, results: Sequence[tuple[Manifest, bytes]]) -> None:
        self._publisher.publish(results)

    def recommend(self, records: Iterable[tuple[str, bytes | None]]) -> None:
        for user, value in records:
            self._sender.send(self._settings.recommendations_topic, user.encode(), value)
        self._sender.flush()

    def retention_seconds(self) -> float:
        milliseconds = int(self._topics.setting(self._settings.input_topic, "retention.ms") or -1)
        return milliseconds / 1000 if milliseconds >= 0 else float("inf")

    def acknowledge(self, offsets: Mapping[int, int]) -> None:
        self._topics.commit(self._settings.output_topic, self._settings.input_topic, offsets)
