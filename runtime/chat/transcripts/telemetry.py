"""The history of the `/commands` typed in Pi, from the files that its telemetry extension writes."""

import os
from collections.abc import Mapping
from typing import Literal, NamedTuple

from runtime.base import clock, text
from runtime.base.secrets import Masker
from runtime.chat.transcripts import shown
from runtime.chat.transcripts.lines import Lines, opening
from runtime.engines.adapter import usage_of
from runtime.engines.events import Usage
from runtime.engines.fields import Json
from runtime.engines.session_files.model import Entry, Pause
from runtime.engines.session_files.record import moment
from runtime.project import Project

MOST_COMMANDS = 1000  # the latest are kept
MOST_STEPS = 500  # of each
SILENT_SECONDS = 900  # a Pi that was killed leaves its command marked as running
_COUNTS = ("tokens_in", "tokens_out", "cache_read", "cache_write")


class Command(NamedTuple):
    id: str
    line: str  # as typed, masked
    session: str
    began: float
    heard: float  # when it last did something
    state: Literal["running", "done", "cut off"] = "cut off"
    usage: Usage = Usage()
    steps: tuple[Entry, ...] = ()  # its tool calls, and the documents that it wrote


class Telemetry:
    def __init__(self, project: Project, mask: Masker, env: Mapping[str, str] = os.environ) -> None:
        self._folder = project.root / (env.get("FIA_TELEMETRY_DIR") or project.data / "telemetry")
        self._mask = mask
        self._forget()

    def commands(self, pause: Pause = lambda: False) -> tuple[list[Command], bool]:
        """Newest first, and whether all was read before the `pause`."""
        if not self._lines.path.is_file():
            self._forget()
            return [], True
        if not self._lines.look():
            self._forget()
            self._lines.look()
        for _, line in self._lines:
            self._take(Json.parse(line or ""))
            if pause():
                break
        file, commands = self._folder / "live.json", dict(self._commands)
        live = Json.parse(opening(file) if file.is_file() else "")
        if live["status"].text == "running" and (command := commands.get(live["id"].text)):
            is_lively = clock.epoch(clock.stamp()) - command.heard < SILENT_SECONDS
            commands[command.id] = command._replace(state="running") if is_lively else command
        return list(reversed(commands.values())), not self._lines.unread

    def _forget(self) -> None:
        self._lines = Lines(self._folder / "commands.ndjson")
        self._commands: dict[str, Command] = {}

    def _take(self, row: Json) -> None:
        key, kind = row["command_id"].text, row["type"].text
        at = moment(row["at"] or row["started_at"] or row["settled_at"] or row["ended_at"])
        if kind == "command_start":
            line = shown.clean(f"/{row['command'].text} {row['args'].text}".strip(), self._mask, 2000)
            self._commands[key] = Command(key, line, row["session_id"].text, at, at)
            if len(self._commands) > MOST_COMMANDS:
                del self._commands[next(iter(self._commands))]
        elif command := self._commands.get(key):
            self._commands[key] = self._advance(command._replace(heard=at or command.heard), kind, row)

    def _advance(self, command: Command, kind: str, row: Json) -> Command:
        usage, steps, call = usage_of(row, _COUNTS, row["cost"].number), command.steps, row["phase_id"].text
        match kind:
            case "usage":
                return command._replace(usage=command.usage + usage)
            case "settled":
                return command._replace(state="done")
            case "command_end":  # it repeats the sum of the usage rows
                return command._replace(state="done", usage=usage if usage.tokens else command.usage)
            case "phase_start":
                tool, _, target = shown.headline(row["label"].text, self._mask, 300).partition(" ")
                steps += (Entry("tool", title=tool, target=target, call=call, at=command.heard),)
            case "phase_end":
                steps = tuple(_ended(step, row) if call and step.call == call else step for step in steps)
            case "doc_written":
                steps += (Entry("notice", f"Wrote {shown.headline(row['path'].text, self._mask, 300)}"),)
        return command._replace(steps=steps[-MOST_STEPS:])


def _ended(step: Entry, row: Json) -> Entry:
    took = text.duration(moment(row["ended_at"]) - step.at)
    return step._replace(result=f"Took {took}", failed=bool(row["is_error"]))
