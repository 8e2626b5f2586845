"""A conversation's entries, masked, and kept up to date from Pi's events."""

import re
from collections.abc import Iterator
from typing import Literal

from runtime.base.secrets import Masker
from runtime.chat.events import Event
from runtime.chat.transcripts import shown
from runtime.engines.fields import Json
from runtime.engines.pi import session_file as pi
from runtime.engines.session_files.model import Entry
from runtime.engines.session_files.record import Record, prose

KEPT = 2000  # entries; the Sessions tab has the earlier ones
_LONGEST_HELD = 2000  # characters
_LAST_WORD = re.compile(r"[!-~]*")


class Log:
    def __init__(self, mask: Masker) -> None:
        self.problem = ""  # why the model's last answer failed
        self._mask = mask
        self._entries: list[Entry] = []
        self._growing: list[Entry] = []
        self._held = ""
        self._calls: dict[str, int] = {}  # the positions of those without a result
        self.expect("", [])

    @property
    def entries(self) -> list[Entry]:
        return [*self._entries, *self._growing, *self._waiting]

    def expect(self, sent: str, queued: list[str]) -> None:
        """The messages that Pi has yet to take in: the one that begins a turn, and those that steer it."""
        self.sent, self.queued = sent, queued
        waiting = [Entry("user", sent)] * bool(sent) + [Entry("user", words, "You, next") for words in queued]
        self._waiting = [shown.cleaned(entry, self._mask) for entry in waiting]

    def load(self, session: Json) -> None:
        """The branch that `get_entries` names, with what came before a compaction."""
        rows = {row["id"].text: row for row in session["entries"]}
        branch: list[Json] = []
        place = session["leafId"].text
        while place in rows and len(branch) < KEPT:
            branch.append(rows.pop(place))
            place = branch[-1]["parentId"].text
        for row in reversed(branch):
            self._record(pi.read(row)[0], row["message"])
        self.cut_off()

    def note(self, kind: Literal["notice", "error"], words: str) -> Event:
        if kind == "error":  # Pi will not read them now, and they must stay in sight
            self._entries += [entry._replace(title="You, not sent") for entry in self._waiting]
            self.expect("", [])
        self._add(Entry(kind, words))
        return Event(kind, {"message": self._entries[-1].text})

    def cut_off(self) -> None:
        """A turn is over, so nothing that is unfinished will be finished."""
        for call in list(self._calls):
            self._add(Entry("tool", call=call, result="It was cut off.", failed=True))
        self._entries = [*self._entries, *self._growing][-KEPT:]
        self._growing, self._held = [], ""
        self.expect("", [])

    def hear(self, event: Json) -> Iterator[Event]:
        call = {"id": event["toolCallId"].text, "name": event["toolName"].text}
        match event["type"].text:
            case "message_update":
                yield from self._update(event["assistantMessageEvent"])
            case "message_end":
                yield from self._message(event["message"])
            case "tool_execution_start":
                yield Event("tool_start", {**call, "args": self._mask(event["args"].value)})
            case "tool_execution_end":
                said = shown.clean(prose(event["result"]["content"]), self._mask)
                yield Event("tool_end", {**call, "result": said, "isError": bool(event["isError"])})
            case "queue_update":
                self.expect(self.sent, [words.text for words in (*event["steering"], *event["followUp"])])
            case "compaction_end" if result := event["result"]:
                self._add(pi.compacted(result["summary"].text, result["tokensBefore"].count))
                yield Event("notice", {"message": self._entries[-1].title})
            case "compaction_end" if event["errorMessage"] and event["reason"].text != "manual":
                yield self.note("notice", event["errorMessage"].text)
            case "auto_retry_start":
                yield self.note(
                    "notice", f"Trying again ({event['attempt'].count} of {event['maxAttempts'].count})"
                )
            case "extension_error":
                yield self.note("notice", f"{event['extensionPath'].text}: {event['error'].text}")
            case "extension_ui_request" if event["method"].text == "notify":
                yield self.note("notice", event["message"].text)

    def _update(self, update: Json) -> Iterator[Event]:
        block, _, step = update["type"].text.partition("_")
        if block not in ("text", "thinking"):
            return
        if step == "start" or not self._growing:
            yield from self._release(len(self._held))
            self._growing.append(Entry("assistant" if block == "text" else "thinking"))
        self._held += update["delta"].text
        # The last word waits for its end, since half of a secret would not be known as one.
        word = _LAST_WORD.match(self._held[::-1])
        waiting = word.end() if word and step == "delta" and word.end() < _LONGEST_HELD else 0
        yield from self._release(len(self._held) - waiting)

    def _release(self, length: int) -> Iterator[Event]:
        words, self._held = self._mask.text(self._held[:length]), self._held[length:]
        if words:
            last = self._growing[-1]
            self._growing[-1] = last._replace(text=(last.text + words)[-shown.LONGEST :])
            yield Event("text" if last.kind == "assistant" else "thinking", {"delta": words})

    def _message(self, message: Json) -> Iterator[Event]:
        role = message["role"].text
        if role == "assistant":
            yield from self._release(len(self._held))
            self._growing = []
            has_failed = message["stopReason"].text == "error"
            self.problem = shown.clean(message["errorMessage"].text or "error", self._mask) * has_failed
        elif role == "user":
            self.expect("", self.queued)
        self._record(pi.message(message), message)

    def _record(self, record: Record, message: Json) -> None:
        for entry in record.entries:
            if entry.kind != "error" or message["stopReason"].text != "aborted":
                self._add(entry._replace(at=record.at))

    def _add(self, entry: Entry) -> None:
        entry = shown.cleaned(entry, self._mask)
        if entry.result is not None and entry.call in self._calls:
            position = self._calls.pop(entry.call)
            self._entries[position] = self._entries[position]._replace(
                result=entry.result, failed=entry.failed
            )
            return
        if entry.kind == "tool" and entry.result is None:
            self._calls[entry.call] = len(self._entries)
        self._entries.append(entry)
