"""`tabgauge serve`."""

from importlib.util import find_spec
from pathlib import Path

import click

from tabgauge.cli.common import run_argument
from tabgauge.core.errors import InputError


@click.command()
@run_argument
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=8000,
    metavar="N",
    help="Default: 8000. 0 takes a free one.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Where to listen. Default: 127.0.0.1. Any but a loopback address needs a token.",
)
@click.option(
    "--allow-host",
    multiple=True,
    metavar="NAMES",
    help="Names by which clients reach this machine. It needs a token.",
)
@click.option(
    "--token",
    envvar="TABGAUGE_TOKEN",
    help="What clients must send. Prefer TABGAUGE_TOKEN, which process lists do not show.",
)
def serve(run: Path, port: int, host: str, allow_host: tuple[str, ...], token: str | None) -> None:
    """Open a what-if page, and answer POST /predict and /explain."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError("serve needs FastAPI and uvicorn. Install tabgauge with its serve extra.")
    from tabgauge import load, server

    names = tuple(name.strip() for text in allow_host for name in text.split(","))
    access = server.Access(host, token, names)
    loaded = load(run)
    ready = loaded.predictor.say(
        "The what-if page is at {} (Ctrl-C stops the server).",
        "What-if 페이지 주소: {} (Ctrl-C를 누르면 서버가 멈춥니다)",
    )
    server.serve(loaded, access, port, lambda address: click.echo(ready.format(address), err=True))
