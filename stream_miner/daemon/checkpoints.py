"""The state folder: a log of baskets, and a checkpoint that says how much of it counts.

Baskets are appended to the log as checksummed frames. A checkpoint names the log,
its length and the offsets that it covers, and replaces the one before atomically.
The one before is kept to fall back on. Once the log is mostly expired baskets, the
window is written to a new one, so the cost of all this follows the new data.
"""

import fcntl
import logging
import os
import struct
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
from crc32c import crc32c

from stream_miner.errors import CheckpointError, InputError

log = logging.getLogger(__name__)
Restored = TypeVar("Restored")

VERSION = 1
CURRENT, PREVIOUS = "checkpoint.json", "checkpoint.previous.json"
_FRAME = struct.Struct("<II")  # the length of the payload, and its CRC-32C


class Checkpoint(msgspec.Struct, frozen=True, kw_only=True):
    state_id: str = msgspec.field(default_factory=lambda: uuid.uuid4().hex)
    topic: str
    topic_id: str | None = None
    offsets: dict[int, int] = {}  # the next to be applied
    visits_topic_id: str | None = None
    visit_offsets: dict[int, int] = {}
    shard: tuple[int, int] | None = None
    window: str
    places: int
    is_cut: bool = False  # whether baskets have expired
    lacks: str | None = None
    jump_run: int = 0
    log_number: int = 0
    log_bytes: int = 0


class _Envelope(msgspec.Struct):
    version: int
    crc32c: int
    checkpoint: msgspec.Raw


class _DamageError(Exception):
    pass


class Store:
    """Holds the folder's lock until it is closed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._number = self._bytes = 0
        self._kept_log = 0  # the one that the last checkpoint needs
        with self._disk_errors():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(self._folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            self.close()
            cause = "another daemon is using it" if isinstance(error, BlockingIOError) else error.strerror
            raise CheckpointError(
                f"cannot lock {folder}: {cause}. Give each daemon its own state_dir."
            ) from None

    @property
    def inode(self) -> int:
        """Tells a folder from its copy."""
        return os.fstat(self._folder).st_ino

    def close(self) -> None:
        os.close(self._folder)

    def load(self, restore: Callable[[Checkpoint, Iterator[bytes]], Restored]) -> Restored | None:
        """Restore from the latest sound checkpoint and its frames. None if the folder is new."""
        faults = []
        with self._disk_errors():
            paths = [path for name in (CURRENT, PREVIOUS) if (path := self.folder / name).exists()]
            for path in paths:
                try:
                    checkpoint = _read_checkpoint(path)
                    restored = restore(checkpoint, self._frames(checkpoint))
                except (_DamageError, InputError) as error:
                    faults.append(f"{path.name}: {error}")
                    continue
                if faults:
                    log.warning("Resuming from the previous checkpoint, since %s", faults[0])
                    paths[0].replace(self.folder / "checkpoint.damaged.json")
                self._number = self._kept_log = checkpoint.log_number
                self._bytes = checkpoint.log_bytes
                return restored
            if not paths and not self._logs():
                return None
        raise CheckpointError(
            f"cannot resume from {self.folder} ({'; '.join(faults) or 'it has baskets but no checkpoint'}). "
            "Restore a backup, or move the folder aside to rebuild from the records that Kafka still has."
        )

    def append(self, payloads: Iterable[bytes]) -> None:
        """They count only once a checkpoint is committed."""
        with self._disk_errors(), self._log_path(self._number).open("ab") as file:
            file.truncate(self._bytes)  # what a crash left after the last checkpoint
            for payload in payloads:
                file.writelines([_FRAME.pack(len(payload), crc32c(payload)), payload])
                self._bytes += _FRAME.size + len(payload)

    def begin_new_log(self) -> None:
        self._number, self._bytes = self._number + 1, 0

    def commit(self, checkpoint: Checkpoint) -> None:
        """Durable on return. A crash at any point leaves this checkpoint or the one before."""
        checkpoint = msgspec.structs.replace(checkpoint, log_number=self._number, log_bytes=self._bytes)
        body = msgspec.json.encode(checkpoint)
        current, draft = self.folder / CURRENT, self.folder / "checkpoint.draft.json"
        with self._disk_errors():
            if self._bytes:
                _sync(self._log_path(self._number))
            draft.write_bytes(msgspec.json.encode(_Envelope(VERSION, crc32c(body), msgspec.Raw(body))))
            _sync(draft)
            if current.exists():
                current.replace(self.folder / PREVIOUS)
            draft.replace(current)
            os.fsync(self._folder)
            for path in self._logs() - {self._log_path(self._kept_log), self._log_path(self._number)}:
                path.unlink()
        self._kept_log = self._number

    def _log_path(self, number: int) -> Path:
        return self.folder / f"baskets-{number:08}.log"

    def _logs(self) -> set[Path]:
        return set(self.folder.glob("baskets-*.log"))

    def _frames(self, checkpoint: Checkpoint) -> Iterator[bytes]:
        path, remaining = self._log_path(checkpoint.log_number), checkpoint.log_bytes
        if not remaining:
            return
        if not path.exists() or path.stat().st_size < remaining:
            raise _DamageError(f"{path.name} is missing or cut short")
        with path.open("rb") as file:
            while remaining:
                size, checksum = _FRAME.unpack(file.read(_FRAME.size).ljust(_FRAME.size))
                remaining -= _FRAME.size + size
                if remaining < 0 or not size or crc32c(payload := file.read(size)) != checksum:
                    raise _DamageError(f"{path.name} fails its checksum")
                yield payload

    @contextmanager
    def _disk_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise CheckpointError(
                f"cannot use {self.folder}: {error.strerror}. Nothing is lost: mend that and restart."
            ) from error


def _read_checkpoint(path: Path) -> Checkpoint:
    try:
        envelope = msgspec.json.decode(path.read_bytes(), type=_Envelope)
        if envelope.version > VERSION:
            raise CheckpointError(
                f"{path} has format {envelope.version}, and this release reads {VERSION}: upgrade"
            )
        if envelope.version != VERSION or crc32c(envelope.checkpoint) != envelope.crc32c:
            raise _DamageError("it fails its checksum")
        return msgspec.json.decode(envelope.checkpoint, type=Checkpoint)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise _DamageError(f"it is unreadable ({error})") from None


def _sync(path: Path) -> None:
    with path.open("ab") as file:
        os.fsync(file.fileno())
