"""Kernels release the GIL, so plain threads put every core to work.

No pool outlives its job: one that did would hang a process that forks.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")

THREADS = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 8)


def side_by_side(work: Callable[[Part], Result], parts: Iterable[Part]) -> list[Result]:
    """The work on each of one or more parts, the first of them on the calling thread."""
    first, *others = parts
    if not others:
        return [work(first)]
    with ThreadPoolExecutor(len(others)) as pool:
        helpers = [pool.submit(work, part) for part in others]
        return [work(first), *(helper.result() for helper in helpers)]


def ahead(parts: Iterator[Part]) -> Iterator[Part]:
    """The parts, each made on another thread while the one before is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, parts, None)
        while (part := coming.result()) is not None:
            coming = pool.submit(next, parts, None)
            yield part


def shares(count: int, smallest: int) -> list[slice]:
    """range(count), cut for as many threads as would each have at least `smallest`."""
    parts = max(min(THREADS, count // smallest), 1)
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
