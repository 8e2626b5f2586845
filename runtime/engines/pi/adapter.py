"""pi in JSON mode. It exits 0 after a provider error, so the last assistant message decides."""

import uuid
from collections.abc import Iterator
from pathlib import Path

from runtime.engines.adapter import Adapter, Launch, as_text, option, tool_start, usage_of
from runtime.engines.catalog import clamp
from runtime.engines.events import (
    Answer,
    Context,
    EngineFailure,
    Event,
    Notice,
    Request,
    Spend,
    ToolEnd,
    Usage,
)
from runtime.engines.failures import classify
from runtime.engines.fields import Json

_COUNTS = ("input", "output", "cacheRead", "cacheWrite")


class Pi(Adapter):
    fragments = ("message_update", "tool_execution_update")

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._file = request.session or ""

    async def launch(self, program: str) -> Launch | EngineFailure:
        request = self.request
        if not self._file:
            self._file = self.save(f"pi-{uuid.uuid4().hex[:12]}.jsonl", "")
        elif problem := self._why_not_resumable():
            return EngineFailure("crash", f"The session {self._file} cannot be resumed: {problem}.")
        args = ["--mode", "json", "--no-approve", "--session", self._file]
        args += option("--model", request.target.model)
        args += option("--thinking", clamp("pi", request.target.level))
        args += option("--append-system-prompt", request.system and self.save("system.md", request.system))
        args += option("--tools", ",".join(request.tools))
        for extension in request.extensions:
            args += ["-e", extension]
        for skill in request.skills:  # one in the workspace is named from there, since its path may differ
            args += [
                "--skill",
                str(skill.relative_to(request.cwd) if request.cwd in skill.parents else skill),
            ]
        return Launch(args, as_text(request.prompt))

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

    def read(self, line: str) -> Iterator[Event]:
        event = Json.parse(line)
        match event["type"].text:
            case "message_update":
                self.retries.clear()
            case "message_end" if event["message"]["role"].text == "assistant":
                yield from self._message(event["message"])
            case "tool_execution_start":
                yield tool_start(event["toolCallId"].text, event["toolName"].text, event["args"])
            case "tool_execution_end":
                yield ToolEnd(
                    event["toolCallId"].text, not event["isError"], event["result"]["content"].prose
                )
            case "auto_retry_start":
                self.settled = False
                yield self.retry(event["errorMessage"].text)
            case "agent_start" | "compaction_start":
                self.settled = False
            case "compaction_end" if event["result"]:
                yield from _spend(event["result"]["usage"])
                yield Notice("pi compacted its context.")
            case "agent_end" | "agent_settled":
                self.settled = True

    def _message(self, message: Json) -> Iterator[Event]:
        # Named only now, because the file holds no conversation until the model's first reply.
        yield from self.session(self._file)
        yield from _spend(message["usage"])
        if tokens := message["usage"]["totalTokens"].count:
            yield Context(tokens)
        reason = message["stopReason"].text
        if reason in ("error", "aborted"):
            self.outcome = classify(message["errorMessage"].text or f"The request ended as {reason}.")
        else:
            self.retries.clear()
            self.outcome = None if reason == "toolUse" else Answer(message["content"].prose)


def _spend(counts: Json) -> Iterator[Spend]:
    if (usage := usage_of(counts, _COUNTS, counts["cost"]["total"].number)) != Usage():
        yield Spend(usage)
