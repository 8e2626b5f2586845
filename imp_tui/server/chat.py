"""The routes that talk to an agent. Without a `conversation`, they all mean the one named `default`."""

import asyncio
from dataclasses import asdict
from pathlib import Path

from aiohttp import web

from imp_tui.server.wire import BEAT_SECONDS, CHATS, Body, Stream, body
from runtime.base import clock
from runtime.base.errors import UsageError
from runtime.chat.conversation import Conversation
from runtime.chat.questions import ALWAYS, Answer
from runtime.chat.transcripts.lines import opening
from runtime.config.settings import Tier, machine_settings

DEFAULT = "default"
routes = web.RouteTableDef()


class Addressed(Body):
    conversation: str = ""


class Said(Addressed):
    message: str


class Chosen(Addressed):
    model: str


class Changes(Body):
    name: str | None = None
    model: str | None = None
    thinking: str | None = None
    tools: Tier | None = None
    plan_mode: bool | None = None


class Opening(Changes):
    resume: str = ""
    engine: str = ""


class Fork(Body):
    before: str | None = None


class Reply(Body):
    approve: bool | None = None
    always: bool = False
    value: str | None = None


def conversation(request: web.Request, named: str = "") -> Conversation:
    chats = request.app[CHATS]
    named = named or request.match_info.get("conversation") or request.query.get("conversation") or DEFAULT
    if named not in chats.open and named != DEFAULT:
        raise web.HTTPNotFound(text=f"No conversation {named!r} is open. POST /conversations opens one.")
    return chats.open.get(named) or chats.new(DEFAULT)


def summary(chat: Conversation) -> dict[str, object]:
    about = {"id": chat.id, "title": chat.title, "state": chat.state, **chat.status._asdict()}
    return {**about, "tools": chat.tier, "plan_mode": chat.is_planning}


@routes.post("/chat")
async def ask(request: web.Request) -> web.StreamResponse:
    said, stream = await body(request, Said), Stream(request)
    async with conversation(request, said.conversation).ask(said.message) as events, stream.opened():
        while True:
            try:
                async with asyncio.timeout(BEAT_SECONDS):
                    event = await anext(events, None)
            except TimeoutError:
                await stream.beat()
                continue
            if event is None:
                break
            await stream.send(*event)
    return stream.response


@routes.post("/chat/steer")
async def steer(request: web.Request) -> web.Response:
    said = await body(request, Said)
    chat = conversation(request, said.conversation)
    if not chat.is_busy:
        raise web.HTTPConflict(text="No turn is on, so there is nothing to steer. POST /chat instead.")
    await chat.send(said.message)
    return web.json_response({"queued": True}, status=202)


@routes.post("/chat/abort")
async def abort(request: web.Request) -> web.Response:
    chat = conversation(request, (await body(request, Addressed)).conversation)
    return web.json_response({"aborted": chat.is_busy, "unread": await chat.abort()})


@routes.get("/conversations")
async def list_open(request: web.Request) -> web.Response:
    return web.json_response([summary(chat) for chat in request.app[CHATS].open.values()])


@routes.post("/conversations")
async def open_one(request: web.Request) -> web.Response:
    chats, wish = request.app[CHATS], await body(request, Opening)
    known = set(chats.open)
    chat = await chats.resume(wish.resume) if wish.resume else chats.new(engine=wish.engine)
    try:
        await _change(chat, wish)
    except BaseException:
        if chat.id not in known:  # its id would never reach the client
            await chats.close(chat)
        raise
    return web.json_response(summary(chat), status=201)


@routes.get("/conversations/{conversation}")
async def show(request: web.Request) -> web.Response:
    chat = conversation(request)
    return web.json_response({**summary(chat), "entries": [entry._asdict() for entry in chat.entries]})


@routes.patch("/conversations/{conversation}")
async def change(request: web.Request) -> web.Response:
    wish, chat = await body(request, Changes), conversation(request)
    await _change(chat, wish)
    return web.json_response(summary(chat))


