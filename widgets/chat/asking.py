"""An agent's questions as dialogs."""

from typing import Any

from textual.binding import Binding

from runtime.base import text
from runtime.chat.questions import ALWAYS, Answer, Question
from widgets.dialogs import Ask, Choose, Confirm, Dialog
from widgets.hints import key_for
from widgets.spans import Line, Tone, paragraphs

_WRITING = ("write", "edit")
_DIFF_TONES: dict[str, Tone] = {"+": "good", "-": "bad", "@": "quiet"}


class Permit(Confirm, inherit_bindings=False):
    """Enter does not say yes: it may have been meant for the prompt."""

    BINDINGS = [
        Binding("y", "answer(True)", "Allow", id="permit.yes", priority=True),
        Binding("ctrl+a", "always('writes')", "Allow all writes in this chat", id="permit.all_writes"),
        Binding("ctrl+a", "always('this')", "Always allow this in this chat", id="permit.always"),
        Binding("n,escape", "answer(False)", "Deny", id="permit.no"),
    ]

    def __init__(self, title: str, lines: list[Line], always: str = "") -> None:
        """`always` is what the user may allow for good: `writes`, `this`, or nothing."""
        super().__init__(title, lines)
        self.is_always = False
        self._always = always

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "always" or parameters == (self._always,)

    def action_always(self, _: str) -> None:
        self.is_always = True
        self.dismiss(True)


def dialog_for(question: Question, where: str) -> Dialog[Any]:
    """`where` names the conversation, if it is not the one in sight."""
    title = " · ".join(filter(None, [question.title, where]))
    match question.kind:
        case "approval":
            always = "writes" if question.tool in _WRITING else "this"
            return Permit(title, _call(question), always * (ALWAYS in question.options))
        case "confirm":
            return Permit(title, paragraphs(question.detail or question.title))
        case "select":
            return Choose(title, question.options)
        case "input":
            return Ask(title, question.detail or question.title)
    return Ask(title, question.title, question.detail, multiline=True)


def answer_of(dialog: Dialog[Any], result: Answer) -> Answer:
    return ALWAYS if isinstance(dialog, Permit) and dialog.is_always else result


def _call(question: Question) -> list[Line]:
    lines = paragraphs(question.detail)
    if question.tool in _WRITING:
        lines = [line._replace(tone=_DIFF_TONES.get(line.text[:1], "plain")) for line in lines]
    notes = [question.reason, question.title * (len(question.title) > 60)]  # the frame cuts a long title
    arrows = f"{key_for('panel.up', 'up')} {key_for('panel.down', 'down')}"
    notes.append(f"{text.count(len(lines), 'line')}; {arrows} scroll" * (len(lines) > 8))
    head = [Line(f"! {note}", "warn") for note in notes if note]
    return [*head, *[Line()] * bool(head), *lines]
