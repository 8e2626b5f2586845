"""The routes for the project's documents and the user's notes: what `imp mcp` gives an agent."""

from asyncio import to_thread

from aiohttp import web

from imp_tui.server.wire import CHATS, Body, body, number
from runtime.base.errors import UsageError
from runtime.chat.knowledge import documents, memory, search

routes = web.RouteTableDef()


class Note(Body):
    text: str


@routes.get("/knowledge")
async def listed(request: web.Request) -> web.Response:
    return web.json_response(sorted(await to_thread(documents.listed, request.app[CHATS].project)))


@routes.get("/knowledge/search")
async def find(request: web.Request) -> web.Response:
    words, limit = request.query.get("q", ""), number(request.query.get("limit", "8"), "limit")
    if not words.strip():
        raise UsageError("Give the words to look for, as in /knowledge/search?q=export.")
    hits = await to_thread(search.search, request.app[CHATS].project, words, limit)
    return web.json_response([hit._asdict() for hit in hits])


@routes.get("/knowledge/{path:.+}")
async def read(request: web.Request) -> web.Response:
    project, path = request.app[CHATS].project, request.match_info["path"]
    if path not in await to_thread(documents.listed, project):
        raise web.HTTPNotFound(text="That is not one of the project's documents. GET /knowledge lists them.")
    return web.json_response({"path": path, "text": await to_thread(search.read, project, path)})


@routes.get("/memory")
async def recall(request: web.Request) -> web.Response:
    words, limit = request.query.get("q", ""), number(request.query.get("limit", "20"), "limit")
    notes = await to_thread(memory.recall, request.app[CHATS].project, words, limit)
    return web.json_response([note._asdict() for note in notes])


@routes.post("/memory")
async def remember(request: web.Request) -> web.Response:
    note = await to_thread(memory.remember, request.app[CHATS].project, (await body(request, Note)).text)
    return web.json_response(note._asdict(), status=201)


@routes.delete("/memory/{id}")
async def forget(request: web.Request) -> web.Response:
    if not await to_thread(memory.forget, request.app[CHATS].project, number(request.match_info["id"], "id")):
        raise web.HTTPNotFound(text="There is no such note. GET /memory lists them.")
    return web.Response(status=204)
