"""Questions in a box over the tab. `Dialog` is the base of forms; the others cover the common cases."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static, TextArea

from runtime.base import text
from runtime.base.errors import ImpError
from widgets.line_field import LineField
from widgets.pager import Pager
from widgets.picker import Item, Picker
from widgets.spans import Line, Row, fold, noted, paragraphs

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """Write `compose_body`, and bind a key to an action that ends in `dismiss`, `refuse` or `attempt`."""

    BINDINGS = [Binding("escape", "cancel", "Cancel", id="dialog.cancel")]
    AUTO_FOCUS = "*"
    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        #dialog {
            width: 76; max-width: 100%; height: auto; max-height: 100%; padding: 0 1;
            background: $background; border: heavy $primary; border-title-style: bold;
            border-title-color: $foreground;
        }
        #dialog-foot { dock: bottom; height: auto; margin-top: 1; }
        #dialog-problem { display: none; max-height: 5; color: $text-error; }
        Input, TextArea { background: $foreground 10%; }
        Input:focus, TextArea:focus { background: $primary 22%; }
    }
    """

    def __init__(self, title: str) -> None:
        super().__init__()
        self.box = Vertical(id="dialog")
        self.box.border_title = Text(text.headline(title))
        self._problem = Static(id="dialog-problem")
        self._keys = Static(id="dialog-keys")
        self._is_busy = False

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with self.box:
            yield from self.compose_body()
            yield Vertical(self._problem, self._keys, id="dialog-foot")

    def refuse(self, problem: str) -> None:
        """Say what is wrong. The dialog stays open, with all that was typed."""
        self._problem.display = bool(problem)
        self._problem.update(Content(text.printable(f"✗ {problem}")))

    def attempt(self, work: Callable[[], T]) -> None:
        """Do `work` off the UI thread, and close with its result. If it fails, `refuse` with the reason."""
        if not self._is_busy:
            self._is_busy = True
            self._show_keys()
            self.run_worker(self._attempt(work))

    def action_cancel(self) -> None:
        if not self._is_busy:
            self.dismiss(None)

    def on_mount(self) -> None:
        self.bindings_updated_signal.subscribe(self, lambda _: self._show_keys())
        self._show_keys()

    async def _attempt(self, work: Callable[[], T]) -> None:
        try:
            result = await asyncio.to_thread(work)
        except (ImpError, OSError) as error:
            self._is_busy = False
            self.refuse(str(error))
            self._show_keys()
        else:
            self.dismiss(result)

    def _show_keys(self) -> None:
        shown: dict[str, Binding] = {}
        for _, binding, *_ in self.active_bindings.values():
            if binding.id and binding.show:
                shown.setdefault(binding.description, binding)
        keys = [
            Content.assemble((self.app.get_key_display(each), "bold $text-accent"), f" {each.description}")
            for each in sorted(shown.values(), key=lambda each: each.action == "cancel")
        ]
        self._keys.update(Content("Working…") if self._is_busy else Content("   ").join(keys))


class Confirm(Dialog[bool]):
    BINDINGS = [
        Binding("y,enter", "answer(True)", "Yes", id="confirm.yes", priority=True),
        Binding("n,escape", "answer(False)", "No", id="confirm.no"),
    ]
    DEFAULT_CSS = """
    Confirm Pager, Confirm Pager:focus { border: none; padding: 0; margin-top: 1; }
    """

    def __init__(self, title: str, lines: Sequence[Line] | str) -> None:
        super().__init__(title)
        self._lines = paragraphs(lines) if isinstance(lines, str) else lines
        self._pager = Pager()

    def compose_body(self) -> ComposeResult:
        self._pager.show(self._lines)
        yield self._pager

    def on_resize(self) -> None:
        most = max(self.size.height - 7, 1)
        # A diff gets the terminal's whole width, and a sentence does not.
        width = min(140 if len(self._lines) > 8 else 76, self.size.width)
        rows = sum(len(fold(line, width - 5)) for line in self._lines[:most])
        self.box.styles.width, self._pager.styles.height = width, min(rows, most)

    def action_answer(self, answer: bool) -> None:
        self.dismiss(answer)


