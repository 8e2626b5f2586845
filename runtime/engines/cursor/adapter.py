"""cursor-agent in print mode, written from its documentation and never run against the program."""

import json
from collections.abc import Iterator

from runtime.engines.adapter import Adapter, Launch, option, tool_start, usage_of, with_system
from runtime.engines.events import Answer, EngineFailure, Event, Request, Text, ToolEnd
from runtime.engines.failures import classify
from runtime.engines.fields import Json

_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_UNTRUSTED = "Workspace Trust Required"


class Cursor(Adapter):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._said: list[str] = []  # since the last tool call; the result joins all that was ever said
        self._untrusted = False

    async def launch(self, program: str) -> Launch:
        request = self.request
        args = ["-p", "--force", "--trust", "--output-format", "stream-json"]
        args += option("--model", request.target.model)
        args += option("--resume", request.session)
        path = self.save("prompt.md", with_system(request))
        return Launch([*args, f"Your instructions are in this file. Read all of it and follow them: {path}"])

    def read(self, line: str) -> Iterator[Event]:
        event = Json.parse(line)
        self._untrusted |= not event and _UNTRUSTED in line
        yield from self.session(event["session_id"].text)
        match event["type"].text:
            case "assistant":
                self._said.append(event["message"]["content"].prose)
                yield Text(self._said[-1])
            case "tool_call":
                self._said.clear()
                yield from _tool(event)
            case "result":
                yield from self.spend(usage_of(event["usage"], _COUNTS))
                text = event["result"].text
                if event["is_error"] or event["subtype"].text.startswith("error"):
                    self.outcome = classify(text or event["error"].text)
                else:
                    self.outcome = Answer("".join(self._said) or text)
                self.settled = True

    def exited(self, code: int, stderr: str) -> Answer | EngineFailure | None:
        if not self.outcome and (self._untrusted or _UNTRUSTED in stderr):
            fix = f"Update it, or run it once in {self.request.cwd} and trust that folder."
            return EngineFailure("crash", f"cursor-agent does not trust the folder ({_UNTRUSTED}). {fix}")
        return self.outcome


def _tool(event: Json) -> Iterator[Event]:
    # The tool's name is a key, as in {"shellToolCall": {"args": …, "result": …}}.
    for key, call in event["tool_call"].items():
        if not key.endswith("ToolCall") and key != "function":
            continue
        if event["subtype"].text == "started":
            name = call["name"].text or Json(key).text.removesuffix("ToolCall")
            yield tool_start(event["call_id"].text, name, call["args"] or Json.parse(call["arguments"].text))
        elif event["subtype"].text == "completed":
            result = call["result"]
            ok = all(result[fault].value is None for fault in ("failure", "error", "rejected"))
            output = result["success"]["stdout"].text or result["success"]["content"].text
            yield ToolEnd(event["call_id"].text, ok, output or json.dumps(result.value))
