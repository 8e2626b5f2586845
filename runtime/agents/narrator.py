"""What an agent says and does, written to the trace while it happens: masked, and of bounded length."""

import asyncio
import json
from dataclasses import dataclass
from itertools import count
from typing import Literal

from runtime.base import text
from runtime.base.secret_stream import SecretStream
from runtime.engines import events
from runtime.trace import events as trace
from runtime.trace.recorder import Recorder

LONGEST = 20_000  # characters of a message, of a call's diffs, or of a command's output
_PROSE_SECONDS = 0.05
_SLOWER = 10  # times as seldom, thoughts and output are written: they are long, and mostly folded
_CUT = "\n[… the rest is left out]"


@dataclass
class _Flow:
    """One message, or one command's output."""

    kind: Literal["text", "thinking", "tool_output"]
    stream: SecretStream
    call: str = ""
    ready: str = ""
    written: int = 0


class Narrator:
    def __init__(self, log: Recorder, agent: str) -> None:
        self._log, self._agent = log, agent
        self._message: _Flow | None = None
        self._calls: dict[str, tuple[events.ToolStart, _Flow]] = {}

    def hear(self, event: events.Event) -> None:
        match event:
            case events.Text() | events.Thinking():
                kind: Literal["text", "thinking"] = "text" if isinstance(event, events.Text) else "thinking"
                if event.is_new or not self._message or self._message.kind != kind:
                    self.end_message()
                self._message = self._message or _Flow(kind, SecretStream(self._log.mask))
                _add(self._message, event.delta)
            case events.ToolStart():
                self.end_message()
                self._calls[event.id] = event, _Flow("tool_output", SecretStream(self._log.mask), event.id)
                self._start(event)
            case events.ToolOutput() if event.id in self._calls:
                _add(self._calls[event.id][1], event.delta)
            case events.ToolEnd() if event.id in self._calls:
                self._end(*self._calls.pop(event.id), event)
            case events.Steered():
                self.end_message()
            case events.Summary(title):
                self.end_message()
                self._log.note("engine_notice", f"{self._agent}: {self._clip(title)}")
            case events.Notice(sentence):
                self.end_message()
                self._log.note("engine_notice", f"{self._agent}: {self._clip(sentence)}", warning=True)

    async def keep_up(self) -> None:
        """Write what has streamed in, until cancelled. An event for each piece would swamp the trace."""
        for tick in count(1):
            await asyncio.sleep(_PROSE_SECONDS)
            if tick % _SLOWER == 0:
                self.flush()
            elif self._message and self._message.kind == "text":
                self._write(self._message)

    def flush(self) -> None:
        for flow in filter(None, [self._message, *(flow for _, flow in self._calls.values())]):
            self._write(flow)

    def end_message(self) -> None:
        if message := self._message:
            message.ready += message.stream.end()
            self._write(message)
        self._message = None

    def _write(self, flow: _Flow) -> None:
        room = LONGEST - flow.written
        if room < 0 or not (flow.ready if flow.written else flow.ready.strip()):
            return
        words = flow.ready[:room] + _CUT * (len(flow.ready) > room)
        self._log.emit(
            trace.Piece(type=flow.kind, name=self._agent, text=words, call=flow.call, is_new=not flow.written)
        )
        flow.written, flow.ready = flow.written + len(flow.ready), ""

    def _start(self, call: events.ToolStart) -> None:
        edits = [
            trace.FileEdit(path=edit.path, diff=self._clip(edit.diff, max(LONGEST // len(call.edits), 200)))
            for edit in call.edits[:100]
        ]
        self._log.emit(
            trace.ToolStart(
                name=self._title(call),
                agent=self._agent,
                tool=call.tool,
                call=call.id,
                kind=call.kind,
                edits=edits,
            )
        )

    def _end(self, call: events.ToolStart, output: _Flow, end: events.ToolEnd) -> None:
        if output.written:  # else the result tells it all
            output.ready += output.stream.end()
            self._write(output)
        self._log.emit(
            trace.ToolCall(
                name=self._title(call),
                agent=self._agent,
                tool=call.tool,
                call=call.id,
                args=self._clip(json.dumps(call.args, ensure_ascii=False, default=str)),
                ok=end.ok,
                result=self._clip(end.result),
            )
        )

    def _title(self, call: events.ToolStart) -> str:
        return f"{call.tool}: {text.headline(self._log.mask.text(call.target))}".removesuffix(": ")

    def _clip(self, content: str, length: int = 2000) -> str:
        # Masked first: a cut could leave a part of a secret that no longer matches.
        return text.shorten(self._log.mask.text(content), length)


def _add(flow: _Flow, piece: str) -> None:
    if flow.written + len(flow.ready) <= LONGEST:
        flow.ready += flow.stream.add(piece)
