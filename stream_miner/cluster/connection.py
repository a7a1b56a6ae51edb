"""Reaching a Ray cluster, or starting one that talks to nothing but this machine."""

import logging
import os
from importlib import import_module
from typing import Any

from stream_miner.errors import OptionError

LOCAL = "local"
_LOCAL_STORE_BYTES = 500 * 2**20


def connect(address: str) -> Any:
    """Returns the `ray` module."""
    if address == LOCAL:
        # Ray runs whatever it is sent, so it must listen on loopback only. It reads these on import.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        ray = import_module("ray")
    except ImportError:
        raise OptionError("a cluster needs an extra: pip install 'stream-miner[cluster]'") from None
    quietly = {"logging_level": logging.ERROR, "log_to_driver": False}
    if ray.is_initialized():
        return ray
    if address == LOCAL:
        _start_locally(ray, quietly)
        return ray
    try:
        ray.init(address, **quietly)
    except (ConnectionError, ValueError) as error:
        raise OptionError(f"no Ray cluster answers at {address}: {error}") from None
    return ray


def _start_locally(ray: Any, settings: dict[str, Any]) -> None:
    """With no API server, which asks the clouds' metadata hosts even when usage statistics are off."""
    if import_module("ray._private.ray_constants").ENABLE_RAY_CLUSTER:
        raise OptionError("Ray was imported earlier, and would listen everywhere: call ray.init first")
    node = import_module("ray._private.node").Node
    start_api_server, node.start_api_server = node.start_api_server, lambda *_, **__: None
    try:
        ray.init(LOCAL, include_dashboard=False, object_store_memory=_LOCAL_STORE_BYTES, **settings)
    finally:
        node.start_api_server = start_api_server
