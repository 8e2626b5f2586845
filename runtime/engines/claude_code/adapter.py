"""Claude Code in print mode. Its last `result` decides, by `is_error` and whatever `subtype` says."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from runtime.engines.adapter import Adapter, Launch, as_text, highest, option, tool_start, usage_of
from runtime.engines.catalog import clamp
from runtime.engines.events import Answer, Context, EngineFailure, Event, Notice, Request, ToolEnd, Usage
from runtime.engines.failures import classify
from runtime.engines.fields import Json

_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_MODEL_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_MENTION = re.compile(r"(?<!\w)@\S")
# A background command may be tests that end in a second result, or a server that never ends.
_BACKGROUND_GRACE = 12


class ClaudeCode(Adapter):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._messages: dict[str, Usage] = {}  # a message's usage repeats, and grows, under one id
        self._streaming: dict[str, str] = {}  # the message that each agent or subagent is receiving
        self._streamed = Usage()
        self._reported = Usage()  # by results, which also cover requests that the stream does not show
        self._context = 0
        self._model = ""
        self._limit: EngineFailure | None = None
        self._subagents_at_work = False

    async def launch(self, program: str) -> Launch:
        request = self.request
        # Partial messages carry each request's final output count, and show that a long reply is alive.
        args = ["-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"]
        # As root, claude refuses to skip permissions altogether.
        args += ["--allowedTools", "Bash"]
        if request.skills:
            plugin = request.skills[0].parents[1]
            args += [f"Read(/{plugin}/**)", "--plugin-dir", str(plugin)]
        args += ["--permission-mode", "acceptEdits"]
        args += option("--model", request.target.model)
        args += option("--effort", clamp("claude_code", request.target.level))
        args += option(
            "--append-system-prompt-file", request.system and self.save("system.md", request.system)
        )
        args += option("--json-schema", json.dumps(request.schema) if request.schema else "")
        args += option("--resume", request.session)
        # The switch keeps `@file` as text. It also drops claude's other attachments, so it is not always on.
        env = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"} if _MENTION.search(request.prompt) else {}
        return Launch(args, as_text(request.prompt), env)

    def read(self, line: str) -> Iterator[Event]:
        event = Json.parse(line)
        kind, subagent = event["type"].text, event["parent_tool_use_id"].text
        if not (kind == "result" and event["is_error"]):  # that one also echoes an unknown id
            yield from self.session(event["session_id"].text)
        match kind:
            case "system":
                yield from self._system(event)
            case "stream_event":
                yield from self._partial(event["event"], subagent)
            case "assistant" if not event["error"]:
                yield from self._assistant(event["message"], subagent)
            case "user":
                for block in event["message"]["content"]:
                    if block["type"].text == "tool_result":
                        yield ToolEnd(
                            block["tool_use_id"].text, not block["is_error"], block["content"].prose
                        )
            case "rate_limit_event":
                self._rate_limit(event["rate_limit_info"])
            case "result":
                yield from self._result(event)

    def exited(self, code: int, stderr: str) -> Answer | EngineFailure | None:
        return self.outcome or self._limit

    def _system(self, event: Json) -> Iterator[Event]:
        match event["subtype"].text:
            case "init":
                self.settled = False
            case "api_retry":
                if self._limit:
                    yield self._limit
                status = event["error_status"].count
                yield self.retry(f"{status or 'no response'} ({event['error'].text or 'unknown'})")
            case "model_fallback":
                yield Notice(event["content"].text or f"Switched to {event['fallback_model'].text}.")
            case "compact_boundary":
                yield Notice("claude compacted its context.")
            case "background_tasks_changed":
                kinds = {task["task_type"].text for task in event["tasks"]}
                self._subagents_at_work = bool(kinds - {"local_bash"})
                if kinds:
                    self.grace = _BACKGROUND_GRACE

    def _partial(self, event: Json, subagent: str) -> Iterator[Event]:
        match event["type"].text:
            case "message_start":
                self._streaming[subagent] = event["message"]["id"].text
                yield from self._count(self._streaming[subagent], event["message"]["usage"])
            case "content_block_delta":
                self.retries.clear()
            case "message_delta" if subagent in self._streaming:
                yield from self._count(self._streaming[subagent], event["usage"])

    def _assistant(self, message: Json, subagent: str) -> Iterator[Event]:
        self.retries.clear()
        self.settled, self._limit = False, None
        yield from self._count(message["id"].text, message["usage"])
        usage = usage_of(message["usage"], _COUNTS)
        if not subagent and (context := usage.tokens - usage.output) not in (0, self._context):
            self._context, self._model = context, message["model"].text
            yield Context(context)
        for block in message["content"]:
            if block["type"].text == "tool_use" and block["name"].text != "StructuredOutput":  # the answer
                yield tool_start(block["id"].text, block["name"].text, block["input"])

    def _count(self, message_id: str, counts: Json) -> Iterator[Event]:
        before = self._messages.get(message_id, Usage())
        self._messages[message_id] = highest(before, usage_of(counts, _COUNTS))
        self._streamed += self._messages[message_id] - before
        yield from self.spend(self._streamed)

    def _rate_limit(self, info: Json) -> None:
        paying_extra = info["isUsingOverage"] or info["overageStatus"].text.startswith("allowed")
        if info["status"].text == "rejected" and not paying_extra:
            self._limit = EngineFailure(
                "limit", "The plan's usage limit is reached.", info["resetsAt"].number or None
            )
        else:
            self._limit = None

    def _result(self, result: Json) -> Iterator[Event]:
        yield from self._reconcile(result)
        windows = {name: model["contextWindow"].count for name, model in result["modelUsage"].items()}
        if self._context and windows:
            yield Context(self._context, windows.get(self._model) or max(windows.values()))
        for denial in result["permission_denials"]:
            yield Notice(f"claude was not allowed to use {denial['tool_name'].text}.")
        failed = result["is_error"] or result["subtype"].text.startswith("error")
        self.outcome = self._failure(result) if failed else self._limit or Answer(_answer(result))
        self.settled = bool(failed) or not self._subagents_at_work

    def _reconcile(self, result: Json) -> Iterator[Event]:
        if models := result["model_usage_since_last_result"].items():
            for _, model in models:
                self._reported += usage_of(model, _MODEL_COUNTS, model["costUSD"].number)
        else:
            cost = result["total_cost_usd"].number - self.request.spent.cost  # it runs on across resumes
            self._reported = replace(self._reported + usage_of(result["usage"], _COUNTS), cost=cost)
        yield from self.spend(self._reported)

    def _failure(self, result: Json) -> EngineFailure:
        errors = "\n".join(error.text for error in result["errors"])
        failure = classify(
            result["result"].text or errors or result["subtype"].text, result["api_error_status"].count
        )
        if result["terminal_reason"].text == "prompt_too_long":
            return EngineFailure("overflow", failure.message)
        if self._limit or result["api_error"].text == "usage_limit_reached":
            return EngineFailure(
                "limit", failure.message, (self._limit and self._limit.resets_at) or failure.resets_at
            )
        return failure


def _answer(result: Json) -> str:
    """Even with a schema, a result may come without its structured form."""
    structured = result["structured_output"].value
    return (
        json.dumps(structured, ensure_ascii=False) if isinstance(structured, dict) else result["result"].text
    )
