"""The routes that say what the server and its engine have. None of them calls a model."""

import os
from asyncio import to_thread
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from aiohttp import web

from imp_tui.server.chat import conversation, summary
from imp_tui.server.own import CODE
from imp_tui.server.wire import CHATS
from runtime.chat import trust
from runtime.chat.knowledge import documents
from runtime.chat.launch import choice, engine_named
from runtime.chat.tools import databases
from runtime.chat.transcripts.lines import opening
from runtime.config.settings import machine_settings
from runtime.engines import login

if TYPE_CHECKING:
    from mcp.server import MCPServer

routes = web.RouteTableDef()
_SOURCES = {"skills": "skill", "prompt-templates": "prompt"}


@routes.get("/info")
async def info(request: web.Request) -> web.Response:
    """It starts no engine."""
    chats, code = request.app[CHATS], request.app[CODE]
    code = replace(code, problems=[*code.problems])

    def gather() -> tuple["MCPServer", dict[str, object]]:
        from imp_tui.mcp_server import make_server  # slow to load

        project, settings = chats.project, machine_settings().chat
        engine = engine_named(settings.engine).name
        return make_server(project, code), {
            "version": version("imp-tui"),
            "project": str(project.root),
            "engine": engine,
            "model": settings.model or None,
            "documents": len(documents.listed(project)),
            "databases": list(databases.named(project)),
            "untrusted": trust.untrusted(project, engine),
        }

    server, facts = await to_thread(gather)
    return web.json_response(
        {
            **facts,
            "busy": any(chat.is_busy for chat in chats.open.values()),
            "conversations": [summary(chat) for chat in chats.open.values()],
            "tools": [tool.name for tool in await server.list_tools()],
            "routes": [f"{route.method} {route.path}" for route in code.routes],
            "problems": chats.mask(code.problems),
        }
    )


@routes.get("/providers")
async def providers(request: web.Request) -> web.Response:
    """An engine with one login counts as its own provider. No key is ever read."""
    chat = conversation(request)
    models, engine = list(await chat.models()), chat.engine
    if engine.has_providers:  # it lists only the models that it has a login for
        names = dict.fromkeys(model.partition("/")[0] for model in models)
        rows = {name: [model for model in models if model.startswith(f"{name}/")] for name in names}
        return web.json_response([{"id": id, "authorized": True, "models": its} for id, its in rows.items()])
    status = await login.probe(choice(machine_settings().chat, chat.status), os.environ)
    return web.json_response([{"id": engine.name, "authorized": status.logged_in, "models": models}])


@routes.get("/commands")
async def commands(request: web.Request) -> web.Response:
    return web.json_response([command._asdict() for command in await conversation(request).commands()])


@routes.get("/skills")
@routes.get("/prompt-templates")
async def listed(request: web.Request) -> web.Response:
    return web.json_response(list((await _loaded(request)).values()))


@routes.get("/skills/{name}")
@routes.get("/prompt-templates/{name}")
async def show(request: web.Request) -> web.Response:
    found = (await _loaded(request)).get(request.match_info["name"])
    if found is None:
        raise web.HTTPNotFound(text=f"There is none of that name. GET /{_kind(request)} lists them.")
    words = opening(Path(found["path"])) if found["path"] else None
    return web.json_response({**found, "text": request.app[CHATS].mask(words)})


def _kind(request: web.Request) -> str:
    return request.path.split("/")[1]


async def _loaded(request: web.Request) -> dict[str, dict[str, str]]:
    source = _SOURCES[_kind(request)]
    found = {
        c.name.removeprefix("skill:"): c for c in await conversation(request).commands() if c.source == source
    }
    return {name: {"name": name, "description": c.description, "path": c.path} for name, c in found.items()}
