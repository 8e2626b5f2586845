"""The routes for the databases that the settings name: what `query_database` gives an agent."""

import asyncio

from aiohttp import web

from imp_tui.server.wire import CHATS, Body, body
from runtime.base.errors import ImpError
from runtime.chat.tools import databases

routes = web.RouteTableDef()


class Query(Body):
    sql: str
    database: str = ""


@routes.get("/db")
async def listed(request: web.Request) -> web.Response:
    chats = request.app[CHATS]

    async def state(name: str, kind: str) -> dict[str, object]:
        try:
            await databases.query(chats.project, "SELECT 1", name)
        except ImpError as error:
            return {"name": name, "kind": kind, "ok": False, "problem": chats.mask.text(str(error))}
        return {"name": name, "kind": kind, "ok": True, "problem": None}

    named = databases.named(chats.project).items()
    return web.json_response(await asyncio.gather(*(state(name, each.kind) for name, each in named)))


@routes.post("/db/query")
async def query(request: web.Request) -> web.Response:
    asked = await body(request, Query)
    return web.json_response(await databases.query(request.app[CHATS].project, asked.sql, asked.database))