@routes.delete("/conversations/{conversation}")
async def close(request: web.Request) -> web.Response:
    await request.app[CHATS].close(conversation(request))
    return web.Response(status=204)


@routes.get("/conversations/{conversation}/fork")
async def fork_points(request: web.Request) -> web.Response:
    points = await conversation(request).fork_points()
    return web.json_response([{"id": entry, "text": words} for entry, words in points.items()])


@routes.post("/conversations/{conversation}/fork")
async def fork(request: web.Request) -> web.Response:
    before = (await body(request, Fork)).before
    chat, _ = await request.app[CHATS].fork(conversation(request), before)
    return web.json_response(summary(chat), status=201)


@routes.get("/sessions")
async def sessions(request: web.Request) -> web.Response:
    saved = await request.app[CHATS].saved()
    return web.json_response(
        [
            {"id": s.id, "title": s.title, "engine": s.origin, "modified": clock.stamp(s.modified)}
            for s in saved
        ]
    )


@routes.get("/models")
async def models(request: web.Request) -> web.Response:
    chat = conversation(request)
    known = (await chat.models()).items()
    return web.json_response(
        [{"id": m, "window": size, "current": m == chat.status.model} for m, size in known]
    )


@routes.post("/model")
async def set_model(request: web.Request) -> web.Response:
    chosen = await body(request, Chosen)
    chat = conversation(request, chosen.conversation)
    await chat.set_model(chosen.model)
    return web.json_response(summary(chat))


@routes.get("/commands")
async def commands(request: web.Request) -> web.Response:
    return web.json_response([command._asdict() for command in await conversation(request).commands()])


@routes.get("/skills")
async def skills(request: web.Request) -> web.Response:
    return web.json_response(list((await _skills(request)).values()))


@routes.get("/skills/{name}")
async def skill(request: web.Request) -> web.Response:
    found = (await _skills(request)).get(request.match_info["name"])
    if found is None:
        raise web.HTTPNotFound(text="There is no such skill. GET /skills lists them.")
    return web.json_response({**found, "text": request.app[CHATS].mask.text(opening(Path(found["path"])))})


@routes.get("/approvals")
async def approvals(request: web.Request) -> web.Response:
    chats = request.app[CHATS].open.values()
    return web.json_response(
        [{**asdict(q), "conversation": chat.id} for chat in chats for q in chat.questions]
    )


@routes.get("/approvals/rules")
async def rules(request: web.Request) -> web.Response:
    return web.json_response(machine_settings().chat.rules.model_dump())


@routes.post("/approvals/{id}")
async def answer(request: web.Request) -> web.Response:
    reply = await body(request, Reply)
    if (reply.approve is None) == (reply.value is None):
        raise UsageError(
            'Send {"approve": true} or {"approve": false}; or {"value": "…"} for a choice or a text.'
        )
    given: Answer = ALWAYS if reply.approve and reply.always else reply.approve
    given = reply.value if given is None else given
    if not any(chat.answer(request.match_info["id"], given) for chat in request.app[CHATS].open.values()):
        raise web.HTTPNotFound(
            text="That question does not wait for an answer. GET /approvals lists those that do."
        )
    return web.json_response({"answered": True})


async def _change(chat: Conversation, wish: Changes) -> None:
    chat.restrict(wish.tools, wish.plan_mode)
    for value, apply in (
        (wish.model, chat.set_model),
        (wish.thinking, chat.set_thinking),
        (wish.name, chat.rename),
    ):
        if value is not None:
            await apply(value)


async def _skills(request: web.Request) -> dict[str, dict[str, str]]:
    found = {
        c.name.removeprefix("skill:"): c
        for c in await conversation(request).commands()
        if c.source == "skill"
    }
    return {name: {"name": name, "description": c.description, "path": c.path} for name, c in found.items()}
