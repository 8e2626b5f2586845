"""textual-serve, behind our own door. Whoever gets in can start agents, so this is as good as a shell."""

import html
import secrets
import shlex
import socket
import sys
from pathlib import Path
from string import Template

from aiohttp import web
from aiohttp.typedefs import Handler
from textual_serve.server import Server

from runtime.base.errors import ImpError
from runtime.project import Project

HOST = "127.0.0.1"
# So that keys work without a click first. An earlier handler of the same event makes the terminal.
_FOCUS = 'addEventListener("load", () => document.querySelector("textarea").focus());'


class WebCockpit:
    def __init__(self, project: Project, port: int) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            raise ImpError(f"The port {port} is taken or not allowed. Give another, or no --port.") from error
        port = self._socket.getsockname()[1]
        self._hosts = {f"{name}{f':{port}' * (port != 80)}" for name in (HOST, "localhost")}
        # In the path rather than in a cookie, which a browser would also send to other ports.
        self._token = secrets.token_urlsafe(24)
        self._title = f"imp · {project.root.name}"
        self._textual = Server(f"exec {shlex.join([sys.executable, '-P', '-m', 'imp_tui.web'])}")
        self.url = f"http://{HOST}:{port}/{self._token}/"

    def serve(self) -> None:
        """Until SIGINT or SIGTERM."""
        app = web.Application(middlewares=[self._door])
        app.add_routes(
            [
                web.get(f"/{self._token}/", self._page),
                web.get(f"/{self._token}/focus.js", self._focus),
                web.get(f"/{self._token}/ws", self._textual.handle_websocket),
                web.static(f"/{self._token}/static", self._textual.statics_path),
            ]
        )
        web.run_app(app, sock=self._socket, access_log=None, print=None, shutdown_timeout=0.1)

    @web.middleware
    async def _door(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host, own = request.headers.get("Host"), f"http://{request.headers.get('Host')}"
        # A browser names the origin of every websocket, but not of a page that the user opens.
        origin = request.headers.get("Origin", None if request.path.endswith("/ws") else own)
        token = request.path.removeprefix("/").partition("/")[0].encode(errors="replace")
        if (
            host not in self._hosts
            or origin != own
            or not secrets.compare_digest(token, self._token.encode())
        ):
            raise web.HTTPForbidden(text="Open the whole address that `imp web` printed.")
        return await handler(request)

    async def _page(self, request: web.Request) -> web.Response:
        if request.query:  # textual-serve's script would obey it
            raise web.HTTPFound(request.path)
        page = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
        address = f"ws://{request.host}/{self._token}/ws"
        policy = (
            f"default-src 'self'; connect-src {address}; img-src data:; style-src 'self' 'unsafe-inline'; "
            "frame-ancestors 'none'"
        )
        return web.Response(
            body=page.substitute(title=html.escape(self._title), socket=address).encode(errors="replace"),
            content_type="text/html",
            headers={"Content-Security-Policy": policy, "Referrer-Policy": "no-referrer"},
        )

    async def _focus(self, request: web.Request) -> web.Response:
        return web.Response(text=_FOCUS, content_type="text/javascript")
