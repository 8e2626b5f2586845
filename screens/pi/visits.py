"""Leaving the cockpit for an engine's own screen, and coming back."""

import os
from collections.abc import Callable
from typing import Any

from textual.app import App, SuspendNotSupported

from runtime.base.errors import ImpError
from runtime.chat.transcripts.terminal import Visit
from runtime.engines.session_files.model import Session
from runtime.project import Project
from widgets.dialogs import Confirm


def leave_for(app: App[Any], plan: Callable[[], Visit]) -> None:
    problem = ""
    try:
        visit = plan()
        name = os.path.basename(visit.argv[0])
        with app.suspend():
            try:  # an error that left this block would keep the cockpit from resuming
                if (code := visit.pay()) not in (0, 130, -2):
                    problem = f"{name} exited with code {code}. Quit imp to see what it printed."
            except OSError as error:
                problem = f"{name} could not be started: {error}"
    except ImpError as error:
        problem = str(error)
    except SuspendNotSupported:
        problem = "That needs a terminal of its own. Run `imp pi` or `imp handoff` in one."
    if problem:
        app.notify(problem, severity="error", markup=False)


class HandOver(Confirm):
    """It asks first, because Claude Code starts to work, and to spend, at once."""

    visit: Visit  # once the answer is yes

    def __init__(self, project: Project, session: Session, branch: int | None) -> None:
        question = f"Claude Code gets a masked copy of “{session.title}”, and goes on from where it stopped."
        super().__init__("Hand over to Claude Code?", question)
        self._project, self._session, self._branch = project, session, branch

    def action_answer(self, answer: bool) -> None:
        if answer:
            self.attempt(self._prepare)
        else:
            self.action_cancel()

    def _prepare(self) -> bool:
        from runtime.chat.transcripts.handoff import prepare

        self.visit = prepare(self._project, self._session, branch=self._branch).visit(self._project)
        return True
