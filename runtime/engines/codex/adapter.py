"""`codex exec`. Only `turn.completed` and `turn.failed` decide; its `error` events are notices."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from runtime.base.processes.caches import cache_rules
from runtime.engines.adapter import Adapter, Launch, option, tool_start, usage_of, with_system
from runtime.engines.catalog import clamp, nearest
from runtime.engines.codex import home as codex_home
from runtime.engines.events import (
    Answer,
    Context,
    EngineFailure,
    Event,
    Notice,
    Request,
    ToolEnd,
    ToolStart,
    Usage,
)
from runtime.engines.failures import classify
from runtime.engines.fields import Json

_COUNTS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_LONGEST_ARGUMENT = 60_000  # bytes; Linux refuses one of 128 KiB


class Codex(Adapter):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._file: codex_home.SessionFile | None = None
        self._text = ""
        self._error = ""
        self._started: set[str] = set()

    async def launch(self, program: str) -> Launch:
        request = self.request
        args = ["exec", "--json", *self._sandbox(), "-c", 'approval_policy="never"']
        args += ["-c", "allow_login_shell=false"]  # a login shell would reset PATH
        args += option("-m", request.target.model)
        if level := await self._level(program):
            args += ["-c", f'model_reasoning_effort="{level}"']
        # A JSON string is a TOML string, except that TOML also wants DEL escaped.
        system = (
            json.dumps(request.system, ensure_ascii=False).replace("\x7f", r"\u007f").encode(errors="replace")
        )
        fits = len(system) <= _LONGEST_ARGUMENT
        if request.system and fits:
            args += ["-c", f"developer_instructions={system.decode()}"]
        if request.schema:
            args += ["--output-schema", self.save("schema.json", json.dumps(request.schema))]
        args += [*option("resume", request.session), "-"]
        return Launch(args, request.prompt if fits else with_system(request))

    def _sandbox(self) -> list[str]:
        """codex's own cannot start inside most others, and then fails each command in silence."""
        env = self.request.env
        is_off = codex_home.settings(env)["sandbox_mode"].text == "danger-full-access"  # by the user
        if self.request.executor.sandbox or is_off:
            return ["-s", "danger-full-access"]
        args = ["-s", "workspace-write", "-c", "sandbox_workspace_write.network_access=true"]
        for rule in cache_rules(env):
            if rule.access == "write":
                args += ["--add-dir", str(rule.path)]
        return args

    async def _level(self, program: str) -> str:
        """codex sends a level unchecked, and not every model has those above xhigh."""
        request = self.request
        level = clamp("codex", request.target.level)
        if level in ("max", "ultra"):
            argv = [program, "debug", "models", "--bundled"]
            listed = await request.executor.capture(argv, 10)
            name = request.target.model or codex_home.settings(request.env)["model"].text
            for model in Json.parse(listed.stdout)["models"]:
                if model["slug"].text == name:
                    return nearest(
                        tuple(rung["effort"].text for rung in model["supported_reasoning_levels"]), level
                    )
        return level

    def read(self, line: str) -> Iterator[Event]:
        event = Json.parse(line)
        match kind := event["type"].text:
            case "thread.started" if thread := event["thread_id"].text:
                asked = self.request.session
                if asked and asked != thread and not _UUID.fullmatch(asked):  # codex has started afresh
                    yield EngineFailure(
                        "crash", f"The session {asked} cannot be resumed: codex does not know it."
                    )
                self._file = codex_home.SessionFile(self.request.env, thread)
                yield from self.session(thread)
            case "item.started" | "item.completed":
                yield from self._item(event["item"], done=kind == "item.completed")
            case "error" if event["message"].text.startswith("Reconnecting"):
                yield self.retry(event["message"].text)
            case "error":
                self._error = event["message"].text
                yield Notice(self._error)
            case "turn.completed":
                yield from self._total(event["usage"])
                self.outcome, self.settled = Answer(self._text), True
            case "turn.failed":
                self.outcome, self.settled = classify(event["error"]["message"].text or self._error), True

    def poll(self) -> Iterator[Event]:
        """The stream has no usage before the turn's end, and no context at all. The session file has both."""
        context = None
        for row in self._file.new_rows(b"token_usage") if self._file else ():
            info = row["payload"]["info"]
            for spend in self._total(row["payload"]["thread_token_usage"] or info["total_token_usage"]):
                self.retries.clear()
                yield spend
            if tokens := info["last_token_usage"]["total_tokens"].count:
                context = Context(tokens, info["model_context_window"].count)
        if context:
            yield context

    def exited(self, code: int, stderr: str) -> Answer | EngineFailure | None:
        return self.outcome or (classify(self._error) if self._error else None)

    def _total(self, counts: Json) -> Iterator[Event]:
        """codex counts from the start of the thread, and its input includes the cache."""
        usage = usage_of(counts, _COUNTS)
        usage = replace(usage, input=max(0, usage.input - usage.cache_read - usage.cache_write))
        yield from self.spend(usage - (self.request.spent if self.request.session else Usage()))

    def _item(self, item: Json, done: bool) -> Iterator[Event]:
        if item["type"].text == "error":
            yield Notice(item["message"].text)
            return
        self.retries.clear()
        self._error = ""
        if item["type"].text == "agent_message":
            self._text = item["text"].text
        elif start := _tool(item):
            if start.id not in self._started:  # some items only ever complete
                self._started.add(start.id)
                yield start
            if done:
                ok = item["status"].text not in ("failed", "declined") and not item["exit_code"]
                output = item["aggregated_output"].text or item["result"]["content"].prose
                yield ToolEnd(start.id, ok, output or item["error"]["message"].text)


def _tool(item: Json) -> ToolStart | None:
    call = item["id"].text
    match item["type"].text:
        case "command_execution":
            return tool_start(call, "bash", Json({"command": item["command"].text}))
        case "file_change":
            paths = ", ".join(change["path"].text for change in item["changes"])
            return ToolStart(call, "edit", paths, {"changes": item["changes"].value})
        case "mcp_tool_call":
            return tool_start(call, f"{item['server'].text}.{item['tool'].text}", item["arguments"])
        case "web_search":
            return tool_start(call, "web_search", Json({"query": item["query"].text}))
    return None
