"""Whether the server lives, whether it can work, and its figures in Prometheus's text format."""

import asyncio
from collections import Counter
from collections.abc import Callable

import psutil
from aiohttp import web

from imp_tui.server.runs import read
from imp_tui.server.wire import CHATS, STREAMS
from runtime.base.errors import ImpError
from runtime.chat.launch import program
from runtime.config.settings import machine_settings, project_settings
from runtime.trace import queries, reader

REQUESTS = web.AppKey("requests", Counter[tuple[str, int]])
routes = web.RouteTableDef()


async def count(request: web.Request, response: web.StreamResponse) -> None:
    """By the route's pattern, so that no client can make up labels."""
    resource = request.match_info.route.resource
    request.app[REQUESTS][resource.canonical if resource else "unknown", response.status] += 1


@routes.get("/health")
async def alive(request: web.Request) -> web.Response:
    return web.json_response({"ok": True})


@routes.get("/health/ready")
async def ready(request: web.Request) -> web.Response:
    """It starts no engine and calls no model."""
    project = request.app[CHATS].project
    checks: dict[str, Callable[[], object]] = {
        "pi": program,  # the chat's engine, under the key that 0.1 gave it
        "settings": machine_settings,
        "roster": lambda: project_settings(project),
        "trace": lambda: reader.read(project.db, queries.last_position()),
    }
    found = {name: await asyncio.to_thread(_outcome, check) for name, check in checks.items()}
    is_ready = set(found.values()) == {"ok"}
    return web.json_response({"ok": is_ready, "checks": found}, status=200 if is_ready else 503)


@routes.get("/metrics")
async def metrics(request: web.Request) -> web.Response:
    chats, process = request.app[CHATS].open.values(), psutil.Process()
    totals, live = await read(request, queries.totals()), await read(request, queries.live_runs())
    gauges = {
        "imp_streams": ("Open event streams", len(request.app[STREAMS])),
        "imp_conversations": ("Open conversations", len(chats)),
        "imp_conversations_busy": ("Conversations in a turn", sum(chat.is_busy for chat in chats)),
        "imp_pi_processes": ("Conversations whose engine is running", sum(chat.is_awake for chat in chats)),
        "imp_approvals_pending": ("Questions that wait", sum(len(chat.questions) for chat in chats)),
        "imp_chat_tokens": ("Tokens of the open conversations", sum(chat.status.tokens for chat in chats)),
        "imp_chat_cost_dollars": ("Cost of the open conversations", sum(chat.status.cost for chat in chats)),
        "imp_runs": ("Runs in the trace", totals["runs"]),
        "imp_runs_accepted": ("Runs that were accepted", totals["accepted"]),
        "imp_runs_live": ("Runs under way", len(live)),
        "imp_run_tokens": ("Tokens of all runs", totals["tokens"]),
        "imp_run_cost_dollars": ("Cost of all runs", totals["cost"]),
        "process_resident_memory_bytes": ("The server's resident memory", process.memory_info().rss),
        "process_start_time_seconds": ("When the server started", process.create_time()),
    }
    lines = []
    for name, (meaning, value) in gauges.items():
        lines += [f"# HELP {name} {meaning}", f"# TYPE {name} gauge", f"{name} {value}"]
    name = "imp_http_requests_total"
    lines += [f"# HELP {name} Requests by route and status", f"# TYPE {name} counter"]
    for (route, status), number in sorted(request.app[REQUESTS].items()):
        lines.append(f'{name}{{route="{route}",status="{status}"}} {number}')
    kind = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
    return web.Response(body="\n".join([*lines, ""]).encode(), headers=kind)


def _outcome(check: Callable[[], object]) -> str:
    try:
        check()
    except (ImpError, OSError) as error:
        return str(error)
    return "ok"
