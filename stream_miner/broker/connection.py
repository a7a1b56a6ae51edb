"""Reaching the brokers, and saying why when that fails."""

import logging
import os
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kafka import errors
from kafka.net.compat import KafkaNetClient
from kafka.net.transport import KafkaSSLTransport, KafkaTCPTransport

from stream_miner.defaults import BROKERS
from stream_miner.errors import BrokerError, BrokerUnavailableError, OptionError

PASSWORD_VARIABLE = "STREAM_MINER_PASSWORD"
REQUEST_SECONDS = 10
_BOOTSTRAP_SECONDS = 4
_LOGGERS_OF_REQUESTS = ("kafka.protocol.parser", "kafka.net.connection")  # they would log the sign-in whole
# The client takes these for final, but a partition has no leader while its broker restarts.
_NO_LEADER = (errors.UnknownBrokerIdError, errors.BrokerNotAvailableError)


class _Secret(str):
    """kafka-python logs its settings, by their repr."""

    def __repr__(self) -> str:
        return "'***'"


def _keep_last_words(transport_class: Any) -> None:
    """A broker refuses a password and hangs up, but the client drops what it reads along with a hang-up."""
    receive = transport_class._sock_recv

    def data_first(transport: object) -> tuple[bytes, Exception | None]:
        data, error = receive(transport)
        return data, None if data else error  # the next read meets the hang-up again

    transport_class._sock_recv = data_first


_keep_last_words(KafkaTCPTransport)
_keep_last_words(KafkaSSLTransport)


def _is_above_debug(record: logging.LogRecord) -> bool:
    return record.levelno > logging.DEBUG


@dataclass(frozen=True)
class Connection:
    """Where Kafka is, and how to sign in. A username or a certificate turns TLS on."""

    brokers: str = BROKERS
    security_protocol: str | None = None
    ca_file: str | Path | None = None
    cert_file: str | Path | None = None
    key_file: str | Path | None = None
    sasl_mechanism: str = "SCRAM-SHA-512"
    username: str | None = None
    password_file: str | Path | None = None  # or else the password is in STREAM_MINER_PASSWORD
    _security: dict[str, Any] = field(init=False, repr=False, compare=False, default_factory=dict)

    def __post_init__(self) -> None:
        implied = "SASL_SSL" if self.username else "SSL" if self.ca_file or self.cert_file else "PLAINTEXT"
        protocol = self._security["security_protocol"] = self.security_protocol or implied
        if protocol.endswith("SSL"):
            self._security["ssl_context"] = self._tls_context()
        if protocol.startswith("SASL"):
            for name in _LOGGERS_OF_REQUESTS:
                logging.getLogger(name).addFilter(_is_above_debug)
            self._security.update(
                sasl_mechanism=self.sasl_mechanism,
                sasl_plain_username=self.username,
                sasl_plain_password=_Secret(self._password()),
            )

    def open(self, client: Callable[..., Any], **settings: Any) -> Any:
        """One of kafka-python's clients, connected."""
        networks: list[KafkaNetClient] = []

        def network(**network_settings: Any) -> KafkaNetClient:
            networks.append(KafkaNetClient(**network_settings))
            return networks[-1]

        with _logged_failures() as failures:
            try:
                return client(
                    bootstrap_servers=[broker.strip() for broker in self.brokers.split(",")],
                    client_id="stream-miner",
                    bootstrap_timeout_ms=_BOOTSTRAP_SECONDS * 1000,
                    request_timeout_ms=REQUEST_SECONDS * 1000,
                    reconnect_backoff_max_ms=1000,
                    kafka_client=network,
                    **self._security,
                    **settings,
                )
            except errors.KafkaError as error:
                for unclosed in networks:  # a client that fails to start leaves its thread running
                    unclosed.close()
                raise self._explain(error, failures) from None
            except ValueError as error:
                raise OptionError(
                    f"brokers must be HOST:PORT, with commas between several: {error}"
                ) from None

    def _explain(self, error: Exception, failures: list[BaseException]) -> BrokerError:
        causes = " ".join(map(repr, failures))
        if any(isinstance(failure, errors.SaslAuthenticationFailedError) for failure in failures):
            return BrokerError(f"{self.brokers} refused the username {self.username!r} or its password")
        if any(isinstance(failure, errors.UnsupportedSaslMechanismError) for failure in failures):
            return BrokerError(f"{self.brokers} does not offer {self.sasl_mechanism}: set sasl_mechanism")
        if "CERTIFICATE_VERIFY_FAILED" in causes:
            reason = causes.partition("certificate verify failed: ")[2].partition(" (_ssl")[0]
            return BrokerError(
                f"the certificate of {self.brokers} is not trusted ({reason}): give its authority as ca_file"
            )
        protocol = self._security["security_protocol"]
        cause = failures[-1] if failures else error
        return BrokerUnavailableError(f"no Kafka broker answers at {self.brokers} over {protocol} ({cause})")

    def _tls_context(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
            if self.cert_file:
                context.load_cert_chain(self.cert_file, self.key_file)
        except OSError as error:
            raise OptionError(f"cannot load ca_file, cert_file or key_file: {error}") from None
        return context

    def _password(self) -> str:
        password = os.environ.get(PASSWORD_VARIABLE, "")
        try:
            if self.password_file:
                password = Path(self.password_file).read_text(encoding="utf-8").rstrip("\r\n")
        except (OSError, UnicodeDecodeError) as error:
            raise OptionError(
                f"cannot read password_file {self.password_file}: {type(error).__name__}"
            ) from None
        if not (self.username and password):
            raise OptionError(
                f"SASL needs a username, and a password in password_file or {PASSWORD_VARIABLE}"
            )
        return password


@contextmanager
def kafka_errors(doing: str) -> Iterator[None]:
    """Raise the client's errors as ours, telling those that may pass from those that will not."""
    try:
        yield
    except errors.KafkaError as error:
        kind = BrokerUnavailableError if error.retriable or isinstance(error, _NO_LEADER) else BrokerError
        raise kind(f"cannot {doing}: {str(error)[:300]}") from error


@contextmanager
def _logged_failures() -> Iterator[list[BaseException]]:
    """kafka-python raises the same error whatever stops it connecting, and only logs the cause."""
    failures: list[BaseException] = []

    def note(record: logging.LogRecord) -> bool:
        failures.extend(value for value in record.args or () if isinstance(value, BaseException))
        return True

    logger = logging.getLogger("kafka.net.manager")
    logger.addFilter(note)
    try:
        yield failures
    finally:
        logger.removeFilter(note)
