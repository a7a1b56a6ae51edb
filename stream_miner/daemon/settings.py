"""What a daemon is told."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from stream_miner import defaults
from stream_miner.engine.amounts import DEFAULT_PLACES, check_places
from stream_miner.engine.engine import Engine
from stream_miner.engine.span import Span
from stream_miner.engine.taxonomy import Taxonomy
from stream_miner.errors import OptionError
from stream_miner.formats.rows import Prices

Queries = Mapping[str, Mapping[str, object]]
DEFAULT_QUERIES: Queries = {"bundles": {"by": "utility"}, "associations": {"by": "support"}}


@dataclass(frozen=True, kw_only=True)
class Settings:
    state_dir: Path
    input_topic: str = defaults.INPUT_TOPIC
    output_topic: str = defaults.OUTPUT_TOPIC
    dead_letter_topic: str = defaults.DEAD_LETTER_TOPIC
    window: str = defaults.WINDOW
    publish_seconds: float = 5
    queries: Queries = field(default_factory=lambda: DEFAULT_QUERIES)
    places: int = DEFAULT_PLACES
    prices: Prices | None = None
    taxonomy: Taxonomy | None = None
    max_memory_bytes: int | None = None  # by default, what the container or the machine has

    def __post_init__(self) -> None:
        Span.parse(self.window)
        check_places(self.places)
        if len({self.input_topic, self.output_topic, self.dead_letter_topic}) < 3:
            raise OptionError("the input, output and dead-letter topics must be three different topics")
        for name, options in self.queries.items():
            if not re.fullmatch(r"[\w.-]{1,100}", name):
                raise OptionError(
                    f"the query name {name!r} must be made of letters, digits, `_`, `.` and `-`"
                )
            try:
                Engine(taxonomy=self.taxonomy).query(**options)
            except OptionError as error:
                raise OptionError(f"query {name}: {error}") from None