class Ask(Dialog[str]):
    """`act` is done with the answer before the dialog closes, so that a refusal keeps what was typed."""

    BINDINGS = [
        Binding("enter,ctrl+s", "line", "OK", id="ask.line", priority=True),
        Binding("ctrl+s", "submit", "OK", id="ask.text"),
    ]
    DEFAULT_CSS = """
    Ask #prompt { margin-top: 1; max-height: 8; }
    Ask TextArea { height: 6; }
    """

    def __init__(
        self,
        title: str,
        prompt: str,
        value: str = "",
        multiline: bool = False,
        act: Callable[[str], object] | None = None,
    ) -> None:
        super().__init__(title)
        self._prompt, self._act = prompt, act
        self._field = text_field(value) if multiline else line_field(value)

    def compose_body(self) -> ComposeResult:
        yield Static(Content(text.printable(self._prompt)), id="prompt")
        yield self._field

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != ("line" if isinstance(self._field, TextArea) else "submit")

    def action_line(self) -> None:
        # Through the field's own queue, behind the letters that it has yet to take in.
        self._field.call_later(self.action_submit)

    def action_submit(self) -> None:
        answer, act = self._field.text if isinstance(self._field, TextArea) else self._field.value, self._act
        if act is None:
            self.dismiss(answer)
            return

        def work() -> str:
            act(answer)
            return answer

        self.attempt(work)


class _Matches(Picker, can_focus=False):
    """The focus stays in the filter above it."""

    DEFAULT_CSS = "_Matches { border: none; }"

    def is_lit(self, index: int) -> bool:
        return index == self.cursor and bool(self.keys)


def _match(key: str, note: str, key_width: int, width: int) -> list[Row]:
    return [noted(key, note, key_width)]


class Choose(Dialog[str]):
    """`options` may map each to a note that is shown beside it. Typing narrows the list."""

    BINDINGS = [
        Binding("enter,ctrl+s", "list('choose')", "Choose", id="choose.take", priority=True),
        Binding("down", "list('move(1)')", "Move", key_display="↑↓", id="choose.down", priority=True),
        Binding("up", "list('move(-1)')", "Up", show=False, id="choose.up", priority=True),
        Binding("pagedown", "list('page(1)')", "Page down", show=False, id="choose.page_down", priority=True),
        Binding("pageup", "list('page(-1)')", "Page up", show=False, id="choose.page_up", priority=True),
    ]
    DEFAULT_CSS = "Choose Input { margin: 1 0; }"

    def __init__(
        self,
        title: str,
        options: Sequence[str] | Mapping[str, str],
        allow_other: bool = False,
        current: str | None = None,
    ) -> None:
        super().__init__(title)
        self._notes = dict(options) if isinstance(options, Mapping) else dict.fromkeys(options, "")
        self._allow_other, self._current = allow_other, current
        self._filter = line_field(placeholder="Type to filter" + (", or to give another" * allow_other))
        self._list = _Matches("", "matches", keeps_cursor=True)
        self._filtered_by: str | None = None
        self._folded = {key: f"{key} {note}".casefold() for key, note in self._notes.items()}

    def compose_body(self) -> ComposeResult:
        yield from (self._filter, self._list)

    def on_mount(self) -> None:
        self._narrow()
        if self._current in self._notes:
            self._list.select(self._list.keys.index(self._current))

    def on_resize(self) -> None:
        self._list.styles.height = max(min(len(self._notes) + self._allow_other, self.size.height - 9), 1)

    def on_input_changed(self) -> None:
        self._narrow()

    def on_picker_chosen(self, event: Picker.Chosen) -> None:
        self.dismiss(event.key)

    def action_list(self, action: str) -> None:
        self._filter.call_later(self._tell_list, action)  # behind the letters that it has yet to take in

    async def _tell_list(self, action: str) -> None:
        self._narrow()
        await self._list.run_action(action)

    def _narrow(self) -> None:
        typed = self._filter.value.strip()
        if typed == self._filtered_by:
            return
        self._filtered_by, start = typed, typed.casefold()
        words = start.split()
        found = list(self._notes)
        for word in words:
            found = [key for key in found if word in self._folded[key]]

        def rank(key: str) -> tuple[bool, bool, bool]:
            name = key.casefold()
            return key != typed, not name.startswith(start), not all(map(name.__contains__, words))

        found.sort(key=rank)
        if self._allow_other and typed and typed not in self._notes:
            found.append(typed)
        width = min(max(map(len, found), default=0), 44)
        self._list.show(
            found, lambda key: Item(_match, (key, self._notes.get(key, "(as typed)"), width)), "No match."
        )
        self._list.select(0)


class _TextField(TextArea):
    BINDINGS = [Binding("ctrl+j,shift+enter", "new_line", "New line", show=False, id="prompt.new_line")]

    def action_new_line(self) -> None:
        self.replace("\n", *self.selection, maintain_selection_offset=False)


def line_field(value: str = "", placeholder: str = "", id: str | None = None) -> Input:
    field = LineField(text.printable(value), placeholder, compact=True, select_on_focus=False, id=id)
    field.cursor_blink = False
    return field


def text_field(value: str = "", placeholder: str = "", id: str | None = None) -> TextArea:
    field = _TextField(
        text.printable(value),
        placeholder=Content(placeholder),
        compact=True,
        highlight_cursor_line=False,
        id=id,
    )
    field.cursor_blink = False
    field.cursor_location = field.document.end
    return field
