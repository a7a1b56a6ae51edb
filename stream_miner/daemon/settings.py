"""What a daemon is told."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from stream_miner import defaults
from stream_miner.engine.amounts import DEFAULT_PLACES, check_places
from stream_miner.engine.engine import Engine
from stream_miner.engine.span import Span
from stream_miner.engine.taxonomy import Taxonomy
from stream_miner.errors import OptionError
from stream_miner.formats.rows import Prices

if TYPE_CHECKING:
    from stream_miner.cluster.engine import Cluster
    from stream_miner.places.model import Model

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
    model: "Model | None" = None  # of places; the first query gives its recommendations
    visits_topic: str | None = None
    recommendations_topic: str = defaults.RECOMMENDATIONS_TOPIC
    shard: tuple[int, int] | None = None  # its index, and how many there are
    cluster: "Cluster | None" = None
    max_memory_bytes: int | None = None  # by default, what the container or the machine has

    def __post_init__(self) -> None:
        Span.parse(self.window)
        check_places(self.places)
        topics = [self.input_topic, self.output_topic, self.dead_letter_topic, self.recommendations_topic]
        if len({*topics, self.visits_topic}) <= len(topics):
            raise OptionError(
                "the input, output, dead-letter, visits and recommendations topics must all differ"
            )
        if self.shard and not 0 <= self.shard[0] < self.shard[1]:
            raise OptionError("shard_index must be from 0 to shard_count - 1")
        if self.cluster and (self.taxonomy or self.model or self.shard):
            raise OptionError("a cluster takes no taxonomy, model or shard_count")
        if self.shard and self.model:
            raise OptionError("a user's visits are in every shard, so a model needs a single daemon")
        if self.visits_topic and not self.model:
            raise OptionError("visits_topic needs a model")
        for name, options in self.queries.items():
            if not re.fullmatch(r"[\w.-]{1,100}", name):
                raise OptionError(
                    f"the query name {name!r} must be made of letters, digits, `_`, `.` and `-`"
                )
            try:
                Engine(taxonomy=self.taxonomy).query(**options)
            except OptionError as error:
                raise OptionError(f"query {name}: {error}") from None
