"""Requests into typed values, errors into JSON, and events into a stream."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from typing import Protocol, TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ConfigDict, ValidationError

from imp_tui.server.auth import TOO_LARGE
from runtime.base.errors import ImpError, UsageError
from runtime.chat.conversation import Busy
from runtime.chat.conversations import Conversations, Full
from runtime.chat.files import Conflict, Guarded, Missing
from runtime.chat.tools.own import Crash
from runtime.engines.session import EngineError

JSON_ADVICE = "Send a JSON object; its keys are"
CHATS = web.AppKey("chats", Conversations)
STREAMS = web.AppKey("streams", set[object])
MOST_STREAMS = 200
STALL_SECONDS = 30  # that a client may leave its stream unread
BEAT_SECONDS = 15

_STATUS = {
    Guarded: 403,
    Missing: 404,
    Busy: 409,
    Conflict: 409,
    Full: 429,
    Crash: 500,
    EngineError: 503,
    ImpError: 400,
    OSError: 500,
}


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


B = TypeVar("B", bound=BaseModel)


async def body(request: web.Request, shape: type[B]) -> B:
    """JSON whatever the Content-Type, since `curl -d` names another. No body reads as `{}`."""
    content = (await request.read()).removeprefix(b"\xef\xbb\xbf").strip() or b"{}"
    with checked(shape):
        return shape.model_validate_json(content)


@contextmanager
def checked(shape: type[BaseModel], before_keys: str = JSON_ADVICE) -> Iterator[None]:
    """Turns pydantic's complaint into a sentence."""
    try:
        yield
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = f"`{'.'.join(map(str, first['loc']))}`" if first["loc"] else "The body"
        keys = ", ".join(field.alias or name for name, field in shape.model_fields.items())
        advice = f" {before_keys} {keys}." * bool(keys)
        raise UsageError(f"{place}: {first['msg']}.{advice}") from None


def number(words: str, name: str) -> int:
    if not (words.isascii() and words.isdigit() and len(words) < 16):
        raise UsageError(f"`{name}` takes a whole number.")
    return int(words)


def status_of(error: ImpError | OSError) -> int:
    return next(code for kind, code in _STATUS.items() if isinstance(error, kind))


def check_room(request: web.Request) -> None:
    if len(request.app[STREAMS]) >= MOST_STREAMS:
        raise web.HTTPTooManyRequests(text=f"{MOST_STREAMS} streams are open, the limit. Close one.")


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    headers = {}
    try:
        return await handler(request)
    except web.HTTPException as error:
        status, said = error.status, TOO_LARGE if error.status == 413 else error.text or error.reason
        headers = {
            name: error.headers[name]
            for name in ("WWW-Authenticate", "Allow", "Location")
            if name in error.headers
        }
        if error is request.match_info.http_exception:
            said = f"There is no route {request.method} {request.path}. `imp serve --help` lists them."
    except (ImpError, OSError) as error:
        status, said = status_of(error), str(error)
    return web.json_response({"error": request.app[CHATS].mask.text(said)}, status=status, headers=headers)


class Outlet(Protocol):
    """Where the events of a turn or a run go: a response of their own, or a WebSocket."""

    def opened(self) -> AbstractAsyncContextManager[None]: ...

    async def send(self, kind: str, data: dict[str, object], id: int | None = None) -> None: ...

    async def beat(self) -> None: ...


class Stream:
    """Server-sent events, or with `?format=jsonl` one object a line."""

    def __init__(self, request: web.Request) -> None:
        form = request.query.get("format", "sse")
        if form not in ("sse", "jsonl"):
            raise UsageError("`format` is sse or jsonl.")
        check_room(request)
        self._request, self._is_sse = request, form == "sse"
        self.response = web.StreamResponse(headers={"X-Accel-Buffering": "no"})  # for a proxy in between
        self.response.content_type = "text/event-stream" if self._is_sse else "application/x-ndjson"

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        """From here on, an error is an event. A client that has stalled or gone is cut off."""
        streams = self._request.app[STREAMS]
        streams.add(self)
        try:
            await self.response.prepare(self._request)
            try:
                yield
            except ImpError as error:
                await self.send("error", {"message": str(error)})
        except (ConnectionError, TimeoutError):
            if self._request.transport:
                self._request.transport.abort()
        finally:
            streams.remove(self)

    async def send(self, kind: str, data: dict[str, object], id: int | None = None) -> None:
        if self._is_sse:
            await self._write(
                f"id: {id}\n" * (id is not None) + f"event: {kind}\ndata: {json.dumps(data)}\n\n"
            )
        else:
            await self._write(json.dumps({"type": kind, **data}) + "\n")

    async def beat(self) -> None:
        """So that a proxy keeps a quiet stream open."""
        if self._is_sse:
            await self._write(":\n\n")

    async def _write(self, frame: str) -> None:
        async with asyncio.timeout(STALL_SECONDS):
            await self.response.write(frame.encode())
