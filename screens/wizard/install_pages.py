"""The review, on which the wizard opens and before which nothing is written, and the install itself."""

import asyncio

from runtime.base import text
from runtime.base.secrets import Masker
from runtime.setup.install import summary
from runtime.setup.install.actions import Action, Job, Step, Write
from runtime.setup.install.apply import Progress, apply_install
from runtime.setup.install.preview import LARGEST
from runtime.setup.install.steps import plan_install
from screens.wizard.page import Page
from widgets.hints import key_for
from widgets.spans import Line, Row, Span, Tone, column

_VERBS: dict[str, Tone] = {
    "create": "good",
    "change": "warn",
    "move": "warn",
    "run": "phase",
    "keep": "quiet",
}
_SIGNS: dict[str, Tone] = {"+": "good", "-": "bad"}
_MARKS: dict[Progress | None, Span] = {
    None: ("○ ", "quiet"),
    "started": ("● ", "phase"),
    "done": ("✓ ", "good"),
    "troubled": ("! ", "warn"),
    "failed": ("✗ ", "bad"),
}
_ALL = "all"


class ReviewPage(Page):
    name, is_option, keys = "Review", False, ("commit",)

    def enter(self) -> None:
        self.forward, self.goes_back = "", self.wizard.shows_options
        self._groups: dict[str, summary.Group] = {}
        self._found: dict[str, str] = {}
        self._is_planning = True

    async def work(self) -> None:
        wizard = self.wizard
        try:
            engines = await asyncio.shield(wizard.engines)
            wizard.install = await asyncio.to_thread(plan_install, wizard.answers, engines, wizard.template)
        finally:
            self._is_planning = False
        wizard.survey = wizard.install.survey
        wizard.template = wizard.install.app.template if wizard.install.app else wizard.template
        self._found = summary.overview(wizard.install)
        groups = [group for step in wizard.install.steps for group in summary.groups(step)]
        groups.sort(key=lambda group: ["run", "move", "change", "create", "keep"].index(group.verb))
        self._groups = {f"{group.verb} {group.subject} {group.note}": group for group in groups}
        self._mask, self.forward = Masker(wizard.answers.root), "install"

    async def commit(self, key: str) -> None:
        if self.forward:
            self.wizard.answer(commit=not self.wizard.answers.commit)
            self.forward = ""  # until the plan is that of the new answer
            await self.work()

    def intro(self) -> str:
        wizard = self.wizard
        if not self._found:
            return (
                "Looking at the project…"
                if self._is_planning
                else f"{key_for('wizard.options', 'o')} opens the options."
            )
        if wizard.is_resumed or wizard.has_begun:
            words = "An install was broken off here. This is what is left of it."
        elif not any(step.work for step in wizard.install.steps):
            words = "It is set up already, so there is nothing to write."
        else:
            commits = any(step.name == "commit" for step in wizard.install.steps)
            ending = "and commits it" if commits else "and makes no commit"
            words = (
                "Nothing has been written yet. "
                f"{key_for('wizard.install', 'enter')} does all of this, {ending}."
            )
        return "\n".join([*(f"{label:9}{line}" for label, line in self._found.items()), "", words])

    def rows(self) -> dict[str, Row]:
        if not self._found:
            return {}
        rows: dict[str, Row] = {_ALL: [(summary.tally(self.wizard.install.steps).capitalize(), "strong")]}
        for key, (verb, subject, note, _) in self._groups.items():
            rows[key] = [*column(verb, 6, _VERBS[verb]), (f"{subject:30}  ", "plain"), (note, "quiet")]
        return rows

    def title(self, key: str) -> str:
        if key == _ALL and self._announced():
            return "What it runs, and the same as a command"
        return "The same as a command" if key == _ALL else self._groups[key].subject if key else ""

    def detail(self, key: str) -> list[Line]:
        answers = self.wizard.answers
        if not key:
            return []
        if key == _ALL:
            notes = [Line(note, "warn", [("! ", "warn")]) for note in self.wizard.install.preview.notes]
            command = answers.command_line(summary.shown_folder(answers.root))
            runs = [Line(f"{run.subject}: {run.note}") for run in self._announced()]
            return [*runs, Line(command), *notes]
        first, *others = actions = self._groups[key].actions
        if others or not isinstance(first, Write):
            return [*(Line(action.subject) for action in actions), Line(first.note, "quiet")]
        if "\0" in first.after or len(first.after) > LARGEST:
            return [Line("It is not text, or too long to show.", "quiet")]
        lines = self._mask.text("\n".join(summary.difference(first.before, first.after))).split("\n")
        return [Line(line, _SIGNS.get(line[:1], "quiet")) for line in lines if not line.startswith("@@")]

    def _announced(self) -> list[Action]:
        return [action for step in self.wizard.install.steps for action in step.work if action.is_announced]


class InstallPage(Page):
    name, is_option = "Install", False

    def enter(self) -> None:
        self.forward, self.goes_back, self._title = "", False, ""
        self._progress: dict[str, Progress] = {}
        self._ending: list[Line] = []

    async def work(self) -> None:
        self.wizard.has_begun = True
        try:
            job = await apply_install(self.wizard.install.answers, self.wizard.install.steps, self._tell)
        finally:
            self.goes_back = True  # to the review, which then plans what is left
        self.wizard.is_installed = True
        self.forward, self.goes_back = "finish", False
        self._conclude(job)

    def intro(self) -> str:
        if self.forward:
            return f"{self.wizard.answers.root.name} is set up."
        return (
            f"It stopped. {key_for('wizard.back', 'escape')} goes back to what is left."
            if self.goes_back
            else "Installing…"
        )

    def rows(self) -> dict[str, Row]:
        return {
            step.name: [
                _MARKS[self._progress.get(step.name)],
                *column(step.title, 28),
                (summary.tally([step]), "quiet"),
            ]
            for step in self.wizard.install.steps
            if step.work
        }

    def title(self, key: str) -> str:
        return self._title

    def detail(self, key: str) -> list[Line]:
        return self._ending

    def _tell(self, step: Step, progress: Progress) -> None:
        self._progress[step.name] = progress
        self.wizard.redraw()

    def _conclude(self, job: Job) -> None:
        install = self.wizard.install
        steps, warnings = summary.next_steps(install), summary.warnings(install, job)
        width = min(max(map(len, steps)), 34)
        self._title = "Next" + f", and {text.count(len(warnings), 'warning')}" * bool(warnings)
        self._ending = [
            *(
                Line(purpose, "quiet", column(line, width, "strong")) if purpose else Line(line, "strong")
                for line, purpose in steps.items()
            ),
            *(Line(warning, "warn", [("! ", "warn")]) for warning in warnings),
            *([Line(summary.backup_note(job), "quiet")] if job.backups else []),
        ]
