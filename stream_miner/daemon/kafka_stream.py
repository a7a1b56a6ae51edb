"""The daemon's three topics on real brokers."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing

from kafka.errors import LogTruncationError, OffsetOutOfRangeError

from stream_miner.broker.connection import Connection
from stream_miner.broker.publisher import Publisher
from stream_miner.broker.reader import Reader
from stream_miner.broker.results_log import ResultsLog
from stream_miner.broker.sender import MAX_REQUEST_BYTES, Sender
from stream_miner.broker.topics import Topics
from stream_miner.daemon.settings import Settings
from stream_miner.daemon.stream import DeadLetter
from stream_miner.errors import BrokerError, BrokerUnavailableError, CheckpointError
from stream_miner.formats.messages import Message
from stream_miner.formats.snapshots import Manifest, Writer

log = logging.getLogger(__name__)

# Only closed segments are compacted, so they are kept small.
OUTPUT_SETTINGS = {
    "cleanup.policy": "compact",
    "segment.ms": 600_000,
    "segment.bytes": 64 * 2**20,
    "delete.retention.ms": 3_600_000,
}
_USUAL_MESSAGE_BYTES = 2**20
_HEADER_BYTES = 8_192


class KafkaStream:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection, self._settings = connection, settings
        with ExitStack() as self._clients:
            self._topics = self._clients.enter_context(closing(Topics(connection)))
            self._input = self._topics.ensure(settings.input_topic)
            self.topic_id = self._input.id
            self._clients = self._clients.pop_all()

    def start(self, offsets: Mapping[int, int], writer: Writer, sleep: Callable[[float], bool]) -> None:
        connection, settings, topics = self._connection, self._settings, self._topics
        output = topics.ensure(settings.output_topic, partitions=1, settings=OUTPUT_SETTINGS)
        if (policy := topics.setting(output.name, "cleanup.policy")) not in ("compact", None):
            raise BrokerError(
                f"{output.name!r} has cleanup.policy={policy}, so its results would expire: "
                "set it to `compact`, or delete the topic and let the daemon create it"
            )
        topics.ensure(
            settings.dead_letter_topic, partitions=1, settings={"max.message.bytes": MAX_REQUEST_BYTES}
        )
        room = int(topics.setting(settings.dead_letter_topic, "max.message.bytes") or _USUAL_MESSAGE_BYTES)
        self._letter_bytes = max(min(room, MAX_REQUEST_BYTES) - _HEADER_BYTES, 0)
        self._sender = self._clients.enter_context(closing(Sender(connection)))
        results = self._clients.enter_context(closing(ResultsLog(connection, topics, output)))
        self._publisher = Publisher(output.name, self._sender, results, writer)
        self._publisher.wait_for_rival(sleep)
        self._reader = self._clients.enter_context(closing(Reader(connection, settings.input_topic)))
        self._seek(offsets)

    def close(self) -> None:
        self._clients.close()

    def poll(self, seconds: float) -> Sequence[Message]:
        try:
            return self._reader.poll(seconds)
        except BrokerError as error:
            if not isinstance(error.__cause__, OffsetOutOfRangeError | LogTruncationError):
                raise
            ends, positions = self.ends(), self.positions()
            self._seek(positions)
            if all(positions[partition] <= end for partition, end in ends.items()) and isinstance(
                error.__cause__, OffsetOutOfRangeError
            ):
                raise BrokerUnavailableError(str(error)) from None
            raise self._cannot_resume(
                f"the brokers have lost records that were mined, up to offsets {positions}"
            ) from None

    def positions(self) -> dict[int, int]:
        return self._reader.positions()

    def ends(self) -> dict[int, int]:
        found = self._topics.find(self._input.name)
        if found is None or found.id != self.topic_id:
            # Opening anew settles it: a broker that is starting may not know the topic yet.
            raise BrokerUnavailableError(f"the topic {self._input.name!r} is gone")
        if found.partitions != self._input.partitions:
            log.info("%s now has %d partitions", found.name, len(found.partitions))
            self._input = found
            self._seek(self.positions())
        return self._topics.end_offsets(found)

    def reject(self, letters: Sequence[DeadLetter]) -> None:
        for message, reason, baskets in letters:
            key, value = (message.key or b"")[:1024] or None, message.value or b""
            headers = {
                "reason": reason,
                "topic": self._input.name,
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

    def acknowledge(self, offsets: Mapping[int, int]) -> None:
        self._topics.commit(self._settings.output_topic, self._input.name, offsets)

    def _seek(self, offsets: Mapping[int, int]) -> None:
        oldest = self._topics.oldest_offsets(self._input)
        for partition, offset in offsets.items():
            if offset < oldest.get(partition, 0):
                raise self._cannot_resume(
                    f"partition {partition} is needed from offset {offset}, but its oldest is now "
                    f"{oldest[partition]}. Raise retention.ms to cover longer outages"
                )
        self._reader.seek(oldest | dict(offsets))

    def _cannot_resume(self, cause: str) -> CheckpointError:
        return CheckpointError(
            f"cannot resume {self._input.name!r}: {cause}. "
            f"Move {self._settings.state_dir} aside to rebuild from the records that remain."
        )
