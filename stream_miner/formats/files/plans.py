"""Which layout a sheet has, where its header is, and what its columns mean. A doubt stops the read."""

import re
from collections import Counter
from statistics import median_high
from typing import NamedTuple

from stream_miner.errors import InputError
from stream_miner.formats.files.roles import (
    ROLES,
    USUAL_ROLES,
    Columns,
    choose_columns,
    count_column_names,
    listed,
)
from stream_miner.formats.files.settings import Reading
from stream_miner.formats.files.sheets import Rows, Sheet

PRESENT = {"1", "1.0", "1,0", "true", "t", "yes", "y", "x"}
ABSENT = {"0", "0.0", "0,0", "false", "f", "no", "n", "", "?"}
_FLAGS = PRESENT | ABSENT
_MAX_TITLE_ROWS = 30
_NUMBERED = re.compile(r"(?:item|product|column|col|v)[ _]?[0-9]+", re.IGNORECASE)
_FIGURE = re.compile(r"[0-9]+[.,][0-9]+|[0-9]+[-/.][0-9]+[-/.][0-9]+.*")
_MEANINGS = {
    "lines": "a line in each row",
    "baskets": "a basket in each row",
    "one-hot": "a basket in each row and an item in each column",
    "records": "a record in each row, whose items are column=value",
}


class Plan(NamedTuple):
    layout: str
    first_row: int  # of the data
    header: list[str]  # empty if there is none
    columns: Columns
    items: list[int]  # the columns that hold items, where a row is a basket

    def __str__(self) -> str:
        roles = ", ".join(f"{role.replace('_', '-')}={self.header[at]}" for role, at in self.columns.items())
        return _MEANINGS[self.layout] + (f", with {roles}" if roles else "")


def make_plan(sheet: Sheet, reading: Reading) -> Plan:
    skipped = 0 if sheet.has_header else reading.skip_lines or 0
    if not sheet.has_header and sheet.head and "".join(sheet.head[0][:1]).startswith("```"):
        raise InputError(f"{sheet.name} is inside a Markdown fence: delete the lines with ```")
    skipped = max(skipped, any(row[:1] in (["sep="], ["sep=,"], ["sep=;"]) for row in sheet.head[:1]))
    rows = [[] if place < skipped else _trimmed(row) for place, row in enumerate(sheet.head)]
    if not any(rows):
        raise InputError(f"{sheet.name} is empty")
    at = 0 if sheet.has_header else _header_row(rows, reading)
    layout = reading.layout or _layout(sheet, rows, at, reading)
    header = sheet.head[at]
    if layout == "baskets":
        return _basket_rows(sheet, rows, at, reading)
    usual = {"lines": USUAL_ROLES, "one-hot": ["basket", "time"], "records": []}[layout]
    if layout == "one-hot":  # an item may be called "date"
        flags = _flag_columns(rows[at + 1 :], len(header))
        header = ["" if place in flags else name for place, name in enumerate(header)]
    columns = choose_columns(header, reading, sheet.name, usual)
    header = sheet.head[at]
    for role in ("basket", "item") if layout == "lines" else ():
        if role not in columns:
            raise InputError(f"{sheet.name}: name the {role} column with --{role}. {listed(header)}")
    items = [
        place for place, name in enumerate(header) if not _is_index(name) and place not in columns.values()
    ]
    return Plan(layout, at + 1, header, columns, items)


def _layout(sheet: Sheet, rows: Rows, at: int, reading: Reading) -> str:
    header, body = rows[at], [row for row in rows[at + 1 :] if row]
    flags = _flag_columns(body, len(header))
    others = [name for place, name in enumerate(header) if place not in flags and not _is_index(name)]
    named = count_column_names(others if body else header, reading)
    if reading.item:
        return "lines"
    is_flags = len(flags) > max(len(others), 1) and len(others) == named
    if is_flags and len(others) == len(choose_columns(others, reading, sheet.name, ["basket", "time"])):
        return "one-hot"
    if _numbered(header) or (sheet.has_header and _has_lists(body)):
        return "baskets"
    if count_column_names(header, reading) > 1:
        return "lines"
    if not sheet.has_header and not named and _are_baskets(rows):
        return "baskets"
    raise InputError(
        f"{sheet.name}: cannot tell the layout. For a line in each row, name --basket and --item; "
        f"or else give --layout baskets, one-hot or records. {listed(header)}"
    )


