"""The keys that make a plan and drive it: import, map, approve, and start, pause or stop a goal."""

import os

from textual.binding import Binding

from runtime.base import text
from runtime.trace.rows import RunRow
from screens.plan.launch import goal_form, map_form
from screens.plan.running import Running
from widgets.dialogs import Ask, Confirm
from widgets.hints import key_for


class GoalKeys(Running):
    BINDINGS = [
        Binding("v", "review", "Review the plan", id="work.review", tooltip="approve a plan that waits"),
        Binding("R", "goal", "Goal", id="work.goal", tooltip="build every task that is or becomes ready"),
        Binding("P", "pause(True)", "Pause", id="work.pause", tooltip="let the goal start no more runs"),
        Binding("U", "pause(False)", "Unpause", id="work.unpause", tooltip="let the goal go on"),
        Binding("S", "stop", "Stop", id="work.stop", tooltip="end the goal and its runs now"),
        Binding("M", "map", "Map a PRD", id="work.map"),
        Binding("I", "import", "Import", id="work.import", tooltip="add the tasks of another tool's plan"),
    ]

    @property
    def mapping(self) -> RunRow | None:
        live = self.store.overview.live.values() if self.store.overview else ()
        return next((each.run for each in live if each.run["fda_name"] == "fda_map"), None)

    @property
    def proposed(self) -> RunRow | None:
        """The latest plan that waits."""
        needs = self.store.overview.needs.values() if self.store.overview else ()
        return next((run for run in needs if run["fda_name"] == "fda_map" and run["waiting_branch"]), None)

    def why_not(self, action: str) -> str:
        goal = self.part.goal if self.part.goal and self.part.goal.is_live else None
        if action in ("goal", "map") and goal:
            return f"A goal is under way. {key_for('work.stop', 'S')} stops it."
        if self.mapping and (action == "map" or (action == "goal" and not self.plan.tasks)):
            return "The planner is at work on a plan already."
        if action == "goal" and self.proposed and not self.plan.tasks:
            return f"A plan waits for your approval. {key_for('work.review', 'v')} shows it."
        if action == "review" and not self.proposed:
            return "No plan waits for your approval."
        if action in ("pause(True)", "pause(False)", "stop"):
            wanted = {"pause(True)": ["under way"], "pause(False)": ["paused"]}.get(
                action, ["under way", "paused"]
            )
            if not goal:
                return f"No goal is under way. {key_for('work.goal', 'R')} starts one."
            return "" if goal.state in wanted else f"The goal is {goal.state}."
        return super().why_not(action)

    def action_goal(self) -> None:
        def started(said: str | None) -> None:
            if said:
                self.tell(said)
                self.action_view("goal")

        if self.applies("goal"):
            self.app.push_screen(
                goal_form(self.store.project, self.part.goal, bool(self.plan.tasks)), started
            )

    def action_pause(self, paused: bool) -> None:
        from runtime.goal import control

        if self.applies(f"pause({paused})"):
            self.carry_out(lambda: control.pause(self.store.project, paused))

    def action_stop(self) -> None:
        from runtime.goal import control

        if self.applies("stop"):
            question = Confirm(
                "Stop the goal?", "Its runs end now. The next goal takes them up where they were."
            )
            self.app.push_screen(
                question,
                lambda yes: self.carry_out(lambda: control.stop(self.store.project)) if yes else None,
            )

    def action_map(self) -> None:
        if self.applies("map"):
            self.app.push_screen(map_form(self.store.project), self.tell)

    def action_review(self) -> None:
        from screens.work.review import Review

        if self.applies("review") and self.proposed:
            self.app.push_screen(Review(self.store.project, self.proposed), self.tell)

    def action_import(self) -> None:
        root, said = self.store.project.root, []

        def bring(path: str) -> None:
            from runtime.plan.importing.bring import import_file

            found = import_file(root, root / os.path.expanduser(path.strip()))
            said.extend([f"Added {text.count(len(found.added), 'task')} ({found.format}).", *found.notes])
            self.part.scan()

        prompt = "The path of a plan of spec-kit, task-master, ralph or slag, or of a checklist"
        self.app.push_screen(Ask("Import a plan", prompt, act=bring), lambda _: self.tell("\n".join(said)))
