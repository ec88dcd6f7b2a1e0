"""Open the port, and answer until Ctrl-C."""

import contextlib
import ipaddress
import socket
from collections.abc import Callable

import uvicorn
from threadpoolctl import threadpool_limits

from tabgauge.api.run import Run
from tabgauge.core.errors import InputError
from tabgauge.server.access import Access
from tabgauge.server.app import create_app


def serve(run: Run, access: Access, port: int, announce: Callable[[str], None]) -> None:
    """`announce` gets the page's address once the server is ready. Port 0 takes a free one."""
    with listen(access.host, port) as listener, threadpool_limits(1):
        app = create_app(run, access)
        announce(address_of(listener))
        config = uvicorn.Config(app, log_level="warning", ws="none", server_header=False)
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise InputError(
            f"Cannot listen on port {port} of {host}: {error}. Choose another --port or --host."
        ) from None
    # asyncio sets this only on sockets of its own. Without it, each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "localhost"
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
