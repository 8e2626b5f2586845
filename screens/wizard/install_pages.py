"""The last two pages: the review, before which nothing is written, and the install itself."""

import asyncio

from runtime.base import text
from runtime.base.secrets import Masker
from runtime.setup.install import summary
from runtime.setup.install.actions import Action, Job, Step, Write
from runtime.setup.install.apply import Progress, apply_install
from runtime.setup.install.preview import LARGEST
from runtime.setup.install.steps import plan_install
from screens.wizard.page import Page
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
    name = "Review"

    def enter(self) -> None:
        self.forward = ""
        self._groups: dict[str, summary.Group] = {}

    async def work(self) -> None:
        wizard = self.wizard
        wizard.install = await asyncio.to_thread(
            plan_install, wizard.answers, await asyncio.shield(wizard.engines), wizard.template
        )
        groups = [group for step in wizard.install.steps for group in summary.groups(step)]
        groups.sort(key=lambda group: ["run", "move", "change", "create", "keep"].index(group.verb))
        self._groups = {f"{group.verb} {group.subject} {group.note}": group for group in groups}
        self._mask, self.forward = Masker(wizard.answers.root), "install"

    def intro(self) -> str:
        if self.wizard.is_resumed or self.wizard.has_begun:
            return "An install was broken off here. This is what is left of it."
        return "Nothing has been written yet. Enter does all of this."

    def rows(self) -> dict[str, Row]:
        if not self.forward:
            return {}
        rows: dict[str, Row] = {_ALL: [(summary.tally(self.wizard.install.steps).capitalize(), "strong")]}
        for key, (verb, subject, note, _) in self._groups.items():
            rows[key] = [*column(verb, 6, _VERBS[verb]), (f"{subject:30}  ", "plain"), (note, "quiet")]
        return rows

    def title(self, key: str) -> str:
        return "The same as a command" if key == _ALL else self._groups[key].subject if key else ""

    def detail(self, key: str) -> list[Line]:
        answers = self.wizard.answers
        if not key:
            return []
        if key == _ALL:
            notes = [Line(note, "warn", [("! ", "warn")]) for note in self.wizard.install.preview.notes]
            command = answers.command_line(summary.shown_folder(answers.root))
            runs = [Line(f"{run.subject}: {run.note}") for run in self._announced()]
            return [Line(command), *runs, *notes]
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
    name = "Install"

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
        return "It stopped. Esc goes back to what is left." if self.goes_back else "Installing…"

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
