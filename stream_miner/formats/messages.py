"""Input messages, in JSON or msgpack, to baskets. One bad basket does not cost the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import msgpack
import msgspec
import numpy as np

from stream_miner.engine.arrays import Int64s, Records
from stream_miner.engine.baskets import Baskets
from stream_miner.errors import InputError
from stream_miner.formats import columnar
from stream_miner.formats.rows import BasketBuilder, Prices

MAX_MESSAGE_BYTES = 4 * 2**20
MAX_SECONDS_AHEAD = 2 * 86_400  # more than any mistaken time zone
_PARTITION_BITS = 20
_MSGPACK_MAPS = frozenset([*range(0x80, 0x90), 0xDE, 0xDF])
# Fractions stay text, so that no float comes between a price and its amount.
_json = msgspec.json.Decoder(float_hook=str)


class Message(Protocol):
    """What is read of a Kafka record."""

    @property
    def partition(self) -> int: ...
    @property
    def offset(self) -> int: ...
    @property
    def timestamp(self) -> int: ...
    @property
    def key(self) -> bytes | None: ...
    @property
    def value(self) -> bytes | None: ...


class Rejection(NamedTuple):
    message: int  # its place among those decoded
    basket: int | None  # its place in the message, or None for the whole of it
    reason: str


@dataclass(frozen=True)
class Decoded:
    baskets: Baskets
    origins: Int64s  # a row for each basket: its message, and its place there
    rejections: list[Rejection]
    skipped_lines: int


def decode(messages: Sequence[Message], places: int, prices: Prices | None = None) -> Decoded:
    """The messages' baskets in order, each with a time and its rank for "the latest N"."""
    builder, parts, rejections, skipped = BasketBuilder(places, prices), [], [], 0
    sources: list[int] = []
    positions: list[int] = []
    for index, message in enumerate(messages):
        if message.value is None:  # a tombstone
            continue
        try:
            content = _parse(message.value)
            if columnar.MARKER in content and "items" in content and "sizes" in content:
                batch = _priced(columnar.unpack(content, places), prices)
                if len(builder):
                    parts.append(builder.build())
                    skipped += builder.skipped_lines
                    builder = BasketBuilder(places, prices)
                parts.append(batch)
                sources += [index] * len(batch)
                positions += range(len(batch))
                continue
            rows = _rows(content)
        except InputError as error:
            rejections.append(Rejection(index, None, str(error)))
            continue
        for position, row in enumerate(rows):
            try:
                builder.add(row)
            except InputError as error:
                rejections.append(Rejection(index, position, str(error)))
            else:
                sources.append(index)
                positions.append(position)
    if len(builder) or not parts:
        parts.append(builder.build())
    origins = np.array([sources, positions], np.int64).T
    baskets, origins = _stamped(Baskets.concatenate(parts), origins, messages, rejections)
    return Decoded(baskets, origins, rejections, skipped + builder.skipped_lines)


def record_times(details: Records) -> Int64s:
    """The timestamps, in microseconds, of the records that decoded baskets came in."""
    times: Int64s = (details["order"] >> _PARTITION_BITS) * 1000
    return times


def _parse(value: bytes) -> dict[str, Any]:
    if len(value) > MAX_MESSAGE_BYTES:
        raise InputError(f"the message has {len(value):,} bytes, and the limit is {MAX_MESSAGE_BYTES:,}")
    is_msgpack = bool(value) and value[0] in _MSGPACK_MAPS
    try:
        if is_msgpack:
            content = msgpack.unpackb(value, timestamp=3)
        else:
            content = _json.decode(value.removeprefix(b"\xef\xbb\xbf"))
    except (RecursionError, msgpack.StackError):
        raise InputError("the message is nested too deeply") from None
    except (ValueError, OverflowError, msgspec.DecodeError) as error:
        raise InputError(f"the message is not valid {'msgpack' if is_msgpack else 'JSON'}: {error}") from None
    if not isinstance(content, dict):
        raise InputError("the message must be an object with `items` or `baskets`")
    return content


def _rows(content: dict[str, Any]) -> list[Any]:
    if "items" in content or "baskets" not in content:
        return [content]
    if not isinstance(rows := content["baskets"], list):
        raise InputError("`baskets` must be a list")
    return rows


def _priced(batch: Baskets, prices: Prices | None) -> Baskets:
    if prices is not None and not batch.has_money:
        raise InputError("a columnar batch has no quantities to price: give `feed` the price table")
    return batch


def _stamped(
    baskets: Baskets, origins: Int64s, messages: Sequence[Message], rejections: list[Rejection]
) -> tuple[Baskets, Int64s]:
    """Fill in what comes from the record, and reject the baskets from its future."""
    records = np.array([(message.timestamp, message.partition) for message in messages], np.int64)
    milliseconds, partitions = records.reshape(-1, 2)[origins[:, 0]].T
    milliseconds = milliseconds.clip(0, 2**42)  # -1 means that the record has none
    details = baskets.details
    details["order"] = milliseconds << _PARTITION_BITS | partitions
    details["time"] = np.where(details["time_stated"], details["time"], milliseconds * 1000)
    is_ahead = (details["time"] > milliseconds * 1000 + MAX_SECONDS_AHEAD * 10**6) & (milliseconds > 0)
    if not is_ahead.any():
        return baskets, origins
    reason = "the time is over two days after the record's timestamp: a number must be Unix seconds"
    rejections += (Rejection(index, position, reason) for index, position in origins[is_ahead].tolist())
    return baskets[(~is_ahead).nonzero()[0]], origins[~is_ahead]
