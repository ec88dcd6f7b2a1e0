"""Paths as users type them."""

import os
from pathlib import Path


def expanded(path: str | Path) -> Path:
    """With ~ as the home folder. `Path.expanduser` raises for a name such as ~$book.xlsx."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
