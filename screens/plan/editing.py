"""The keys that change the plan. Work and Plan both have them."""

import asyncio
from collections.abc import Callable
from typing import cast

from textual.binding import Binding

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.plan import notes
from runtime.plan.edit import add_milestone, add_task, edit_plan
from runtime.plan.editor import follow_file
from runtime.plan.plan import Plan
from runtime.plan.save import Stale, save
from runtime.plan.values import INBOX, INDEX, MILESTONES, Changes, Milestone, Note, Task, TaskEdit
from screens.editor import visit
from screens.plan import forms
from screens.plan.browser import Browser
from screens.plan.source import PlanPart
from screens.plan.views import VIEWS
from widgets.dialogs import Ask, Choose, Confirm
from widgets.plan.form import Form

Edit = Callable[[Plan], Changes]

_NEEDS: dict[str, tuple[type, ...]] = {
    "blockers": (Task,),
    "delete": (Task,),
    "status": (Task, Milestone),
    "tick": (Note,),
    "promote": (Note,),
}


class Saver:
    """Saves, off the UI thread, edits to files that the user saw as they were when it was made."""

    def __init__(self, part: PlanPart, seen: Plan, *files: str) -> None:
        self._part, self._seen, self._files = part, seen, files

    def __call__(self, edit: Edit) -> Plan:
        try:
            return save(self._part.project.root, edit, self._seen, self._files)
        except Stale as error:
            self._seen = error.plan
            raise ImpError(f"{error} Repeat it to make your change to the new version.") from error
        finally:
            self._part.scan()


