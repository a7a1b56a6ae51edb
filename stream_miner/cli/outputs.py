"""Results to files, with a line that says what went where."""

import logging
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from stream_miner.engine.engine import Engine
from stream_miner.engine.queries.query import Query
from stream_miner.engine.results import Table
from stream_miner.errors import OptionError
from stream_miner.formats.output import ENDINGS, check_output, write_file, write_table
from stream_miner.formats.page import report_page
from stream_miner.retail.offers import Offers

log = logging.getLogger(__name__)
_REPORT = ".html"


def check(paths: Mapping[str, Path], inputs: Iterable[Path] = (), with_report: bool = False) -> None:
    taken = {path.resolve() for path in inputs}
    for kind, path in paths.items():
        check_output(path, [*ENDINGS, *[_REPORT] * (with_report and kind == "output")])
        if path.resolve() in taken:
            raise OptionError(f"cannot write {path}: this command already reads or writes it")
        taken.add(path.resolve())


def write(
    paths: Mapping[str, Path], itemsets: Table, rules: Callable[[], Table], page: Callable[[], bytes] = bytes
) -> None:
    """Rules are derived first, so that a limit leaves both files as they were."""
    tables = {kind: itemsets if kind == "output" else rules() for kind in paths}
    for kind, table in tables.items():
        if paths[kind].suffix.lower() == _REPORT:
            write_file([page()], paths[kind])
            log.info("Wrote a report to %s", paths[kind])
        else:
            write_table(table, paths[kind])
            log.info(
                "Wrote %s %s to %s",
                f"{len(table):,}",
                "itemsets" if kind == "output" else "rules",
                paths[kind],
            )


def report(engine: Engine, query: Query, per_item: int | None) -> bytes:
    return report_page(query, Offers(engine.sales.core), per_item)
