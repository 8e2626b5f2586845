"""The pages about what goes into the roster: the checks and the agents."""

import asyncio

from runtime.base.errors import ImpError
from runtime.config.commands import COMMANDS
from runtime.config.roster.draft import Draft
from runtime.engines.billing import billing_warning
from runtime.setup.install.trial import Trial, try_check
from screens.agents.choosing import Chooser
from screens.agents.parts import RosterState
from screens.wizard.page import Page, WizardState
from widgets.agents.engines import Account
from widgets.dialogs import Ask
from widgets.hints import key_for
from widgets.spans import Line, Row, column, paragraphs

_PURPOSES = {
    "setup": "Runs first in each run's workspace, in place of imp's own installs. Most projects need none.",
    "generate": "Makes the generated source that git ignores, before the other checks.",
    "test": "Work lands only if this passes.",
}


class ChecksPage(Page):
    name, keys = "Checks", ("change", "try_out")

    def __init__(self, wizard: WizardState) -> None:
        super().__init__(wizard)
        self._commands: dict[str, str] = {}
        self._trials: dict[tuple[str, str], Trial | None] = {}  # by name and command; None while it runs

    def enter(self) -> str:
        survey, self._trials = self.wizard.survey, {}
        self._commands = dict(survey.checks)
        own = Draft.open(survey.project).roster.settings.checks if survey.has_roster else ()
        self._commands |= {name: command for name, command in own if name in COMMANDS and command is not None}
        return "test"

    def intro(self) -> str:
        return "These judge every change. Those you leave are detected again at each run."

    def rows(self) -> dict[str, Row]:
        rows: dict[str, Row] = {}
        for name in COMMANDS:
            command = self._command(name)
            trial = self._trials.get((name, command), False)
            mark: Row = [("  ", "plain")] if trial is False else [("● ", "phase")]
            if isinstance(trial, Trial):
                mark = [("✓ ", "good")] if trial.passed else [("✗ ", "bad")]
            absent = "turned off" if name in self._commands | self.wizard.answers.checks else "none found"
            rows[name] = [
                *mark,
                *column(name, 10, "strong"),
                (command, "plain") if command else (absent, "quiet"),
            ]
        return rows

    def detail(self, key: str) -> list[Line]:
        if (key, self._command(key)) not in self._trials:
            hint = (
                f"{key_for('wizard.try', 't')} runs it in the folder now."
                if self._command(key)
                else f"{key_for('wizard.change', 'space')} sets a command."
            )
            return [Line(_PURPOSES.get(key, "Runs along with the tests.")), Line(hint, "quiet")]
        if (trial := self._trials[key, self._command(key)]) is None:
            return [Line("● running; leaving the page stops it", "phase")]
        verdict = Line(f"✓ {trial.verdict}", "good") if trial.passed else Line(f"✗ {trial.verdict}", "bad")
        return [verdict, *paragraphs(trial.output, "quiet")]

    async def change(self, key: str) -> None:
        ask = Ask(
            f"The {key} command", "A shell command. An empty one turns the check off.", self._command(key)
        )
        if (typed := await self.wizard.app.push_screen_wait(ask)) is not None:
            checks = self.wizard.answers.checks | {key: typed.strip()}
            self.wizard.answer(
                checks={n: each for n, each in checks.items() if each != self._commands.get(n, "")}
            )

    async def try_out(self, key: str) -> None:
        root, command = self.wizard.answers.root, self._command(key)
        if command and self.wizard.survey.is_new_app:
            raise ImpError("The template's files are not written yet.")
        if not command or not root.is_dir():
            raise ImpError(
                "The folder is not made yet."
                if command
                else f"There is no {key} command. {key_for('wizard.change', 'space')} sets one."
            )
        if self._trials.get((key, command), True) is not None:
            self._trials[key, command] = None
            self.wizard.redraw()
            self._trials[key, command] = await try_check(root, key, command)

    def _command(self, name: str) -> str:
        return (self._commands | self.wizard.answers.checks).get(name, "")


class RosterPage(Page):
    name, keys = "Roster", ("change",)
    _draft: Draft | None = None

    def enter(self) -> None:
        self._draft = None

    async def work(self) -> None:
        engines = await asyncio.shield(self.wizard.engines)
        self._draft = self.wizard.survey.roster(self.wizard.answers, engines)

    def intro(self) -> str:
        if self.wizard.survey.has_roster:
            return "The project has a roster. It stays as it is, but for what you change here."
        return "Who answers for each agent. The cockpit's Agents tab can change it later."

    def rows(self) -> dict[str, Row]:
        agents = self._draft.roster.agents if self._draft else {}
        return {
            name: [
                *column(name, 12, "strong"),
                *column(str(agent.chain[0]), 34),
                (agent.chain[0].level, "quiet"),
            ]
            for name, agent in agents.items()
        }

    def detail(self, key: str) -> list[Line]:
        if not (self._draft and key):
            return [] if self.wizard.engines.done() else [Line("… asking the engines", "quiet")]
        own, *fallbacks = self._draft.roster.agent(key).chain
        warning = billing_warning(own)
        return [
            *[Line(warning, "warn", [("! ", "warn")])] * bool(warning),
            Line(self._draft.entry(key).purpose.strip()),
            Line(f"Fallbacks: {', '.join(map(str, fallbacks)) or 'none'}", "quiet"),
        ]

    async def change(self, key: str) -> None:
        assert self._draft
        wizard, roster_state = self.wizard, RosterState(self.wizard.survey.project)
        roster_state.statuses = {
            Account(engine): status for engine, status in wizard.engines.result().items()
        }
        try:
            target = await Chooser(wizard.app, roster_state, lambda _: None).all_three(
                self._draft.roster.agent(key).chain[0]
            )
        finally:
            await roster_state.close()
        if target and target.command:
            raise ImpError("A program of your own is set in the cockpit's Agents tab, after the install.")
        if target:
            specs = [spec for spec in wizard.answers.llm if not spec.startswith(f"{key}=")]
            answers = wizard.answers.but(
                llm=[*specs, f"{key}={target.engine}:{target.model} {target.level}".strip()]
            )
            self._draft, wizard.answers = wizard.survey.roster(answers, wizard.engines.result()), answers