class Editing(Browser):
    BINDINGS = [
        Binding("a", "add", "Add", id="plan.add"),
        Binding("e", "edit", "Edit", id="plan.edit"),
        Binding("equals_sign", "status", "Status", id="plan.status"),
        Binding("B", "blockers", "Blockers", id="plan.blockers"),
        Binding("number_sign", "milestone", "Add a milestone", show=False, id="plan.milestone"),
        Binding("i", "note", "Add a note to the inbox", show=False, id="plan.note"),
        Binding("E", "editor", "Open the file in $EDITOR", show=False, id="plan.editor"),
        Binding("D", "delete", "Delete the task", show=False, id="plan.delete"),
    ]

    @property
    def plan(self) -> Plan:
        return self.scene.plan if self.scene else Plan({})

    @property
    def subject(self) -> object:
        return self.entry.subject if self.entry else None

    def why_not(self, action: str) -> str:
        if action in _NEEDS and not isinstance(self.subject, _NEEDS[action]):
            return f"Move to a {' or '.join(kind.__name__.lower() for kind in _NEEDS[action])} first."
        if action in ("edit", "editor") and not self.entry and not VIEWS[self.view].home.endswith(".md"):
            return "There is nothing to edit here."
        return ""

    def applies(self, action: str) -> bool:
        if reason := self.why_not(action):
            self.notify(reason, markup=False, timeout=3)
        return not reason

    def action_add(self) -> None:
        if self.view == "inbox":
            return self.action_note()
        here = self.subject if self.view == "milestones" else None
        milestone = (
            here.id if isinstance(here, Milestone) else here.milestone if isinstance(here, Task) else ""
        )
        self.new_task({"milestone": milestone if milestone in self.plan.milestones else ""}, add_task)

    def new_task(self, given: TaskEdit, add: Callable[[Plan, TaskEdit], Changes]) -> None:
        saver, given = Saver(self.part, self.plan), {"title": "", **given}

        def submit(typed: dict[str, str]) -> str:
            numbers = []

            def edit(plan: Plan) -> Changes:
                numbers.append(plan.next_number)
                return add(plan, given | forms.task_edit(typed))

            saver(edit)
            return f"{numbers[0]:02}"

        blank = Task(0, given["title"], milestone=given.get("milestone", ""))
        self.app.push_screen(Form("New task", forms.task_entries(self.plan, blank), submit), self._added)

    def action_milestone(self) -> None:
        saver, blank = Saver(self.part, self.plan), Milestone("", "", "", "pending", (), (), 0)

        def submit(typed: dict[str, str]) -> str:
            after = saver(lambda plan: add_milestone(plan, forms.milestone_edit({"name": "", **typed})))
            return next(reversed(after.milestones))

        self.app.push_screen(Form("New milestone", forms.milestone_entries(blank), submit), self._added)

    def action_note(self) -> None:
        saver = Saver(self.part, self.plan)
        ask = Ask(
            "New note",
            f"One line for {INBOX}",
            act=lambda text: saver(lambda plan: notes.add_note(plan, text)),
        )
        self.app.push_screen(ask, lambda text: self._added(text and f"{INBOX}:"))

    def action_edit(self) -> None:
        subject, saver = self.subject, self._saver()

        def submit(typed: dict[str, str]) -> str:
            self._save_fields(saver, cast(Task | Milestone, subject), typed)
            return ""

        if isinstance(subject, Task):
            form = Form(f"Task {subject.number:02}", forms.task_entries(self.plan, subject), submit)
            self.app.push_screen(form, self.tell)
        elif isinstance(subject, Milestone):
            self.app.push_screen(
                Form(f"Milestone {subject.id}", forms.milestone_entries(subject), submit), self.tell
            )
        elif isinstance(subject, Note):
            ask = Ask(
                "Note",
                INBOX,
                subject.text,
                act=lambda text: saver(lambda plan: notes.reword_note(plan, subject, text)),
            )
            self.app.push_screen(ask, lambda _: self.tell())
        else:
            self.action_editor()

    def action_status(self) -> None:
        if self.applies("status"):
            subject, saver = cast(Task | Milestone, self.subject), self._saver()
            name = f"task {subject.number:02}" if isinstance(subject, Task) else subject.id
            self.app.push_screen(
                Choose(f"Status of {name}", list(forms.STATUS_OPTIONS), current=subject.status),
                lambda status: (
                    self.carry_out(lambda: self._save_fields(saver, subject, {"status": status}))
                    if status
                    else None
                ),
            )

    def action_blockers(self) -> None:
        if not self.applies("blockers"):
            return
        task, saver, tasks = cast(Task, self.subject), self._saver(), self.plan.tasks
        options = {
            f"remove {each:02}": tasks[each].title if each in tasks else "not in the plan"
            for each in task.blocked_by
        }
        others = (each for each in tasks.values() if each.number not in (task.number, *task.blocked_by))
        options |= {f"add {each.number:02}": each.title for each in others}

        def toggle(choice: str | None) -> None:
            if choice:
                blockers = sorted(set(task.blocked_by) ^ {int(choice.split()[1])})
                self.apply(saver, lambda plan: edit_plan(plan, {task.number: {"blocked_by": blockers}}))

        self.app.push_screen(Choose(f"Blockers of task {task.number:02}", options), toggle)

    def action_delete(self) -> None:
        if self.applies("delete"):
            task, saver = cast(Task, self.subject), self._saver()
            what = f"{task.file} and its row in the index are" if task.file else f"Its row in {INDEX} is"
            self.app.push_screen(
                Confirm(f"Delete task {task.number:02}?", f"{task.title}\n\n{what} deleted."),
                lambda yes: (
                    self.apply(saver, lambda plan: edit_plan(plan, remove=[task.number])) if yes else None
                ),
            )

    def action_editor(self) -> None:
        if not self.applies("editor"):
            return
        path, line = (self.entry.file, self.entry.line) if self.entry else (VIEWS[self.view].home, 1)
        before = self.plan
        if visit(self.app, self.store.project.root, path, line, self._refused):
            self.apply(Saver(self.part, before), lambda plan: follow_file(plan, before, path))

    def apply(self, saver: Saver, edit: Edit) -> None:
        """Save an edit that has no form to keep open."""
        self.carry_out(lambda: saver(edit))

    def carry_out(self, work: Callable[[], object]) -> None:
        async def attempt() -> None:
            try:
                await asyncio.to_thread(work)
            except (ImpError, OSError) as error:
                self._refused(str(error))
            self.tell()

        self.run_worker(attempt())

    def tell(self, said: str | None = None) -> None:
        """Something was done: show the plan as it is now, and say so if there are words for it."""
        self.part.publish()
        self.draw()
        self.store.hurry()
        if said:
            self.notify(text.printable(said), markup=False)

    def _save_fields(self, saver: Saver, subject: Task | Milestone, typed: dict[str, str]) -> None:
        if isinstance(subject, Milestone):
            saver(lambda plan: edit_plan(plan, milestones={subject.id: forms.milestone_edit(typed)}))
            return
        edit = forms.task_edit(typed)
        status = edit.get("status", subject.status)
        # Its probes go and come with it. A finished task's probes always count.
        if is_deferral := subject.status not in (status, "done") and "deferred" in (status, subject.status):
            del edit["status"]
        saver(lambda plan: edit_plan(plan, {subject.number: edit} if edit else {}))
        if is_deferral:
            self.part.set_aside(subject, status)

    def _saver(self) -> Saver:
        return Saver(self.part, self.plan, self.entry.file if self.entry else MILESTONES)

    def _refused(self, reason: str) -> None:
        self.notify(text.printable(reason), severity="error", markup=False, timeout=8)

    def _added(self, key: str | None) -> None:
        self.tell()
        if key == f"{INBOX}:" and self.plan.inbox:
            self.seek(f"{key}{self.plan.inbox[-1].line}")
            self.notify("Added the note to the inbox.", timeout=2)
        elif key:
            self.seek(key)
            self.notify(f"Added {'task ' * key.isdecimal()}{key}.", timeout=2)
