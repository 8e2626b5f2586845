"""Chats and runs over one WebSocket. Each command does what its HTTP route does."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, Literal

from aiohttp import WSMsgType, web
from pydantic import BaseModel, ConfigDict, Field

from imp_tui.server import chat, runs
from imp_tui.server.auth import LARGEST_BODY, PROTOCOL
from imp_tui.server.wire import (
    BEAT_SECONDS,
    CHATS,
    STALL_SECONDS,
    STREAMS,
    B,
    Body,
    check_room,
    checked,
    status_of,
)
from runtime.base.errors import ImpError

MOST_COMMANDS = 64  # under way on one socket

routes = web.RouteTableDef()


class Command(BaseModel):
    model_config = ConfigDict(extra="allow", strict=True)

    type: Literal["chat", "steer", "abort", "answer", "follow"]
    ref: str | int | None = None  # the client's own mark, which each frame in answer has too


class Answer(chat.Reply):
    id: str


class Follow(Body):
    run: Annotated[str, Field(min_length=1)]
    after: Annotated[int, Field(ge=0, lt=10**15)] = 0


@dataclass
class Frames:
    """The answer to one command."""

    request: web.Request
    socket: web.WebSocketResponse
    ref: str | int | None = None

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        self.request.app[STREAMS].add(mark := object())
        try:
            yield
        finally:
            self.request.app[STREAMS].remove(mark)

    async def send(self, kind: str, data: dict[str, object], id: int | None = None) -> None:
        """A client that has stalled or gone is cut off, and that ends all its commands."""
        try:
            async with asyncio.timeout(STALL_SECONDS):
                await self.socket.send_json({"type": kind, "ref": self.ref, **data})
        except (ConnectionError, TimeoutError):
            if self.request.transport:
                self.request.transport.abort()

    async def beat(self) -> None:
        """The socket has its own pings."""

    async def refuse(self, status: int, message: str) -> None:
        await self.send("refused", {"status": status, "message": self.request.app[CHATS].mask.text(message)})


@routes.get("/ws", allow_head=False)
async def connect(request: web.Request) -> web.WebSocketResponse:
    socket = web.WebSocketResponse(
        protocols=[PROTOCOL],
        heartbeat=BEAT_SECONDS + STALL_SECONDS,
        max_msg_size=LARGEST_BODY,
        compress=False,
    )
    check_room(request)
    await socket.prepare(request)
    tasks: set[asyncio.Task[None]] = set()
    try:
        async with Frames(request, socket).opened():
            async for message in socket:
                if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    task = asyncio.create_task(_obey(message.data, Frames(request, socket), len(tasks)))
                    tasks.add(task)
                    task.add_done_callback(tasks.discard)
                    await asyncio.sleep(0)  # a refusal is sent before more is read
    finally:
        for task in tasks:  # which aborts their turns
            task.cancel()
    return socket


async def _obey(frame: str | bytes, frames: Frames, others: int) -> None:
    try:
        with checked(Command):
            command = Command.model_validate_json(frame)
        frames.ref = command.ref
        if others >= MOST_COMMANDS:
            raise web.HTTPTooManyRequests(text=f"{MOST_COMMANDS} commands are under way. Wait for one.")
        await _carry_out(command, frames)
    except web.HTTPException as error:
        await frames.refuse(error.status, error.text or error.reason)
    except (ImpError, OSError) as error:
        await frames.refuse(status_of(error), str(error))
    except Exception as error:  # or the client would wait for ever
        await frames.refuse(500, f"imp itself failed: {error!r}")
        raise


async def _carry_out(command: Command, frames: Frames) -> None:
    request = frames.request
    match command.type:
        case "chat":
            check_room(request)
            await chat.tell_turn(request, _rest(command, chat.Said), frames)
        case "follow":
            check_room(request)
            follow = _rest(command, Follow)
            await runs.tell_run(request, follow.run, follow.after, frames)
        case "steer":
            await frames.send("ok", await chat.steer_turn(request, _rest(command, chat.Said)))
        case "abort":
            await frames.send("ok", await chat.abort_turn(request, _rest(command, chat.Addressed)))
        case "answer":
            answer = _rest(command, Answer)
            await frames.send("ok", chat.answer_question(request, answer.id, answer))


def _rest(command: Command, shape: type[B]) -> B:
    with checked(shape):
        return shape.model_validate(command.model_extra)
