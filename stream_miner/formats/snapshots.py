"""Snapshots: a query's result with the window and the offsets that it is exact for.

One that fits a message is plain JSON. A larger one is that JSON's rows cut into
chunks, and then a manifest that lists the chunks' keys and hashes in their place.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

import msgspec
import numpy as np

from stream_miner.engine.amounts import to_units
from stream_miner.engine.results import ItemLists, Itemsets, Rules, Table
from stream_miner.errors import InputError
from stream_miner.formats.output import json_rows

VERSION = 1
CHUNK_BYTES = 512 * 1024
NO_ROWS = b'{"labels":{},"itemsets":[],"rules":[]}'


class WindowState(msgspec.Struct, frozen=True, rename={"earliest": "from", "latest": "to"}):
    span: str
    baskets: int
    counted: int  # those that are not returns: support's denominator
    earliest: datetime | None
    latest: datetime | None
    held: int = 0  # baskets set aside until the stream confirms their jump in time
    lacks: str | None = None  # the history that is missing since the window was lengthened


class Writer(msgspec.Struct, frozen=True):
    state: str  # names the state folder
    run: str
    started: datetime
    publish_every: float
    is_stopping: bool = False


class Chunk(msgspec.Struct, frozen=True):
    key: str
    sha256: str


class Manifest(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All of a snapshot but its rows."""

    version: int
    query: str
    status: str
    published: datetime
    caught_up: bool
    options: dict[str, Any]
    window: WindowState
    offsets: dict[str, dict[int, int]]  # the next to be read, by topic and partition
    topic_id: str
    places: int
    queries: list[str]
    writer: Writer
    chunks: list[Chunk] = []


class _Row(msgspec.Struct):
    utility: Decimal
    count: int
    items: list[str] = []
    antecedent: list[str] = []
    consequent: list[str] = []
    confidence: float = 0
    lift: float = 0


class _Rows(msgspec.Struct):
    labels: dict[str, str]
    itemsets: list[_Row]
    rules: list[_Row]


class _Versioned(msgspec.Struct):
    version: int


@dataclass(frozen=True)
class Snapshot:
    """`status` is "ok", or says why there are no rows."""

    query: str
    status: str
    published: datetime
    caught_up: bool
    options: Mapping[str, Any]
    window: WindowState
    offsets: Mapping[str, Mapping[int, int]]
    labels: Mapping[str, str]
    itemsets: Itemsets
    rules: Rules


def encode_rows(itemsets: Itemsets, rules: Rules) -> bytes:
    def listed(table: Table[Any]) -> bytes:
        return b"".join(json_rows(table, after_each=b","))[:-1]

    parts = msgspec.json.encode(itemsets.labels), listed(itemsets), listed(rules)
    return b'{"labels":%s,"itemsets":[%s],"rules":[%s]}' % parts


def encode_whole(manifest: Manifest, rows: bytes) -> bytes:
    return msgspec.json.encode(manifest)[:-1] + b"," + rows[1:]


def cut_chunks(rows: bytes, prefix: str) -> dict[Chunk, memoryview]:
    pieces = (memoryview(rows)[start : start + CHUNK_BYTES] for start in range(0, len(rows), CHUNK_BYTES))
    return {
        Chunk(f"{prefix}/{n}", hashlib.sha256(piece).hexdigest()): piece for n, piece in enumerate(pieces)
    }


def join_chunks(manifest: Manifest, chunks: Mapping[str, bytes]) -> bytes | None:
    """The rows, if every chunk is there and verifies."""
    pieces = [chunks.get(chunk.key, b"") for chunk in manifest.chunks]
    hashes = [hashlib.sha256(piece).hexdigest() for piece in pieces]
    return b"".join(pieces) if hashes == [chunk.sha256 for chunk in manifest.chunks] else None


def decode_manifest(message: bytes) -> Manifest | None:
    """None for a message that is no snapshot."""
    try:
        if (version := msgspec.json.decode(message, type=_Versioned).version) <= VERSION:
            return msgspec.json.decode(message, type=Manifest)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None
    raise InputError(
        f"a snapshot has format {version}, and this release reads {VERSION}: upgrade stream-miner"
    )


def decode_snapshot(manifest: Manifest, encoded_rows: bytes) -> Snapshot:
    rows, places, counted = (
        msgspec.json.decode(encoded_rows, type=_Rows),
        manifest.places,
        manifest.window.counted,
    )

    def totals(table: list[_Row]) -> tuple[Any, Any]:
        units = np.fromiter((to_units(row.utility, 1, places) for row in table), np.int64)
        return units, np.fromiter((row.count for row in table), np.int64)

    items = ItemLists.of(row.items for row in rows.itemsets)
    rules = Rules(
        ItemLists.of(row.antecedent for row in rows.rules),
        ItemLists.of(row.consequent for row in rows.rules),
        *totals(rows.rules),
        np.array([row.confidence for row in rows.rules], np.float64),
        np.array([row.lift for row in rows.rules], np.float64),
        counted,
        places,
    )
    return Snapshot(
        manifest.query,
        manifest.status,
        manifest.published,
        manifest.caught_up,
        manifest.options,
        manifest.window,
        manifest.offsets,
        rows.labels,
        Itemsets(items, *totals(rows.itemsets), counted, places, rows.labels, manifest.options),
        rules,
    )
