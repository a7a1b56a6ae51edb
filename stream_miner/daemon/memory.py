"""Stops the daemon with a reason before its window outgrows its memory."""

import os
from collections.abc import Sequence
from pathlib import Path

from stream_miner.engine.core import Core
from stream_miner.errors import LimitError

# Somewhat above the peaks that `scripts/bench` measures over the turnovers of a sliding window.
BASE_BYTES = 450 * 10**6
BYTES_PER_LINE = 110
BYTES_PER_BASKET = 450
BYTES_PER_ITEM = 900
BYTES_PER_CORE = 40_000

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_bytes() -> int:
    """The container's limit, or else the machine's memory."""
    limits = [path.read_text().strip() for name in _CONTAINER_LIMITS if (path := Path(name)).exists()]
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([machine, *(int(limit) for limit in limits if limit.isdecimal())])


def needed_bytes(cores: Sequence[Core]) -> int:
    return BASE_BYTES + sum(
        BYTES_PER_CORE
        + BYTES_PER_LINE * int(core.window.totals["lines"])
        + BYTES_PER_BASKET * len(core.window)
        + BYTES_PER_ITEM * len(core.window.dictionary)
        for core in cores
    )


def check_memory(limit: int, cores: Sequence[Core]) -> None:
    """The first core has the whole window, and the others its groups and levels."""
    if (needed := needed_bytes(cores)) > limit:
        baskets, lines = len(cores[0].window), cores[0].window.totals["lines"]
        raise LimitError(
            f"a window of {baskets:,} baskets and {lines:,} lines needs about {needed // 10**6:,} MB, and "
            f"the limit is {limit // 10**6:,} MB. Shorten window, or raise max_memory; nothing is lost."
        )
