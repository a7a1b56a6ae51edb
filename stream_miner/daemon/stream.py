"""What the daemon's loop needs of the outside world."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from stream_miner.formats.messages import Message
from stream_miner.formats.snapshots import Manifest, Writer


class DeadLetter(NamedTuple):
    message: Message
    reason: str
    baskets: list[int]  # the places of the bad ones; none if the whole message is bad


class Stream(Protocol):
    """Any method may raise BrokerUnavailableError, after which the stream is closed and opened anew."""

    topic_id: str

    def start(self, offsets: Mapping[int, int], writer: Writer, sleep: Callable[[float], bool]) -> None:
        """Read on from these offsets, and other partitions from their beginning."""

    def poll(self, seconds: float) -> Sequence[Message]: ...

    def positions(self) -> dict[int, int]:
        """The offsets after all that has been polled."""

    def ends(self) -> dict[int, int]:
        """The offsets after all that has been produced. Also checks that the input is still the same."""

    def reject(self, letters: Sequence[DeadLetter]) -> None:
        """Returns once they are safely stored."""

    def publish(self, results: Sequence[tuple[Manifest, bytes]]) -> None: ...

    def acknowledge(self, offsets: Mapping[int, int]) -> None:
        """Tell others how far the daemon has come."""

    def close(self) -> None: ...
