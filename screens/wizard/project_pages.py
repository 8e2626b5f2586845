"""The pages about the machine and the folder."""

import asyncio
import os
from pathlib import Path

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.config.roster.found import best_engines
from runtime.engines.catalog import FINDABLE
from runtime.engines.events import EngineName
from runtime.setup.install.answers import Answers
from runtime.setup.install.apply import Unfinished
from runtime.setup.install.summary import shown_folder
from runtime.setup.install.survey import Survey
from screens.wizard.page import Page
from widgets.agents.engines import Account, State, state_of
from widgets.spans import Line, Row, column, paragraphs


class EnginesPage(Page):
    name, keys = "Engines", ("lead",)

    async def work(self) -> None:
        await asyncio.shield(self.wizard.engines)

    def intro(self) -> str:
        return "imp hands work to these coding agents. One is enough, and it can come later."

    def rows(self) -> dict[str, Row]:
        rows: dict[str, Row] = {}
        order = self._order()
        roles = dict(zip(order, ["builds" + " and reviews" * (len(order) == 1), "reviews"], strict=False))
        for engine in FINDABLE:
            mark, words, tone, fix = self._state(engine)
            mark, tone = ("○", "quiet") if fix else (mark, tone)  # nothing is wrong with not having one
            role = roles.get(engine, "stands in" * (engine in order))
            rows[engine] = [
                (f"{mark} ", tone),
                *column(engine, 12, "strong"),
                *column(words, 25, tone),
                (role, "plain"),
            ]
        return rows

    def detail(self, key: str) -> list[Line]:
        fix = self._state(key).fix
        roles = "In a new roster the first engine builds and the second reviews. The others stand in."
        return [*[Line(fix, "warn"), Line()] * bool(fix), Line(roles, "quiet")]

    async def lead(self, key: str) -> None:
        await self.work()
        self.wizard.answer(engines=list(dict.fromkeys([key, *self._order()])))

    def _order(self) -> list[EngineName]:
        found = self.wizard.engines
        return self.wizard.answers.engines or (best_engines(found.result()) if found.done() else [])

    def _state(self, engine: EngineName) -> State:
        found = self.wizard.engines
        return state_of(Account(engine), {Account(engine): found.result()[engine]} if found.done() else {})


class FolderPage(Page):
    name, _was_left = "Folder", False

    def intro(self) -> str:
        return "Which folder is the project? A new one is made after the review."

    def typed(self) -> str:
        return shown_folder(self.wizard.answers.root)

    def detail(self, key: str) -> list[Line]:
        try:
            root = _folder(key)
            count = len([name for name in os.listdir(root) if name != ".git"])
        except FileNotFoundError:
            return [Line("A new folder:"), Line(str(root), "quiet")]
        except (ImpError, OSError):
            return []  # Enter says what is wrong
        return [Line(f"A folder with {text.count(count, 'item')}:"), Line(str(root), "quiet")]

    def leave(self, key: str) -> None:
        wizard, root = self.wizard, _folder(key)
        survey = wizard.survey = Survey.of(root)
        if root != wizard.answers.root:
            wizard.template = None  # whether it may come here is asked as it is loaded
            unfinished = Unfinished.read(survey.project)
            wizard.is_resumed = bool(unfinished)
            wizard.answers = unfinished.answers if unfinished else wizard.answers.but(root=root)
            if self._was_left and not unfinished and (survey.has_code or survey.has_roster):
                kept = wizard.answers.model_dump(include={"engines", "commit"})
                wizard.answers = Answers(root=root, **kept)  # the others were for another folder
        self._was_left = True


class FilesPage(Page):
    name = "Files"

    def applies(self) -> bool:
        return bool(self.wizard.survey.agent_files or self.wizard.survey.of_impactus)

    def enter(self) -> str:
        answers = self.wizard.answers
        return (
            "replace"
            if answers.agent_files == "replace"
            else "impactus"
            if answers.impactus == "replace"
            else "add"
        )

    def intro(self) -> str:
        if self.wizard.survey.of_impactus:
            return "impactus set this project up. Your roster, data and plan stay."
        return "This project has files for agents already. None is ever deleted."

    def rows(self) -> dict[str, Row]:
        survey = self.wizard.survey
        options = {
            "add": ("Keep them all", "add only what is missing"),
            "impactus": (
                "Replace impactus's",
                f"move {len(survey.of_impactus)} to a backup; imp's take their place",
            ),
            "replace": (
                "Replace them all",
                f"move {text.count(len(survey.agent_files), 'file')} to a backup",
            ),
        }
        return {
            key: [*column(label, 20, "strong"), (note, "quiet")]
            for key, (label, note) in options.items()
            if key != "impactus" or survey.of_impactus
        }

    def title(self, key: str) -> str:
        return "What moves"

    def detail(self, key: str) -> list[Line]:
        survey = self.wizard.survey
        moved = {"impactus": survey.of_impactus, "replace": survey.agent_files}.get(key)
        kept = "Nothing. Where one of yours has the name of one of imp's, yours wins."
        return paragraphs("\n".join(moved)) if moved else [Line(kept)]

    def leave(self, key: str) -> None:
        is_switch = key != "add" and self.wizard.survey.of_impactus
        self.wizard.answer(
            agent_files="replace" if key == "replace" else "add",
            impactus="replace" if is_switch else "keep",
        )


def _folder(typed: str) -> Path:
    if not typed.strip() or not typed.isprintable():
        raise ImpError("Name a folder. A dot is the one that you are in.")
    return Path(os.path.realpath(os.path.expanduser(typed.strip())))
