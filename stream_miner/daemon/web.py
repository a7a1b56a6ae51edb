"""HTTP, on threads of its own: metrics and probes for anyone, and the API for those who may see items."""

import hmac
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from socket import SOCK_STREAM, getaddrinfo
from typing import Any
from urllib.parse import parse_qs, urlsplit

from prometheus_client.exposition import choose_encoder

from stream_miner.daemon.advice import ENCODER
from stream_miner.daemon.loop import Daemon
from stream_miner.errors import InputError, OptionError, StreamMinerError
from stream_miner.formats.page import live_page

_TEXT = "text/plain; charset=utf-8"


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, host: str, port: int, daemon: Daemon, token: str | None) -> None:
        self.address_family = getaddrinfo(host, port, type=SOCK_STREAM)[0][0]
        super().__init__((host, port), _Handler)
        self.daemon, self.token = daemon, token
        self.is_local = _is_loopback(str(self.server_address[0]))


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout, protocol_version, disable_nagle_algorithm = 10, "HTTP/1.1", True

    def do_GET(self) -> None:
        (path, _, query), daemon = self.path.partition("?"), self.server.daemon
        if path == "/metrics":
            encode, kind = choose_encoder(self.headers.get("Accept", ""))
            self._send(HTTPStatus.OK, kind, encode(daemon.metrics.registry))
        elif path == "/readyz" and (reason := daemon.not_ready):
            self._send(HTTPStatus.SERVICE_UNAVAILABLE, _TEXT, f"{reason}\n".encode())
        elif path in ("/readyz", "/healthz"):
            self._send(HTTPStatus.OK, _TEXT, b"ok\n")
        elif path == "/":
            self._send(HTTPStatus.OK, "text/html; charset=utf-8", live_page())
        else:
            status, answer = self._refusal() or self._api(path, parse_qs(query))
            content = {"error": answer} if isinstance(answer, str) else answer
            self._send(status, "application/json", ENCODER.encode(content))

    def log_message(self, *_: object) -> None:
        """Probes and scrapes would fill the log, and carts name items."""

    def _refusal(self) -> tuple[HTTPStatus, str] | None:
        if token := self.server.token:
            if hmac.compare_digest(
                self.headers.get("Authorization", "").encode(), f"Bearer {token}".encode()
            ):
                return None
            return HTTPStatus.UNAUTHORIZED, "this needs the daemon's token"
        # The name is checked too, or any web site could point its own at this machine and read the answers.
        with suppress(ValueError):
            if self.server.is_local and _is_loopback(
                urlsplit(f"//{self.headers.get('Host')}").hostname or ""
            ):
                return None
        return (
            HTTPStatus.FORBIDDEN,
            "beyond loopback, the daemon needs a token: set token_file or STREAM_MINER_TOKEN",
        )

    def _api(self, path: str, given: dict[str, list[str]]) -> tuple[HTTPStatus, Any]:
        daemon, board = self.server.daemon, self.server.daemon.board
        query, group, count = (given.get(name, [""])[0] for name in ("query", "group", "count"))
        try:
            if path == "/api/status":
                return HTTPStatus.OK, {
                    "queries": board.queries,
                    "lag": board.lag,
                    "not_ready": daemon.not_ready,
                }
            if path == "/api/view":
                return HTTPStatus.OK, board.view(query, group)
            if path == "/api/recommendations" and daemon.advice:
                return HTTPStatus.OK, daemon.advice.for_user(given.get("user", [""])[0].strip())
            if path == "/api/offers":
                wanted: Any = int(count) if count.isdecimal() and len(count) < 9 else count or 5
                offers = board.offers().for_cart(given.get("item", []), wanted, given.get("exclude", []))
                return HTTPStatus.OK, {"offers": [offer._asdict() for offer in offers]}
        except StreamMinerError as error:
            return HTTPStatus.BAD_REQUEST if isinstance(
                error, InputError
            ) else HTTPStatus.SERVICE_UNAVAILABLE, str(error)
        return (
            HTTPStatus.NOT_FOUND,
            "try /, /api/status, /api/view, /api/offers, /metrics, /healthz or /readyz",
        )

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "no-store")
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("X-Frame-Options", "DENY")
            self.end_headers()
            self.wfile.write(body)


def _is_loopback(host: str) -> bool:
    return host == "localhost" or ip_address(host).is_loopback


@contextmanager
def serving(host: str, port: int, daemon: Daemon, token: str | None = None) -> Iterator[int]:
    """Yields the port."""
    try:
        server = _Server(host, port, daemon, token)
    except OSError as error:
        raise OptionError(f"cannot listen on {host}:{port} ({error.strerror}): change metrics_port") from None
    threading.Thread(target=server.serve_forever, args=(0.1,), name="http", daemon=True).start()
    try:
        yield server.server_port
    finally:
        server.shutdown()
        server.server_close()
