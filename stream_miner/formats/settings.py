"""How a file is to be read."""

from dataclasses import dataclass
from pathlib import Path

from stream_miner.engine.amounts import DEFAULT_PLACES


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Columns that are not named are recognised by their usual names."""

    basket: str | None = None
    item: str | None = None
    amount: str | None = None
    quantity: str | None = None
    price: str | None = None
    time: str | None = None
    label: str | None = None
    group_by: str | None = None
    prices: str | Path | None = None
    timezone: str = "UTC"
    time_format: str | None = None
    places: int = DEFAULT_PLACES
