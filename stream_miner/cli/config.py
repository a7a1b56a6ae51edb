"""The configuration file: options by their Python names, and a table for each query."""

import difflib
import tomllib
from pathlib import Path
from typing import Any

import click

from stream_miner.errors import OptionError

QUERIES = "stream_miner.queries"


def load_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    """Make the file's values the defaults, so that the environment and flags override them."""
    if path is None:
        return
    try:
        values: dict[str, Any] = tomllib.loads(path.read_text(encoding="utf-8-sig"), parse_float=str)
    except (OSError, ValueError, RecursionError) as error:
        raise OptionError(f"cannot read {path}: {error}") from None
    queries = context.meta[QUERIES] = values.pop("queries", {})
    if not isinstance(queries, dict) or not all(isinstance(query, dict) for query in queries.values()):
        raise OptionError(f"{path}: each query must be a table, [queries.NAME]")
    parameters = {str(each.name): each for each in context.command.params if each.name != "config"}
    context.default_map = {}
    for name, value in values.items():
        if name not in parameters:
            hints = "".join(
                f": did you mean '{hint}'?" for hint in difflib.get_close_matches(name, parameters, n=1)
            )
            raise OptionError(f"{path}: {name!r} is not an option{hints}")
        texts = [str(each) for each in (value if isinstance(value, list) else [value])]
        context.default_map[name] = texts if parameters[name].multiple else ",".join(texts)
