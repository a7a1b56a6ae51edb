"""A shop, a daemon and a subscriber in one process."""

import logging
import tempfile
import time
import uuid
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import islice, takewhile
from pathlib import Path
from queue import Empty
from threading import Event

import msgspec

from stream_miner.broker.connection import Connection
from stream_miner.broker.feeder import feed
from stream_miner.broker.subscriber import subscribe
from stream_miner.broker.topics import Topics
from stream_miner.daemon.kafka_stream import KafkaStream
from stream_miner.daemon.loop import Daemon
from stream_miner.daemon.settings import DEFAULT_QUERIES, Settings
from stream_miner.daemon.web import serving
from stream_miner.demo.local_stream import LocalStream
from stream_miner.demo.shop import BASKETS_PER_DAY, sales
from stream_miner.formats.snapshots import Snapshot

log = logging.getLogger(__name__)

_MESSAGES_PER_SECOND = 10  # and a second is one of the shop's days
_PUBLISH_SECONDS = 0.5


def demo_snapshots(connection: Connection | None, port: int = 0) -> Generator[Snapshot, None, None]:
    """Without end. With a broker, it works in topics of its own and deletes them afterwards."""
    stop, prefix = Event(), f"stream-miner.demo-{uuid.uuid4().hex[:8]}"
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(
            state_dir=Path(folder),
            input_topic=f"{prefix}.baskets",
            output_topic=f"{prefix}.results",
            dead_letter_topic=f"{prefix}.dead-letters",
            window=str(7 * BASKETS_PER_DAY),
            publish_seconds=_PUBLISH_SECONDS,
            queries={name: {**query, "per_group": True} for name, query in DEFAULT_QUERIES.items()},
        )
        local = LocalStream()
        daemon = Daemon(settings, lambda: KafkaStream(connection, settings) if connection else local)
        with serving("127.0.0.1", port, daemon) as port:
            log.warning("The live page is at http://127.0.0.1:%d/", port)
            yield from (
                _on_kafka(daemon, connection, settings, stop)
                if connection
                else _in_memory(daemon, local, stop)
            )


def send_sales(connection: Connection, topic: str, seconds: float) -> None:
    end = time.monotonic() + seconds
    messages = takewhile(lambda _: time.monotonic() < end, _messages(lambda: True, Event()))
    feed(connection, topic, ((None, message) for message in messages))


def _in_memory(daemon: Daemon, stream: LocalStream, stop: Event) -> Iterator[Snapshot]:
    def produce() -> None:
        for message in _messages(lambda: not daemon.not_ready, stop):
            stream.produce(message)

    def snapshots() -> Iterator[Snapshot | None]:
        while True:
            snapshot = None
            with suppress(Empty):
                snapshot = stream.snapshots.get(timeout=_PUBLISH_SECONDS)
            yield snapshot

    yield from _alongside(snapshots(), [lambda: daemon.run(stop), produce], stop)


def _on_kafka(daemon: Daemon, connection: Connection, settings: Settings, stop: Event) -> Iterator[Snapshot]:
    messages = ((None, message) for message in _messages(lambda: not daemon.not_ready, stop))
    jobs: list[Callable[[], object]] = [
        lambda: daemon.run(stop),
        lambda: feed(connection, settings.input_topic, messages),
    ]
    with closing(Topics(connection)) as topics:
        try:
            with closing(subscribe(connection, settings.output_topic, timeout=120)) as snapshots:
                yield from _alongside(snapshots, jobs, stop)
        finally:
            topics.delete([settings.input_topic, settings.output_topic, settings.dead_letter_topic])


def _alongside(
    snapshots: Iterator[Snapshot | None], jobs: list[Callable[[], object]], stop: Event
) -> Iterator[Snapshot]:
    """The snapshots that have baskets, while the jobs run. A job's error is raised here."""
    with ThreadPoolExecutor(len(jobs)) as pool:
        running: list[Future[object]] = [pool.submit(job) for job in jobs]
        try:
            for snapshot in snapshots:
                for job in filter(Future.done, running):
                    job.result()
                if snapshot and snapshot.window.baskets:
                    yield snapshot
        finally:
            stop.set()


def _messages(is_wanted: Callable[[], bool], stop: Event) -> Iterator[bytes]:
    baskets = sales()
    while not stop.wait(1 / _MESSAGES_PER_SECOND):
        if is_wanted():
            yield msgspec.json.encode(
                {"baskets": list(islice(baskets, BASKETS_PER_DAY // _MESSAGES_PER_SECOND))}
            )
