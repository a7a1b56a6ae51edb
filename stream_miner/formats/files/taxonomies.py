"""A taxonomy from `child,parent` edges, or from a product table with a column for each level."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from stream_miner.engine.taxonomy import Taxonomy
from stream_miner.errors import InputError
from stream_miner.formats.files.cells import as_text
from stream_miner.formats.files.reader import open_sheet
from stream_miner.formats.files.roles import find_column, listed, recognise
from stream_miner.formats.files.settings import Reading


def read_taxonomy(
    source: Any, levels: str | Sequence[str] | None = None, encoding: str = "utf-8-sig"
) -> Taxonomy:
    """Of a file or a data frame. `levels` names the columns of a product table, the widest first."""
    sheet = open_sheet(source, Reading(encoding=encoding))
    at = next((place for place, row in enumerate(sheet.head) if sum(map(bool, row)) > 1), None)
    if at is None:
        raise InputError(f"{sheet.name}: a taxonomy needs at least two columns")
    header = sheet.head[at]
    names = [name.strip() for name in (levels.split(",") if isinstance(levels, str) else levels or ())]
    if names:
        columns = [find_column(header, name, "levels", sheet.name) for name in names]
        others = ["" if place in columns else name for place, name in enumerate(header)]
        if (item := recognise(others, "item", sheet.name)) is None:
            raise InputError(f"{sheet.name}: call the column of items `item`. {listed(header)}")
        columns.insert(0, item)
    elif {"child", "parent"} <= set(lowered := [name.lower() for name in header]):
        columns = [lowered.index("child"), lowered.index("parent")]
    else:
        raise InputError(
            f"{sheet.name} needs the columns `child` and `parent`, or else --levels. {listed(header)}"
        )
    table = pl.concat(sheet.frames(at + 1, len(header)))
    cells = (as_text(table[str(column)]).str.strip_chars().to_list() for column in columns)
    rows = [row for row in zip(*cells, strict=True) if row[0]]
    try:
        return Taxonomy.from_table(names, rows) if names else Taxonomy.from_edges(rows)
    except InputError as error:
        raise InputError(f"{sheet.name}: {error}") from None
