"""The page about which engines get the harness."""

import asyncio

from runtime.base.errors import ImpError
from runtime.config.roster.found import installed_engines
from runtime.engines.catalog import ENGINES, FINDABLE
from runtime.engines.events import EngineName
from screens.wizard.page import Page
from widgets.spans import Line, Row, column


class HarnessPage(Page):
    name, keys = "Harness", ("toggle",)

    async def work(self) -> None:
        await asyncio.shield(self.wizard.engines)

    def intro(self) -> str:
        return "Tick an engine to write imp's commands, skills and guard into the project."

    def rows(self) -> dict[str, Row]:
        if not self.wizard.engines.done():
            return {}
        ticked, found = self._ticked(), installed_engines(self.wizard.engines.result())
        rows: dict[str, Row] = {}
        for engine in FINDABLE:
            is_there = engine in (self.wizard.survey.stamped or ())
            rows[engine] = [
                (" ✓  " if is_there else "[x] ", "good") if engine in ticked else ("[ ] ", "plain"),
                *column(engine, 12, "strong"),
                ("there already" if is_there else "not installed" * (engine not in found), "quiet"),
            ]
        return rows

    def detail(self, key: str) -> list[Line]:
        if not key:
            return [Line("… asking the engines", "quiet")]
        folders = ", ".join(
            f"{folder}/" for folder in (*filter(None, ENGINES[key].harness.folders), "ai-docs")
        )
        return [
            Line(f"It goes into {folders} and AGENTS.md."),
            Line("Chat and `imp pi` have the commands and skills either way.", "quiet"),
        ]

    async def toggle(self, key: str) -> None:
        if key in (self.wizard.survey.stamped or ()):
            raise ImpError("An install takes nothing away.")
        ticked = {*self._ticked()} ^ {key}
        self.wizard.answer(harness=[engine for engine in FINDABLE if engine in ticked] or "none")

    def _ticked(self) -> list[EngineName]:
        wizard = self.wizard
        harness = wizard.survey.harness(wizard.answers, wizard.engines.result())
        return [] if harness == "none" else harness
