"""A session with an ACP agent, whose process stays between prompts."""

import asyncio
import json
from collections.abc import AsyncGenerator, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import acp
from acp import schema
from acp.client.connection import ClientSideConnection
from pydantic import ValidationError

from runtime.base.files import write_private
from runtime.base.text import duration, listing, printable
from runtime.engines import billing, state
from runtime.engines.acp.agents import AcpAgent
from runtime.engines.acp.link import Link
from runtime.engines.acp.updates import Updates
from runtime.engines.adapter import as_text
from runtime.engines.catalog import ENGINES, locate, nearest, program_name
from runtime.engines.events import Answer, EngineFailure, Event, Request, SessionStarted, Spawned
from runtime.engines.failures import classify
from runtime.engines.fields import Json
from runtime.engines.session import Command, Interrupted, Session

_AUTH_REQUIRED = -32000
_TICK = 0.1
_CANCEL_SECONDS = 10  # an agent that has not stopped by then is ended


class _Failed(Exception):
    def __init__(self, failure: EngineFailure) -> None:
        self.failure = failure


class AcpSession(Session):
    _agent: ClientSideConnection

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._row = cast(AcpAgent, ENGINES[request.target.engine])
        self._running = AsyncExitStack()
        self._opening = asyncio.Lock()
        self._link: Link | None = None
        self._id = ""
        self._can_resume = self._knows_system = False
        self._models: dict[str, int] = {}

    async def turn(self, text: str, schema: Mapping[str, Any] | None) -> AsyncGenerator[Event, None]:
        if self._link and self._link.has_ended:
            await self.close()
        work = asyncio.create_task(self._prompt(text))
        is_whole, cancelled_for = False, None
        try:
            while not work.done() or (self._link and not self._link.events.empty()):
                if not (link := self._link):
                    await asyncio.wait([work], timeout=_TICK)
                    continue
                # Only a session in which the model has answered holds anything to resume.
                if link.updates.has_begun and self._can_resume and self.request.session != self._id:
                    yield SessionStarted(self._id)
                if not link.events.empty():
                    yield link.events.get_nowait()
                    link.events.task_done()
                else:
                    await asyncio.wait([work], timeout=_TICK)
                    if (
                        cancelled_for is not None
                        and (cancelled_for := cancelled_for + _TICK) > _CANCEL_SECONDS
                    ):
                        raise Interrupted
                    if 0 < (most := self.request.timeouts.silent) <= link.silence:
                        await self.close()
                        yield EngineFailure("stall", f"It wrote nothing for {duration(most)} and was ended.")
                        return
                if self.interrupt.is_set() and cancelled_for is None and not work.done():
                    if not link.is_prompted:
                        raise Interrupted
                    cancelled_for = 0.0
                    with suppress(ConnectionError):
                        await self._agent.cancel(session_id=self._id)
                    link.withdraw_questions()
            outcome = work.result()
            is_whole = isinstance(outcome, Answer) or cancelled_for is not None
        finally:
            work.cancel()
            if not is_whole:
                await self.close()
        if cancelled_for is not None:
            raise Interrupted
        yield outcome

    async def close(self) -> None:
        self._link, self._id = None, ""
        await self._running.aclose()

    async def commands(self) -> list[Command]:
        await self._try_open()
        return self._link.commands if self._link else []

    async def models(self) -> dict[str, int]:
        await self._try_open()
        return self._models

    async def _try_open(self) -> None:
        try:
            async with asyncio.timeout(60):
                await self._open()
        except (_Failed, acp.RequestError, OSError, ValueError):  # the first prompt tells why
            await self.close()

    async def _prompt(self, text: str) -> Answer | EngineFailure:
        try:
            outcome = await self._ask(await self._open(), text)
        except _Failed as failed:
            outcome = failed.failure
        except acp.RequestError as error:
            data = Json(error.data)  # some give the cause only here
            details = [data.text, *(part.text for _, part in data.items())]
            outcome = classify("\n".join(filter(None, [str(error), *details])))
            if error.code == _AUTH_REQUIRED and outcome.kind == "crash":
                outcome = replace(outcome, kind="login")
        except ValidationError as error:
            outcome = EngineFailure("crash", f"Its answer is not ACP: {error}")
        except ConnectionError:
            outcome = await self._why_it_ended()
        if isinstance(outcome, EngineFailure) and outcome.kind == "login":
            fix = billing.login_fix(self.request.target, self.request.env)
            return replace(outcome, message=f"{outcome.message}\n{fix}")
        return outcome

    async def _ask(self, link: Link, text: str) -> Answer | EngineFailure:
        text = text if self.request.approve else as_text(text)  # a person may well mean the command
        if not self._knows_system:
            text = "\n\n".join(filter(None, [self.request.system, text]))
        link.updates.begin()
        link.is_prompted, link.reply, self._knows_system = True, Json(), True
        try:
            prompt = schema.TextContentBlock(type="text", text=text)
            reason = (await self._agent.prompt(session_id=self._id, prompt=[prompt])).stop_reason
        finally:
            link.is_prompted = False
            for event in link.updates.end(link.reply):
                link.events.put_nowait(event)
        return link.updates.outcome(reason)

    async def _why_it_ended(self) -> EngineFailure:
        if not (link := self._link):
            return EngineFailure("crash", "The session was closed.")
        code, said = await link.child.wait(), printable("\n".join(link.stderr)[-3000:]).strip()
        if code == 127:  # found, but its interpreter was not
            return EngineFailure("missing", f"It could not start: {said}\n{self._row.install_hint}")
        return classify(f"It exited with code {code} and no result.\n{said}")

    async def _open(self) -> Link:
        async with self._opening:
            if not (self._link and self._id):
                await self._start_session(await self._spawn())
            assert self._link
            return self._link

    async def _spawn(self) -> Link:
        request, row, target = self.request, self._row, self.request.target
        if not (program := locate(target, request.env, request.cwd)):
            name = program_name(target, request.env)
            raise _Failed(EngineFailure("missing", f"The program `{name}` was not found. {row.install_hint}"))
        argv, env = [program, *row.args, *target.command[1:]], billing.environment(target, request.env)
        env |= row.asking if request.approve else {}
        env |= row.mcp_wait if request.mcp else {}
        env |= row.distrust if request.trusts is False else {}
        if target.model and row.model_by.startswith("-"):
            argv += [row.model_by, target.model]
        elif target.model and row.model_by:
            env[row.model_by] = target.model
        try:
            if request.mcp and row.mcp_flag:
                argv += [row.mcp_flag, f"@{_mcp_file(request)}"]
            executor = replace(request.executor, env=env).with_rules(state.sandbox_rules(row.name, env))
            child = await self._running.enter_async_context(executor.spawn(argv, stdin=None))
        except (OSError, ValueError) as error:  # ValueError: a NUL in an argument
            raise _Failed(EngineFailure("crash", f"{program} could not be started: {error}")) from None
        self._link = link = Link(child, Updates(row, request), request.approve)
        link.events.put_nowait(Spawned(child.pid, program))
        self._agent = ClientSideConnection(cast(acp.Client, link), link)
        self._running.push_async_callback(self._agent.close)
        return link

    async def _start_session(self, link: Link) -> None:
        request, agent = self.request, self._agent
        imp = schema.Implementation(name="imp", version=version("imp-tui"))
        hello = await agent.initialize(protocol_version=acp.PROTOCOL_VERSION, client_info=imp)
        self._can_resume = bool(hello.agent_capabilities and hello.agent_capabilities.load_session)
        servers: list[Any] = [
            schema.McpServerStdio(
                name=server.name,
                command=server.command[0],
                args=list(server.command[1:]),
                env=[schema.EnvVariable(name=name, value=value) for name, value in server.env.items()],
            )
            for server in (() if self._row.mcp_flag else request.mcp)
        ]
        cwd = str(request.executor.seen_cwd)
        if session := request.session:
            await agent.load_session(cwd=cwd, session_id=session, mcp_servers=servers)
        else:
            session = (await agent.new_session(cwd=cwd, mcp_servers=servers)).session_id
        self._knows_system = bool(request.session)
        await self._choose_model(link, session)
        # The levels on offer go by the model, so they are read from the latest reply.
        option, levels = _option(link.reply, "thought_level")
        if level := nearest(tuple(each for each in self._row.levels if each in levels), request.target.level):
            await agent.set_config_option(config_id=option["id"].text, session_id=session, value=level)
        self._id = session

    async def _choose_model(self, link: Link, session: str) -> None:
        wanted, (option, offered) = self.request.target.model, _option(link.reply, "model")
        current = option["currentValue"].text
        self._models = dict.fromkeys(offered.values() if self._row.model_by else offered, 0)
        link.updates.model = wanted or offered.get(current, "")
        if not wanted or self._row.model_by:
            return
        value = next((value for value, name in offered.items() if wanted in (value, name)), None)
        if value is None:
            has = f"It has {listing(list(offered), 12)}." if offered else "It offers no choice of models."
            raise _Failed(classify(f"Unknown model {wanted}. {has}"))
        if value != current:
            await self._agent.set_config_option(config_id=option["id"].text, session_id=session, value=value)


def _mcp_file(request: Request) -> Path:
    servers = {
        each.name: {"command": each.command[0], "args": each.command[1:], "env": {**each.env}, "tools": ["*"]}
        for each in request.mcp
    }
    write_private(path := request.folder.absolute() / "mcp.json", json.dumps({"mcpServers": servers}))
    return path


def _option(reply: Json, category: str) -> tuple[Json, dict[str, str]]:
    """A session's option, and the name of each of its values. They may come in groups."""
    option = next((each for each in reply["configOptions"] if each["category"].text == category), Json())
    choices = [choice for entry in option["options"] for choice in (entry["options"] or [entry])]
    return option, {choice["value"].text: choice["name"].text for choice in choices}
