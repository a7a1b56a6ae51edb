"""A real broker, and daemons on it, for tests and for the scripts that check and measure them."""

import json
import re
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event

import trustme
from kafka import KafkaAdminClient, KafkaProducer

from stream_miner import Connection, subscribe
from stream_miner.broker.reader import Reader
from stream_miner.broker.topics import Topics
from stream_miner.daemon.kafka_stream import KafkaStream
from stream_miner.daemon.loop import Daemon
from stream_miner.daemon.settings import Settings

ROOT = Path(__file__).parents[1]
COMMAND = str(Path(sys.executable).with_name("stream-miner"))
PATIENCE = 120  # seconds; enough to compile the kernels on a slow machine
USERNAME, PASSWORD = "miner", "open-sesame-42"
EVERY_ITEMSET = {"all": {"min_utility": -(10**9)}}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def fetch(port, path):
    """The status and the text, or 0 if nothing listens."""
    try:
        with urllib.request.urlopen(f"http://127.0.0.1:{port}{path}", timeout=5) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return 0, ""


def metric(port, name):
    found = re.search(rf"^stream_miner_{re.escape(name)} (\S+)$", fetch(port, "/metrics")[1], re.MULTILINE)
    return float(found[1]) if found else None


def basket(**amounts):
    return {"items": [{"item": item, "amount": amount} for item, amount in amounts.items()]}


class Broker:
    """It has a plain listener and one with TLS and SASL, and compacts eagerly."""

    def __init__(self, folder):
        self._folder, self._port = folder, free_port()
        self.address, self.secure_address = f"127.0.0.1:{self._port}", f"127.0.0.1:{free_port()}"
        self.connection, self.ca_file = Connection(self.address), folder / "ca.pem"
        authority = trustme.CA(key_type=trustme.KeyType.RSA)
        authority.cert_pem.write_to_path(self.ca_file)
        issued = authority.issue_cert("127.0.0.1")
        key = subprocess.check_output(
            ["openssl", "pkcs8", "-topk8", "-nocrypt"], input=issued.private_key_pem.bytes()
        )
        (folder / "broker.pem").write_bytes(key + issued.cert_chain_pems[0].bytes())

    def start(self):
        jaas, modules = "listener.name.sasl_ssl.{}.sasl.jaas.config", "org.apache.kafka.common.security"
        settings = {
            "listeners": f"SASL_SSL://{self.secure_address}",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self._folder / "broker.pem",
            "sasl.enabled.mechanisms": "SCRAM-SHA-512,PLAIN",
            jaas.format("scram-sha-512"): f"{modules}.scram.ScramLoginModule required;",
            jaas.format("plain"): f'{modules}.plain.PlainLoginModule required user_{USERNAME}="{PASSWORD}";',
            "log.cleaner.backoff.ms": 200,
        }
        self._script(
            "start", "--port", str(self._port), *(f"--set={key}={value}" for key, value in settings.items())
        )

    def stop(self):
        self._script("stop")

    def admin(self):
        return closing(KafkaAdminClient(bootstrap_servers=self.address))

    def producer(self, **settings):
        return closing(KafkaProducer(bootstrap_servers=self.address, max_request_size=2**23, **settings))

    def create(self, topic, partitions=1, **settings):
        configs = {name.replace("_", "."): str(value) for name, value in settings.items()}
        with self.admin() as admin:
            admin.create_topics(
                {topic: {"num_partitions": partitions, "configs": configs}}, wait_for_metadata=True
            )

    def records(self, name):
        with closing(Topics(self.connection)) as topics, closing(Reader(self.connection, name)) as reader:
            topic, records = topics.ensure(name), []
            ends = topics.end_offsets(topic)
            reader.seek(topics.oldest_offsets(topic))
            while any(position < ends[partition] for partition, position in reader.positions().items()):
                records += reader.poll(0.1)
            return records

    def _script(self, *words):
        command = [sys.executable, ROOT / "scripts" / "kafka", *words, "--folder", self._folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


class Pipeline:
    """Three topics and a state folder."""

    def __init__(self, broker, name, folder):
        self.broker, self.folder, self.port = broker, folder, free_port()
        self.input, self.output, self.dead = f"{name}.in", f"{name}.out", f"{name}.dead"
        self._processes = []

    def settings(self, **changes):
        topics = {"input_topic": self.input, "output_topic": self.output, "dead_letter_topic": self.dead}
        usual = {
            "state_dir": self.folder / "state",
            "window": "all",
            "publish_seconds": 0.1,
            "queries": EVERY_ITEMSET,
        }
        return Settings(**topics | usual | changes)

    def daemon(self, **changes):
        settings = self.settings(**changes)
        return Daemon(settings, lambda: KafkaStream(self.broker.connection, settings))

    @contextmanager
    def running(self, **changes):
        """A daemon on a thread, until the block ends. Its error is raised then."""
        daemon, stop = self.daemon(**changes), Event()
        with ThreadPoolExecutor(1) as pool:
            daemon.outcome = pool.submit(daemon.run, stop)
            try:
                eventually(lambda: not daemon.not_ready or daemon.outcome.done())
                if daemon.outcome.done():
                    daemon.outcome.result()
                yield daemon
            finally:
                stop.set()
            daemon.outcome.result()

    def spawn(self, *words, env=None):
        """The real command. Its log goes to `log`."""
        topics = [
            "--input-topic",
            self.input,
            "--output-topic",
            self.output,
            "--dead-letter-topic",
            self.dead,
        ]
        usual = [
            "--brokers",
            self.broker.address,
            "--state-dir",
            self.folder / "state",
            "--metrics-port",
            self.port,
        ]
        with (self.folder / "run.log").open("a") as log:
            command = [COMMAND, "run", *topics, *usual, "--publish-every", "200ms", *words]
            self._processes.append(subprocess.Popen(list(map(str, command)), stderr=log, env=env))
        return self._processes[-1]

    def wait_until_ready(self):
        """For the last daemon that was spawned."""
        try:
            eventually(lambda: fetch(self.port, "/readyz")[0] == 200 or self._processes[-1].poll())
            assert self._processes[-1].poll() is None
        except AssertionError:
            raise AssertionError(f"it is not ready:\n{self.log()[-3000:]}") from None

    def log(self):
        return (self.folder / "run.log").read_text()

    def send(self, *values, partition=None, **settings):
        with closing(Topics(self.broker.connection)) as topics:
            topics.ensure(self.input)
        with self.broker.producer(**settings) as producer:
            encoded = [json.dumps(value).encode() if isinstance(value, dict) else value for value in values]
            for future in [
                producer.send(self.input, value, b"key", partition=partition) for value in encoded
            ]:
                future.get()

    def result(self, query=None, where=lambda _: True):
        """The first snapshot that covers the input and meets the condition."""
        deadline = time.monotonic() + PATIENCE
        snapshots = subscribe(self.broker.address, self.output, query, caught_up=True, timeout=PATIENCE)
        with closing(snapshots):
            while not where(snapshot := next(snapshots)):
                assert time.monotonic() < deadline, snapshot
        return snapshot

    def counts(self):
        return {"+".join(row.items): row.count for row in self.result().itemsets}

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
