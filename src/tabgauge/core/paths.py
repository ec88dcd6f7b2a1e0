"""Paths that users give."""

import os
from collections.abc import Iterable
from pathlib import Path

from tabgauge.core.errors import InputError


def expanded(path: str | Path) -> Path:
    """With ~ as the home folder. `Path.expanduser` raises for a name such as ~$book.xlsx."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def refuse_overwriting(out: Path, read: Iterable[Path]) -> None:
    for path in read:
        if out.exists() and path.exists() and out.samefile(path):
            raise InputError(f"--out would overwrite {path}, which is read. Name another file.")
