"""What a page of the wizard is: words, rows and what its keys do. The screen draws it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from textual.app import App

from runtime.config.roster.found import Engines
from runtime.setup.install.answers import Answers
from runtime.setup.install.steps import Install
from runtime.setup.install.survey import Survey
from runtime.setup.install.template import Template
from widgets.spans import Line, Row


@dataclass
class WizardState:
    """What the pages share."""

    app: App[Any]
    answers: Answers
    redraw: Callable[[], None]
    engines: "asyncio.Task[Engines]"
    is_resumed: bool = False
    has_begun: bool = False  # to write
    is_installed: bool = False
    shows_options: bool = False  # the pages before the review have been opened
    template: Template | None = None  # the last one fetched
    survey: Survey = field(init=False)  # once the folder will do
    install: Install = field(init=False)  # from the review on

    def answer(self, **changes: Any) -> None:
        self.answers = self.answers.but(**changes)


class Page:
    """Any method that does work may raise `ImpError`. The screen shows it, and stays on the page."""

    name = ""
    forward = "next"  # the action of Enter; empty while there is none
    goes_back = True
    is_option = True  # it comes before the review
    keys: tuple[str, ...] = ()  # its other actions, each a method that takes the row under the cursor

    def __init__(self, wizard: WizardState) -> None:
        self.wizard = wizard

    def applies(self) -> bool:
        return True

    def is_in_trail(self) -> bool:
        return True

    def enter(self) -> str | None:
        """The page has come up. Returns the row to start on."""
        return None

    async def work(self) -> None:
        """What it does in the background meanwhile."""

    def intro(self) -> str:
        raise NotImplementedError

    def typed(self) -> str | None:
        """The text of its input line, if it has one."""
        return None

    def rows(self) -> dict[str, Row]:
        return {}

    def detail(self, key: str) -> list[Line]:
        """About the row under the cursor, or the text that was typed."""
        raise NotImplementedError

    def title(self, key: str) -> str:
        """Of the detail."""
        return ""

    def leave(self, key: str) -> None:
        """Enter was pressed on this row, or with this text."""
