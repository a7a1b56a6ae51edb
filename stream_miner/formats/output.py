"""Results as JSON Lines, CSV, Parquet or SPMF text."""

import io
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np

from stream_miner.engine.lists import Column, FloatLists, ItemLists, Names
from stream_miner.engine.results import GROUP, Itemsets, Table, is_money
from stream_miner.errors import OptionError, StreamMinerError
from stream_miner.formats import text
from stream_miner.progress import PARTIAL_FILES, progress

ENDINGS = (".jsonl", ".csv", ".parquet", ".txt")
Blocks = Iterator[bytes | memoryview]
_Pieces = list[bytes | text.Words | text.Decimals]


def check_output(path: Path, endings: Sequence[str] = ENDINGS) -> None:
    """Refuse a path before any long work is done for it."""
    if path.suffix.lower() not in endings:
        raise OptionError(f"cannot write {path}: the name must end in {', '.join(endings)}")
    if not path.parent.is_dir():
        raise OptionError(f"cannot write {path}: there is no folder {path.parent}")


def write_table(table: Table, path: str | Path) -> None:
    """Write itemsets or rules in the format that the extension names. Readers never see half a file."""
    check_output(path := Path(path))
    write_file(_WRITERS[path.suffix.lower()](table), path)


def write_file(blocks: Iterable[bytes | memoryview], path: Path, mode: int = 0o666) -> None:
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    PARTIAL_FILES.add(partial)
    progress(f"Writing {path}")
    try:
        partial.touch(mode)
        with partial.open("wb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            file.writelines(blocks)
        partial.replace(target)
    except OSError as error:
        raise StreamMinerError(f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)
        PARTIAL_FILES.discard(partial)


def json_rows(table: Table, after_each: bytes = b"\n") -> Blocks:
    pieces: _Pieces = []
    for name, column in table.columns().items():
        pieces.append(b'%s"%s": ' % (b", " if pieces else b"{", name.encode()))
        pieces += _cells(table, name, column, msgspec.json.encode, b"null")
    return text.lines([*pieces, b"}" + after_each], len(table))


def _cells(table: Table, name: str, column: Column, spell: Callable[[str], bytes], nothing: bytes) -> _Pieces:
    if isinstance(column, Names):
        return [text.choices(column, spell, nothing)]
    if isinstance(column, ItemLists):
        return [b"[", text.names(column, spell, b", "), b"]"]
    if isinstance(column, FloatLists):
        return [b"[", text.floats(column.values)._replace(rows=column.starts), b"]"]
    if name == "support" and isinstance(table.baskets, int):  # few counts are distinct, and need no sorting
        occurs = np.bincount(table.counts) > 0
        spelt = text.floats(occurs.nonzero()[0] / max(table.baskets, 1))
        places = (occurs.cumsum() - 1).astype(np.uint32)
        return [spelt._replace(rows=np.arange(len(table) + 1), words=places[table.counts])]
    if column.dtype != np.int64:
        return [text.floats(column, infinity=b"null" if nothing else b"inf")]
    return [text.Decimals(np.ascontiguousarray(column), table.places * is_money(name))]


def _csv(table: Table) -> Blocks:
    """Items are a JSON list in one cell: any name survives, and none can start a formula."""
    columns = table.columns()
    pieces: _Pieces = []
    for name, column in columns.items():
        if isinstance(column, np.ndarray | Names):
            pieces += [*_cells(table, name, column, _as_text_cell, b""), b","]
        else:
            pieces += [
                b'"',
                *_cells(table, name, column, lambda item: _doubled(msgspec.json.encode(item)), b""),
                b'"',
                b",",
            ]
    yield ",".join(columns).encode() + b"\n"
    yield from text.lines([*pieces[:-1], b"\n"], len(table))


def _doubled(cell: bytes) -> bytes:
    return cell.replace(b'"', b'""')


def _as_text_cell(name: str) -> bytes:
    guard = b"'" if name.startswith(("=", "+", "-", "@", "'")) else b""
    return b'"%s%s"' % (guard, _doubled(name.encode()))


def _parquet(table: Table) -> Blocks:
    table.to_polars().write_parquet(buffer := io.BytesIO())
    yield buffer.getbuffer()


def _spmf(table: Table) -> Blocks:
    """SPMF's items are numbers, so other names are numbered in `@ITEM` lines."""
    columns: dict[str, Column] = table.columns()
    sides = [
        side
        for name in ("items", "antecedent", "consequent")
        if isinstance(side := columns.get(name), ItemLists)
    ]
    names = sorted({side.names[place] for side in sides for place in side.used().tolist()})
    numbers = dict(zip(names, names, strict=True))
    if not all(re.fullmatch("0|[1-9][0-9]*", name) for name in names):
        numbers = {name: str(number) for number, name in enumerate(names, start=1)}
        header = (f"@ITEM={number}={_on_one_line(name)}\n" for name, number in numbers.items())
        yield f"@CONVERTED_FROM_TEXT\n{''.join(header)}".encode()
    pieces: _Pieces = []
    for side in sides:
        pieces += [b" ==> ", text.names(side, lambda name: numbers[name].encode(), b" ")]
    tags = {"count": "SUP", "confidence": "CONF", "lift": "LIFT", "utility": "UTIL"}
    if isinstance(table, Itemsets):
        tags = {"count": "SUP"} if table.options.get("by") == "support" else {"utility": "UTIL"}
    for name, tag in (tags | ({GROUP: "GROUP"} if GROUP in columns else {})).items():
        pieces += [f" #{tag}: ".encode(), *_cells(table, name, columns[name], msgspec.json.encode, b"null")]
    yield from text.lines([*pieces[1:], b"\n"], len(table))


def _on_one_line(name: str) -> str:
    return name if name.isprintable() and not name.startswith('"') else json.dumps(name)


_WRITERS: dict[str, Callable[[Table], Blocks]] = dict(
    zip(ENDINGS, [json_rows, _csv, _parquet, _spmf], strict=True)
)
