"""Grok Build in headless mode, written from its documentation and never run against the program."""

import json
from collections.abc import Iterator

from runtime.engines.adapter import Adapter, Launch, as_text, option, tool_start, usage_of, with_system
from runtime.engines.catalog import clamp
from runtime.engines.events import (
    Answer,
    Context,
    EngineFailure,
    Event,
    Request,
    Text,
    Thinking,
    ToolEnd,
    Usage,
)
from runtime.engines.failures import classify
from runtime.engines.fields import Json

_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class Grok(Adapter):
    fragments = ("text", "thought")

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._said: list[str] = []  # since the last tool call
        self._streamed = Usage()

    async def launch(self, program: str) -> Launch:
        request = self.request
        args = ["--prompt-file", self.save("prompt.md", as_text(with_system(request)))]
        args += ["--output-format", "streaming-json", "--always-approve", "--no-auto-update"]
        args += option("-m", request.target.model)
        args += option("--effort", clamp("grok", request.target.level))
        args += option("--resume", request.session)
        return Launch(args)

    def read(self, line: str) -> Iterator[Event]:
        event = Json.parse(line)
        match event["type"].text:
            case "text":
                self._said.append(event["data"].text)
                self.outcome = self.outcome if self.settled else None  # it got over an earlier error
                yield Text(self._said[-1])
            case "thought":
                yield Thinking(event["data"].text)
            case "tool_call":
                self._said.clear()
                name = event["toolName"].text or event["title"].text
                yield tool_start(event["toolCallId"].text, name, event["rawInput"])
            case "tool_call_update" if event["status"].text in ("completed", "failed"):
                output = event["rawOutput"].text or json.dumps(event["rawOutput"].value)
                yield ToolEnd(event["toolCallId"].text, event["status"].text == "completed", output)
            case "usage":
                usage = usage_of(event["usage"] or event["data"] or event, _COUNTS)
                self._streamed += usage
                yield from self.spend(self._streamed)
                if usage.tokens:
                    yield Context(usage.tokens)
            case "error":
                yield from self._total(event)
                self.outcome = classify(event["message"].text)
            case "end":
                yield from self.session(event["sessionId"].text)
                yield from self._total(event)
                self.outcome, self.settled = self.outcome or self._ending(event["stopReason"].text), True

    def _total(self, event: Json) -> Iterator[Event]:
        return self.spend(usage_of(event["usage"], _COUNTS, event["total_cost_usd"].number))

    def _ending(self, reason: str) -> Answer | EngineFailure:
        if reason in ("", "EndTurn", "end_turn"):
            return Answer("".join(self._said))
        return EngineFailure(
            "crash", f"grok stopped early, as {reason}. A refused permission can cause this."
        )
