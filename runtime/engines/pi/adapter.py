"""pi in RPC mode. It stays calm after a provider's error, so the last assistant message decides."""

import uuid
from collections.abc import Iterator
from pathlib import Path

from runtime.engines.adapter import Launch, as_text, usage_of
from runtime.engines.events import (
    Answer,
    Context,
    EngineFailure,
    Event,
    Notice,
    Prompted,
    Request,
    Spend,
    Summary,
    Text,
    Thinking,
    ToolEnd,
    Usage,
)
from runtime.engines.failures import classify
from runtime.engines.fields import Json
from runtime.engines.pi import launch, session_file
from runtime.engines.pi.rpc import DIALOGS, Rpc, tool_call
from runtime.engines.session_files.record import prose

_COUNTS = ("input", "output", "cacheRead", "cacheWrite")


class Pi(Rpc):
    fragments = ("message_update", "tool_execution_update", "response")

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._file = request.session or ""
        self._is_running = self._awaits_prompt = False

    async def launch(self, program: str) -> Launch | EngineFailure:
        request = self.request
        if request.host:
            return launch.for_chat(request, request.host.status)
        if not self._file:
            self._file = self.save(f"pi-{uuid.uuid4().hex[:12]}.jsonl", "")
        elif problem := self._why_not_resumable():
            return EngineFailure("crash", f"The session {self._file} cannot be resumed: {problem}.")
        return launch.for_run(request, self._file, request.system and self.save("system.md", request.system))

    def _why_not_resumable(self) -> str:
        """pi itself would start a lost session afresh, and run a moved one's tools in the old folder."""
        if not Path(self._file).is_file():
            return "there is no such file"
        with open(self._file, "rb") as file:
            cwd = Json.parse(file.readline())["cwd"].text
        return (
            f"it began in {cwd}"
            if cwd and Path(cwd).resolve() != self.request.executor.seen_cwd.resolve()
            else ""
        )

    async def say(self, text: str, is_steer: bool) -> None:
        message = text if self.request.host else as_text(text)
        name, _, focus = message.partition(" ")
        if name == "/compact" and not is_steer:
            await self.call("compact", patient=True, customInstructions=focus)
        else:
            self._awaits_prompt |= not is_steer
            # An extension's command is answered only when it is done, with all its dialogs.
            taken = await self.call("prompt", patient=True, message=message, streamingBehavior="steer")
            if taken["disposition"].text != "handled":
                return
        self._awaits_prompt &= is_steer
        for event in self.has_read(text):
            self.emit(event)
        if not self._is_running:
            self.settle(self.outcome or Answer(""))

    def read(self, line: str) -> Iterator[Event]:
        event = Json.parse(line)
        call = event["toolCallId"].text
        match event["type"].text:
            case "response":
                refusal = event["error"].text or f"Pi refused `{event['command'].text}`."
                self.replied(event["id"].text, event["data"], "" if event["success"] else refusal)
            case "message_update":
                self.retries.clear()
                block, _, step = event["assistantMessageEvent"]["type"].text.partition("_")
                if block in ("text", "thinking") and step != "end":
                    delta = event["assistantMessageEvent"]["delta"].text
                    yield (Text if block == "text" else Thinking)(delta, step == "start")
            case "message_end":
                yield from self._message(event["message"])
            case "tool_execution_start":
                yield tool_call(call, event["toolName"].text, event["args"])
            case "tool_execution_update" if event["toolName"].text == "bash":
                yield from self.printed(call, event["partialResult"]["content"].prose)
            case "tool_execution_end":
                yield from _spend(event["result"]["usage"])  # of a subagent
                yield ToolEnd(call, not event["isError"], prose(event["result"]["content"]))
            case "auto_retry_start":
                yield self.retry(event["errorMessage"].text)
            case "agent_start":
                self._is_running = True
                self.began()
            case "agent_settled":
                self._is_running = False
                if self.is_busy:
                    self.settle(self.outcome or Answer(""))
            case _:
                yield from self._aside(event)

    def _aside(self, event: Json) -> Iterator[Event]:
        match event["type"].text:
            case "compaction_end" if result := event["result"]:
                yield from _spend(result["usage"])
                entry = session_file.compacted(result["summary"].text, result["tokensBefore"].count)
                yield Summary(entry.title, entry.text)
            case "compaction_end" if event["errorMessage"] and event["reason"].text != "manual":
                yield Notice(event["errorMessage"].text)
            case "extension_error":
                yield Notice(f"{event['extensionPath'].text}: {event['error'].text}")
            case "extension_ui_request" if event["method"].text == "notify":
                yield Notice(event["message"].text)
            case "extension_ui_request" if event["method"].text in DIALOGS:
                self.spawn(self.answer(event))

    def _message(self, message: Json) -> Iterator[Event]:
        match message["role"].text:
            case "assistant":
                yield from self._reply(message)
            case "user" if self.steers and not self._awaits_prompt:  # Pi may have expanded its text
                yield from self.has_read(self.steers[0])
            case "user":
                self._awaits_prompt = False
                yield Prompted(session_file.as_typed(prose(message["content"])))
            case "custom" if message["display"]:
                yield Summary(message["customType"].text, prose(message["content"]))

    def _reply(self, message: Json) -> Iterator[Event]:
        # Named only now, because the file holds no conversation until the model's first reply.
        yield from self.session(self._file or (self.request.host.status.file if self.request.host else ""))
        yield from _spend(message["usage"], message["model"].text)
        if tokens := message["usage"]["totalTokens"].count:
            yield Context(tokens)
        reason = message["stopReason"].text
        if reason in ("error", "aborted"):
            self.outcome = classify(message["errorMessage"].text or f"The request ended as {reason}.")
        else:
            self.retries.clear()
            self.outcome = None if reason == "toolUse" else Answer(message["content"].prose)


def _spend(counts: Json, model: str = "") -> Iterator[Spend]:
    if (usage := usage_of(counts, _COUNTS, counts["cost"]["total"].number)) != Usage():
        yield Spend(usage, model)
