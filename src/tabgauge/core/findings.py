"""Things that the user should know about a table or a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One observation, under a stable code, in English and Korean.

    A warning bears on whether the score can be trusted, and so appears in the verdict.
    """

    code: str
    columns: tuple[str, ...] = ()
    message: str
    korean: str
    level: Literal["note", "warning"] = "note"
    part: str | None = None


def listing(names: Sequence[object], most: int = 5) -> str:
    """The first few names, and how many more there are, in a form that suits both languages."""
    shown = ", ".join(str(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} (+{len(names) - most:,})"
