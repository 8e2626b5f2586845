"""The keys that run a task, follow its run, or put it off. Work and Plan both have them."""

from typing import cast

from textual.binding import Binding

from runtime.plan.standing import IN_REVIEW, MERGED, RUNNING
from runtime.plan.values import Task
from screens.plan.editing import Editing
from screens.plan.launch import task_form
from widgets.dialogs import Ask
from widgets.hints import key_for


class Running(Editing):
    BINDINGS = [
        Binding("r", "run", "Run", id="plan.run", tooltip="build the task, prove it and mark it done"),
        Binding("o", "open_run", "Open its run", id="plan.open_run"),
        Binding(
            "greater_than_sign", "defer", "Defer the task, or bring it back", show=False, id="plan.defer"
        ),
    ]

    def why_not(self, action: str) -> str:
        if action not in ("run", "open_run", "defer"):
            return super().why_not(action)
        if not (self.scene and isinstance(task := self.subject, Task)):
            return "Move to a task first."
        name, state = f"Task {task.number:02}", self.scene.state(task)
        if action == "open_run":
            return (
                ""
                if self.scene.activity(task).run
                else f"{name} has no live run, and had none in the last goal."
            )
        if state in (RUNNING, IN_REVIEW, MERGED) or task.status == "done":
            return f"{name} is {state.words}."
        if action == "defer":
            return ""
        if task.status == "deferred":
            return f"{name} is deferred. Press {key_for('plan.defer', 'greater_than_sign')} to bring it back."
        if task.fault or task.status == "blocked" or self.plan.waits_for(task):
            return f"{name} is not ready: {task.fault or 'it waits for a blocker, or is marked blocked.'}"
        return ""

    def action_run(self) -> None:
        if self.applies("run"):
            self.app.push_screen(task_form(self.store.project, cast(Task, self.subject)), self.tell)

    def action_open_run(self) -> None:
        if self.applies("open_run") and self.scene:
            self.post_message(self.Go("runs", self.scene.activity(cast(Task, self.subject)).run))

    def action_defer(self) -> None:
        if not self.applies("defer"):
            return None
        task = cast(Task, self.subject)
        if task.status == "deferred":
            return self.carry_out(lambda: self.part.set_aside(task, "pending"))
        ask = Ask(
            f"Defer task {task.number:02}: {task.title}",
            "Goals leave it out, and its probes are set aside. Why, if you care to say?",
            act=lambda reason: self.part.set_aside(task, "deferred", reason),
        )
        self.app.push_screen(ask, lambda _: self.tell())
