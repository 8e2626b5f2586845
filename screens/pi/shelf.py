"""The list on the left of the Sessions tab: sessions, runs or commands."""

from typing import get_args

from runtime.base import text
from runtime.chat.transcripts.telemetry import Command
from runtime.engines.session_files.model import Session
from screens.pi.source import Shelf, Shelved
from widgets.choices import choices
from widgets.hints import key_for
from widgets.picker import Item, Picker
from widgets.transcript import lists

SHELVES: tuple[Shelf, ...] = get_args(Shelf)


class ShelfList(Picker):
    def __init__(self) -> None:
        super().__init__("", "list", keeps_cursor=True)
        self._shelved: Shelved | None = None
        self._words: list[str] = []
        self.engine = self._filled_for = ""  # if set, only its sessions are listed

    @property
    def engines(self) -> list[str]:
        items = self._shelved.items.values() if self._shelved else ()
        return sorted({item.origin for item in items if isinstance(item, Session)})

    @property
    def item(self) -> Session | Command | None:
        return self._shelved.items[self.selected] if self._shelved and self.selected else None

    def fill(self, shelved: Shelved, search: str) -> None:
        before, scope, words = self._shelved, shelved.scope, search.casefold().split()
        engine = self.engine if scope.shelf == "Sessions" else ""
        is_narrowed_anew = (words, engine) != (self._words, self._filled_for)
        if shelved == before and not is_narrowed_anew:
            return
        is_other = not before or before.scope[:2] != scope[:2] or is_narrowed_anew
        starts_over = is_other or (before and not before.is_whole and not self.cursor)
        self._shelved, self._words, self._filled_for = shelved, words, engine
        if is_other:
            options = [(name, f"screen.shelf({name!r})") for name in SHELVES]
            self.border_title = choices(options, f"screen.shelf({scope.shelf!r})")
        keys = [
            key
            for key, item in shelved.items.items()
            if (not engine or (isinstance(item, Session) and item.origin == engine))
            and (not words or self._has_words(item))
        ]
        empty = "Reading…" if not shelved.is_whole else "Nothing has those words." if words else ""
        self.show(keys, lambda key: _item(shelved, key), shelved.problem or empty or _empty(scope.shelf))
        if starts_over:
            self.select(0)
        note = (
            text.count(len(keys), scope.shelf.lower()[:-1])
            + f" of {engine}" * bool(engine)
            + " found" * bool(words)
        )
        self.footnote(note + " in all projects" * (scope.everywhere and scope.shelf == "Sessions"))

    def _has_words(self, item: Session | Command) -> bool:
        if isinstance(item, Command):
            return all(word in item.line.casefold() for word in self._words)
        everywhere = self._shelved and self._shelved.scope.everywhere
        about = f"{lists.label(item)} {item.id} {item.title} {item.cwd if everywhere else ''}".casefold()
        return all(word in about for word in self._words)


def _item(shelved: Shelved, key: str) -> Item:
    item = shelved.items[key]
    if isinstance(item, Command):
        return Item(lists.command_rows, (item,))
    with_folder = shelved.scope.everywhere and item.origin != "run"
    return Item(lists.session_rows, (item, key in shelved.live and item.origin != "run", with_folder))


def _empty(shelf: Shelf) -> str:
    return {
        "Sessions": (
            f"No sessions here. {key_for('pi.start', 'n')} starts Pi; "
            f"{key_for('pi.everywhere', 'asterisk')} lists all projects."
        ),
        "Runs": f"No runs yet. Press {key_for('app.runs', '3')} to start one.",
        "Commands": "No /command has been recorded in Pi here.",
    }[shelf]
