"""An agent's `session/update` notifications as events.

They are read as plain JSON: agents send kinds and fields that the SDK's models refuse.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from runtime.engines.acp.agents import AcpAgent
from runtime.engines.acp.tools import is_ok, output_of, tool_call
from runtime.engines.adapter import highest, usage_of
from runtime.engines.events import (
    Answer,
    Context,
    EngineFailure,
    Event,
    Notice,
    Raw,
    Request,
    Spend,
    Text,
    Thinking,
    ToolEnd,
    ToolOutput,
    ToolStart,
    Usage,
)
from runtime.engines.failures import classify
from runtime.engines.fields import Json

_COUNTS = ("inputTokens", "outputTokens", "cachedReadTokens", "cachedWriteTokens")
_PROSE, _THOUGHT = "agent_message_chunk", "agent_thought_chunk"
_STOPS = {
    "max_tokens": "The model reached its limit of output.",
    "max_turn_requests": "The agent reached its limit of requests for one prompt.",
    "refusal": "The model refused to go on.",
}


class Updates:
    """Of one process. Pieces are kept out of the raw output, which gets each message and call whole."""

    def __init__(self, agent: AcpAgent, request: Request) -> None:
        self._agent, self._servers = agent, [server.name for server in request.mcp]
        self.model = ""
        self._in_session = replace(request.spent, cost=request.spent.cost - request.spent.estimated_cost)
        self._in_process = Usage()
        self.begin()

    def begin(self) -> None:
        self.has_begun = False  # the model has answered this prompt
        self._calls: dict[str, dict[str, Any]] = {}
        self._started: dict[str, str] = {}  # by call, the output so far
        self._kind, self._pieces = "", list[str]()
        self._said: list[str] = []  # since the last tool call
        self._error = ""

    def read(self, update: Json) -> Iterator[Event]:
        if counts := update["_meta"]["usage"]:  # of one request
            yield Spend(usage := _usage(counts), self.model)
            yield Context(usage.tokens)
            self._in_session += usage
        match kind := update["sessionUpdate"].text:
            case "agent_message_chunk" | "agent_thought_chunk" if text := update["content"]["text"].text:
                yield from self._chunk(kind, text)
            case "tool_call" | "tool_call_update":
                yield from self.tool(update)
            case "usage_update":
                yield Context(update["used"].count, update["size"].count)
                cost = update["cost"]["amount"].number * (update["cost"]["currency"].text == "USD")
                reached = highest(self._in_session, replace(_usage(update["cumulativeUsage"]), cost=cost))
                yield from self._spend(reached - self._in_session)

    def tool(self, update: Json, is_asked: bool = False) -> Iterator[Event]:
        """A call is told in parts. It starts once it says what it does, or is under way."""
        yield from self._go_on()
        yield from self._flush()
        name = update["toolCallId"].text
        parts = self._calls.setdefault(name, {})
        # A question's title may leave out the MCP server that the call's own title names.
        kept = {"title"} & parts.keys() if is_asked else ()
        parts |= {key: value.value for key, value in update.items() if value and key not in kept}
        call, status = Json(parts), update["status"].text
        start = self.call(name)
        if name not in self._started:
            if not (is_asked or (start.args and start.target != call["title"].text)) and status in (
                "",
                "pending",
            ):
                return
            self._started[name], self._said = "", []
            yield _whole({**parts, "sessionUpdate": "tool_call", "status": "in_progress"})
            yield start
        output = output_of(update)
        if status in ("completed", "failed"):
            self._said = []
            yield _whole({**parts, "sessionUpdate": "tool_call_update"})
            yield ToolEnd(name, is_ok(call), output or self._started[name])
        elif output and not is_asked:  # each one holds all so far
            yield ToolOutput(name, output.removeprefix(self._started[name]))
            self._started[name] = output

    def call(self, name: str) -> ToolStart:
        return tool_call(Json(self._calls[name]), self._servers)

    def end(self, reply: Json) -> Iterator[Event]:
        yield from self._flush()
        if self._agent.sums_replies:
            before, self._in_process = self._in_process, highest(self._in_process, _usage(reply["usage"]))
            yield from self._spend(self._in_process - before)

    def outcome(self, reason: str) -> Answer | EngineFailure:
        """`end_turn` only says that the agent has stopped."""
        if self._error:
            return classify(self._error)
        if reason in _STOPS:
            return EngineFailure("crash", _STOPS[reason])
        if not self.has_begun:
            return EngineFailure("crash", f"It ended its turn ({reason}) without a word or a tool call.")
        return Answer("".join(self._said))

    def _chunk(self, kind: str, text: str) -> Iterator[Event]:
        if kind == _PROSE and self._agent.notices and re.match(self._agent.notices, text):
            yield Notice(text, retry="Retrying" in text)
        elif kind == _PROSE and not self._error and re.match(self._agent.errors, text):
            self._error = text  # held back, until it is clear whether the agent goes on
        else:
            yield from self._go_on()
            yield from self._piece(kind, text)

    def _go_on(self) -> Iterator[Event]:
        self.has_begun = True
        if self._error:
            text, self._error = self._error, ""
            yield from self._piece(_PROSE, text)

    def _piece(self, kind: str, text: str) -> Iterator[Event]:
        if kind != self._kind:
            yield from self._flush()
        self._kind = kind
        self._pieces.append(text)
        self._said += [text] * (kind == _PROSE)
        yield Thinking(text) if kind == _THOUGHT else Text(text)

    def _flush(self) -> Iterator[Event]:
        if text := "".join(self._pieces):
            self._pieces = []
            yield _whole({"sessionUpdate": self._kind, "content": {"type": "text", "text": text}})

    def _spend(self, usage: Usage) -> Iterator[Event]:
        if usage != Usage():
            self._in_session += usage
            yield Spend(usage, self.model)


def _usage(counts: Json) -> Usage:
    """In ACP the input includes the cache."""
    usage = usage_of(counts, _COUNTS)
    uncached = counts["totalTokens"].count - usage.output - usage.cache_read - usage.cache_write
    return replace(usage, input=max(0, uncached))


def _whole(update: dict[str, Any]) -> Raw:
    return Raw(json.dumps({"method": "session/update", "params": {"update": update}}, ensure_ascii=False))
