"""Records for the code that decodes and stores them, which needs no broker."""

import json
import os
from typing import NamedTuple

from hypothesis import settings
from hypothesis import strategies as st

NOW = 1_800_000_000
FUZZ = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", "300")), deadline=None, derandomize=True)


class Record(NamedTuple):
    value: bytes | None
    offset: int = 0
    partition: int = 0
    timestamp: int = NOW * 1000
    key: bytes | None = None


def apply(state, *baskets, **fields):
    """One record for each basket, after those that the state has seen."""
    first = state.checkpoint.offsets.get(0, 0)
    decoded = state.apply(
        [Record(json.dumps(each).encode(), first + n, **fields) for n, each in enumerate(baskets)]
    )
    state.advance({0: first + len(baskets)})
    return decoded


def window(state):
    return [basket for baskets in state.engine.baskets() for basket in baskets]


def mutations(original):
    """The bytes with a few runs replaced."""

    def mutate(edits):
        data = bytearray(original)
        for start, size, replacement in edits:
            data[start : start + size] = replacement
        return bytes(data)

    edit = st.tuples(st.integers(0, len(original)), st.integers(0, 3), st.binary(max_size=3))
    return st.lists(edit, min_size=1, max_size=3).map(mutate)
