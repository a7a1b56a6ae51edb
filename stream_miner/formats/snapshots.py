"""Snapshots: a query's result with the window and the offsets that it is exact for.

One that fits a message is plain JSON. A larger one is that JSON's rows cut into
chunks, and then a manifest that lists the chunks' keys and hashes in their place.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from stream_miner.engine.amounts import to_units
from stream_miner.engine.arrays import starts_of
from stream_miner.engine.lists import FloatLists, ItemLists, Names
from stream_miner.engine.options import ITEMSET_MEASURES, RULE_MEASURES
from stream_miner.engine.results import GROUP, Itemsets, Rules, Table
from stream_miner.errors import InputError
from stream_miner.formats.output import json_rows
from stream_miner.retail.changes import Changes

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
    shard: tuple[int, int] | None = None  # its index, and how many there are
    changes: Changes | None = None  # None where there is no earlier result
    chunks: list[Chunk] = []


class _Row(msgspec.Struct):
    utility: Decimal
    count: int
    support: float
    items: list[str] = []
    antecedent: list[str] = []
    consequent: list[str] = []
    group: str | None = None
    shares: list[float] = []
    examples: list[str] = []
    confidence: float = 0
    lift: float | None = 0  # None is infinity, which JSON lacks
    basket_share: float = 0
    bond: float = 0
    leverage: float = 0
    conviction: float | None = 0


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
    changes: Changes | None


def shard_mark(shard: tuple[int, int] | None) -> str:
    """What follows a query's name in its keys."""
    return f"@{shard[0]}of{shard[1]}" if shard else ""


def encode_rows(itemsets: Itemsets, rules: Rules, groups: list[str] | None = None) -> bytes:
    """A shard lists all its groups, so that one that is in two shards is noticed."""

    def listed(table: Table) -> bytes:
        return b"".join(json_rows(table, after_each=b","))[:-1]

    parts = msgspec.json.encode(itemsets.labels), listed(itemsets), listed(rules)
    ending = b"}" if groups is None else b',"groups":%s}' % msgspec.json.encode(groups)
    return b'{"labels":%s,"itemsets":[%s],"rules":[%s]' % parts + ending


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
    rows, options = msgspec.json.decode(encoded_rows, type=_Rows), manifest.options
    itemsets = Itemsets(
        items=_column(rows.itemsets, "items"),
        all_labels=rows.labels,
        options=options,
        **_totals(rows.itemsets, manifest, ITEMSET_MEASURES),
    )
    names = {
        "antecedents": "antecedent",
        "consequents": "consequent",
        "confidences": "confidence",
        "lifts": "lift",
    }
    columns = {field: _column(rows.rules, name) for field, name in names.items()}
    rules = Rules(**columns, **_totals(rows.rules, manifest, RULE_MEASURES))
    heading = (
        manifest.query,
        manifest.status,
        manifest.published,
        manifest.caught_up,
        options,
        manifest.window,
    )
    return Snapshot(*heading, manifest.offsets, rows.labels, itemsets, rules, manifest.changes)


def _totals(rows: list[_Row], manifest: Manifest, measures: tuple[str, ...]) -> dict[str, Any]:
    counts, is_grouped = np.array([row.count for row in rows], np.int64), manifest.options.get("per_group")
    extras = [name for name in manifest.options.get("measures", ()) if name in measures] + [GROUP] * bool(
        is_grouped
    )
    return {
        "utilities": np.array([to_units(row.utility, 1, manifest.places) for row in rows], np.int64),
        "counts": counts,
        "baskets": np.rint(counts / _column(rows, "support")).astype(np.int64)
        if is_grouped
        else manifest.window.counted,
        "places": manifest.places,
        "extras": {name: _column(rows, name) for name in extras},
    }


def _column(rows: list[_Row], name: str) -> Any:
    cells = list(map(attrgetter(name), rows))
    if name == GROUP:
        return Names.of([] if cell is None else [cell] for cell in cells)
    if name == "shares":
        return FloatLists(
            starts_of(np.fromiter(map(len, cells), np.int64)), np.fromiter(chain(*cells), np.float64)
        )
    if name in ("items", "antecedent", "consequent", "examples"):
        return ItemLists.of(cells)
    return np.array([np.inf if cell is None else cell for cell in cells], np.float64)
