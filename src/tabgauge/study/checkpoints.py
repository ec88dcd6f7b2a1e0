"""Finished work, stored by content, so that a run that was cut short goes on where it stopped."""

import contextlib
import dataclasses
import functools
import hashlib
import inspect
import re
import uuid
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from tabgauge.core.errors import InputError
from tabgauge.core.stored import dump, restore

OWN_FILE = re.compile(r"[0-9a-f]{32}\.(npz|part)")


class Opaque(Exception):
    """The content of this value cannot be known, so work that depends on it is never reused."""


def fingerprint(value: object) -> str:
    digest = hashlib.sha256()
    _feed(digest, value)
    return digest.hexdigest()[:32]


def _feed(digest: Any, value: Any) -> None:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        digest.update(f"{value!a};".encode())
    elif isinstance(value, np.ndarray) and value.dtype != object:
        digest.update(f"{value.dtype}{value.shape}".encode())
        digest.update(np.ascontiguousarray(value))
    else:
        parts = _parts(value)
        digest.update(f"({len(parts)}".encode())
        for part in parts:
            _feed(digest, part)


def _parts(value: Any) -> tuple[Any, ...]:
    if isinstance(value, tuple | list):
        return tuple(value)
    if isinstance(value, dict):
        return tuple(value.items())
    if sparse.issparse(value):
        return value.shape, value.data, value.indices, value.indptr
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if inspect.ismethod(value):
        return value.__func__, value.__self__
    is_ours = getattr(value, "__module__", "").startswith("tabgauge.")
    if is_ours and inspect.isfunction(value) and "<" not in value.__qualname__:
        return value.__module__, value.__qualname__
    if is_ours and dataclasses.is_dataclass(value):
        return type(value).__name__, *(getattr(value, f.name) for f in dataclasses.fields(value))
    raise Opaque


@dataclasses.dataclass(frozen=True)
class Checkpoints:
    folder: Path

    def get(self, key: str) -> tuple[Any] | None:
        try:
            return (restore(self.folder / f"{key}.npz"),)
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
            return None

    def put(self, key: str, result: object) -> None:
        """A result that cannot be stored, or a full disk, only means that it is not reused."""
        partial = self.folder / f"{uuid.uuid4().hex}.part"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                dump(result, file, compress=False)
            partial.replace(self.folder / f"{key}.npz")
        except (OSError, InputError):
            with contextlib.suppress(OSError):
                partial.unlink()

    def clear(self) -> None:
        with contextlib.suppress(OSError):
            for file in self.folder.iterdir():
                if OWN_FILE.fullmatch(file.name):
                    file.unlink()
            self.folder.rmdir()
