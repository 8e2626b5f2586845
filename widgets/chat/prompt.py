"""The prompt: several lines, earlier messages, and completion of `/commands`, `@files` and `#issues`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.widgets import TextArea

from runtime.base import text
from widgets.picker import Item, Picker
from widgets.spans import Row, noted

_OFFERED = 100
_MENTION = re.compile(r"(?<!\S)[@#]\S*$")


class Prompt(TextArea):
    BINDINGS = [
        Binding("enter,ctrl+s", "in_turn('send')", "Send", id="prompt.send", priority=True),
        Binding("ctrl+j,shift+enter", "in_turn('new_line')", "New line", id="prompt.new_line", priority=True),
        Binding("tab", "in_turn('complete')", "Complete", show=False, id="prompt.complete", priority=True),
        Binding("up", "step(-1)", "Earlier message", show=False, id="prompt.earlier"),
        Binding("down", "step(1)", "Later message", show=False, id="prompt.later"),
    ]
    DEFAULT_CSS = """
    Prompt {
        height: auto; max-height: 10; padding: 0 1; background: $background;
        border: round $foreground 30%; scrollbar-size-vertical: 1;
        &:focus { border: heavy $primary; }
    }
    """

    @dataclass
    class Sent(Message):
        words: str

    @dataclass
    class Wants(Message):
        """A word with this sign has been begun, so what it could become should be looked up."""

        sign: str

    def __init__(self) -> None:
        super().__init__(highlight_cursor_line=False, id="prompt")
        self.cursor_blink = False
        self.menu = Picker("", "menu", keeps_cursor=True)
        self.menu.can_focus = self.menu.display = False
        self.earlier: list[str] = []
        self._choices: dict[str, Mapping[str, str]] = {"/": {}, "@": {}, "#": {}}
        self._back = 0  # how far into the earlier messages
        self._draft = ""
        self._word = ""  # that the menu is for
        self._closed_at: str | None = None  # the text at which the menu was put away

    def offer(self, sign: str, choices: Mapping[str, str]) -> None:
        """What a word with this sign may become, each with a note."""
        self._choices[sign] = choices
        self._suggest()

    def put(self, words: str) -> None:
        self.load_text(text.printable(words))
        self.move_cursor(self.document.end)
        self.close_menu()

    def give_back(self, messages: Sequence[str]) -> None:
        """Messages that were not sent go above whatever has been typed since."""
        if messages:
            self.put("\n".join(filter(None, [*messages, self.text])))

    def close_menu(self) -> None:
        self._closed_at = self.text
        self._suggest()

    def action_in_turn(self, action: str) -> None:
        self.call_later(self.run_action, action)  # behind the letters that it has yet to take in

    def action_send(self) -> None:
        self._suggest()
        if self.menu.display and self.menu.selected != self._word:
            self.action_complete()
        elif (words := self.text.rstrip()).strip():
            self.earlier = [*(other for other in self.earlier if other != words), words]
            self._back = 0
            self.put("")
            self.post_message(self.Sent(words))

    def action_new_line(self) -> None:
        self.replace("\n", *self.selection, maintain_selection_offset=False)

    def action_complete(self) -> None:
        self._suggest()
        if not (self.menu.display and (choice := self.menu.selected)):
            self.screen.focus_next()
            return
        row, column = self.cursor_location
        choice = f'@"{choice[1:]}"' if " " in choice else choice
        start = row, column - len(self._word)
        self.replace(f"{text.printable(choice)} ", start, (row, column), maintain_selection_offset=False)

    def action_step(self, direction: int) -> None:
        at_edge = (
            self.navigator.is_first_wrapped_line if direction < 0 else self.navigator.is_last_wrapped_line
        )
        if self.menu.display:
            self.menu.select((self.menu.cursor + direction) % len(self.menu.keys))
        elif at_edge(self.cursor_location) and 0 <= self._back - direction <= len(self.earlier):
            self._draft = self._draft if self._back else self.text
            self._back -= direction
            self.put(self.earlier[-self._back] if self._back else self._draft)
        else:
            (self.action_cursor_up if direction < 0 else self.action_cursor_down)()

    def on_paste(self, event: events.Paste) -> None:
        event.text = text.printable(re.sub(r"\r\n?", "\n", event.text))

    def on_text_area_selection_changed(self) -> None:
        self._suggest()

    def on_text_area_changed(self) -> None:
        self._suggest()

    def _suggest(self) -> None:
        word = self._word_at_cursor()
        if word[:1] not in ("", self._word[:1]):
            self.post_message(self.Wants(word[0]))
        self._word = word
        choices = self._choices[word[0]] if word else {}
        found = _matches(word, choices)
        width = min(max(map(len, found), default=0), 28)
        self.menu.display = bool(found)
        if found != self.menu.keys:
            self.menu.show(found, lambda key: Item(_menu_rows, (key, choices[key], width)))
            self.menu.fit(len(found), 8)
            self.menu.select(0)

    def _word_at_cursor(self) -> str:
        row, column = self.cursor_location
        before = self.document[row][max(column - 500, 0) : column]
        mention = _MENTION.search(before)
        word = before if row == 0 and re.fullmatch(r"/\S*", before) else mention[0] if mention else ""
        if word and self.text == self._closed_at:
            return ""
        self._closed_at = None if word else self._closed_at
        return word


def _menu_rows(key: str, note: str, key_width: int, width: int) -> list[Row]:
    return [noted(key, note, key_width)]


def _matches(word: str, choices: Mapping[str, str]) -> list[str]:
    """The word itself first, then those that start with it, or whose file name does."""
    typed = word[1:].casefold()
    found = [word] * (word in choices)
    by_title = word.startswith("#") and not typed.isdecimal()  # an issue
    fitting = (key for key, note in choices.items() if typed in (note if by_title else key).casefold())
    found += islice((key for key in fitting if key != word), _OFFERED)

    def rank(key: str) -> tuple[bool, bool]:
        name = key[1:].casefold()
        return key != word, not (name.startswith(typed) or name.rpartition("/")[2].startswith(typed))

    return sorted(found, key=rank)
