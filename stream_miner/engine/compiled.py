"""How hot loops are compiled and cached.

Kernels allocate nothing: their callers hand them every array. That lets numba
leave out reference counting, which would otherwise dominate short inner calls.
"""

import hashlib
import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)
_numba_config: Any = numba.config
_njit: Any = numba.njit
_FLAGS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def _cache_folder() -> str:
    # numba notices a change only in a kernel's own file, so the folder is named after them all.
    digest = hashlib.sha256(str(_numba_config.BOUNDSCHECK).encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        if b"engine.compiled import" in (source := path.read_bytes()) or path.stem in ("compiled", "machine"):
            digest.update(source)
    root = _numba_config.CACHE_DIR or platformdirs.user_cache_dir("stream-miner")
    return str(Path(root, digest.hexdigest()[:16]))


CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    users_folder, _numba_config.CACHE_DIR = _numba_config.CACHE_DIR, CACHE_FOLDER
    try:
        return cast(Function, _njit(cache=True, nogil=True, **_FLAGS)(function))
    finally:
        _numba_config.CACHE_DIR = users_folder


def inline(function: Function) -> Function:
    """Compile a function into the kernels that call it. Python cannot call it."""
    return cast(Function, _njit(forceinline=True, no_cpython_wrapper=True, **_FLAGS)(function))


class _FirstCompilation(event.Listener):
    """Explains the one long pause that a user will see."""

    def __init__(self) -> None:
        self._once = threading.Lock()

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("stream_miner.")
        if ours and self._once.acquire(blocking=False):
            log.warning("Compiling the kernels that this work needs. It takes up to a minute, once.")

    def on_end(self, ended: Any) -> None:
        """Nothing to say: the result follows."""


event.register("numba:compile", _FirstCompilation())  # type: ignore[no-untyped-call]
