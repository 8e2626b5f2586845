"""The routes that read and change the project's files."""

import os
from asyncio import timeout, to_thread
from contextlib import suppress
from pathlib import Path

from aiohttp import web
from pydantic import Field

from imp_tui.server.wire import CHATS, STALL_SECONDS, Body, body
from runtime.base.errors import UsageError
from runtime.chat.files import Files, version

_PIECE = 256 * 1024

routes = web.RouteTableDef()


class Transfer(Body):
    move: str = ""
    copy_: str = Field("", alias="copy")
    to: str


@routes.get("/files", allow_head=False)
@routes.get("/files/{path:.*}", allow_head=False)
async def read(request: web.Request) -> web.StreamResponse:
    files, name = await _files(request), request.match_info.get("path", "")
    path = await to_thread(files.find, name)
    if path.is_dir():
        return web.json_response(await to_thread(files.listing, name))
    return await _send(request, path)


@routes.put("/files/{path:.+}")
async def write(request: web.Request) -> web.Response:
    name, replaces = request.match_info["path"], request.headers.get("If-Match", "")
    tag = await to_thread((await _files(request)).write, name, await request.read(), replaces)
    return web.json_response({"path": name}, status=200 if replaces else 201, headers={"ETag": tag})


@routes.post("/files")
async def transfer(request: web.Request) -> web.Response:
    wish, files = await body(request, Transfer), await _files(request)
    if bool(wish.move) == bool(wish.copy_):
        raise UsageError('Send {"move": "a.txt", "to": "b.txt"}, or the same with "copy".')
    await to_thread(files.move if wish.move else files.copy, wish.move or wish.copy_, wish.to)
    return web.json_response({"path": wish.to}, status=201)


@routes.delete("/files/{path:.+}")
async def delete(request: web.Request) -> web.Response:
    await to_thread((await _files(request)).delete, request.match_info["path"])
    return web.Response(status=204)


async def _files(request: web.Request) -> Files:
    return await to_thread(Files, request.app[CHATS].project)


async def _send(request: web.Request, path: Path) -> web.StreamResponse:
    """Not by `FileResponse`, which would send a `.gz` beside the file, and nobody has judged that."""
    with path.open("rb") as file:
        stat = os.fstat(file.fileno())
        # Never as a page, whose scripts would run with the server's origin.
        response = web.StreamResponse(headers={"ETag": version(stat), "Accept-Ranges": "bytes"})
        response.content_type = "application/octet-stream"
        part = range(stat.st_size)
        with suppress(ValueError):  # HTTP has a Range that is not understood ignored
            if "Range" in request.headers and request.headers.get("If-Range", version(stat)) == version(stat):
                if not (part := part[request.http_range]):
                    raise web.HTTPRequestRangeNotSatisfiable(text=f"The file has only {stat.st_size} bytes.")
                response.set_status(206)
                response.headers["Content-Range"] = f"bytes {part[0]}-{part[-1]}/{stat.st_size}"
        response.content_length = left = len(part)
        file.seek(part.start)
        with suppress(ConnectionError, TimeoutError):
            await response.prepare(request)
            while piece := await to_thread(file.read, min(left, _PIECE)):
                async with timeout(STALL_SECONDS):
                    await response.write(piece)
                left -= len(piece)
    if left and request.transport:  # the client has stalled, or the file has shrunk
        request.transport.abort()
    return response
