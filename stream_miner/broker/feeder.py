"""Baskets to the input topic, in columnar batches keyed by group."""

from collections.abc import Iterable, Iterator
from contextlib import closing

from stream_miner.broker.connection import Connection
from stream_miner.broker.sender import Sender
from stream_miner.broker.topics import Topics
from stream_miner.engine.baskets import Baskets
from stream_miner.errors import InputError
from stream_miner.formats import columnar

MAX_BYTES = 900_000  # under Kafka's default limit for a message


def feed(connection: Connection, topic: str, messages: Iterable[tuple[bytes | None, bytes]]) -> int:
    """Send keys and values, making the topic if need be. Returns how many were acknowledged."""
    with closing(Topics(connection)) as topics:
        topics.ensure(topic)
    sent = 0
    with closing(Sender(connection, compression="lz4")) as sender:
        for key, value in messages:
            sender.send(topic, key, value)
            sent += 1
        sender.flush()
    return sent


def batches(baskets: Baskets, size: int) -> Iterator[tuple[bytes | None, bytes]]:
    """Each run of `size` baskets as one message for each group in it."""
    for first in range(0, len(baskets), size):
        for group, part in baskets[first : first + size].by_group():
            for value in _fitting(part):
                yield group.encode() or None, value


def _fitting(baskets: Baskets) -> Iterator[bytes]:
    if len(value := columnar.pack(baskets, with_users=True)) <= MAX_BYTES:
        yield value
    elif len(baskets) == 1:
        raise InputError(
            f"basket {baskets[0].id} needs {len(value):,} bytes, and a message holds {MAX_BYTES:,}"
        )
    else:
        yield from _fitting(baskets[: len(baskets) // 2])
        yield from _fitting(baskets[len(baskets) // 2 :])
