"""The terminal: users' text made safe to print, progress, and Ctrl-C."""

import logging
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeVar

from stream_miner.progress import LOGGER, PARTIAL_FILES

Result = TypeVar("Result")
CLEAR_LINE = "\r\x1b[K"
_TICK_SECONDS = 0.25


def printable(text: str) -> str:
    """Control characters are spelt out, so that a name cannot move the cursor."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


class _Doing(logging.Handler):
    text = "Starting"

    def emit(self, record: logging.LogRecord) -> None:
        self.text = record.getMessage()


def with_progress(work: Callable[[], Result]) -> Result:
    """The work runs on a thread, since Python answers Ctrl-C only between calls into compiled code."""
    outcome: Future[Result] = Future()
    doing, started, is_shown = _Doing(), time.monotonic(), sys.stderr.isatty()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    LOGGER.handlers, LOGGER.propagate = [doing], False
    LOGGER.setLevel(logging.DEBUG)
    try:
        Thread(target=run, daemon=True).start()
        while not wait([outcome], _TICK_SECONDS).done:
            if is_shown:
                line = f"{time.monotonic() - started:.0f} s  {printable(doing.text)}"
                _write(CLEAR_LINE + line[: max(os.get_terminal_size(2).columns - 1, 40)])
    except KeyboardInterrupt:
        for partial in PARTIAL_FILES.copy():
            partial.unlink(missing_ok=True)
        _write(CLEAR_LINE * is_shown + "Interrupted\n")
        os._exit(130)
    _write(CLEAR_LINE * is_shown)
    return outcome.result()


def show_with_progress(work: Callable[[], object]) -> None:
    if view := with_progress(work):
        from rich.console import Console

        Console().print(view)


def _write(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)
