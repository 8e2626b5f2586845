"""Edits to the inbox, as its new text."""

from datetime import date

from runtime.base.errors import ImpError
from runtime.base.markdown import Item
from runtime.plan.edit import add_task, one_line
from runtime.plan.page import Page
from runtime.plan.plan import Plan
from runtime.plan.rewrite import comment_after, ticked_line
from runtime.plan.values import INBOX, Changes, Note, TaskEdit


def add_note(plan: Plan, text: str) -> Changes:
    text, inbox = _cleaned(text), plan.editable(INBOX)
    page, line = Page(inbox), f"- [ ] {date.today().isoformat()} — {text}"
    ends_in_list = page.trimmed(page.whole).stop in (item.lines.stop for item in page.items())
    new = page.appended([line] if inbox.strip() else ["# Inbox", "", line], gap=not ends_in_list)
    return _checked(plan, new, len(plan.inbox), text)


def reword_note(plan: Plan, note: Note, text: str) -> Changes:
    text, (page, item, note) = _cleaned(text), _find(plan, note)
    start = page.lines[item.lines.start][: item.start] + item.text.removesuffix(note.text)
    new = page.edited(
        {**dict.fromkeys(item.lines, ()), item.lines.start: [start + text + comment_after(page, item)]}
    )
    return _checked(plan, new, plan.inbox.index(note), text)


def tick_note(plan: Plan, note: Note, done: bool, became: str = "") -> Changes:
    page, item, _ = _find(plan, note)
    lines = {number: page.lines[number] for number in item.lines}
    lines[item.lines.start] = ticked_line(lines[item.lines.start], done)
    if became:
        lines[item.lines[-1]] = f"{lines[item.lines[-1]].rstrip()} → {became}"
    return {INBOX: page.edited({number: [text] for number, text in lines.items()})}


def promote_note(plan: Plan, note: Note, task: TaskEdit) -> Changes:
    """Add the task, and tick the note with its number."""
    return add_task(plan, task) | tick_note(plan, note, True, f"task {plan.next_number:02}")


def _cleaned(text: str) -> str:
    if not (text := one_line(text, "The note")):
        raise ImpError("The note is empty. Write a few words.")
    return text


def _find(plan: Plan, seen: Note) -> tuple[Page, Item, Note]:
    """By its words, since lines may have come or gone above it."""
    page = Page(plan.editable(INBOX))
    if not (same := [note for note in plan.inbox if (note.date, note.text) == (seen.date, seen.text)]):
        raise ImpError(f"That note is no longer in {INBOX}, so nothing was changed.")
    note = min(same, key=lambda note: abs(note.line - seen.line))
    return page, next(page.items(range(note.line - 1, len(page.lines)))), note


def _checked(plan: Plan, new: str, place: int, text: str) -> Changes:
    if [note.text for note in plan.after({INBOX: new}).inbox[place : place + 1]] != [text]:
        raise ImpError(
            f"The note would not read back from {INBOX}, so nothing was changed. "
            "Look for a comment or a {{placeholder}} in it, or an open code fence in the file."
        )
    return {INBOX: new}
