"""One lane as it is indexed: its tree, its calls that wait for a result, and its sums."""

from collections.abc import Sequence

from runtime.chat.transcripts.branches import NO_ENTRY, Tree
from runtime.chat.transcripts.index import Address, Index
from runtime.engines.events import Usage
from runtime.engines.session_files.model import Lane
from runtime.engines.session_files.record import ROOT, Record

_MOST_OPEN_CALLS = 1000


class Track:
    def __init__(self, index: Index, number: int) -> None:
        self.number = number
        self.tree = Tree()
        self.name = ""
        self.reported = Usage()  # the engine's own total
        self.changed_from: int | None = None  # the first entry that got its result since this was cleared
        self._index = index
        self._counted = Usage()
        self._began = self._ended = 0.0
        self._model, self._context, self._window = "", 0, 0
        self._open: dict[str, int] = {}
        self._latest = ROOT, NO_ENTRY  # the last row's id and tip: nearly every row is its child
        self._said: dict[str, int] = {}  # by kind, a hash of the last text

    def lane(self, key: str, name: str) -> Lane:
        usage = self._counted if self._counted.tokens else self.reported
        return Lane(key, name, usage, self._began, self._ended, self._model, self._context, self._window)

    def take(self, record: Record, addresses: Sequence[Address]) -> None:
        self._sum_up(record)
        if record.id and self._index.tip(self.number, record.id) is not None:
            # Claude Code writes rows again when a session is reopened. What follows them goes straight on.
            self._latest = record.id, self.tree.last
            return
        tip = self._tip(record.parent)
        for entry, address in zip(record.entries, addresses, strict=True):
            if entry.result is not None and (call := self._open.pop(entry.call, None)) is not None:
                self._index.answer(self.number, call, address)
                self.changed_from = call if self.changed_from is None else min(self.changed_from, call)
                continue
            words = hash(entry.text.strip())
            if record.is_echo and self._said.get(entry.kind) == words:
                continue
            self._said[entry.kind] = words
            tip = self.tree.add(tip, entry.kind == "user")
            self._index.add(self.number, tip, address)
            if entry.call and entry.result is None:
                self._open[entry.call] = tip
                if len(self._open) > _MOST_OPEN_CALLS:
                    del self._open[next(iter(self._open))]
        if record.id:
            self._latest = record.id, tip
            self._index.remember(self.number, record.id, tip)

    def _tip(self, parent: str | None) -> int:
        if parent == ROOT:
            return NO_ENTRY
        if parent == self._latest[0]:
            return self._latest[1]
        # A parent that is unknown was on a damaged line.
        tip = self._index.tip(self.number, parent) if parent else None
        return self.tree.last if tip is None else tip

    def _sum_up(self, record: Record) -> None:
        if record.usage:
            self._counted += (
                self._index.unseen(record.request, record.usage) if record.request else record.usage
            )
        if record.at:
            self._began, self._ended = min(self._began or record.at, record.at), max(self._ended, record.at)
        self.reported = record.total or self.reported
        self.name = record.name or self.name
        self._model = record.model or self._model
        self._context, self._window = record.context or self._context, record.window or self._window
