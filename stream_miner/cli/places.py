"""`stream-miner places`"""

import json
import logging
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from stream_miner.cli.options import FILE, SALES, Shared, option
from stream_miner.cli.terminal import printable, with_progress
from stream_miner.errors import OptionError

log = logging.getLogger(__name__)

VISITS = Shared(
    ("--user", "COLUMN", "Who. Usual column names need no flag."),
    ("--location", "COLUMN", "Where. With none, the rows are GPS fixes."),
    ("--time", "COLUMN", "When."),
    ("--leave", "COLUMN", "When the user left a cell."),
    ("--category", "COLUMN", "What kind of place it is."),
    ("--lat", "COLUMN", "Latitude."),
    ("--lon", "COLUMN", "Longitude."),
    ("--landmarks", "FILE", "Categories, by location or by lat and lon.", {"type": FILE}),
    ("--stay-metres", "N", "A stay is within this distance. [default: 200]", {"type": click.FloatRange(1)}),
    ("--stay-time", "DURATION", "And lasts this long. [default: 20m]"),
    ("--crowd", "N", "Stays or visitors that make a location. [default: 2]", {"type": click.IntRange(1)}),
    ("--timezone", "ZONE", "Of times with no offset. [default: UTC]"),
    ("--time-format", "FORMAT", "For unusual times."),
    ("--date-order", "dmy|mdy", "For 03/04/2026, where no other date tells."),
    ("--encoding", "NAME", "Such as cp1252. [default: UTF-8]"),
    ("--sheet", "NAME", "Of a workbook that has several."),
)
_FILES = click.argument("files", nargs=-1, required=True, type=SALES)
_JSON = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group()
def places() -> None:
    """Predict where a customer goes next, and recommend what earns most there."""
    if not all(map(find_spec, ("sklearn", "scipy", "matplotlib"))):
        raise OptionError("this needs an extra: pip install 'stream-miner[places]'")


@places.command()
@_FILES
@option("--model", "PATH", "Where to save it.", type=Path, default="places.model")
@VISITS
def train(files: tuple[Path, ...], model: Path, **values: Any) -> None:
    """Learn from visits, cell stays or GPS traces."""
    from stream_miner import places

    if model.resolve() in [file.resolve() for file in files] or not model.parent.is_dir():
        raise OptionError(f"cannot write {model}: it is an input, or has no folder")
    trained = with_progress(lambda: places.train(places.read_visits(*files, **VISITS.given(values))))
    places.save_model(trained, model)
    visits, clusters = trained.visits, len(trained.knowledge.trees.geographic)
    log.info(
        "Wrote %s: %d visits, %d users in %d clusters, %d locations",
        model,
        len(visits),
        len(visits.users),
        clusters,
        len(visits.locations),
    )


@places.command()
@option("--model", "PATH", "From `train`.", type=FILE, default="places.model")
@option("--user", "NAME", "Whose next location. [default: a stranger's]")
@option("--after", "LOCATION", "A visit since training. Repeatable, in order.", multiple=True)
@option("--count", "N", "How many locations.", type=click.IntRange(1), default=5)
@option("--method", "default|paper", "The predictor.", default="default")
@option("--sales", "FILE", "Also recommend each location's best bundles from these.", type=FILE)
@option("--group-by", "COLUMN", "Of the sales: the location.", default="location")
@_JSON
def predict(model: Path, user: str | None, after: tuple[str, ...], sales: Path | None, **values: Any) -> None:
    """A user's likeliest next locations."""
    import time

    import msgspec

    from stream_miner import Miner, places, read_baskets

    miner = Miner()
    miner.update(read_baskets(sales, group_by=values["group_by"]) if sales else [])
    recommender = places.Recommender(places.load_model(model), miner.query(per_group=True))
    since = [(time.time_ns() // 1000, location) for location in after]
    found = recommender.recommend(user, since, values["count"], values["method"])
    if values["as_json"]:
        click.echo(msgspec.json.Encoder(decimal_format="number").encode(found))
        return
    for each in found:
        bundles = "; ".join(" + ".join(row["items"]) for row in each["itemsets"])
        click.echo(printable(f"{each['score']:.3f}  {each['location']}  {bundles}".strip()))
    if not found:
        log.info("No pattern matches the recent moves")


@places.command()
@_FILES
@option("--part", "middle|last", "The tenth to predict. Tune on the middle one.", default="last")
@_JSON
@VISITS
def evaluate(files: tuple[Path, ...], part: str, as_json: bool, **values: Any) -> None:
    """Measure each method on the visits' last tenth."""
    from stream_miner import places

    results = with_progress(lambda: places.evaluate(places.read_visits(*files, **VISITS.given(values)), part))
    if as_json:
        click.echo(json.dumps(results))
        return
    names = [name for name in results["default"] if name != "targets"]
    click.echo(
        f"{results['default']['targets']:,} targets".ljust(22) + "".join(name.rjust(10) for name in names)
    )
    for method, measures in results.items():
        click.echo(method.ljust(22) + "".join(f"{measures[name]:10.3f}" for name in names))


@places.command()
@option("--output", "FOLDER", "A new folder for the town's tables and the plot.", type=Path)
@option("--users", "N", "How many.", type=click.IntRange(8, 10_000), default=80)
@option("--days", "N", "How many.", type=click.IntRange(8, 1_000), default=56)
@option("--seed", "N", "Of the town.", type=int, default=0)
def simulate(output: Path | None, users: int, days: int, seed: int) -> None:
    """Run the paper's experiment on an invented town."""
    from stream_miner.places import experiment, simulation

    if output and output.exists() and (output.is_file() or any(output.iterdir())):
        raise OptionError(f"{output} is not empty: name a new folder")
    town = simulation.simulate(users, days, seed)
    findings = with_progress(lambda: experiment.run_experiment(town))
    click.echo(f"Planted clusters: adjusted Rand index {findings.cluster_agreement:.2f}")
    click.echo(f"Planted routes: {findings.routes_found:.0%} found")
    click.echo("Hit rate at minimum utility" + "".join(f"{least:7}" for least in experiment.MIN_UTILITIES))
    for name, rates in findings.hit_rates.items():
        click.echo(name.ljust(27) + "".join(f"{rate:7.1%}" for rate in rates))
    if output:
        output.mkdir(parents=True, exist_ok=True)
        tables = {
            "visits": town.visits,
            "sales": town.sales,
            "gps": town.fixes(seed),
            "landmarks": town.landmarks.drop("location"),
        }
        for name, table in tables.items():
            table.write_csv(output / f"{name}.csv")
        experiment.plot_hit_rates(findings, output / "hit-rate.png")
