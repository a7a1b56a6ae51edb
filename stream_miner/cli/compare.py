"""`stream-miner compare`"""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stream_miner.cli.options import COLUMNS, GROUP_BY, MONEY, QUERY, SALES, TAXONOMY, option
from stream_miner.cli.terminal import show_with_progress
from stream_miner.errors import InputError, OptionError

if TYPE_CHECKING:
    from stream_miner import Baskets

log = logging.getLogger(__name__)


@click.command()
@click.argument("files", nargs=-1, required=True, type=SALES)
@option("--period", "DURATION", "Compare the latest such period with the one before. [default: 7d]")
@option("--before", "FROM..TO", "Such as 2026-03-01..2026-04-01. TO is left out.")
@option("--after", "FROM..TO", "Likewise.")
@QUERY
@GROUP_BY
@TAXONOMY
@option("--output", "PATH", "Write the comparison: .jsonl, .csv or .parquet.", type=Path)
@COLUMNS
@MONEY
def compare(**values: Any) -> None:
    """Set two periods side by side. Two files with no period given are the two periods."""
    show_with_progress(lambda: _compare(values))


def _compare(values: dict[str, Any]) -> object:
    from stream_miner.cli import inputs, outputs, views
    from stream_miner.formats.output import check_output
    from stream_miner.miner import Miner
    from stream_miner.retail.comparison import compare

    if paths := {"output": values["output"]} if values["output"] else {}:
        check_output(values["output"], [".jsonl", ".csv", ".parquet"])
        outputs.check(paths, inputs.input_files(values))
    if bool(values["before"]) != bool(values["after"]) or (values["before"] and values["period"]):
        raise OptionError("give both --before and --after, or else --period")
    taxonomy, files = inputs.taxonomy_of(values), values["files"]
    miners = [Miner(places=values["places"], taxonomy=taxonomy) for _ in range(2)]
    queries = [miner.query(**inputs.query_options(values)) for miner in miners]
    if len(files) == 2 and not (values["period"] or values["before"]):
        periods = [inputs.baskets_of([file], values) for file in files]
    else:
        periods = _periods(inputs.baskets_of(files, values), values)
    for name, miner, baskets in zip(("before", "after"), miners, periods, strict=True):
        if not len(baskets):
            raise InputError(f"there are no baskets in the period {name}")
        miner.update(baskets)
        times = (
            ", {:%Y-%m-%d %H:%M} to {:%Y-%m-%d %H:%M} UTC".format(*miner.times()) if miner.times()[0] else ""
        )
        log.info("%s: %s baskets%s", name.capitalize(), f"{len(miner):,}", times)
    log.info("%s", views.options_line(queries[1].options.shown()))
    comparison = compare(*queries)
    outputs.write(paths, comparison, lambda: comparison)
    return None if paths else views.comparison_view(comparison)


def _periods(baskets: "Baskets", values: dict[str, Any]) -> "list[Baskets]":
    from zoneinfo import ZoneInfo

    from stream_miner.engine.baskets import NO_TIME
    from stream_miner.engine.span import parse_duration
    from stream_miner.formats.values import to_time

    times = baskets.details["time"]
    if not len(times) or times.min() == NO_TIME:
        raise InputError(
            "periods need a time for every basket: name the column with --time, or give two files"
        )
    end, length = int(times.max()) + 1, parse_duration(values["period"] or "7d")
    bounds = [[end - 2 * length, end - length], [end - length, end]]
    if values["before"]:
        zone = ZoneInfo(values["timezone"] or "UTC")
        bounds = [[to_time(text, zone) for text in values[name].split("..")] for name in ("before", "after")]
        if any(len(pair) != 2 for pair in bounds):
            raise OptionError("a period must be FROM..TO, such as 2026-03-01..2026-04-01")
    return [baskets[((times >= first) & (times < last)).nonzero()[0]] for first, last in bounds]
