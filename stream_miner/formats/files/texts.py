"""Text files and standard input, in blocks of whole lines."""

import gzip
import io
import logging
import sys
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stream_miner.errors import InputError
from stream_miner.progress import progress

log = logging.getLogger(__name__)

STANDARD_INPUT = "-"
BLOCK_LETTERS = 4 * 2**20
_QUOTED_LINES = 1_000  # the most that one cell may span


class Block(NamedTuple):
    text: bytes  # UTF-8, with every kind of line end made a newline
    first_line: int
    lines: int


class Text:
    """It can be read only once, so its first block is kept to be looked at."""

    def __init__(self, path: str | Path, encoding: str) -> None:
        self.name = "standard input" if str(path) == STANDARD_INPUT else str(path)
        self._later = self._read(path, encoding)
        self.first = next(self._later, Block(b"", 1, 0))

    def blocks(self) -> Iterator[Block]:
        first, self.first = self.first, Block(b"", 1, 0)
        return chain([first], self._later)

    def _read(self, path: str | Path, encoding: str) -> Iterator[Block]:
        line, text = 1, ""
        advice = "give its --encoding, such as cp1252 or utf-16"
        try:
            with io.TextIOWrapper(_open(path), encoding, errors="surrogateescape") as file:
                while text := file.read(BLOCK_LETTERS) + file.readline():
                    is_quoted = '"' in text and text.count('"') % 2
                    for more in islice(file, _QUOTED_LINES * is_quoted):
                        text += more
                        if more.count('"') % 2:
                            break
                    if b"\0" in (encoded := text.encode()):
                        if encoded.count(0) > len(encoded) // 10:
                            raise InputError(f"{self.name} is full of NUL bytes. If it is text, {advice}")
                        at = line + encoded.count(b"\n", 0, encoded.index(0))
                        log.warning("Ignored stray NUL bytes in %s, from line %d", self.name, at)
                        encoded = encoded.replace(b"\0", b"")
                    breaks = np.count_nonzero(np.frombuffer(encoded, np.uint8) == ord("\n"))
                    block = Block(encoded, line, int(breaks) + (not encoded.endswith(b"\n")))
                    line += block.lines
                    progress(f"Reading {self.name}: {line - 1:,} lines")
                    yield block
        except UnicodeError as error:
            line += text.count("\n", 0, error.start) if isinstance(error, UnicodeEncodeError) else 0
            shown = encoding.removesuffix("-sig").upper()
            raise InputError(f"{self.name}, line {line}: it is not {shown} text: {advice}") from None
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(
                f"cannot read {self.name}: {getattr(error, 'strerror', None) or error}"
            ) from None


def _open(path: str | Path) -> Any:
    if str(path) == STANDARD_INPUT:
        return sys.stdin.buffer
    return gzip.open(path) if Path(path).suffix.lower() == ".gz" else Path(path).open("rb")
