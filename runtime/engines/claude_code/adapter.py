"""Claude Code, streaming both ways. Its last `result` decides, by `is_error` and whatever `subtype` says."""

import json
import time
from collections.abc import Iterator
from dataclasses import replace

from runtime.engines.adapter import highest, usage_of
from runtime.engines.claude_code.control import Control, tool_call
from runtime.engines.events import (
    Answer,
    Context,
    EngineFailure,
    Event,
    Notice,
    Prompted,
    Request,
    Summary,
    Text,
    Thinking,
    ToolEnd,
    Usage,
)
from runtime.engines.failures import classify
from runtime.engines.fields import Json
from runtime.engines.plan_window import PlanWindow

_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_MODEL_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_PROSE: dict[str, type[Text] | type[Thinking]] = {"text": Text, "thinking": Thinking}
_WINDOWS = {"five_hour": "5h", "seven_day": "7d"}
# A background command may be tests that end in a second result, or a server that never ends.
_BACKGROUND_GRACE = 12


class ClaudeCode(Control):
    fragments = ("stream_event", "control_response")

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._messages: dict[str, Usage] = {}  # a message's usage repeats, and grows, under one id
        self._streaming: dict[str, str] = {}  # the message that each agent or subagent is receiving
        self._streamed = Usage()
        self._reported = Usage()  # by results, which also cover requests that the stream does not show
        self._context = 0
        self._limit: EngineFailure | None = None
        self._task_kinds: set[str] = set()
        self._background: set[str] = set()  # the same at the last result; their end begins another turn
        self._commands: dict[str, str] = {}  # the task of each shell call that is running
        self._polled = 0.0

    @property
    def grace(self) -> int:
        """In a chat, what background work leads to is a turn of its own."""
        is_awaited = self._background and not (self.request.host or self.is_stopping)
        return _BACKGROUND_GRACE if is_awaited and isinstance(self.outcome, Answer) else super().grace

    def read(self, line: str) -> Iterator[Event]:
        event = Json.parse(line)
        kind, subagent = event["type"].text, event["parent_tool_use_id"].text
        if kind in ("assistant", "user") or (
            kind == "result" and not event["is_error"]
        ):  # else it may be unsaved
            yield from self.session(event["session_id"].text)
        match kind:
            case "control_request":
                self.answer(event["request_id"].text, event["request"])
            case "control_response":
                yield from self._response(event["response"])
            case "system":
                yield from self._system(event)
            case "stream_event":
                yield from self._partial(event["event"], subagent)
            case "assistant" if not event["error"]:
                yield from self._assistant(event["message"], subagent)
            case "command_lifecycle" if event["state"].text == "completed":  # a /command is not replayed
                yield from self.has_read(self.sent.pop(event["command_uuid"].text, ""))
            case "user" if event["isReplay"] and event["uuid"].text in self.sent:
                steer = self.sent.pop(event["uuid"].text)
                yield from self.has_read(steer) if steer else [Prompted()]
            case "user":
                for block in event["message"]["content"]:
                    if block["type"].text == "tool_result":
                        self._commands.pop(call := block["tool_use_id"].text, None)
                        said = block["content"].prose.removeprefix("<tool_use_error>")
                        yield ToolEnd(call, not block["is_error"], said.removesuffix("</tool_use_error>"))
            case "rate_limit_event":
                yield from self._rate_limit(event["rate_limit_info"])
            case "result":
                yield from self._result(event)

    def poll(self) -> Iterator[Event]:
        """claude shows a running command's output only when it is asked."""
        if time.monotonic() - self._polled >= 1:
            self._polled = time.monotonic()
            for call, task in self._commands.items():
                self.tell(self.envelope(call, "get_task_output", {"task_id": task}))
        yield from ()

    def _response(self, response: Json) -> Iterator[Event]:
        number, result = response["request_id"].text, response["response"]
        if number in self._commands and result["output"]:
            yield from self.printed(number, result["output"].text)
        self.replied(number, result, response["error"].text)

    def exited(self, code: int, stderr: str) -> Answer | EngineFailure | None:
        return self.outcome or self._limit

    def _system(self, event: Json) -> Iterator[Event]:
        match event["subtype"].text:
            case "init":  # of each turn
                self.began()
            case "task_started" if event["task_type"].text == "local_bash" and not event["is_backgrounded"]:
                self._commands[event["tool_use_id"].text] = event["task_id"].text
            case "api_retry":
                if self._limit:
                    yield self._limit
                status = event["error_status"].count
                yield self.retry(f"{status or 'no response'} ({event['error'].text or 'unknown'})")
            case "model_fallback":
                yield Notice(event["content"].text or f"Switched to {event['fallback_model'].text}.")
            case "compact_boundary":
                yield Summary("Compacted")
            case "background_tasks_changed":
                self._task_kinds = {task["task_type"].text for task in event["tasks"]}

    def _partial(self, event: Json, subagent: str) -> Iterator[Event]:
        match event["type"].text:
            case "message_start":
                self._streaming[subagent] = event["message"]["id"].text
                yield from self._count(
                    self._streaming[subagent], event["message"]["usage"], event["message"]["model"].text
                )
            case "content_block_start" if not subagent and event["content_block"]["type"].text in _PROSE:
                yield _PROSE[event["content_block"]["type"].text]("", True)
            case "content_block_delta":
                self.retries.clear()
                for key, kind in () if subagent else _PROSE.items():
                    yield from [kind(event["delta"][key].text)] * bool(event["delta"][key].text)
            case "message_delta" if subagent in self._streaming:
                yield from self._count(self._streaming[subagent], event["usage"])

    def _assistant(self, message: Json, subagent: str) -> Iterator[Event]:
        self.retries.clear()
        self._limit = None
        is_shown = subagent or message["id"].text == self._streaming.get("")
        yield from self._count(message["id"].text, message["usage"], message["model"].text)
        usage = usage_of(message["usage"], _COUNTS)
        if not subagent and (context := usage.tokens - usage.output) not in (0, self._context):
            self._context, self.model = context, message["model"].text
            yield Context(context)
        for block in message["content"]:
            if block["type"].text == "tool_use" and block["name"].text != "StructuredOutput":  # the answer
                yield tool_call(block["id"].text, block["name"].text, block["input"])
            elif block["type"].text == "text" and not is_shown:  # such as the answer to a /command
                yield Text(block["text"].text, True)

    def _count(self, message_id: str, counts: Json, model: str = "") -> Iterator[Event]:
        before = self._messages.get(message_id, Usage())
        self._messages[message_id] = highest(before, usage_of(counts, _COUNTS))
        self._streamed += self._messages[message_id] - before
        yield from self.spend(self._streamed, model or self.model)

    def _rate_limit(self, info: Json) -> Iterator[PlanWindow]:
        """Of the window that binds, claude may tell only when it resets."""
        binding = info["rateLimitType"].text
        for kind, window in ({binding: info} | dict(info["unifiedWindows"].items())).items():
            used = min(window["utilization"].number, 1) if window["utilization"].value is not None else None
            used = 1 if kind == binding and info["status"].text == "rejected" else used
            for start, length in _WINDOWS.items():
                if kind.startswith(start):
                    name = length + kind.removeprefix(start).replace("_", " ")
                    yield PlanWindow(name, used, window["resetsAt"].number or None)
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
            yield Context(self._context, windows.get(self.model) or max(windows.values()))
        for denial in () if self.request.approve else result["permission_denials"]:
            yield Notice(f"claude was not allowed to use {denial['tool_name'].text}.")
        failed = result["is_error"] or result["subtype"].text.startswith("error")
        self.outcome = self._failure(result) if failed else self._limit or Answer(_answer(result))
        self._background = self._task_kinds
        self.settled = bool(failed) or not self._background - {"local_bash"}

    def _reconcile(self, result: Json) -> Iterator[Event]:
        if models := result["model_usage_since_last_result"].items():
            for _, model in models:
                self._reported += usage_of(model, _MODEL_COUNTS, model["costUSD"].number)
        else:
            spent = self.request.spent  # its total runs on across resumes, and knows nothing of estimates
            cost = result["total_cost_usd"].number - (spent.cost - spent.estimated_cost)
            self._reported = replace(self._reported + usage_of(result["usage"], _COUNTS), cost=cost)
        yield from self.spend(self._reported, self.model)
        self._streamed = highest(self._streamed, self._reported)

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