def _header_row(rows: Rows, reading: Reading) -> int:
    """Below any title: the row that names the most roles, or else the first that is about full."""
    top = rows[: next(place for place, row in enumerate(rows) if row) + _MAX_TITLE_ROWS]
    names = [count_column_names(row, reading) for row in top]
    if max(names) > 1 and reading.layout in (None, "lines"):
        return names.index(max(names))
    usual = median_high(len(row) for row in rows if row)
    return next(
        place for place, row in enumerate(rows) if len(row) >= usual - (usual > 3)
    )  # an index has no name


def _basket_rows(sheet: Sheet, rows: Rows, at: int, reading: Reading) -> Plan:
    header = sheet.head[at]
    if sheet.has_header or _numbered(header) or any(getattr(reading, role) for role in ROLES):
        columns = choose_columns(header, reading, sheet.name, ["basket", "time"])
        free = [place for place in range(len(header)) if place not in columns.values()]
        return Plan(
            "baskets", at + 1, header, columns, _numbered(header) or _has_lists(rows[at + 1 :]) or free
        )
    first = next(place for place, row in enumerate(rows) if row)
    if reading.skip_lines is None and (title := _title_rows(rows, first)):
        raise InputError(
            f"{sheet.name}, {sheet.row_word} {first + 1}: {rows[first][0]!r:.60} may be a title or a basket. "
            f"Give --skip-lines {title} if it is a title, or else --skip-lines 0"
        )
    return Plan("baskets", first, [], {}, [])


def _title_rows(rows: Rows, first: int) -> int:
    """Those at the top with a lone cell that never comes again, or two if an empty row sets them apart."""
    counts = Counter(cell for row in rows for cell in row)
    gap = next((place for place in range(first, min(first + 6, len(rows))) if not rows[place]), 0)

    def is_title(place: int) -> bool:
        is_short = len(rows[place]) <= 1 + (place < gap)
        return is_short and all(counts[cell] == 1 and not cell.isdecimal() for cell in rows[place])

    end = next((place for place in range(first, len(rows)) if not is_title(place)), first)
    return end if end > first else 0


def _are_baskets(rows: Rows) -> bool:
    """Rows of many lengths, with no gaps, prices or dates."""
    filled = [row for row in rows if row]
    cells = [cell for row in filled for cell in row]
    is_plain = all(cells) and sum(map(bool, map(_FIGURE.fullmatch, cells))) < len(filled) / 4
    widest, counts = max(filled, key=len), Counter(cells)
    is_header = all(counts[cell] == 1 for cell in widest) and filled.index(widest) < len(filled) / 2
    is_header &= len({len(row) for row in filled[filled.index(widest) :]}) <= 3
    return is_plain and not is_header and len({len(row) for row in filled}) > 1


def _flag_columns(body: Rows, width: int) -> set[int]:
    others = {place for row in body for place, cell in enumerate(row) if cell.lower() not in _FLAGS}
    return set(range(width)) - others if any(body) else set()


def _numbered(header: list[str]) -> list[int]:
    places = [place for place, name in enumerate(header) if _NUMBERED.fullmatch(name)]
    if len(header) > 2 and header == list(map(str, range(len(header)))):
        return list(range(len(header)))
    return places if len(places) > len(header) / 2 else []


def _has_lists(body: Rows) -> list[int]:
    """The columns of a frame that hold lists."""
    return [place for place, cell in enumerate(body[0] if body else []) if cell[:1] + cell[-1:] == "[]"]


def _is_index(name: str) -> bool:
    return not name or name.startswith("Unnamed: ")


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]
