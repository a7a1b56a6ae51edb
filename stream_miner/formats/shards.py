"""The snapshots of several daemons, each with some of the groups, as one."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from stream_miner.formats.snapshots import NO_ROWS, Manifest, Snapshot, decode_snapshot


class _Grouped(msgspec.Struct):
    group: str


class _Rows(msgspec.Struct):
    labels: dict[str, str]
    itemsets: list[msgspec.Raw]
    rules: list[msgspec.Raw]
    groups: list[str] = []


def joined_manifest(manifests: Sequence[Manifest]) -> Manifest:
    first, windows = manifests[0], [each.window for each in manifests]
    if len(manifests) == 1:
        return first
    faults = [f"shard {shard}: {each.status}" for shard, each in enumerate(manifests) if each.status != "ok"]
    if any(
        (each.options, each.topic_id, each.places) != (first.options, first.topic_id, first.places)
        for each in manifests
    ):
        faults.append("the shards differ in their options or their input")
    offsets = {
        partition: offset
        for each in manifests
        for own in each.offsets.values()
        for partition, offset in own.items()
    }
    window = msgspec.structs.replace(
        first.window,
        **{name: sum(getattr(each, name) for each in windows) for name in ("baskets", "counted", "held")},
        earliest=min(filter(None, (each.earliest for each in windows)), default=None),
        latest=max(filter(None, (each.latest for each in windows)), default=None),
        lacks=next(filter(None, (each.lacks for each in windows)), None),
    )
    return msgspec.structs.replace(
        first,
        status=faults[0] if faults else "ok",
        published=min(each.published for each in manifests),
        caught_up=all(each.caught_up for each in manifests),
        offsets=dict.fromkeys(first.offsets, offsets),
        window=window,
        changes=None,
    )


def joined_snapshot(manifest: Manifest, encoded: Sequence[bytes]) -> Snapshot:
    """A group in two shards has no true total in either, so then there are no rows."""
    if len(encoded) == 1:
        return decode_snapshot(manifest, encoded[0])
    parts = [msgspec.json.decode(rows, type=_Rows) for rows in encoded]
    for group, shards in Counter(group for part in parts for group in part.groups).most_common(1):
        if shards > 1:
            status = f"split: the group {group!r} is in {shards} shards. Key each message by its group"
            manifest = msgspec.structs.replace(manifest, status=status)
    if manifest.status != "ok":
        return decode_snapshot(manifest, NO_ROWS)
    group_of = msgspec.json.Decoder(_Grouped).decode
    tables = (
        sorted((row for part in parts for row in getattr(part, table)), key=lambda row: group_of(row).group)
        for table in ("itemsets", "rules")
    )
    labels = {item: label for part in parts for item, label in part.labels.items()}
    return decode_snapshot(manifest, msgspec.json.encode(_Rows(labels, *tables)))
