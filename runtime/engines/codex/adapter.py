"""codex's app server. Only the main thread's `turn/completed` decides; each subagent is another thread."""

import re
from collections.abc import Iterator
from dataclasses import replace

from runtime.engines.adapter import highest, usage_of
from runtime.engines.codex import items
from runtime.engines.codex.server import Server
from runtime.engines.events import (
    Answer,
    Context,
    Event,
    Notice,
    Prompted,
    Request,
    Spend,
    Summary,
    Text,
    Thinking,
    ToolOutput,
    Usage,
)
from runtime.engines.failures import classify
from runtime.engines.fields import Json
from runtime.engines.plan_window import PlanWindow

_COUNTS = ("inputTokens", "outputTokens", "cachedInputTokens", "cacheWriteInputTokens")
_FILE_COUNTS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
_NOT_KEPT = re.compile(r'\{"(?:id"|method":\s*"[\w/]*[dD]elta")')  # replies may quote the user's settings


class Codex(Server):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._text = ""
        self._streamed: set[str] = set()  # items
        self._turns: set[str] = set()  # that began in this process
        self._totals: dict[str, Usage] = {}  # by thread
        self._models: dict[str, str] = {}  # of subagents, by thread

    def is_fragment(self, line: str) -> bool:
        return bool(_NOT_KEPT.match(line))

    def read(self, line: str) -> Iterator[Event]:
        message = Json.parse(line)
        method, params = message["method"].text, message["params"]
        if not method:
            self.replied(message["id"].text, message["result"], message["error"]["message"].text)
        elif message["id"].value is not None:
            self.answer(message["id"].value, method, params)
        else:
            yield from self._notified(method, params, params["threadId"].text == self.thread)

    def poll(self) -> Iterator[Event]:
        """The stream tells of a request only once its tools are done. The session file does at once."""
        for row in self.file.new_rows(b"token_usage_record") if self.file and self._turns else ():
            yield from self._reach(self.thread, _usage(row["payload"]["thread_token_usage"], _FILE_COUNTS))

    def _notified(self, method: str, params: Json, is_main: bool) -> Iterator[Event]:
        match method:
            case "turn/started":
                self._turns.add(params["turn"]["id"].text)
                if is_main:
                    self.turn, self._text = params["turn"]["id"].text, ""
                    self.began()
            case "turn/completed" if is_main:
                turn = params["turn"]
                status, error = turn["status"].text, _reason(turn["error"])
                is_done = status == "completed"
                self.settle(Answer(self._text) if is_done else classify(error or f"The turn was {status}."))
            case "item/started" | "item/completed":
                yield from self._item(params["item"], is_main, method == "item/completed")
            case "item/agentMessage/delta" | "item/reasoning/summaryTextDelta" | "item/reasoning/textDelta":
                self.retries.clear()
                if is_main:
                    kind = Text if "agentMessage" in method else Thinking
                    yield kind(params["delta"].text, params["itemId"].text not in self._streamed)
                    self._streamed.add(params["itemId"].text)
            case "item/reasoning/summaryPartAdded":
                self._streamed.discard(params["itemId"].text)
            case "item/commandExecution/outputDelta":
                yield ToolOutput(params["itemId"].text, params["delta"].text)
            case "thread/tokenUsage/updated":
                yield from self._count(params, is_main)
            case "account/rateLimits/updated":
                yield from _windows(params["rateLimits"])
            case "error" if params["willRetry"]:
                yield self.retry(_reason(params["error"]))
            case "error" if not is_main:
                yield Notice(f"A subagent failed: {_reason(params['error'])}")
            case "model/rerouted":
                yield Notice(f"Switched to {params['toModel'].text}.")

    def _item(self, item: Json, is_main: bool, is_done: bool) -> Iterator[Event]:
        kind, key = item["type"].text, item["id"].text
        self.retries.clear()
        if kind == "subAgentActivity" and item["model"].text:
            self._models[item["agentThreadId"].text] = item["model"].text
        if call := items.tool_call(item):
            if key not in self.calls:
                self.calls[key] = call
                yield call
            if is_done:
                del self.calls[key]
                yield items.tool_end(item)
        elif is_main and is_done:
            match kind:
                case "userMessage":
                    yield from self.session(self.thread)  # only now is there something to resume
                    steer = self.sent.pop(item["clientId"].text, "")
                    yield from self.has_read(steer) if steer else [Prompted()]
                case "agentMessage":
                    self._text = item["text"].text
                    yield from [Text(self._text, True)] * (key not in self._streamed)
                case "reasoning" if key not in self._streamed:
                    yield from (Thinking(part.text, True) for part in item["summary"] or item["content"])
                case "contextCompaction":
                    yield Summary("Compacted")
            self._streamed.discard(key)

    def _count(self, params: Json, is_main: bool) -> Iterator[Event]:
        """codex counts from a thread's start, and repeats the old total when it resumes one."""
        thread, counts = params["threadId"].text, params["tokenUsage"]
        total, last = _usage(counts["total"], _COUNTS), _usage(counts["last"], _COUNTS)
        if params["turnId"].text not in self._turns:
            self._totals[thread] = total
        elif not is_main:  # it may have begun as a copy of its caller
            self._totals.setdefault(thread, highest(total - last, Usage()))
        yield from self._reach(thread, total)
        if is_main and (tokens := counts["last"]["totalTokens"].count):
            yield Context(tokens, counts["modelContextWindow"].count)

    def _reach(self, thread: str, total: Usage) -> Iterator[Spend]:
        before = self._totals.get(thread, Usage())
        if (reached := highest(before, total)) != before:
            self._totals[thread] = reached
            self.retries.clear()
            yield Spend(reached - before, self._models.get(thread, self.model))


def _usage(counts: Json, names: tuple[str, str, str, str]) -> Usage:
    usage = usage_of(counts, names)  # its input includes the cache
    return replace(usage, input=max(0, usage.input - usage.cache_read - usage.cache_write))


def _reason(error: Json) -> str:
    return " ".join(filter(None, [error["message"].text, error["additionalDetails"].text]))


def _windows(limits: Json) -> Iterator[PlanWindow]:
    for window in (limits["primary"], limits["secondary"]):
        if minutes := window["windowDurationMins"].count:
            size, unit = next(each for each in ((1440, "d"), (60, "h"), (1, "m")) if minutes % each[0] == 0)
            name = f"{minutes // size}{unit} {limits['limitName'].text}".strip()
            yield PlanWindow(
                name, min(window["usedPercent"].number / 100, 1), window["resetsAt"].number or None
            )
