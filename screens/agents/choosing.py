"""The questions that lead to an engine, a model and a level. Each gives None if the user backs out."""

import asyncio
import shlex
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from textual.app import App

from runtime.base.errors import ImpError
from runtime.engines.billing import billing_warning
from runtime.engines.catalog import ENGINES, nearest
from runtime.engines.events import EngineChoice, EngineName
from screens.agents.parts import RosterState
from widgets.agents.engines import state_of
from widgets.dialogs import Ask, Choose

DEFAULT = "(default)"


class Chooser:
    def __init__(self, app: App[Any], roster_state: RosterState, tell: Callable[[str], None]) -> None:
        self._app, self._roster_state, self._tell = app, roster_state, tell

    async def all_three(self, now: EngineChoice) -> EngineChoice | None:
        options = {engine: self._standing(engine) for engine in ENGINES}
        engine = await self._app.push_screen_wait(Choose("Engine", options, current=now.engine))
        if engine is None:
            return None
        if engine != now.engine:
            now = EngineChoice(engine, level=now.level, billing=now.billing)
        target = await self.model(now)
        return target and await self.level(target)

    async def model(self, now: EngineChoice) -> EngineChoice | None:
        if about := ENGINES[now.engine].about:
            prompt = f"The command line of {about}."
            line = await self._app.push_screen_wait(
                Ask("Command", prompt, shlex.join(now.command), act=_argv)
            )
            return None if line is None else replace(now, command=_argv(line))
        self._tell(f"Asking {now.engine} for its models…")
        listed = {
            model.name: model.note for model in await asyncio.shield(self._roster_state.models(now.engine))
        }
        self._tell("")
        options = {DEFAULT: f"whichever {now.engine} is set to", **listed}
        options |= {now.model: ""} if now.model and now.model not in options else {}
        for name in options:
            if billing_warning(replace(now, model=name)):
                options[name] = "! billed per token"
        choose = Choose(f"Model for {now.engine}", options, allow_other=True, current=now.model or DEFAULT)
        if (model := await self._app.push_screen_wait(choose)) is None:
            return None
        return replace(now, model="" if model == DEFAULT else model)

    async def level(self, now: EngineChoice) -> EngineChoice | None:
        if not (ladder := self.ladder(now)):
            return now
        options = {DEFAULT: "as inherited, else the engine's own", **dict.fromkeys(ladder, "")}
        choose = Choose(f"Level for {now}", options, current=nearest(ladder, now.level) or DEFAULT)
        level = await self._app.push_screen_wait(choose)
        return None if level is None else replace(now, level="" if level == DEFAULT else level)

    def ladder(self, target: EngineChoice) -> tuple[str, ...]:
        """The model's own, once its engine has named one. Asking also gets the list ready for the picker."""
        listing = self._roster_state.models(target.engine)
        own = (
            (model.levels for model in listing.result() if model.name == target.model)
            if listing.done()
            else ()
        )
        return next(iter(own), ()) or ENGINES[target.engine].levels

    def _standing(self, engine: EngineName) -> str:
        statuses = self._roster_state.statuses
        states = [state_of(account, statuses) for account in statuses if account.engine == engine]
        if ENGINES[engine].about or not states:
            return ENGINES[engine].about
        best = min(states, key=lambda state: (bool(state.fix), state.tone != "good"))
        return f"{best.mark} {best.words}"


def _argv(line: str) -> tuple[str, ...]:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise ImpError(f"{error}.") from None
    if not words:
        raise ImpError("Name a program, as in `my-agent --yes`.")
    return tuple(words)
