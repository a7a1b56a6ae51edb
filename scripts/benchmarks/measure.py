"""Timing. Every contender runs alone, in a process of its own."""

import multiprocessing
import os
import statistics
import sys
import time
from pathlib import Path

TIMEOUT_SECONDS = 40


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def warm(work, seconds=3):
    """The median of up to nine runs within those seconds, after one to warm up; and the last result."""
    work()
    times = []
    while len(times) < 9 and sum(times) < seconds:
        result = None  # freed outside the timed part
        took, result = timed(work)
        times.append(took)
    return statistics.median(times), result


def peak_bytes(process="self"):
    """Unlike `getrusage`, this does not start from its parent's."""
    return 1024 * int(Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()[0])


def alone(function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def peer(function, *arguments, timeout=TIMEOUT_SECONDS):
    """Its result, or None if it fails or takes too long."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(_quietly, (function, *arguments)).get(timeout)
        except (multiprocessing.TimeoutError, RuntimeError) as error:
            print(f"Left out: {function.__name__}{arguments}: {error!r:.100}", file=sys.stderr)
            return None


def _quietly(function, *arguments):
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    try:
        return function(*arguments)
    except Exception as error:
        raise RuntimeError(str(error)) from None  # a Java exception cannot be pickled
