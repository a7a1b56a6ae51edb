"""Input messages, in JSON or msgpack, to baskets. One bad basket does not cost the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any, NamedTuple, Protocol

import msgpack
import msgspec
import numpy as np

from stream_miner.engine.arrays import Int64s, Records, starts_of
from stream_miner.engine.baskets import Baskets
from stream_miner.errors import InputError
from stream_miner.formats import columnar
from stream_miner.formats.fields import Row
from stream_miner.formats.rows import RowReader

MAX_MESSAGE_BYTES = 4 * 2**20
MAX_SECONDS_AHEAD = 2 * 86_400  # more than any mistaken time zone
_PARTITION_BITS = 20
_MSGPACK_MAPS = frozenset([*range(0x80, 0x90), 0xDE, 0xDF])
# Fractions stay text, so that no float comes between a price and its amount.
JSON = msgspec.json.Decoder(float_hook=str)


class _Usual(Row, gc=False):
    baskets: list[Row] | None = None
    columnar: Any = None


_usual_json, _usual_msgpack = msgspec.json.Decoder(_Usual, float_hook=str), msgspec.msgpack.Decoder(_Usual)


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


def decode(messages: Sequence[Message], reader: RowReader) -> Decoded:
    """The messages' baskets in order, each with a time and its rank for "the latest N"."""
    reader.forget_if_full()
    contents: list[Baskets | Sequence[Any]] = []
    rejections: list[Rejection] = []
    for index, message in enumerate(messages):
        try:
            contents.append([] if message.value is None else _content(message.value, reader))
        except InputError as error:
            rejections.append(Rejection(index, None, str(error)))
            contents.append([])
    sizes = np.fromiter(map(len, contents), np.int64, len(contents))
    sources = np.repeat(np.arange(len(sizes)), sizes)
    origins = np.stack([sources, np.arange(len(sources)) - starts_of(sizes)[sources]], axis=1)
    parts: list[Any] = []
    faults: dict[int, str] = {}
    first = skipped = 0
    for kind, run in groupby(contents or [[]], key=type):
        if kind is Baskets:
            parts += (batches := list(run))
            first += sum(map(len, batches))
            continue
        built = reader.build(rows := list(chain.from_iterable(run)))
        faults.update((first + place, reason) for place, reason in built.faults.items())
        parts.append(built.baskets)
        first, skipped = first + len(rows), skipped + built.skipped_lines
    if faults:
        rejections += (Rejection(*origins[place].tolist(), faults[place]) for place in sorted(faults))  # type: ignore[call-arg]
        origins = np.delete(origins, list(faults), axis=0)
    baskets, origins = _stamped(Baskets.concatenate(parts), origins, messages, rejections)
    return Decoded(baskets, origins, rejections, skipped)


def record_times(details: Records) -> Int64s:
    """The timestamps, in microseconds, of the records that decoded baskets came in."""
    times: Int64s = (details["order"] >> _PARTITION_BITS) * 1000
    return times


def usual_rows(value: bytes, is_msgpack: bool) -> Sequence[Row] | None:
    """None for any other shape, which `_parse` then reads or explains."""
    try:
        content = (_usual_msgpack if is_msgpack else _usual_json).decode(value)
    except (ValueError, OverflowError, TypeError, RecursionError, msgspec.DecodeError):
        return None
    if content.columnar is not None:
        return None
    if content.items is msgspec.UNSET:
        return content.baskets
    return [Row(content.items, content.id, content.group, content.time, content.user)]


def _parse(value: bytes, is_msgpack: bool) -> dict[str, Any]:
    try:
        if is_msgpack:
            content = msgpack.unpackb(value, timestamp=3)
        else:
            content = JSON.decode(value.removeprefix(b"\xef\xbb\xbf"))
    except (RecursionError, msgpack.StackError):
        raise InputError("the message is nested too deeply") from None
    except (ValueError, OverflowError, msgspec.DecodeError) as error:
        raise InputError(f"the message is not valid {'msgpack' if is_msgpack else 'JSON'}: {error}") from None
    if not isinstance(content, dict):
        raise InputError("the message must be an object with `items` or `baskets`")
    return content


def _content(value: bytes, reader: RowReader) -> Baskets | Sequence[Any]:
    """A columnar batch, or else the baskets as they were written."""
    if len(value) > MAX_MESSAGE_BYTES:
        raise InputError(f"the message has {len(value):,} bytes, and the limit is {MAX_MESSAGE_BYTES:,}")
    is_msgpack = bool(value) and value[0] in _MSGPACK_MAPS
    if (usual := usual_rows(value, is_msgpack)) is not None:
        return usual
    content = _parse(value, is_msgpack)
    if columnar.MARKER in content and "items" in content and "sizes" in content:
        batch = columnar.unpack(content, reader.places, reader.codes)
        if reader.prices is not None and not batch.has_money:
            raise InputError("a columnar batch has no quantities to price: give `feed` the price table")
        return batch
    if "items" in content or "baskets" not in content:
        return [content]
    if not isinstance(rows := content["baskets"], list):
        raise InputError("`baskets` must be a list")
    return rows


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
