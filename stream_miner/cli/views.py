"""Results for people: tables in the terminal."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from rich import box
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from stream_miner.cli.terminal import printable
from stream_miner.defaults import ROWS_PER_ITEM
from stream_miner.engine.results import GROUP, Itemsets
from stream_miner.formats.snapshots import Snapshot
from stream_miner.retail.comparison import Comparison
from stream_miner.retail.offers import Offer
from stream_miner.retail.variety import varied

MAX_ROWS = 50
_MAX_RULES = 5
_MAX_GROUPS, _GROUP_ROWS = 10, 5
_MEASURES: dict[str, Callable[[Any], str]] = {
    "shares": lambda shares: " ".join(f"{share:.0%}" for share in shares),
    "basket_share": "{:.0%}".format,
    "lift": "{:,.1f}".format,
    "bond": "{:.2f}".format,
    "examples": lambda ids: printable(" ".join(ids)),
}


def options_line(options: Mapping[str, Any]) -> str:
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        for each in value if isinstance(value, list) and name != "measures" else [value]:
            words += (
                [flag]
                if each is True
                else [flag, ",".join(each) if name == "measures" else shlex.quote(str(each))]
            )
    return printable(" ".join(word for word in words if word != "--per-group"))


def itemsets_view(
    itemsets: Itemsets, rows: int = MAX_ROWS, per_item: int | None = ROWS_PER_ITEM
) -> RenderableType:
    """The overall rows, and then a few for each of the first groups."""
    parts, groups = [_ranking(itemsets.of_group(None), rows, per_item)], itemsets.groups
    for group in groups[:_MAX_GROUPS]:
        heading = Text.assemble("\n", (printable(group), "bold"))
        parts += [heading, _ranking(itemsets.of_group(group), _GROUP_ROWS, per_item, with_notes=False)]
    if groups:
        shown = f"{min(len(groups), _MAX_GROUPS)} of {len(groups):,} groups"
        parts.append(Text(f"\nThe first rows of {shown}; --output writes them all."))
    return Group(*parts)


def _ranking(itemsets: Itemsets, rows: int, per_item: int | None, with_notes: bool = True) -> RenderableType:
    if not len(itemsets):
        return Text("No itemset meets these options.")
    shown, _, hidden, crowding = varied(itemsets, rows, per_item)
    measures = [name for name in shown.extras if name != GROUP]
    titles = (name.replace("_", " ").capitalize() for name in measures)
    labels, table = shown.labels, _table("Itemset", "Utility", "Count", "Support", *titles)
    money = _money([row.utility for row in shown])
    for row in shown:
        extras = (Text(_MEASURES[name](getattr(row, name))) for name in measures)
        table.add_row(
            Text(_named(row.items, labels)),
            money(row.utility),
            f"{row.count:,}",
            f"{row.support:.2%}",
            *extras,
        )
    notes = []
    if hidden:
        notes.append(
            f"At most {per_item} rows for any item: {hidden:,} are hidden. "
            f"To leave one out: --exclude {shlex.quote(str(crowding))}"
        )
    if len(shown) + hidden < len(itemsets):
        notes.append(f"Showing {len(shown)} of {len(itemsets):,} itemsets; --output writes them all.")
    return Group(table, *(Text(printable(note), style="dim") for note in notes if with_notes))


def comparison_view(comparison: Comparison) -> RenderableType:
    rows = list(comparison.of_group(None)[: 2 * MAX_ROWS])
    if not rows:
        return Text("No itemset meets these options in either period.")
    table = _table("Itemset", "Before", "After", "Counts", "Ranks", "")
    money = _money([amount for row in rows for amount in (row.before_utility, row.after_utility)])
    for row in rows:
        table.add_row(
            Text(_named(row.items, comparison.labels)),
            money(row.before_utility),
            money(row.after_utility),
            f"{row.before_count:,} → {row.after_count:,}",
            f"{row.before_rank or '-'} → {row.after_rank or '-'}",
            "noise" if row.within_noise else "real",
            style="dim" if row.within_noise else None,
        )
    real = len(comparison) - int(comparison.columns()["within_noise"].sum())  # type: ignore[union-attr]
    more = " --output writes them all." * (len(rows) < len(comparison))
    return Group(table, Text(f"{real:,} of {len(comparison):,} differences are more than noise.{more}"))


def offers_view(offers: Sequence[Offer]) -> RenderableType:
    table = _table("Offer")
    table.add_column("Why")
    for offer in offers:
        name = _named([offer.item], {offer.item: offer.label} if offer.label else {})
        table.add_row(Text(name), Text(printable(offer.reason)))
    return table


def _money(amounts: Sequence[Decimal]) -> Callable[[Decimal], str]:
    decimals = max(-int(amount.as_tuple().exponent) for amount in amounts)
    return lambda amount: f"{amount:,.{max(decimals, 2) if decimals > 0 else 0}f}"


@contextmanager
def screen(
    is_live: bool, most_rows: int = MAX_ROWS, per_item: int | None = ROWS_PER_ITEM, group: str | None = None
) -> Iterator[Callable[[Snapshot, bool], None]]:
    """Yields a way to show snapshots, with or without their rows: in place if live on a terminal."""
    console = Console()
    if not (is_live and console.is_terminal):
        yield lambda snapshot, with_rows: console.print(
            _snapshot_view(snapshot, most_rows * with_rows, per_item, group)
        )
        return
    with Live(console=console, auto_refresh=False) as live:
        rows = min(max(console.height - _MAX_RULES - 13, 3), most_rows)
        yield lambda snapshot, _: live.update(_snapshot_view(snapshot, rows, per_item, group), refresh=True)


def _snapshot_view(snapshot: Snapshot, rows: int, per_item: int | None, group: str | None) -> RenderableType:
    window = snapshot.window
    heading = f"{snapshot.query}: {window.baskets:,} baskets"
    if window.earliest and window.latest:
        heading += f", {window.earliest:%Y-%m-%d %H:%M} to {window.latest:%Y-%m-%d %H:%M}"
    counts = snapshot.changes.counts if snapshot.changes else {}
    notes = [
        f"group {group}" if group else "",
        ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count),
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
        parts.append(_ranking(snapshot.itemsets.of_group(group), rows, per_item))
    if rows and len(rules := snapshot.rules.of_group(group)):
        table, labels = _table("Rule", "Confidence", "Lift"), snapshot.labels
        for rule in rules[:_MAX_RULES]:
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
