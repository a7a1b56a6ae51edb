"""From the options that commands share to the things that they name."""

from typing import Any

from stream_miner.cli.options import COLUMNS, MONEY, QUERY
from stream_miner.engine.baskets import Baskets
from stream_miner.engine.taxonomy import Taxonomy
from stream_miner.errors import OptionError


def query_options(values: dict[str, Any]) -> dict[str, Any]:
    return QUERY.given(values) | ({"per_group": True} if values["group_by"] else {})


def baskets_of(files: Any, values: dict[str, Any]) -> Baskets:
    from stream_miner.formats.files.reader import read_baskets

    return read_baskets(
        *files, group_by=values.get("group_by"), **COLUMNS.given(values), **MONEY.given(values)
    )


def taxonomy_of(values: dict[str, Any]) -> Taxonomy | None:
    if values["levels"] and not values["taxonomy"]:
        raise OptionError("--levels names the columns of a product table: give that with --taxonomy")
    if not values["taxonomy"]:
        return None
    from stream_miner.formats.files.taxonomies import read_taxonomy

    return read_taxonomy(values["taxonomy"], values["levels"], values.get("encoding") or "utf-8-sig")


def input_files(values: dict[str, Any]) -> list[Any]:
    return [*values["files"], *filter(None, [values["prices"], values["taxonomy"]])]
