"""A topic that the daemon reads, from the offsets of its checkpoint."""

import logging
from collections.abc import Mapping, Sequence

from kafka.errors import LogTruncationError, OffsetOutOfRangeError

from stream_miner.broker.reader import Reader
from stream_miner.broker.topics import Topic, Topics
from stream_miner.daemon.settings import Settings
from stream_miner.errors import BrokerError, BrokerUnavailableError, CheckpointError, OptionError
from stream_miner.formats.messages import Message

log = logging.getLogger(__name__)


class KafkaInput:
    def __init__(self, topics: Topics, reader: Reader, topic: Topic, settings: Settings) -> None:
        self._topics, self._reader, self._settings = topics, reader, settings
        self._input, self.topic_id = self._share_of(topic), topic.id
        if not self._input.partitions:
            raise OptionError(f"{topic.name!r} has too few partitions for this shard: lower shard_count")

    def poll(self, seconds: float) -> Sequence[Message]:
        try:
            return self._reader.poll(seconds)
        except BrokerError as error:
            if not isinstance(error.__cause__, OffsetOutOfRangeError | LogTruncationError):
                raise
            ends, positions = self.ends(), self.positions()
            self.seek(positions)
            if all(positions[partition] <= end for partition, end in ends.items()) and isinstance(
                error.__cause__, OffsetOutOfRangeError
            ):
                raise BrokerUnavailableError(str(error)) from None
            raise self._cannot_resume(
                f"the brokers have lost records that were mined, up to offsets {positions}"
            ) from None

    def positions(self) -> dict[int, int]:
        return self._reader.positions()

    def ends(self) -> dict[int, int]:
        found = self._topics.find(self._input.name)
        if found is None or found.id != self.topic_id:
            # Opening anew settles it: a broker that is starting may not know the topic yet.
            raise BrokerUnavailableError(f"the topic {self._input.name!r} is gone")
        if (found := self._share_of(found)).partitions != self._input.partitions:
            log.info("%s now has %d partitions", found.name, len(found.partitions))
            self._input = found
            self.seek(self.positions())
        return self._topics.end_offsets(found)

    def seek(self, offsets: Mapping[int, int]) -> None:
        oldest = self._topics.oldest_offsets(self._input)
        for partition, offset in offsets.items():
            if offset < oldest.get(partition, 0):
                raise self._cannot_resume(
                    f"partition {partition} is needed from offset {offset}, but its oldest is now "
                    f"{oldest[partition]}. Raise retention.ms to cover longer outages"
                )
        self._reader.seek(oldest | dict(offsets))

    def _share_of(self, topic: Topic) -> Topic:
        index, count = self._settings.shard or (0, 1)
        return topic._replace(
            partitions=[partition for partition in topic.partitions if partition % count == index]
        )

    def _cannot_resume(self, cause: str) -> CheckpointError:
        return CheckpointError(
            f"cannot resume {self._input.name!r}: {cause}. "
            f"Move {self._settings.state_dir} aside to rebuild from the records that remain."
        )
