"""Options that several commands share. Each can also be set as STREAM_MINER_<NAME>."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from stream_miner import defaults

Command = TypeVar("Command", bound=Callable[..., Any])
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
SALES = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
_OPTION_NAME = re.compile(
    r"(?<![\w'./-])((?:min|max)_[a-z_]+|[a-z]+_(?:dir|topic|port|file|mechanism|order|repeat|index|count))\b(?!['./]\w)"
)


def as_flags(message: str) -> str:
    """With options spelt as on the command line."""
    return _OPTION_NAME.sub(lambda name: "--" + name[0].replace("_", "-"), message)


def option(flag: str, metavar: str | None, meaning: str, **settings: Any) -> Callable[[Command], Command]:
    variable = "STREAM_MINER_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, metavar=metavar, help=meaning, envvar=variable, show_default=True, **settings)


class Shared:
    """A set of options: a decorator that adds them, and a way to take their values back out."""

    def __init__(self, *rows: tuple[str, str, str] | tuple[str, str | None, str, dict[str, Any]]) -> None:
        self._rows = rows
        self.names = [row[0].removeprefix("--").replace("-", "_") for row in rows]

    def __call__(self, command: Command) -> Command:
        for row in reversed(self._rows):
            command = option(*row[:3], **(row[3] if len(row) == 4 else {}))(command)
        return command

    def given(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: values[name] for name in self.names if values[name] not in (None, ())}


_FLAG = {"is_flag": True, "default": None}
QUERY = Shared(
    ("--by", "utility|support", "What to rank by. [default: utility; support for a file with no money]"),
    ("--min-utility", "AMOUNT|PERCENT", "Such as 1500.50, or 0.03% of the window's sales."),
    ("--min-support", "COUNT|SHARE", "Such as 10 baskets, 1% or 0.01."),
    ("--top", "K|none", "Only the best K. [default with no threshold: 50]"),
    ("--min-length", "N", "Fewest items in an itemset. [default with no threshold: 2]"),
    ("--max-length", "N|none", "Most items in an itemset. [default with no threshold: 3]"),
    ("--include", "ITEM", "Itemsets must hold it. Repeatable.", {"multiple": True}),
    ("--exclude", "ITEM", "Itemsets must not hold it. Repeatable.", {"multiple": True}),
    ("--closed", None, "Only itemsets with no superset of the same count.", _FLAG),
    ("--maximal", None, "Only itemsets with no superset that qualifies.", _FLAG),
    ("--min-lift", "NUMBER", "For itemsets and their rules."),
    ("--max-basket-share", "SHARE", "Leave out itemsets that owe more than this to one basket."),
    ("--measures", "NAME,...|all", "Add shares, basket_share, lift, bond, examples, leverage, conviction."),
    ("--level", "NAME", "Mine at one level of the taxonomy. [default: all]"),
    ("--min-by-level", "LEVEL=THRESHOLD", "Such as department=2%. Repeatable.", {"multiple": True}),
    ("--consequent", "ITEM", "Only rules that conclude it. Repeatable.", {"multiple": True}),
    ("--drop-redundant", None, "Leave out rules that add nothing to a shorter one.", _FLAG),
    ("--min-confidence", "SHARE", "For rules. [default: 0.1]"),
    ("--max-consequent", "N|none", "Most items that a rule concludes. [default: 1]"),
    ("--max-results", "N", "Stop rather than find more itemsets or rules. [default: 5000000]"),
    ("--max-work", "STEPS", "Stop rather than search longer. [default: 2000000000, more on huge windows]"),
)
MONEY = Shared(
    ("--prices", "FILE", "A CSV of item and price, for lines with no money.", {"type": FILE}),
    ("--places", "N", "Decimal places of amounts.", {"type": int, "default": 4}),
)
TAXONOMY = Shared(
    ("--taxonomy", "FILE", "Edges of child and parent, or a product table with --levels.", {"type": FILE}),
    ("--levels", "COLUMN,...", "The product table's categories, the widest first."),
)
GROUP_BY = Shared(("--group-by", "COLUMN", "Also give results for each store or location."))
WINDOW = Shared(
    ("--window", "all|N|DURATION", "Only the latest baskets, such as 100000 or 28d.", {"default": "all"})
)
CLUSTER = Shared(
    ("--cluster", "ADDRESS|local", "Spread the window over a Ray cluster."),
    (
        "--shards",
        "N",
        "How many actors share the baskets.",
        {"type": click.IntRange(1, 10_000), "default": 2},
    ),
)
VIEW = Shared(
    (
        "--rows-per-item",
        "N",
        "Most rows shown for any one item; 0 shows all. Data files are not thinned.",
        {"type": click.IntRange(0), "default": defaults.ROWS_PER_ITEM},
    )
)
COLUMNS = Shared(
    ("--layout", "|".join(defaults.LAYOUTS), "What a row is. [default: as the file shows]"),
    ("--basket", "COLUMN", "Which basket a line is in. Usual names need no flag; `none` ignores one."),
    ("--item", "COLUMN", "What was sold."),
    ("--amount", "COLUMN", "The line's money."),
    ("--quantity", "COLUMN", "How many; negative for a return."),
    ("--price", "COLUMN", "The price of one."),
    ("--time", "COLUMN", "When it was sold."),
    ("--label", "COLUMN", "The item's name, for display."),
    ("--store", "COLUMN", "Tells apart the baskets of different tills that have one id."),
    ("--ids-repeat", "never|daily|per-file", "When an id starts a new basket."),
    ("--timezone", "ZONE", "Of times with no offset. [default: UTC]"),
    ("--time-format", "FORMAT", "For unusual times: such as '%H.%M %d/%m/%Y', unix or excel."),
    ("--date-order", "dmy|mdy", "For 03/04/2026, where no other date tells."),
    ("--decimal", "point|comma", "For 1,234, where no other number tells."),
    ("--separator", "CHARACTER", "Between cells. [default: as the file shows]"),
    ("--encoding", "NAME", "Such as cp1252 or utf-16. [default: UTF-8]"),
    ("--sheet", "NAME", "Of a workbook that has several."),
    ("--skip-lines", "N", "Rows of title to pass over.", {"type": click.IntRange(0, 100)}),
)
OUTPUTS = Shared(
    ("--output", "PATH", "Write the itemsets: .jsonl, .csv, .parquet or SPMF's .txt.", {"type": Path}),
    ("--rules", "PATH", "Write the rules, likewise.", {"type": Path}),
)
_PROTOCOLS = click.Choice(["PLAINTEXT", "SSL", "SASL_SSL", "SASL_PLAINTEXT"])
_MECHANISMS = click.Choice(["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"])
CONNECTION = Shared(
    ("--brokers", "HOST:PORT,...", f"Where Kafka is. [default: {defaults.BROKERS}]"),
    (
        "--ca-file",
        "FILE",
        "The authority that signed the brokers' certificates. Turns TLS on.",
        {"type": FILE},
    ),
    ("--cert-file", "FILE", "A client certificate. Turns TLS on.", {"type": FILE}),
    ("--key-file", "FILE", "The client certificate's key.", {"type": FILE}),
    ("--username", "NAME", "Sign in with SASL. Turns TLS on."),
    ("--password-file", "FILE", "Holds the password; or set STREAM_MINER_PASSWORD.", {"type": FILE}),
    (
        "--sasl-mechanism",
        "NAME",
        "SCRAM-SHA-512 (the default), SCRAM-SHA-256 or PLAIN.",
        {"type": _MECHANISMS},
    ),
    ("--security-protocol", "NAME", "PLAINTEXT, SSL, SASL_SSL or SASL_PLAINTEXT.", {"type": _PROTOCOLS}),
)
