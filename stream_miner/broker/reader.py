"""Reading committed records from given offsets, with no consumer group."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

from kafka import KafkaConsumer, TopicPartition
from kafka.consumer.fetcher import Fetcher

from stream_miner.broker.connection import Connection, kafka_errors
from stream_miner.formats.messages import Message

_MAX_RECORDS = 5_000


class _PartitionRecords(Fetcher.PartitionRecords):  # type: ignore[misc]
    def _contains_abort_marker(self, batch: Any) -> bool:
        """Compaction can leave a control batch empty, which kafka-python 3.0 cannot get past."""
        try:
            return bool(super()._contains_abort_marker(batch))
        except StopIteration:
            return False


class Reader:
    """After an error, make a new one: the client can spin on a record that failed once."""

    def __init__(self, connection: Connection, topic: str) -> None:
        self._topic = topic
        self._consumer = connection.open(
            KafkaConsumer,
            enable_auto_commit=False,
            auto_offset_reset="none",
            isolation_level="read_committed",
            fetch_max_bytes=16 * 2**20,
            metrics_enabled=False,
        )
        self._consumer._fetcher.PartitionRecords = _PartitionRecords
        self._partitions: list[TopicPartition] = []

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=1000)

    def seek(self, offsets: Mapping[int, int]) -> None:
        """Read these partitions, from these offsets."""
        self._partitions = [TopicPartition(self._topic, partition) for partition in offsets]
        self._consumer.assign(self._partitions)
        for where in self._partitions:
            self._consumer.seek(where, offsets[where.partition])

    def poll(self, seconds: float) -> list[Message]:
        with kafka_errors(f"read {self._topic!r}"):
            polled = self._consumer.poll(timeout_ms=seconds * 1000, max_records=_MAX_RECORDS)
        return list(chain.from_iterable(polled.values()))

    def positions(self) -> dict[int, int]:
        """The next offsets. Transactions and compaction leave gaps, so records alone do not tell."""
        with kafka_errors(f"read {self._topic!r}"):
            return {
                where.partition: self._consumer.position(where, timeout_ms=0) for where in self._partitions
            }
