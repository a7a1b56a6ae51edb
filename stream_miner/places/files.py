"""Visits from a table of check-ins, sales, cell stays or GPS fixes, or from GPX."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError, iterparse

import numpy as np
import polars as pl

from stream_miner.engine.arrays import Floats, Int64s
from stream_miner.engine.span import parse_duration
from stream_miner.errors import InputError
from stream_miner.formats.files.cells import LINE, as_text, converted, merged
from stream_miner.formats.files.reader import open_sheet, reading_of
from stream_miner.formats.files.roles import find_column, listed, recognise
from stream_miner.formats.files.settings import Reading
from stream_miner.formats.files.sheets import FrameSheet, Sheet
from stream_miner.formats.files.times import Times
from stream_miner.formats.values import to_name
from stream_miner.places.stays import EARTH_METRES, StayRules, cell_stays, stay_locations, stay_points
from stream_miner.places.visits import UNKNOWN, Visits

log = logging.getLogger(__name__)

_USUAL_NAMES = {
    "user": ["user userid", "customer customerid household householdid device deviceid"],
    "location": ["location locationid", "venue venueid place placeid cell cellid", "store storeid group"],
    "time": ["time timestamp datetime transactiontimestamp trackedat utctimestamp arrive arrival", "date"],
    "leave": ["leave departure"],
    "category": ["category venuecategory"],
    "lat": ["lat latitude"],
    "lon": ["lon lng longitude"],
}


def read_visits(
    *sources: Any,
    landmarks: Any = None,
    stay_metres: float = 200,
    stay_time: str = "20m",
    crowd: int = 2,
    **options: Any,
) -> Visits:
    """Other options name the columns, such as `user` and `location`, or are those of `read_baskets`."""
    named = {role: options.pop(role) for role in _USUAL_NAMES if role in options}
    reading, rules = reading_of(options), StayRules(stay_metres, parse_duration(stay_time), crowd=crowd)
    tables = [
        _table(
            _gpx(Path(each)) if str(each).lower().endswith(".gpx") else open_sheet(each, reading),
            named,
            reading,
            ["user", "time"],
        )
        for each in sources
    ]
    if len({"location" in table for table in tables}) != 1:
        raise InputError("give one or more files, either all of visits or all of GPS fixes")
    table = pl.concat(tables, how="diagonal")
    table = (
        _from_cells(table, rules)
        if "leave" in table
        else table
        if "location" in table
        else _from_fixes(table, rules)
    )
    table = table.unique(["user", "location", "time"], keep="first", maintain_order=True).sort(
        "time", maintain_order=True
    )
    (users, user), (locations, location) = _numbered(table["user"]), _numbered(table["location"])
    coordinates = np.full((len(locations), 2), np.nan)
    if "lat" in table and "lon" in table:
        known = table.select("lat", "lon").to_numpy()
        coordinates[location[~np.isnan(known[:, 0])]] = known[~np.isnan(known[:, 0])]
    marks = table if landmarks is None else _table(open_sheet(landmarks, reading), {}, reading, ["category"])
    labels = _labels(marks, locations, coordinates, rules)
    return Visits(users, locations, labels, coordinates, user, location, table["time"].to_numpy().copy())


def _table(sheet: Sheet, named: Mapping[str, str], reading: Reading, needed: Sequence[str]) -> pl.DataFrame:
    at = next((place for place, row in enumerate(sheet.head) if sum(map(bool, row)) > 1), 0)
    header = sheet.head[at] if sheet.head else []
    found = {
        role: find_column(header, named[role], role, sheet.name)
        if role in named
        else recognise(header, role, sheet.name, _USUAL_NAMES)
        for role in _USUAL_NAMES
        if named.get(role) != "none"
    }
    columns = {role: column for role, column in found.items() if column is not None}
    for role in [*needed, *([] if {"lat", "lon"} <= {*columns} else ["location"])]:
        if role not in columns:
            raise InputError(f"{sheet.name}: name the {role} column with --{role}. {listed(header)}")
    log.info("%s: %s", sheet.name, ", ".join(f"{role}={header[column]}" for role, column in columns.items()))
    rows = pl.concat(sheet.frames(at + 1, len(header))).select(
        LINE, **{role: str(column) for role, column in columns.items()}
    )
    rows = rows.filter(pl.any_horizontal(pl.exclude(LINE).cast(pl.String).str.contains(r"\S")))

    def locate(row: int) -> str:
        return f"{sheet.name}, {sheet.row_word} {rows[LINE][row]}"

    def cells(role: str) -> pl.Series:
        if role in ("time", "leave"):
            return pl.Series(
                role, Times(reading, lambda: as_text(rows[role]).unique()).of([rows[role]], locate)
            )
        if role in ("lat", "lon"):
            texts = as_text(rows[role]).str.strip_chars().str.replace(",", ".", literal=True)
            degrees = texts.cast(pl.Float64, strict=False)
            is_bad = ~(degrees.abs() <= (90 if role == "lat" else 180)).fill_null(
                (texts == "") & ("location" in columns)
            )
            if is_bad.any():
                raise InputError(f"{locate(is_bad.arg_true()[0])}: {role} must be in degrees")
            return degrees
        names, codes = merged(*converted([rows[role]], lambda text: _name(text, role), locate))
        return pl.Series(role, names, pl.String).gather(codes)

    return pl.DataFrame(list(map(cells, columns)))


def _name(text: str, role: str) -> str:
    if not (name := to_name(text, f"a {role}")) and role != "category":
        raise InputError(f"the row has no {role}")
    return name


def _numbered(names: pl.Series) -> tuple[list[str], Int64s]:
    """In order of first appearance, so that later rows change no earlier number."""
    distinct = names.unique(maintain_order=True)
    return distinct.to_list(), names.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int64)


def _gpx(path: Path) -> Sheet:
    """Its user is its name."""

    def fixes() -> Iterator[tuple[str | None, ...]]:
        for _, element in iterparse(path):
            if element.tag.rpartition("}")[2] == "trkpt":
                yield path.stem, element.findtext("{*}time"), element.get("lat"), element.get("lon")
                element.clear()

    try:
        frame = pl.DataFrame(
            list(fixes()), dict.fromkeys(["user", "time", "lat", "lon"], pl.String), orient="row"
        )
    except (OSError, ParseError) as error:
        raise InputError(f"cannot read {path} as GPX: {error}") from None
    return FrameSheet(str(path), frame.lazy())


def _from_cells(table: pl.DataFrame, rules: StayRules) -> pl.DataFrame:
    durations = (table["leave"] - table["time"]).fill_null(0).to_numpy()
    return table.filter(
        cell_stays(_numbered(table["user"])[1], _numbered(table["location"])[1], durations, rules)
    )


def _from_fixes(table: pl.DataFrame, rules: StayRules) -> pl.DataFrame:
    table = table.sort("user", "time")
    fixes = table.select("lat", "lon").to_numpy(order="c", writable=True)
    firsts, centres, _ = stay_points(
        _numbered(table["user"])[1], table["time"].to_numpy().copy(), fixes, rules
    )
    location, places = stay_locations(centres, rules)
    kept = location >= 0
    log.info(
        "%d fixes make %d stays, %d of them at %d locations", len(table), len(firsts), kept.sum(), len(places)
    )
    names = pl.Series("location", [f"place-{each + 1}" for each in location[kept].tolist()], pl.String)
    stays = table.select("user", "time")[firsts[kept]]
    return stays.with_columns(names, lat=places[location[kept], 0], lon=places[location[kept], 1])


def _labels(
    marks: pl.DataFrame, locations: list[str], coordinates: Floats, rules: StayRules
) -> list[tuple[str, ...]]:
    """The categories given for each location, or else those of the landmarks near it."""
    if "category" not in marks or not len(marks := marks.filter(pl.col("category") != "")) or not locations:
        return [UNKNOWN] * len(locations)
    if "location" in marks:
        given = dict(marks.group_by("location").agg(pl.col("category").unique().sort()).iter_rows())
        return [tuple(given.get(name, UNKNOWN)) for name in locations]
    from sklearn.neighbors import BallTree

    tree = BallTree(np.radians(marks.select("lat", "lon").to_numpy()), metric="haversine")
    near = tree.query_radius(np.radians(np.nan_to_num(coordinates)), rules.metres / EARTH_METRES)
    return [tuple(sorted(set(marks["category"].gather(rows)))) or UNKNOWN for rows in near]
