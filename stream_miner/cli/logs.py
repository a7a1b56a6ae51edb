"""How commands log: plain lines for people, and for the daemon a JSON object on each line."""

import json
import logging
import sys
from datetime import UTC, datetime

from stream_miner.cli.terminal import CLEAR_LINE, printable

LOGGER = logging.getLogger("stream_miner")


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = "Error: " if record.levelno >= logging.ERROR else ""
        return CLEAR_LINE * sys.stderr.isatty() + prefix + printable(super().format(record))


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        """`event` is the message before its values go in, and so is the same for all of its kind."""
        values = record.args if isinstance(record.args, tuple) else ()
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            "event": record.msg,
            "values": values,
        }
        return json.dumps(fields, default=str)


def log_plainly(level: int) -> None:
    _log_with(_Text())
    LOGGER.setLevel(level)
    # Its failures reach the user as our errors, once, and not for every retry.
    logging.getLogger("kafka").handlers = [logging.NullHandler()]


def log_as_daemon(layout: str | None) -> None:
    is_text = layout == "text" or (layout is None and sys.stderr.isatty())
    _log_with(_Text("%(asctime)s %(levelname)s %(message)s") if is_text else _Json())


def _log_with(formatter: logging.Formatter) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(formatter)
    LOGGER.handlers = [handler]
