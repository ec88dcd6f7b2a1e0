"""Who gets an answer: the address, the Host header and the token."""

import ipaddress
import re
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from tabgauge.core.errors import InputError

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]{16,}")
MAKE_TOKEN = 'python -c "import secrets; print(secrets.token_urlsafe())"'
# These hold nothing of the run. The page asks for the token itself.
OPEN_PATHS = re.compile(r"/|/health|/static/[\w.]+")


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    """The address to listen on."""
    token: str | None = None
    names: tuple[str, ...] = ()
    """Other names by which clients reach the server."""

    def __post_init__(self) -> None:
        if self.token is not None and not TOKEN.fullmatch(self.token):
            raise InputError(
                f"A token has at least 16 letters, digits or ._~+/=- signs. Make one: {MAKE_TOKEN}"
            )
        if self.token is None and (self.names or not is_loopback(self.host)):
            cause = "--allow-host" if self.names else f"--host {self.host}"
            raise InputError(
                f"{cause} lets other machines see the model and its training rows, so it needs a "
                f"token in TABGAUGE_TOKEN. Make one: {MAKE_TOKEN}"
            )

    def knows(self, header: str, arrived_at: str) -> bool:
        """A foreign site that points its own name at this machine still sends that name."""
        known = {*LOOPBACK_NAMES, self.host.lower(), arrived_at, *map(_name_in, self.names)}
        return (name := _name_in(header)) is not None and name in known

    def admits(self, authorization: str) -> bool:
        if self.token is None:
            return True
        scheme, _, given = authorization.partition(" ")
        is_right = secrets.compare_digest(given.encode(), self.token.encode())
        return is_right and scheme.lower() == "bearer"


@dataclass(frozen=True)
class Gate:
    """Middleware, so that a refused request's body is never read."""

    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers, (arrived_at, _) = Headers(scope=scope), scope.get("server") or ("", 0)
        if not self.access.knows(headers.get("host", ""), arrived_at):
            text = "The Host header does not name this server. Start it with --allow-host NAME."
            return JSONResponse({"detail": text}, 400)
        is_open = OPEN_PATHS.fullmatch(scope["path"])
        if is_open or self.access.admits(headers.get("authorization", "")):
            return None
        text = "Send the server's token in the header 'Authorization: Bearer TOKEN'."
        return JSONResponse({"detail": text}, 401, {"WWW-Authenticate": "Bearer"})


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _name_in(header: str) -> str | None:
    """In lower case, without the port or an IPv6 address's brackets."""
    try:
        return urlsplit(f"//{header}").hostname
    except ValueError:
        return None
