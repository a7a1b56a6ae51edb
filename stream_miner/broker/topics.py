"""Topics as the brokers see them now. A consumer's view is cached, and creates the topics it names."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

from kafka import KafkaAdminClient, OffsetAndMetadata, TopicPartition, errors
from kafka.admin import ConfigResource, OffsetSpec

from stream_miner.broker.connection import Connection, kafka_errors
from stream_miner.errors import BrokerError

log = logging.getLogger(__name__)


class Topic(NamedTuple):
    name: str
    id: str  # changes when the topic is deleted and made again
    partitions: list[int]


class Topics:
    def __init__(self, connection: Connection) -> None:
        self._admin = connection.open(KafkaAdminClient)

    def close(self) -> None:
        self._admin.close()

    def find(self, name: str) -> Topic | None:
        with kafka_errors(f"look up the topic {name!r}"):
            [found] = self._admin.describe_topics([name])
            if (error := errors.for_code(found["error_code"])) is errors.UnknownTopicOrPartitionError:
                return None
            if error is not errors.NoError:
                raise error()
        return Topic(
            name, str(found["topic_id"]), sorted(part["partition_index"] for part in found["partitions"])
        )

    def ensure(self, name: str, partitions: int = -1, settings: Mapping[str, object] | None = None) -> Topic:
        """The topic, created if it is missing. -1 partitions is the brokers' default."""
        while (topic := self.find(name)) is None:
            configs = {key: str(value) for key, value in (settings or {}).items()}
            with kafka_errors(f"create the missing topic {name!r}"):
                try:
                    self._admin.create_topics({name: {"num_partitions": partitions, "configs": configs}})
                    log.info("Created the topic %s", name)
                except errors.TopicAlreadyExistsError:
                    pass
                except errors.AuthorizationError:
                    needs = f", with {configs}" if configs else ""
                    raise BrokerError(
                        f"the topic {name!r} is missing, and this user may not create it{needs}"
                    ) from None
                self._admin.wait_for_topics([name])
        return topic

    def delete(self, names: list[str]) -> None:
        with kafka_errors(f"delete {', '.join(names)}"):
            self._admin.delete_topics(names, raise_errors=False)

    def setting(self, name: str, key: str) -> str | None:
        """None if this user may not read it."""
        with kafka_errors(f"read the settings of {name!r}"):
            found = self._admin.describe_configs([ConfigResource("topic", name, [key])], config_filter="all")
        value: str | None = found["topic"][name].get(key, {}).get("value")
        return value

    def oldest_offsets(self, topic: Topic) -> dict[int, int]:
        return self._offsets(topic, OffsetSpec.EARLIEST)

    def end_offsets(self, topic: Topic) -> dict[int, int]:
        """Past the last record that no open transaction holds back."""
        return self._offsets(topic, OffsetSpec.LATEST)

    def commit(self, group: str, name: str, offsets: Mapping[int, int]) -> None:
        """For lag monitors only, so a failure is no reason to stop."""
        commits = {
            TopicPartition(name, part): OffsetAndMetadata(offset, "", -1) for part, offset in offsets.items()
        }
        try:
            self._admin.alter_group_offsets(group, commits)
        except errors.KafkaError as error:
            log.debug("Offsets were not committed: %s", error)

    def _offsets(self, topic: Topic, which: OffsetSpec) -> dict[int, int]:
        asked = {TopicPartition(topic.name, partition): which for partition in topic.partitions}
        with kafka_errors(f"read the offsets of {topic.name!r}"):
            found = self._admin.list_partition_offsets(asked, isolation_level="read_committed")
        return {where.partition: answer.offset for where, answer in found.items()}
