"""Work: the tasks and what can start now, the goal, the specs and their tests, and the inbox."""

from typing import cast

from textual.app import ComposeResult
from textual.binding import Binding

from runtime.plan import notes
from runtime.plan.standing import RUNNING
from runtime.plan.values import Note, Task
from screens.conversation import ConversationView
from screens.plan.editing import Saver
from screens.store import Store
from screens.work.goal_keys import GoalKeys
from widgets.goal.panel import GoalPanel
from widgets.hints import key_for
from widgets.plan.summary import Summary


class Work(GoalKeys):
    VIEW_NAMES = ("tasks", "goal", "specs", "inbox")
    BINDINGS = [
        Binding("space", "tick", "Tick", id="work.tick"),
        Binding("n", "promote", "Make a task", id="work.promote"),
    ]
    SPARE_KEYS = (
        *("app.quit", "picker.open", "tab.search", "plan.blockers", "work.import"),
        *("plan.status", "work.map", "plan.edit", "plan.add"),
    )

    def __init__(self, name: str, store: Store, banner: str) -> None:
        super().__init__(name, store, banner)
        self._summary, self._goal = Summary(), GoalPanel()
        self._conversation = ConversationView(store)
        self._conversation.display = False
        self._has_begun = self._was_live = False
        self._offered: object = None

    def compose_body(self) -> ComposeResult:
        yield from (self._summary, self._goal)  # the list and the reader take whatever height is left below
        yield from super().compose_body()

    def on_mount(self) -> None:
        self.follow(self._draw_top, "overview", "now")
        self.follow(self._draw_top, "goal_problem", of=self.part)
        self._right.mount(self._conversation, before=0)
        self.follow(self._draw_reader, "told", of=self._conversation.part)

    def _draw_reader(self) -> None:
        """In the goal's view, a task that is being built shows its conversation in place of its text."""
        super()._draw_reader()
        task = self.subject
        activity = self.scene.activity(task) if self.scene and isinstance(task, Task) else None
        run = activity.run if activity and activity.state == RUNNING and self.view == "goal" else None
        if self._conversation.has_focus and not run:
            self.set_focus(self._list)
        self._conversation.display, self._reader.display = bool(run), not run
        self._conversation.caption(f"Conversation of {run}")
        self._conversation.turn_to(run, self._find.value)

    def draw(self) -> None:
        board, is_live = self.part.board, bool(self.part.goal and self.part.goal.is_live)
        if board and not self._has_begun and (board.plan.tasks or self.sought):
            self._has_begun = True
            self.sought = self.sought or "".join(f"{number:02}" for number in board.plan.frontier[:1])
        if is_live and not self._was_live and self.view == "tasks":  # the same tasks, and the same cursor
            self.view = "goal"
        if self._was_live and not is_live and self.view == "goal":
            self.sought = "report"
        self._was_live = is_live
        super().draw()
        self._draw_top()

    def _draw_top(self) -> None:
        goal, overview, rows = self.part.goal, self.store.overview, 0
        if goal and goal.is_live and self.view in ("tasks", "goal"):
            rows = self._goal.show(goal, overview.live if overview else {}, self.store.now)
        if rows != self.rows_above:
            self.rows_above, self._goal.display = rows, bool(rows)
            self.fit_panes()
        notice = f"✗ {self.part.goal_problem}" * bool(self.part.goal_problem)
        if self.mapping or self.proposed:
            notice = (
                "● The planner's run is under way."
                if self.mapping
                else f"! A plan waits for you: press {key_for('work.review', 'v')}."
            )
        taken = {number: each.state for number, each in self.part.activities.items() if each.state}
        self._summary.show(self.plan, taken, notice, has_counts=not rows)
        if (offered := (notice, goal and goal.state, bool(self.plan.tasks))) != self._offered:
            self._offered = offered
            self.refresh_bindings()

    def action_tick(self) -> None:
        if self.applies("tick"):
            note = cast(Note, self.subject)
            self.apply(Saver(self.part, self.plan), lambda plan: notes.tick_note(plan, note, not note.done))

    def action_promote(self) -> None:
        if self.applies("promote"):
            note = cast(Note, self.subject)
            self.new_task({"title": note.text}, lambda plan, task: notes.promote_note(plan, note, task))
