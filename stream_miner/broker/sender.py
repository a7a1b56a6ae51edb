"""Sending records, with every one of them either acknowledged or reported."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from kafka import KafkaProducer

from stream_miner.broker.connection import REQUEST_SECONDS, Connection, kafka_errors

MAX_REQUEST_BYTES = 8 * 2**20
_MAX_WAITING_BYTES = 16 * 2**20
_RECORD_BYTES = 1_000  # about what the client holds for each record
_DELIVERY_SECONDS = REQUEST_SECONDS + 5


class Sender:
    """After an error, make a new one: the client fails later sends too."""

    def __init__(self, connection: Connection, compression: str | None = None) -> None:
        self._producer = connection.open(
            KafkaProducer,
            compression_type=compression,
            max_request_size=MAX_REQUEST_BYTES,
            delivery_timeout_ms=_DELIVERY_SECONDS * 1000,
            max_block_ms=REQUEST_SECONDS * 1000,
            metrics_enabled=False,
        )
        self._waiting: deque[tuple[Any, str, int]] = deque()
        self._waiting_bytes = 0

    def close(self) -> None:
        self._producer.close(timeout=0)

    def send(
        self,
        topic: str,
        key: bytes | None,
        value: bytes | None,
        headers: Sequence[tuple[str, bytes]] = (),
        partition: int | None = None,
    ) -> None:
        """Blocks while too much is unacknowledged, which the client alone would not."""
        with kafka_errors(f"write to {topic!r}"):
            future = self._producer.send(topic, value, key, list(headers), partition)
        size = len(value or b"") + _RECORD_BYTES
        self._waiting.append((future, topic, size))
        self._waiting_bytes += size
        self._wait_until(_MAX_WAITING_BYTES)

    def flush(self) -> None:
        """The client's own flush returns normally after a record has failed."""
        self._wait_until(0)

    def _wait_until(self, waiting_bytes: int) -> None:
        while self._waiting_bytes > waiting_bytes:
            future, topic, size = self._waiting.popleft()
            self._waiting_bytes -= size
            with kafka_errors(f"write to {topic!r}"):
                future.get(timeout=_DELIVERY_SECONDS + 1)
