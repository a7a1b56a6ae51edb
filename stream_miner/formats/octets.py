"""Text as kernels read and write it fastest: eight bytes at a time, from any position."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Octets: TypeAlias = NDArray[np.int64]  # element i is bytes i to i + 7, the first of them lowest
PADDING = bytes(8)


def octets_of(text: bytes | memoryview) -> Octets:
    """A view of text whose last bytes are padding."""
    return np.ndarray(len(text) - 7, "<i8", text, strides=(1,))
