"""Many baskets as one msgpack map of columns: what `feed` sends, and what checkpoints store."""

from typing import Annotated, Any

import msgpack
import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_miner.engine.baskets import NO_TIME, Baskets
from stream_miner.errors import InputError
from stream_miner.formats.values import MAX_NAME_LENGTH, MAX_TIME, MIN_TIME, ItemCodes

MARKER, VERSION = "columnar", 1
_Text = Annotated[str, msgspec.Meta(max_length=MAX_NAME_LENGTH)]


class _Columns(msgspec.Struct):
    places: int
    has_money: bool
    names: list[str]
    sizes: bytes
    items: bytes
    amounts: bytes
    labels: dict[_Text, _Text] = {}
    ids: list[_Text] | None = None
    groups: list[_Text] | None = None
    users: list[_Text] | None = None
    times: bytes | None = None
    returns: bytes | None = None


def pack(baskets: Baskets, with_users: bool = False, **extra: object) -> bytes:
    baskets = baskets.trimmed()
    if with_users and baskets.users is not None:
        extra["users"] = baskets.users.tolist()
    packed: bytes = msgpack.packb(
        {
            MARKER: VERSION,
            "places": baskets.places,
            "has_money": baskets.has_money,
            "names": baskets.names,
            "sizes": np.diff(baskets.starts).astype("<u4").tobytes(),
            "items": baskets.items.astype("<u4").tobytes(),
            "amounts": baskets.amounts.astype("<i8").tobytes(),
            "labels": baskets.labels,
            "ids": baskets.ids.tolist(),
            "groups": baskets.groups.tolist(),
            "times": baskets.details["time"].astype("<i8").tobytes(),
            "returns": baskets.details["is_return"].tobytes(),
            **extra,
        }
    )
    return packed


def unpack(message: dict[str, Any], places: int, codes: ItemCodes) -> Baskets:
    """Baskets from a decoded map that may come from anyone. Raises InputError unless all are sound."""
    if message[MARKER] != VERSION:
        raise InputError(f"this release reads columnar batches of version {VERSION} only")
    try:
        columns = msgspec.convert(message, _Columns, builtin_types=(bytes,))
    except msgspec.ValidationError as error:
        raise InputError(f"a columnar batch is malformed: {error}") from None
    if columns.places != places:
        raise InputError(f"the batch has {columns.places} decimal places, but `places` is {places}")
    names, count = columns.names, len(columns.sizes) // 4
    sizes = column(columns.sizes, "<u4", count, "sizes")
    items = column(columns.items, "<u4", int(sizes.sum()), "items")
    if not sizes.all() or (count and items.max() >= len(names)):
        raise InputError("a columnar batch has an empty basket, or an item with no name")
    if any(
        texts is not None and len(texts) != count for texts in (columns.ids, columns.groups, columns.users)
    ):
        raise InputError("a columnar batch needs one id, group and user for each basket")
    times = column(columns.times, "<i8", count, "times") if columns.times else np.array(NO_TIME)
    if ((times != NO_TIME) & ((times < MIN_TIME) | (times > MAX_TIME))).any():
        raise InputError("a columnar batch has a time out of range: times are in microseconds")
    return Baskets.from_lines(
        codes.names,
        sizes,
        codes.of(names).take(items),
        column(columns.amounts, "<i8", len(items), "amounts"),
        places=places,
        has_money=columns.has_money,
        labels=columns.labels,
        ids=columns.ids or "",
        groups=columns.groups or "",
        users=columns.users,
        times=times,
        returns=column(columns.returns, "u1", count, "returns") != 0 if columns.returns else False,
    )


def column(data: object, kind: str, count: int, name: str) -> NDArray[Any]:
    if not isinstance(data, bytes) or len(data) != count * np.dtype(kind).itemsize:
        raise InputError(f"`{name}` of a columnar batch must hold {count:,} values")
    return np.frombuffer(data, kind)
