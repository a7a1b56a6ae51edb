"""JSON Lines: a basket on each line, as in messages."""

import logging
from collections.abc import Iterator
from typing import Any

import msgspec

from stream_miner.engine.baskets import Baskets
from stream_miner.errors import InputError
from stream_miner.formats.files.texts import Text
from stream_miner.formats.messages import JSON, usual_rows
from stream_miner.formats.rows import RowReader

log = logging.getLogger(__name__)


def jsonl_baskets(text: Text, reader: RowReader) -> Iterator[Baskets]:
    log.info("%s: JSON Lines, with a basket on each", text.name)
    skipped = 0
    for block in text.blocks():
        rows: list[Any] = []
        numbers: list[int] = []
        for number, line in enumerate(block.text.split(b"\n"), start=block.first_line):
            try:
                rows += _rows(line) if line.strip() else []
            except (ValueError, RecursionError, msgspec.DecodeError) as error:
                raise InputError(f"{text.name}, line {number}: it is not valid JSON: {error}") from None
            numbers += [number] * (len(rows) - len(numbers))
        baskets, faults, skipped_lines = reader.build(rows)
        if faults:
            raise InputError(f"{text.name}, line {numbers[min(faults)]}: {faults[min(faults)]}")
        skipped += skipped_lines
        yield baskets
    if skipped:
        log.warning("Skipped %d line(s) with no item in %s", skipped, text.name)


def _rows(line: bytes) -> Any:
    if (usual := usual_rows(line, is_msgpack=False)) is not None:
        return usual
    content = JSON.decode(line)
    is_batch = (
        isinstance(content, dict) and "items" not in content and isinstance(content.get("baskets"), list)
    )
    return content["baskets"] if is_batch else [content]
