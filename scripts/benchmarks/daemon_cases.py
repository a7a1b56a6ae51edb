"""The daemon on a real broker, against bare loops that only consume and decode."""

import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import msgpack
import numpy as np
from datasets import JOURNEY
from kafka import KafkaConsumer, TopicPartition
from live import PATIENCE, Broker, Pipeline, eventually, fetch, metric
from measure import alone
from report import duration

from stream_miner import subscribe
from stream_miner.broker import feeder
from stream_miner.engine.baskets import TEXT

BATCH, PARTITIONS, WINDOW = 200, 3, 100_000
LATENCY_SECONDS = 20


def _laps(baskets, count):
    """The baskets again and again, with other ids so that none is a resend."""
    for lap in range(count):
        yield replace(baskets, ids=np.strings.add(baskets.ids, np.array(f"-{lap}", TEXT)))


def _as_rows(baskets):
    return [
        {
            "id": each.id,
            "time": int(each.time.timestamp()),
            "items": [{"item": item, "amount": float(amount)} for item, amount in each.amounts.items()],
        }
        for each in baskets
    ]


def _bare_rate(address, topic, baskets, messages, codec):
    decode = json.loads if codec == "json" else msgpack.unpackb
    with closing(KafkaConsumer(bootstrap_servers=address, auto_offset_reset="earliest")) as consumer:
        consumer.assign([TopicPartition(topic, partition) for partition in range(PARTITIONS)])
        started = time.perf_counter()
        while messages:
            for records in consumer.poll(timeout_ms=100).values():
                messages -= len(records)
                for record in records:
                    decode(record.value)
        return baskets / (time.perf_counter() - started)


def _filled(broker, folder, name, messages):
    pipeline = Pipeline(broker, name, folder / name)
    pipeline.folder.mkdir()
    broker.create(pipeline.input, PARTITIONS)
    return pipeline, feeder.feed(broker.connection, pipeline.input, ((None, message) for message in messages))


def _daemon_rate(pipeline, baskets):
    """With the default queries and timer, from the first snapshot with a full window to the last basket."""
    with closing(pipeline):
        pipeline.spawn("--window", WINDOW, "--publish-every", "5s")
        eventually(
            lambda: (
                fetch(pipeline.port, "/readyz")[0] == 200 and metric(pipeline.port, "baskets_total") > WINDOW
            )
        )
        started, done = time.perf_counter(), metric(pipeline.port, "baskets_total")
        while metric(pipeline.port, "baskets_total") < baskets:
            time.sleep(0.2)
        return (baskets - done) / (time.perf_counter() - started)


def _latencies(pipeline, messages, rate):
    """From sending each message until a subscriber has a snapshot that covers it."""
    sent, seen = [], []

    def follow():
        with closing(subscribe(pipeline.broker.address, pipeline.output, timeout=PATIENCE)) as snapshots:
            for snapshot in snapshots:
                seen.append((time.perf_counter(), snapshot.offsets[pipeline.input]))
                if sum(seen[-1][1].values()) == len(messages):
                    return

    with (
        closing(pipeline),
        ThreadPoolExecutor(1) as pool,
        pipeline.broker.producer(compression_type="lz4") as producer,
    ):
        pipeline.spawn("--window", WINDOW, "--publish-every", "1s")
        follower = pool.submit(follow)
        eventually(lambda: seen)
        started = time.perf_counter()
        for number, message in enumerate(messages):
            time.sleep(max(started + number * BATCH / rate - time.perf_counter(), 0))
            sent.append(time.perf_counter())
            producer.send(pipeline.input, message, partition=number % PARTITIONS)
        follower.result()
    return [
        next(moment for moment, offsets in seen if offsets[number % PARTITIONS] > number // PARTITIONS)
        - sent[number]
        for number in range(len(messages))
    ]


def daemon(datasets, report):
    """The daemon on Complete Journey: default queries, a window of 100,000, checkpoints on."""
    baskets, folder = datasets.baskets(JOURNEY), datasets.scratch
    rows = _as_rows(baskets)

    def row_laps(count):
        return ([row | {"id": f"{row['id']}-{lap}"} for row in rows] for lap in range(count))

    def compare(what, rate, bare):
        report.figure(what, f"{rate:,.0f} baskets/s against {bare:,.0f}: {rate / bare:.2f}×", "0.5×")

    broker = Broker(folder)
    broker.start()
    try:
        total = 10 * len(baskets)
        batches = (
            msgpack.packb({"baskets": lap[n : n + BATCH]})
            for lap in row_laps(10)
            for n in range(0, len(lap), BATCH)
        )
        as_rows, messages = _filled(broker, folder, "rows", batches)
        bare = alone(_bare_rate, broker.address, as_rows.input, total, messages, "msgpack")
        columns = [value for lap in _laps(baskets, 20) for _, value in feeder.batches(lap, BATCH)]
        as_columns, _ = _filled(broker, folder, "columns", columns)
        compare("Columnar batches of 200, as `feed` sends", _daemon_rate(as_columns, 2 * total), bare)
        compare("Batches of 200 as msgpack rows", _daemon_rate(as_rows, total), bare)

        total = 3 * len(baskets)
        singles, messages = _filled(
            broker, folder, "json", (json.dumps(row).encode() for lap in row_laps(3) for row in lap)
        )
        bare_json = alone(_bare_rate, broker.address, singles.input, total, messages, "json")
        compare("One JSON basket a message", _daemon_rate(singles, total), bare_json)

        rate = bare / 4  # half of the target
        latencies = _latencies(
            _filled(broker, folder, "latency", [])[0], columns[: int(LATENCY_SECONDS * rate / BATCH)], rate
        )
        measured = duration(statistics.quantiles(latencies, n=100)[98])
        report.figure(
            f"Basket to subscriber at {rate:,.0f} baskets/s, publishing every second, 99th percentile",
            measured,
            "1,500 ms",
        )
    finally:
        broker.stop()
