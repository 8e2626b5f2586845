"""The server, put together."""

import socket
from collections import Counter
from collections.abc import Callable

from aiohttp import web

from imp_tui.server import chat, databases, files, health, inventory, knowledge, own, runs, websocket
from imp_tui.server.auth import LARGEST_BODY, Auth
from imp_tui.server.wire import CHATS, STREAMS, errors_as_json
from runtime.chat.conversations import Conversations
from runtime.chat.tools.own import OwnCode


def make_app(chats: Conversations, door: Auth, code: OwnCode | None = None) -> web.Application:
    """A route of the project's own that has to be left out is added to the code's `problems`."""
    app = web.Application(
        middlewares=[errors_as_json, door.check],
        client_max_size=LARGEST_BODY,
    )
    app[CHATS], app[STREAMS] = chats, set()
    app[runs.PULSE], app[health.REQUESTS] = runs.Pulse(chats.project.db), Counter()
    for part in (chat, websocket, inventory, knowledge, databases, files, runs, health):
        app.add_routes(part.routes)
    own.add_routes(app, code or OwnCode())
    app.on_response_prepare.extend([health.count, _keep_private])
    app.on_shutdown.append(lambda _: chats.close_all())
    return app


def serve(app: web.Application, listening: socket.socket, announce: Callable[[], None]) -> None:
    """Until SIGINT or SIGTERM."""
    web.run_app(
        app,
        sock=listening,
        access_log=None,
        print=lambda *_: announce(),
        shutdown_timeout=0.2,
        handler_cancellation=True,  # so that a client's leaving is noticed at once
    )


async def _keep_private(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(
        {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Server": "imp"}
    )
