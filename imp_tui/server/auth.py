"""Who gets in. Whoever does can start agents, so the token is as good as a shell."""

import os
import secrets
import socket
from collections.abc import Sequence

from aiohttp import web
from aiohttp.typedefs import Handler

from runtime.base.errors import ImpError

PROTOCOL = "imp"  # the WebSocket's
LARGEST_BODY = 1_000_000
TOO_LARGE = "The body is larger than 1 MB, the limit. Save long text as a file in the project, and name that."


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such address"
        raise ImpError(f"imp cannot listen on {host}, port {port}: {cause}. Give another.") from error


def authority(host: str, port: int) -> str:
    """As a Host header has it."""
    return (f"[{host}]" if ":" in host else host.lower()) + f":{port}" * (port != 80)


class Auth:
    def __init__(self, token: str, host: str, port: int, other_hosts: Sequence[str] = ()) -> None:
        self._token = token.encode()
        self._hosts = {authority(name, port) for name in (host, "127.0.0.1", "localhost", "::1")}
        self._hosts |= {name.lower() + end for name in other_hosts for end in ("", f":{port}")}

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # Against a page of another site, whether it calls this address or makes its own name lead here.
        host, origin = request.headers.get("Host", "").lower(), request.headers.get("Origin")
        if host not in self._hosts:
            raise web.HTTPForbidden(text="That Host is not this server's. `--allow-host` adds a name.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise web.HTTPForbidden(text="Requests from another site's pages are refused.")
        is_known = secrets.compare_digest(_token_of(request).encode(errors="replace"), self._token)
        if request.path != "/health" and not is_known:
            advice = "Send `Authorization: Bearer TOKEN`, with IMP_SERVE_TOKEN or the token that was printed."
            raise web.HTTPUnauthorized(text=advice, headers={"WWW-Authenticate": "Bearer"})
        if (request.content_length or 0) > LARGEST_BODY:
            raise web.HTTPRequestEntityTooLarge(LARGEST_BODY, text=TOO_LARGE)
        return await handler(request)


def _token_of(request: web.Request) -> str:
    """A browser's WebSocket can set no header but its protocols. In the URL, a token would reach logs."""
    first, _, second = request.headers.get("Sec-WebSocket-Protocol", "").partition(",")
    if request.path == "/ws" and first == PROTOCOL and second.strip().startswith("bearer."):
        return second.strip().removeprefix("bearer.")
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""
