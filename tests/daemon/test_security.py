"""TLS and SASL, on a real broker."""

import logging
import os
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from kafka.admin import ScramMechanism, UserScramCredentialUpsertion
from kafka.net.transport import KafkaSSLTransport
from live import PASSWORD, PATIENCE, USERNAME, fetch

from stream_miner import BrokerError, Connection
from stream_miner.broker import connection as connecting
from stream_miner.broker.topics import Topics
from stream_miner.demo.session import demo_snapshots

SALES = Path(__file__).parents[1] / "cases" / "decimal_money.csv"
SECRET = {"STREAM_MINER_PASSWORD": PASSWORD}


@pytest.fixture(scope="module")
def secure(broker):
    with broker.admin() as admin:
        admin.alter_user_scram_credentials(
            [UserScramCredentialUpsertion(USERNAME, ScramMechanism.SCRAM_SHA_512, PASSWORD)]
        )
    return ["--brokers", broker.secure_address, "--username", USERNAME, "--ca-file", broker.ca_file]


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_every_command_signs_in_and_keeps_the_secret(pipeline, broker, cli, secure, tmp_path, mechanism):
    flags = [*secure, "--sasl-mechanism", mechanism]
    (tmp_path / "password").write_text(PASSWORD + "\n")
    assert (
        cli(
            "feed", SALES, "--topic", pipeline.input, *flags, "--password-file", tmp_path / "password"
        ).exit_code
        == 0
    )
    pipeline.spawn(*flags, "--min-utility", "0.8", env=os.environ | SECRET)
    watched = cli(
        "watch",
        "--topic",
        pipeline.output,
        "--once",
        "--caught-up",
        "--timeout",
        f"{PATIENCE}s",
        *flags,
        **SECRET,
    )
    assert "jam + tea" in watched.stdout
    stored = b"".join(
        path.read_bytes() for path in (tmp_path / "state").glob("*[gn]") if "draft" not in path.name
    )
    published = b"".join(record.value for record in broker.records(pipeline.output))
    assert PASSWORD not in f"{pipeline.log()} {fetch(pipeline.port, '/metrics')} {stored} {published}"


def test_the_demo_signs_in_and_debug_logs_hide_the_password(broker, secure, monkeypatch, caplog):
    monkeypatch.setenv("STREAM_MINER_PASSWORD", PASSWORD)
    connection = Connection(
        broker.secure_address, ca_file=broker.ca_file, username=USERNAME, sasl_mechanism="PLAIN"
    )
    with caplog.at_level(logging.DEBUG), closing(demo_snapshots(connection)) as snapshots:
        assert next(snapshots).status == "ok"
    assert "sasl_plain_password" in caplog.text
    assert PASSWORD not in caplog.text + repr(connection)


def test_a_wrong_password_is_named_when_the_refusal_arrives_with_the_hang_up(cli, secure, monkeypatch):
    receive = KafkaSSLTransport._sock_recv

    def slowly(transport):
        time.sleep(0.05)
        return receive(transport)

    monkeypatch.setattr(KafkaSSLTransport, "_sock_recv", slowly)
    assert "refused the username" in cli("feed", SALES, *secure, STREAM_MINER_PASSWORD="wrong-one").stderr


@pytest.mark.parametrize("command", [["watch", "--timeout", "20s"], ["feed", SALES]])
def test_a_wrong_password_is_named(cli, secure, command):
    result = cli(*command, *secure, STREAM_MINER_PASSWORD="wrong-one")
    assert (result.exit_code, "refused the username 'miner' or its password" in result.stderr) == (1, True)
    assert "wrong-one" not in result.output


def test_an_untrusted_certificate_stops_the_daemon(pipeline, secure):
    assert pipeline.spawn(*secure[:4], env=os.environ | SECRET).wait(PATIENCE) == 1
    assert "is not trusted" in pipeline.log()


def test_a_failed_connection_leaves_no_thread_behind(broker, monkeypatch):
    monkeypatch.setattr(connecting, "_BOOTSTRAP_SECONDS", 0.2)
    before = threading.active_count()
    with pytest.raises(BrokerError, match="over PLAINTEXT"):
        Topics(Connection(broker.secure_address))
    assert threading.active_count() <= before
