"""Data put by on disk, so that a file larger than memory can be gone through more than once."""

import io
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import msgpack
import numpy as np
import polars as pl

from stream_miner.engine.arrays import Int64s
from stream_miner.engine.baskets import Baskets
from stream_miner.errors import InputError
from stream_miner.formats import columnar
from stream_miner.formats.values import ItemCodes


class Spool:
    """Runs of bytes in a temporary file that has no name, and so goes when the process does."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._runs: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)

    def close(self) -> None:
        self._file.close()

    def add(self, data: bytes, shelf: int = 0) -> None:
        start = self._file.seek(0, io.SEEK_END)
        try:
            if self._file.write(data) < len(data):
                raise OSError(0, "it is full")
        except OSError as error:
            raise InputError(
                f"cannot write to {tempfile.gettempdir()} ({error.strerror}): set TMPDIR"
            ) from None
        self._runs[shelf].append((start, len(data)))

    def read(self, shelf: int = 0) -> Iterator[bytes]:
        for start, size in self._runs[shelf]:
            self._file.seek(start)
            yield self._file.read(size)


class FrameSpool(Spool):
    def append(self, frame: pl.DataFrame, shelf: int = 0) -> None:
        self.add(frame.write_ipc(None, compression="lz4").getvalue(), shelf)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return map(pl.read_ipc, self.read())


class BasketSpool(Spool):
    baskets = 0

    def append(self, baskets: Baskets) -> None:
        self.add(columnar.pack(baskets, with_users=True))
        self.baskets += len(baskets)

    def __iter__(self) -> Iterator[Baskets]:
        for fields in map(msgpack.unpackb, self.read()):
            yield columnar.unpack(fields, fields["places"], ItemCodes())


def regrouped(
    frames: Iterable[pl.DataFrame],
    runs_of: Callable[[pl.DataFrame], tuple[Int64s, pl.DataFrame]],
    spool: FrameSpool,
) -> Iterator[list[pl.DataFrame]]:
    """The rows, each moved to the frame in which its key first came. Holds 12 bytes for each key."""
    known, homes, count = np.array([2**64 - 1], np.uint64), np.zeros(1, np.int32), 0
    for count, frame in enumerate(frames, start=1):
        starts, keys = runs_of(frame)
        hashes = keys.hash_rows().to_numpy()  # keys that collide only share a frame
        new = np.unique(hashes[known[known.searchsorted(hashes)] != hashes])
        places = known.searchsorted(new)
        known, homes = np.insert(known, places, new), np.insert(homes, places, count)
        home = np.repeat(homes[known.searchsorted(hashes)], np.diff(starts, append=len(frame)))
        for (shelf,), rows in frame.with_columns(home=home).partition_by("home", as_dict=True).items():
            spool.append(rows.drop("home"), int(str(shelf)))
    for shelf in range(count + 1):
        if parts := list(map(pl.read_ipc, spool.read(shelf))):
            yield parts
