"""A conversation's entries, masked, and kept up to date from its engine's events."""

import time
from collections.abc import Iterator
from typing import Literal

from runtime.base.secret_stream import SecretStream
from runtime.base.secrets import Masker
from runtime.chat.events import Event
from runtime.chat.transcripts import shown
from runtime.engines import events
from runtime.engines.session_files.model import Entry, Kind
from runtime.engines.session_files.record import started

KEPT = 2000  # entries; the Sessions tab has the earlier ones
_LONGEST_OUTPUT = 4000  # characters that are kept of a running command's


class Log:
    def __init__(self, mask: Masker) -> None:
        self._mask, self._stream = mask, SecretStream(mask)
        self._entries: list[Entry] = []
        self._is_growing = False  # the last entry
        self._calls: dict[str, int] = {}  # the positions of those without a result
        self._outputs: dict[str, SecretStream] = {}  # of those that have printed
        self.expect("", [])

    @property
    def entries(self) -> list[Entry]:
        return [*self._entries, *self._waiting]

    def expect(self, sent: str, queued: list[str]) -> None:
        """The messages that are yet to be read: one that begins a turn, and those that steer it."""
        self.sent, self.queued = sent, queued
        waiting = [Entry("user", sent)] * bool(sent) + [Entry("user", words, "You, next") for words in queued]
        self._waiting = [shown.cleaned(entry, self._mask) for entry in waiting]

    def load(self, entries: list[Entry]) -> None:
        """Those of a saved session, in place of all so far."""
        self._entries, self._is_growing = entries, False
        self._calls = {
            str(at): at for at, each in enumerate(entries) if each.kind == "tool" and each.result is None
        }
        self._close_calls()

    def note(self, kind: Literal["notice", "error"], words: str) -> Iterator[Event]:
        yield from self._end_message()
        if kind == "error":  # they will not be read now, and must stay in sight
            self._entries += [entry._replace(title="You, not sent") for entry in self._waiting]
            self.expect("", [])
        self._add(Entry(kind, words))
        yield Event(kind, {"message": self._entries[-1].text})

    def cut_off(self) -> Iterator[Event]:
        """A turn is over, so nothing that is unfinished will be finished."""
        yield from self._end_message()
        self._close_calls()
        self._entries = self._entries[-KEPT:]
        self.expect("", [])

    def hear(self, event: events.Event) -> Iterator[Event]:
        is_taken = isinstance(event, events.Prompted | events.Text | events.Thinking | events.ToolStart)
        if is_taken and (said := (isinstance(event, events.Prompted) and event.text) or self.sent):
            yield from self._said(said)
            self.expect("", self.queued)
        match event:
            case events.Text() | events.Thinking():
                yield from self._grow("assistant" if isinstance(event, events.Text) else "thinking", event)
            case events.Steered(words) if words in self.queued:
                yield from self._said(words)
                self.queued.remove(words)
                self.expect(self.sent, self.queued)
            case events.ToolStart():
                yield from self._end_message()
                self._calls[event.id] = len(self._entries)
                self._add(started(event))
                yield Event(
                    "tool_start", {"id": event.id, "name": event.tool, "args": self._mask(event.args)}
                )
            case events.ToolOutput() if event.id in self._calls:
                at, stream = (
                    self._calls[event.id],
                    self._outputs.setdefault(event.id, SecretStream(self._mask)),
                )
                output = (self._entries[at].output or "") + stream.add(event.delta)
                self._entries[at] = self._entries[at]._replace(output=output[-_LONGEST_OUTPUT:])
            case events.ToolEnd() if event.id in self._calls:
                self._outputs.pop(event.id, None)
                at, result = self._calls.pop(event.id), shown.clean(event.result, self._mask)
                entry = self._entries[at] = self._entries[at]._replace(
                    result=result, failed=not event.ok, output=None
                )
                yield Event(
                    "tool_end",
                    {"id": event.id, "name": entry.title, "result": result, "isError": not event.ok},
                )
            case events.Summary(title, words):
                yield from self._end_message()
                self._add(Entry("summary", words, title))
                yield Event("notice", {"message": self._entries[-1].title})
            case events.Notice(words):
                yield from self.note("notice", words)

    def _said(self, words: str) -> Iterator[Event]:
        yield from self._end_message()
        self._add(Entry("user", words))

    def _grow(self, kind: Kind, piece: events.Text | events.Thinking) -> Iterator[Event]:
        if piece.is_new or (self._is_growing and self._entries[-1].kind != kind):
            yield from self._end_message()
        if piece.delta and not self._is_growing:
            self._add(Entry(kind))
            self._is_growing = True
        yield from self._release(self._stream.add(piece.delta))

    def _release(self, words: str) -> Iterator[Event]:
        if words:
            last = self._entries[-1]
            self._entries[-1] = last._replace(text=(last.text + words)[-shown.LONGEST :])
            yield Event("text" if last.kind == "assistant" else "thinking", {"delta": words})

    def _end_message(self) -> Iterator[Event]:
        if self._is_growing:
            yield from self._release(self._stream.end())
            last, self._is_growing = shown.cleaned(self._entries.pop(), self._mask), False
            self._entries += [last] * bool(last.text.strip())

    def _close_calls(self) -> None:
        for at in self._calls.values():
            self._entries[at] = self._entries[at]._replace(result="It was cut off.", failed=True, output=None)
        self._calls, self._outputs = {}, {}

    def _add(self, entry: Entry) -> None:
        self._entries.append(shown.cleaned(entry._replace(at=time.time()), self._mask))
