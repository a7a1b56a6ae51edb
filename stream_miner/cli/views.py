"""Results for people: tables in the terminal, or files with a line that says what went where."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from stream_miner.cli.terminal import printable
from stream_miner.engine.results import Itemsets, Rules
from stream_miner.errors import OptionError
from stream_miner.formats.output import check_output, write_table
from stream_miner.formats.snapshots import Snapshot

log = logging.getLogger(__name__)

MAX_ROWS = 50
_MAX_RULES = 5


def check_outputs(outputs: Mapping[str, Path], inputs: Iterable[Path] = ()) -> None:
    taken = {path.resolve() for path in inputs}
    for path in outputs.values():
        check_output(path)
        if path.resolve() in taken:
            raise OptionError(f"cannot write {path}: this command already reads or writes it")
        taken.add(path.resolve())


def write_outputs(outputs: Mapping[str, Path], itemsets: Itemsets, rules: Callable[[], Rules]) -> None:
    """Rules are derived first, so that a limit leaves both files as they were."""
    tables = {kind: itemsets if kind == "output" else rules() for kind in outputs}
    for kind, table in tables.items():
        write_table(table, outputs[kind])
        log.info(
            "Wrote %s %s to %s", f"{len(table):,}", "itemsets" if kind == "output" else "rules", outputs[kind]
        )


def options_line(options: Mapping[str, Any]) -> str:
    values = (
        (name, each)
        for name, value in options.items()
        for each in (value if isinstance(value, list) else [value])
    )
    return printable(" ".join(f"--{name.replace('_', '-')} {value}" for name, value in values))


def itemsets_view(itemsets: Itemsets, rows: int = MAX_ROWS) -> RenderableType:
    if not len(itemsets):
        return Text("No itemset meets these options.")
    shown = itemsets[:rows]
    labels, table = shown.labels, _table("Itemset", "Utility", "Count", "Support")
    decimals = max(-int(row.utility.as_tuple().exponent) for row in shown)
    for row in shown:
        utility = f"{row.utility:,.{max(decimals, 2) if decimals > 0 else 0}f}"
        table.add_row(Text(_named(row.items, labels)), utility, f"{row.count:,}", f"{row.support:.2%}")
    if len(shown) == len(itemsets):
        return table
    return Group(
        table, Text(f"The first {len(shown)} of {len(itemsets):,} itemsets; --output writes them all.")
    )


@contextmanager
def screen(is_live: bool) -> Iterator[Callable[[Snapshot, bool], None]]:
    """Yields a way to show snapshots, with or without their rows: in place if live on a terminal."""
    console = Console()
    if not (is_live and console.is_terminal):
        yield lambda snapshot, with_rows: console.print(_snapshot_view(snapshot, MAX_ROWS * with_rows))
        return
    with Live(console=console, auto_refresh=False) as live:
        rows = max(console.height - _MAX_RULES - 9, 3)
        yield lambda snapshot, _: live.update(_snapshot_view(snapshot, rows), refresh=True)


def _snapshot_view(snapshot: Snapshot, rows: int) -> RenderableType:
    window = snapshot.window
    heading = f"{snapshot.query}: {window.baskets:,} baskets"
    if window.earliest and window.latest:
        heading += f", {window.earliest:%Y-%m-%d %H:%M} to {window.latest:%Y-%m-%d %H:%M}"
    notes = [
        "catching up" if not snapshot.caught_up else "",
        f"{window.held:,} held aside" if window.held else "",
        f"lacks {window.lacks}" if window.lacks else "",
    ]
    parts: list[RenderableType] = [
        Text(printable("; ".join(filter(None, [heading, *notes]))), style="bold"),
        Text(f"--window {printable(window.span)} {options_line(snapshot.options)}", style="dim"),
    ]
    if snapshot.status != "ok":
        parts.append(Text(printable(snapshot.status)))
    elif rows:
        parts.append(itemsets_view(snapshot.itemsets, rows))
    if rows and len(snapshot.rules):
        table, labels = _table("Rule", "Confidence", "Lift"), snapshot.labels
        for rule in snapshot.rules[:_MAX_RULES]:
            sides = f"{_named(rule.antecedent, labels)} → {_named(rule.consequent, labels)}"
            table.add_row(Text(sides), f"{rule.confidence:.0%}", f"{rule.lift:.1f}")
        parts += [Text(), table, Text()]
    return Group(*parts)


def _table(first: str, *numbers: str) -> Table:
    columns = (Column(name, justify="right", no_wrap=True) for name in numbers)
    return Table(
        Column(first, overflow="fold"), *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False
    )


def _named(items: Iterable[str], labels: Mapping[str, str]) -> str:
    return printable(" + ".join(f"{labels[item]} ({item})" if item in labels else item for item in items))
