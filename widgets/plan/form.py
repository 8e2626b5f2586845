"""A form of labelled fields. It hands on only the changed ones, and stays open if they are refused."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, cast

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, VerticalScroll
from textual.content import Content
from textual.widgets import Input, Label, Select, TextArea

from runtime.base import text
from widgets.dialogs import Dialog, line_field, text_field
from widgets.hints import key_for


class Entry(NamedTuple):
    name: str
    label: str
    value: str = ""
    hint: str = ""
    is_long: bool = False
    options: Mapping[str, str] | None = None  # value → how it reads


class Choice(Select[str], inherit_bindings=False):
    """Enter and the arrows up and down, with which Textual opens the list, are the form's."""

    BINDINGS = [
        Binding("right,space,l", "step(1)", "Change", key_display="←→", id="form.next_option"),
        Binding("left,h", "step(-1)", "Previous option", show=False, id="form.last_option"),
        Binding("o", "show_overlay", "List", id="form.options"),
    ]
    DEFAULT_CSS = """
    Choice {
        text-wrap: nowrap;
        & > SelectCurrent { background: $foreground 10%; }
        &:focus > SelectCurrent { background: $primary 22%; background-tint: $foreground 0%; }
        #label, & > SelectOverlay { text-wrap: nowrap; text-overflow: ellipsis; }
        & > SelectOverlay { background: $panel; scrollbar-size-vertical: 1; }
    }
    """

    def __init__(self, options: Mapping[str, str], value: str) -> None:
        super().__init__(self._listed(options, value), value=value, allow_blank=False, compact=True)

    def offer(self, options: Mapping[str, str]) -> None:
        value = str(self.value)
        self.set_options(self._listed(options, value))
        self.value = value
        self.mutate_reactive(Choice.value)  # type: ignore[misc]  # the same value may read differently now

    def action_step(self, direction: int) -> None:
        self.value = self._values[(self._values.index(str(self.value)) + direction) % len(self._values)]

    def _listed(self, options: Mapping[str, str], value: str) -> list[tuple[Text, str]]:
        options = {**options, value: options.get(value, value)}
        self._values = list(options)
        return [(Text(text.headline(words, 100)), key) for key, words in options.items()]


class Form(Dialog[str]):
    BINDINGS = [
        Binding("ctrl+s,enter", "save", "Save", id="form.save"),
        # With priority, the focus moves before the letters typed after Tab are handed to a field.
        Binding("tab", "field(1)", "Next field", id="form.next", priority=True),
        Binding("shift+tab", "field(-1)", "Previous field", show=False, id="form.previous", priority=True),
        Binding("down", "field(1)", "Field below", show=False, id="form.down"),
        Binding("up", "field(-1)", "Field above", show=False, id="form.up"),
    ]
    DEFAULT_CSS = """
    Form {
        #dialog { width: 100; }
        VerticalScroll { scrollbar-size-vertical: 1; }
        HorizontalGroup > Label { width: 13; }
        Input, TextArea, Choice { width: 1fr; padding: 0; }
        TextArea { margin-bottom: 1; }
    }
    """

    def __init__(self, title: str, entries: Sequence[Entry], submit: Callable[[dict[str, str]], str]) -> None:
        super().__init__(title)
        self._entries, self._submit = entries, submit
        self._fields = {entry.name: _field(entry) for entry in entries}
        self._labels = {entry.name: Label(Content(f"  {entry.label}")) for entry in entries}
        self._warned: dict[str, str] = {}
        self._scroll = VerticalScroll(can_focus=False)

    def compose_body(self) -> ComposeResult:
        with self._scroll:
            for name, field in self._fields.items():
                yield HorizontalGroup(self._labels[name], field)

    def offer(self, name: str, options: Mapping[str, str]) -> None:
        """Options that were not known when the form opened."""
        cast(Choice, self._fields[name]).offer(options)

    def on_mount(self) -> None:
        self._first = self._values()  # only now has a Select its value

    def on_resize(self) -> None:
        areas = [field for field in self._fields.values() if isinstance(field, TextArea)]
        room = self.size.height - 7  # the frame, the keys and a refusal
        each = max(3, min((room - len(self._fields) + len(areas)) // max(len(areas), 1), 8))
        for area in areas:
            area.styles.height = each - 1
        self._scroll.styles.height = min(len(self._fields) + len(areas) * (each - 1), max(room, 1))

    def on_descendant_focus(self) -> None:
        for entry in self._entries:
            is_here = bool(self.focused and self._fields[entry.name] in self.focused.ancestors_with_self)
            shown = (
                Content.styled(f"▌ {entry.label}", "bold $text-primary")
                if is_here
                else Content(f"  {entry.label}")
            )
            self._labels[entry.name].update(shown, layout=False)

    def on_input_submitted(self) -> None:
        self.action_save()

    def action_field(self, direction: int) -> None:
        (self.focus_next if direction > 0 else self.focus_previous)()

    def action_cancel(self) -> None:
        if (changed := self._changed()) and changed != self._warned:
            self._warned = changed
            self.refuse(f"Press {key_for('dialog.cancel', 'escape')} again to discard what you typed.")
        else:
            super().action_cancel()

    def action_save(self) -> None:
        changed = self._changed()
        self.attempt(lambda: self._submit(changed))

    def _values(self) -> dict[str, str]:
        return {
            name: field.text if isinstance(field, TextArea) else str(field.value)
            for name, field in self._fields.items()
        }

    def _changed(self) -> dict[str, str]:
        return {name: value for name, value in self._values().items() if value != self._first[name]}


def _field(entry: Entry) -> Input | TextArea | Choice:
    if entry.options is not None:
        return Choice(entry.options, entry.value)
    return (text_field if entry.is_long else line_field)(entry.value, entry.hint)
