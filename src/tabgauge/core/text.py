"""Users' text, made safe to show."""

import re
from typing import Literal

Language = Literal["en", "ko"]

CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """With control characters spelled out, so that a column's name cannot drive a terminal."""
    return CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
