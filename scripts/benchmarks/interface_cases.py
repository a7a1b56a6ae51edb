"""Each way in and out, and starting up."""

import os
import subprocess
import tempfile
from functools import partial

import polars as pl
from datasets import JOURNEY, journey_file, journey_table
from live import COMMAND, ROOT
from measure import alone, peak_bytes, timed, warm
from report import duration

from stream_miner import Miner, read_baskets, write_table
from stream_miner.formats.files.reader import stream_baskets
from stream_miner.formats.files.settings import Reading


def _mined(baskets, **options):
    miner = Miner()
    miner.update(baskets)
    query = miner.query(**options)
    query.itemsets()
    return query


def command(*words, **env):
    subprocess.run([COMMAND, *map(str, words)], check=True, capture_output=True, env=os.environ | env)


def interfaces(datasets, report):
    """Each interface, warm."""

    def show(what, work, target=""):
        report.figure(what, duration(warm(work, seconds=1)[0]), target)

    retail, table = datasets.baskets("online-retail"), journey_table()
    show("Online Retail: the default query from baskets in memory", lambda: _mined(retail), "500 ms")
    show(
        "Online Retail: `read_baskets`, gzipped CSV of 540,000 lines",
        lambda: read_baskets(datasets.online_retail()),
    )
    table.write_csv(path := datasets.scratch / "journey.csv")
    baskets = datasets.baskets(JOURNEY)
    messages = [
        {"items": [{"item": i, "amount": float(a)} for i, a in each.amounts.items()]} for each in baskets
    ]
    for form, given in {
        "`Baskets`": baskets,
        "a Polars frame": table,
        "a pandas frame": table.to_pandas(),
        "lists of items": [[line["item"] for line in message["items"]] for message in messages],
        "messages' baskets": messages,
    }.items():
        show(
            f"Complete Journey, 1.5 million lines: `update` with {form}",
            lambda given=given: Miner().update(given),
        )
    del messages
    show("Complete Journey: the `mine` command, CSV to terminal", lambda: command("mine", path))
    for name, options in [
        ("utility/liquor.txt", {"min_utility": 150}),
        ("utility/chess.txt", {"min_utility": 480_000}),
        ("utility/mushroom.txt", {"by": "support", "min_support": "15%"}),
    ]:
        baskets = datasets.baskets(name)
        itemsets = (query := _mined(baskets, **options)).itemsets()
        title = f"{name.removeprefix('utility/').removesuffix('.txt')}, {len(itemsets):,} itemsets"
        show(title, partial(_mined, baskets, **options))
        show(f"… and their {len(query.rules()):,} rules", lambda b=baskets, o=options: _mined(b, **o).rules())
    for extension in ("jsonl", "csv", "parquet", "txt"):
        show(
            f"Those rules to .{extension}",
            partial(write_table, query.rules(), datasets.scratch / f"out.{extension}"),
        )
    show("Those rules to Polars", query.rules().to_polars)
    show("Those rules to pandas", query.rules().to_pandas)


def reading(datasets, report):
    """Complete Journey as CSV, into baskets."""
    table, once, tenfold = pl.read_parquet(journey_file()), *(datasets.scratch / f"{n}.csv" for n in (1, 10))
    table.write_csv(once)
    pl.concat(table.with_columns(pl.col("basket_id") + lap * 10**11) for lap in range(10)).write_csv(tenfold)
    theirs, ours = warm(lambda: pl.read_csv(once), 2)[0], warm(lambda: read_baskets(once), 3)[0]
    report.figure(
        "Against Polars' `read_csv`",
        f"{duration(ours)} against {duration(theirs)}: {ours / theirs:.1f}×",
        "at most 3×",
    )
    larger, their_larger = (
        warm(lambda read=read: read(tenfold), 1)[0] for read in (read_baskets, pl.read_csv)
    )
    measured = f"{duration(larger)}: {larger / ours:.1f}×; Polars takes {their_larger / theirs:.1f}×"
    report.figure("Ten times the rows", measured, "about 10×")
    peak = alone(_streaming_peak, tenfold)
    report.figure(
        f"Peak memory of `feed`'s reader on those {tenfold.stat().st_size / 1e9:.1f} GB",
        f"{peak / 1e9:.1f} GB",
    )


def _streaming_peak(path):
    for _ in stream_baskets([path], Reading()):
        pass
    return peak_bytes()


def startup(datasets, report):
    """Starting up."""
    small = ["mine", ROOT / "tests" / "cases" / "repeated_item.csv", "--min-support", 1]
    report.figure("`--help`", duration(warm(lambda: command("--help"))[0]), "200 ms")
    report.figure("A small `mine`, once compiled", duration(warm(lambda: command(*small))[0]), "1,500 ms")
    with tempfile.TemporaryDirectory() as cache:
        first = timed(lambda: command(*small, NUMBA_CACHE_DIR=cache))[0]
        report.figure("The first `mine`, which compiles", f"{first:.0f} s", "60 s")
    with tempfile.TemporaryDirectory() as cache:
        first = timed(lambda: command("demo", "--duration", "3s", NUMBA_CACHE_DIR=cache))[0]
        report.figure("The first `demo` of three seconds, which compiles", f"{first:.0f} s", "60 s")
