"""Answers and refusals as JSON."""

import json
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic_core import to_json

from tabgauge.core.findings import listing

MOST_FAULTS = 5


def reply(content: Any) -> Response:
    """JSON has no infinity, so an unbounded interval ends in null."""
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")


async def refuse(_: Request, error: Exception) -> Response:
    """One sentence that names the cause. FastAPI's own would send the whole input back."""
    text = str(error)
    if isinstance(error, RequestValidationError):
        faults = {_place(fault): fault["msg"] for fault in reversed(error.errors())}
        text = listing([f"{at}: {why}" for at, why in reversed(faults.items())], MOST_FAULTS)
    return Response(json.dumps({"detail": text}), 422, media_type="application/json")


def _place(fault: dict[str, Any]) -> str:
    """Such as `rows[2].weight`. Deeper steps only name the types that were tried."""
    steps = () if fault["type"] == "json_invalid" else fault["loc"][1:4]
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in steps)
    return path.removeprefix(".") or "The body, as application/json"
