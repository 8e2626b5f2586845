"""The routes that talk to an agent. Without a `conversation`, they all mean the one named `default`."""

import asyncio
from dataclasses import asdict

from aiohttp import web

from imp_tui.server.wire import BEAT_SECONDS, CHATS, Body, Outlet, Stream, body
from runtime.base import clock
from runtime.base.errors import UsageError
from runtime.chat.conversation import Conversation
from runtime.chat.questions import ALWAYS, Answer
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


async def tell_turn(request: web.Request, said: Said, outlet: Outlet) -> None:
    async with conversation(request, said.conversation).ask(said.message) as events, outlet.opened():
        while True:
            try:
                async with asyncio.timeout(BEAT_SECONDS):
                    event = await anext(events, None)
            except TimeoutError:
                await outlet.beat()
                continue
            if event is None:
                break
            await outlet.send(*event)


async def steer_turn(request: web.Request, said: Said) -> dict[str, object]:
    chat = conversation(request, said.conversation)
    if not chat.is_busy:
        raise web.HTTPConflict(text="No turn is on, so there is nothing to steer. Begin one instead.")
    await chat.send(said.message)
    return {"queued": True}


async def abort_turn(request: web.Request, addressed: Addressed) -> dict[str, object]:
    chat = conversation(request, addressed.conversation)
    return {"aborted": chat.is_busy, "unread": await chat.abort()}


def answer_question(request: web.Request, question: str, reply: Reply) -> dict[str, object]:
    if (reply.approve is None) == (reply.value is None):
        raise UsageError(
            'Send {"approve": true} or {"approve": false}; or {"value": "…"} for a choice or a text.'
        )
    given: Answer = ALWAYS if reply.approve and reply.always else reply.approve
    given = reply.value if given is None else given
    if not any(chat.answer(question, given) for chat in request.app[CHATS].open.values()):
        raise web.HTTPNotFound(
            text="That question does not wait for an answer. GET /approvals lists those that do."
        )
    return {"answered": True}


@routes.post("/chat")
async def ask(request: web.Request) -> web.StreamResponse:
    said, stream = await body(request, Said), Stream(request)
    await tell_turn(request, said, stream)
    return stream.response


@routes.post("/chat/steer")
async def steer(request: web.Request) -> web.Response:
    return web.json_response(await steer_turn(request, await body(request, Said)), status=202)


@routes.post("/chat/abort")
async def abort(request: web.Request) -> web.Response:
    return web.json_response(await abort_turn(request, await body(request, Addressed)))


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
    return web.json_response(answer_question(request, request.match_info["id"], await body(request, Reply)))


async def _change(chat: Conversation, wish: Changes) -> None:
    chat.restrict(wish.tools, wish.plan_mode)
    for value, apply in (
        (wish.model, chat.set_model),
        (wish.thinking, chat.set_thinking),
        (wish.name, chat.rename),
    ):
        if value is not None:
            await apply(value)
