"""`/metrics`, `/healthz` and `/readyz`, served by threads of their own."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socket import SOCK_STREAM, getaddrinfo

from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from stream_miner.errors import OptionError


@contextmanager
def serving(
    host: str, port: int, registry: CollectorRegistry, not_ready: Callable[[], str | None]
) -> Iterator[int]:
    """Yields the port. `not_ready` gives the reason, if there is one."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path, kind = self.path.partition("?")[0], "text/plain; charset=utf-8"
            status, body = HTTPStatus.OK, b"ok\n"
            if path == "/metrics":
                encode, kind = choose_encoder(self.headers.get("Accept", ""))
                body = encode(registry)
            elif path == "/readyz" and (reason := not_ready()):
                status, body = HTTPStatus.SERVICE_UNAVAILABLE, f"{reason}\n".encode()
            elif path not in ("/readyz", "/healthz"):
                status, body = HTTPStatus.NOT_FOUND, b"try /metrics, /healthz or /readyz\n"
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """Probes and scrapes would fill the log."""

    try:

        class Server(ThreadingHTTPServer):
            address_family = getaddrinfo(host, port, type=SOCK_STREAM)[0][0]

        server = Server((host, port), Handler)
    except OSError as error:
        raise OptionError(f"cannot listen on {host}:{port} ({error.strerror}): change metrics_port") from None
    threading.Thread(target=server.serve_forever, args=(0.1,), name="http", daemon=True).start()
    try:
        yield server.server_port
    finally:
        server.shutdown()
        server.server_close()
