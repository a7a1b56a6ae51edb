"""What the daemon's loop needs of the outside world."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from stream_miner.formats.messages import Message
from stream_miner.formats.snapshots import Manifest, Writer


class DeadLetter(NamedTuple):
    topic: str
    message: Message
    reason: str
    baskets: list[int]  # the places of the bad ones; none if the whole message is bad


class Input(Protocol):
    topic_id: str

    def seek(self, offsets: Mapping[int, int]) -> None:
        """Read on from these offsets, and other partitions from their beginning."""

    def poll(self, seconds: float) -> Sequence[Message]: ...

    def positions(self) -> dict[int, int]:
        """The offsets after all that has been polled."""

    def ends(self) -> dict[int, int]:
        """The offsets after all that has been produced. Also checks that the input is still the same."""


class Stream(Protocol):
    """Any method may raise BrokerUnavailableError, after which the stream is closed and opened anew."""

    @property
    def baskets(self) -> Input: ...
    @property
    def visits(self) -> Input | None: ...

    def start(self, writer: Writer, sleep: Callable[[float], bool]) -> None:
        """Get ready to write."""

    def recommend(self, records: Iterable[tuple[str, bytes | None]]) -> None:
        """By user; None strikes one out. Returns once they are safely stored."""

    def reject(self, letters: Sequence[DeadLetter]) -> None:
        """Returns once they are safely stored."""

    def publish(self, results: Sequence[tuple[Manifest, bytes]]) -> None: ...

    def retention_seconds(self) -> float:
        """Of the input."""

    def acknowledge(self, offsets: Mapping[int, int]) -> None:
        """Tell others how far the daemon has come."""

    def close(self) -> None: ...
