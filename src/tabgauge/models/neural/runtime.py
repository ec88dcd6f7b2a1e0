"""Where networks are trained, and where their compiled code is kept."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any
from unittest.mock import patch

import jax
from jax.experimental.compilation_cache import compilation_cache
from jaxlib import xla_client
from platformdirs import user_cache_dir

_SETTINGS = Lock()


@cache
def device() -> Any:
    """A GPU if JAX sees one. Otherwise one core, which leaves the user's own JAX as it was."""
    if jax.default_backend() != "cpu":
        return jax.devices()[0]
    # A client sizes its thread pools when it is made, and results depend on their size.
    with _SETTINGS, patch.dict(os.environ, PJRT_NPROC="1"):
        client: Any = xla_client.make_cpu_client(asynchronous=False)
    return client.devices()[0]


@contextmanager
def keeping_compiled_code() -> Iterator[None]:
    """Use the user's cache folder meanwhile, unless JAX was given one or it cannot be written."""
    with _SETTINGS:
        folder = None if jax.config.values["jax_compilation_cache_dir"] else _writable_cache()
        wanted = {
            "jax_compilation_cache_dir": folder,
            "jax_persistent_cache_min_compile_time_secs": 0.0,
        }
        before = {name: jax.config.values[name] for name in wanted} if folder else {}
        _configure(wanted if folder else {})
        try:
            yield
        finally:
            _configure(before)


def _configure(settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        jax.config.update(name, value)
        compilation_cache.reset_cache()


def _writable_cache() -> str | None:
    try:
        folder = Path(user_cache_dir("tabgauge", appauthor=False)) / "jax"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return None
    return str(folder) if os.access(folder, os.W_OK) else None
