"""The routes that list, start, stop and follow runs. Each is its own process, and outlives the server."""

import asyncio
import time
from pathlib import Path
from typing import TypeVar

from aiohttp import web

from imp_tui.server.wire import BEAT_SECONDS, CHATS, Body, Outlet, Stream, body, number
from runtime.actions import control
from runtime.actions.launch import launch
from runtime.base.errors import ImpError
from runtime.trace import queries, reader
from runtime.trace.rows import RunRow
from runtime.workflows.launch.start import prepare_run

T = TypeVar("T")
POLL_SECONDS = 0.2
PAGE = 100  # events that one client holds in memory

routes = web.RouteTableDef()


class Pulse:
    """One look at the trace serves all followers, who read their own run only when it has changed."""

    def __init__(self, db: Path) -> None:
        self._db, self._lock, self._next = db, asyncio.Lock(), 0.0
        self._seen: tuple[int, set[str]] = 0, set()

    async def look(self) -> tuple[int, set[str]]:
        """The newest event's position, and the runs that are alive."""
        async with self._lock:
            if time.monotonic() >= self._next:
                self._seen = await asyncio.to_thread(reader.read, self._db, _vital_signs())
                self._next = time.monotonic() + POLL_SECONDS
        return self._seen


PULSE = web.AppKey("pulse", Pulse)


class Start(Body):
    prompt: str = ""
    workflow: str = "build_test"
    llm: list[str] = []
    land: bool | None = None


class Stop(Body):
    now: bool = False
    reason: str = ""


async def read(request: web.Request, query: queries.Query[T]) -> T:
    try:
        return await asyncio.to_thread(reader.read, request.app[CHATS].project.db, query)
    except reader.DamagedTrace as error:
        raise web.HTTPServiceUnavailable(text=str(error)) from error


@routes.get("/runs")
async def listed(request: web.Request) -> web.Response:
    limit = min(number(request.query.get("limit", "20"), "limit"), 1000)
    return web.json_response(
        await read(request, queries.runs(limit, number(request.query.get("offset", "0"), "offset")))
    )


@routes.post("/runs")
async def start(request: web.Request) -> web.Response:
    project, wish = request.app[CHATS].project, await body(request, Start)
    run_id = await asyncio.to_thread(
        lambda: launch(prepare_run(project, wish.workflow, wish.prompt, llm=wish.llm, land=wish.land))
    )
    return web.json_response(await read(request, queries.run(run_id)), status=201)


@routes.get("/runs/{id}")
async def show(request: web.Request) -> web.Response:
    run = await _named(request)
    return web.json_response({**run, "phases": await read(request, queries.phases(run))})


@routes.post("/runs/{id}/stop")
async def stop(request: web.Request) -> web.Response:
    wish, run = await body(request, Stop), await _named(request)
    if run["status"] != "running":
        raise web.HTTPConflict(text=f"The run {run['fda_id']} is not running.")
    project = request.app[CHATS].project
    await asyncio.to_thread(control.stop, project, run["fda_id"], now=wish.now, reason=wish.reason)
    return web.json_response({"stopping": run["fda_id"]}, status=202)


@routes.get("/runs/{id}/events", allow_head=False)
async def follow(request: web.Request) -> web.StreamResponse:
    after = number(request.headers.get("Last-Event-ID") or request.query.get("after", "0"), "after")
    stream = Stream(request)
    await tell_run(request, request.match_info["id"], after, stream)
    return stream.response


async def tell_run(request: web.Request, name: str, after: int, stream: Outlet) -> None:
    run = await _named(request, name)
    run_id, db = run["fda_id"], request.app[CHATS].project.db
    seen, spoke = None, time.monotonic()
    async with stream.opened():
        while True:
            position, alive = await request.app[PULSE].look()
            if run_id not in alive:  # before the events, so that none is missed at the end
                run = await asyncio.to_thread(reader.read, db, queries.run(run_id))
            is_over = run_id not in alive and run["status"] != "running"
            while is_over or position != seen:
                events = await asyncio.to_thread(reader.read, db, queries.events(run_id, after, PAGE))
                for event in events:
                    after, spoke = event["rowid"], time.monotonic()
                    await stream.send("event", {"event": event}, after)
                if len(events) < PAGE:
                    break
            if is_over:
                await stream.send("done", {"run": run})
                break
            if time.monotonic() - spoke > BEAT_SECONDS:
                spoke = time.monotonic()
                await stream.beat()
            seen = position
            await asyncio.sleep(POLL_SECONDS)


async def _named(request: web.Request, name: str = "") -> RunRow:
    try:
        return await read(request, queries.run(name or request.match_info["id"]))
    except ImpError as error:
        raise web.HTTPNotFound(text=str(error)) from error


def _vital_signs() -> queries.Query[tuple[int, set[str]]]:
    position = yield from queries.last_position()
    return position, {run["fda_id"] for run in (yield from queries.live_runs())}
