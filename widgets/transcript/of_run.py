"""A run's events as one conversation: the user, each agent in its turn, and imp's verdicts between them."""

import re
from itertools import takewhile
from typing import Any

from runtime.base import clock, text
from runtime.engines.edits import Edit, joined
from runtime.engines.session_files.model import Entry
from runtime.trace.describe import Tone, describe
from runtime.trace.rows import EventRow
from runtime.trace.words import of_gate, of_outcome

LONGEST_OUTPUT = 4000  # characters of a running command's that are kept
_UNSAID = {"gate_pass", "agent_end", "agent_spend", "parked", "discarded", "engine_continuation"}
_ENDS_CALLS = {"agent_exit", "run_start", "run_end"}
# A report ends an agent's answer, and may be cut off while it streams.
_REPORT = re.compile(
    r'(?:^|\n)(?:```(?:json)?\s*)?\{\s*"(?:status|summary|approved)"\s*:(?:(?!```).)*(?:```\s*)?\Z', re.DOTALL
)
_ENDING_TONES: dict[str, str] = {
    "blocked": "asks",
    "not_landed": "warn",
    "stopped_by_request": "quiet",
    "discarded": "quiet",
}


class Story:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._calls: dict[tuple[str, str], int] = {}  # the places of those under way, by agent and id
        self._headings: dict[str, int] = {}  # by phase id
        self._prose: dict[str, tuple[int, str]] = {}  # each agent's latest: its place, and all its text

    def take(self, event: EventRow) -> None:
        try:
            self._take(event, event["name"] or "", event["payload"])
        except (AttributeError, LookupError, TypeError, ValueError):  # one odd event must not hide the rest
            self._verdict("warn", f"unreadable {event['type']} event")

    def _take(self, event: EventRow, name: str, payload: dict[str, Any]) -> None:
        def get(key: str) -> str:
            return str(payload.get(key) or "")

        kind, call = event["type"], (get("agent"), get("call") or name)
        if kind in _ENDS_CALLS:
            self._end_calls(name if kind == "agent_exit" else None)
        match kind:
            case "run_start" if not self.entries:
                title = f"You, after the run {get('follows')}" * bool(get("follows"))
                self.entries.append(Entry("user", get("request"), title, at=_moment(event)))
            case "reply" if len(self.entries) > 1 and self.entries[-1].kind == "user":
                self._change(-1, text=f"{self.entries[-1].text}\n{get('text')}")
            case "reply":
                self.entries.append(Entry("user", get("text"), at=_moment(event)))
            case "phase_start" if get("kind") == "agent":
                self._headings[event["phase_id"]] = len(self.entries)
                self.entries.append(Entry("phase", get("description"), get("owner")))
            case "agent_start":
                self._change(
                    self._headings.get(event["phase_id"]), target=get("model") or get("coding_agent")
                )
            case "text" | "thinking":
                self._say(
                    name, "assistant" if kind == "text" else "thinking", get("text"), bool(get("is_new"))
                )
            case "tool_start" | "tool_call" if name.startswith("quality:"):
                self._check(event, get("command"), get("about"), get("output_tail"))
            case "tool_start":
                self._calls[call] = self._add_call(name, payload)
            case "tool_output" if (running := self._calls.get((name, get("call")))) is not None:
                output = (self.entries[running].output or "") + get("text")
                self._change(running, output=output[-LONGEST_OUTPUT:])
            case "tool_call":
                place = self._calls.pop(call) if call in self._calls else self._add_call(name, payload)
                self._change(place, text=get("args"), result=get("result"), failed=not get("ok"), output=None)
            case "report" if payload.get("valid"):
                self._report(name, payload["report"])
            case "gate_fail" if not get("quiet"):
                self._verdict("bad", "\n".join(map(str, payload.get("violations") or [of_gate(name)])))
            case "awaiting":
                self._verdict("asks", get("note"))
            case "run_end" if name == "goal_met":
                self._close(get("reason"))
            case "run_end":
                self._verdict(_ENDING_TONES.get(name, "bad"), get("reason") or of_outcome(name))
            case "log" if name == "steer":
                self._verdict("quiet", text.headline(get("note"), 60))
            case "log" if "note" not in payload or name.endswith("(resume)"):
                pass
            case "phase_end" if self.entries[-1].failed:
                pass
            case "run_start" | "phase_start" | "tool_output":
                pass
            case _ if kind not in _UNSAID and (said := describe(event)):
                self._verdict(said.tone, said.text)

    def _verdict(self, tone: Tone | str, words: str, output: str | None = None) -> None:
        self.entries.append(Entry("verdict", words, tone, result=output or None, failed=tone == "bad"))

    def _close(self, words: str) -> None:
        """The closing words repeat the run's warnings. Those that stand just above are left out."""
        for entry in takewhile(lambda entry: entry.kind == "verdict", reversed(self.entries)):
            if entry.title == "warn":
                words = words.replace(f" {entry.text}", "").removeprefix(entry.text)
        if words := words.strip():
            self._verdict("good", words)

    def _change(self, place: int | None, **fields: Any) -> None:
        if place is not None:
            self.entries[place] = self.entries[place]._replace(**fields)

    def _say(self, agent: str, kind: Any, words: str, is_new: bool) -> None:
        place, before = self._prose.get(agent, (-1, ""))
        if is_new or place != len(self.entries) - 1 or self.entries[place].kind != kind:
            place, before = len(self.entries), ""
            self.entries.append(Entry(kind))
        self._prose[agent] = place, before + words
        self._change(place, text=_REPORT.sub("", before + words) if kind == "assistant" else before + words)

    def _add_call(self, name: str, payload: dict[str, Any]) -> int:
        tool, _, target = name.partition(": ")
        diff = joined([Edit(each["path"], each["diff"]) for each in payload.get("edits") or ()])
        self.entries.append(Entry("tool", title=tool, target=target, diff=diff, output=""))
        return len(self.entries) - 1

    def _end_calls(self, agent: str | None) -> None:
        for call in [call for call in self._calls if agent in (None, call[0])]:
            place = self._calls.pop(call)
            self._change(place, output=None, **{"title": "quiet"} if not call[0] else {})

    def _check(self, event: EventRow, command: str, about: str, output: str) -> None:
        words = f"{command} {about}".strip()  # checks run side by side, even the same one
        if event["type"] == "tool_start":
            self._calls["", words] = len(self.entries)
            return self._verdict("phase", words)
        call = ("", words if ("", words) in self._calls else command)  # `about` is optional at the start
        said, place = describe(event), self._calls.pop(call, None)
        if not said and place == len(self.entries) - 1:  # its result is no news
            del self.entries[place]
            return None
        self._verdict(
            said.tone if said else "quiet", said.text.partition(". Log: ")[0] if said else command, output
        )
        if place is not None:
            self.entries[place] = self.entries.pop()

    def _report(self, agent: str, report: dict[str, Any]) -> None:
        place, _ = self._prose.pop(agent, (-1, ""))
        summary = str(report.get("summary") or "") * (report.get("status") != "blocked")
        last = self.entries[place] if self.entries and place == len(self.entries) - 1 else None
        if last and last.kind == "assistant" and not last.text.strip():
            self.entries.pop()
        # The summary mostly repeats the agent's last words, unless those were few.
        if summary and not (last and last.kind == "assistant" and len(last.text) >= len(summary)):
            self.entries.append(Entry("assistant", summary))
        if report.get("approved") is False:
            faults = [str(each) for each in report.get("blocking") or ()]
            self._verdict("bad", f"The {agent} did not approve.\n{text.bullets(faults)}".strip())
        elif report.get("approved"):
            self._verdict("good", f"The {agent} approved.")


def _moment(event: EventRow) -> float:
    try:
        return clock.epoch(event["started_at"])
    except (TypeError, ValueError):
        return 0
