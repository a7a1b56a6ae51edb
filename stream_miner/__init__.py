"""Exact high-utility itemsets and rules, kept up to date as sales arrive."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stream_miner.errors import (
    BrokerError,
    CheckpointError,
    InputError,
    LimitError,
    OptionError,
    StreamMinerError,
)

if TYPE_CHECKING:
    from stream_miner.broker.connection import Connection
    from stream_miner.broker.subscriber import subscribe
    from stream_miner.engine.baskets import Baskets
    from stream_miner.engine.dictionary import ItemDictionary
    from stream_miner.engine.queries.query import Query
    from stream_miner.engine.results import Itemsets, Rules
    from stream_miner.engine.taxonomy import Taxonomy
    from stream_miner.formats.files.reader import read_baskets
    from stream_miner.formats.files.taxonomies import read_taxonomy
    from stream_miner.formats.output import write_table
    from stream_miner.formats.snapshots import Snapshot
    from stream_miner.miner import Miner
    from stream_miner.retail.changes import changes_between
    from stream_miner.retail.comparison import compare

__all__ = [
    "Baskets",
    "BrokerError",
    "CheckpointError",
    "Connection",
    "InputError",
    "ItemDictionary",
    "Itemsets",
    "LimitError",
    "Miner",
    "OptionError",
    "Query",
    "Rules",
    "Snapshot",
    "StreamMinerError",
    "Taxonomy",
    "changes_between",
    "compare",
    "read_baskets",
    "read_taxonomy",
    "subscribe",
    "write_table",
]

# Imported on first use, so that `--help` does not wait for numba.
_HOMES = {
    "Baskets": "engine.baskets",
    "Connection": "broker.connection",
    "ItemDictionary": "engine.dictionary",
    "Itemsets": "engine.results",
    "Miner": "miner",
    "Query": "engine.queries.query",
    "Rules": "engine.results",
    "Snapshot": "formats.snapshots",
    "Taxonomy": "engine.taxonomy",
    "read_baskets": "formats.files.reader",
    "read_taxonomy": "formats.files.taxonomies",
    "changes_between": "retail.changes",
    "compare": "retail.comparison",
    "subscribe": "broker.subscriber",
    "write_table": "formats.output",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
