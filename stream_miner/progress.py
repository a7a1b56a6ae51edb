"""What long work is doing now, for the command line to show, and to clear up after Ctrl-C."""

import logging
from pathlib import Path

LOGGER = logging.getLogger(__name__)
PARTIAL_FILES: set[Path] = set()


def progress(doing: str) -> None:
    LOGGER.debug("%s", doing)
