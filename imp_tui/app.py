"""The cockpit: the store, the tabs, and the keys that work everywhere."""

import asyncio
import pkgutil
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from textual import events
from textual.app import SystemCommand
from textual.binding import Binding
from textual.pilot import Pilot
from textual.screen import Screen

from imp_tui.shell import KEYS, Shell
from runtime.base import text
from runtime.base.errors import ImpError
from runtime.project import Project
from screens.frame import frame_text, settle
from screens.help import own_keys
from screens.store import Store
from screens.tab import Tab
from screens.tabs import TABS, tab_named
from screens.typeahead import TypeAhead
from widgets.values import Overview

LOGIN_DELAY = 1  # seconds that the first keys have to themselves


class Cockpit(Shell):
    BINDINGS = [
        *(
            Binding(
                str(entry.number), f"tab({name!r})", f"Go to {name.title()}", show=False, id=f"app.{name}"
            )
            for name, entry in TABS.items()
        ),
        Binding("exclamation_mark", "doctor", "Doctor: check the set-up", show=False, id="app.doctor"),
        Binding("ctrl+p", "command_palette", "Command palette", show=False, id="app.palette"),
        *KEYS,
    ]

    def __init__(self, project: Project, tab: str = "home", banner: str = "") -> None:
        super().__init__()
        self.store = Store(project)
        self._first_tab, self._banner = tab_named(tab), banner
        self._is_watched = True
        self._type_ahead = TypeAhead(self, super().on_event)
        for name in TABS:
            self.add_mode(name, partial(self._load_tab, name))

    async def on_mount(self) -> None:
        await self.store.refresh_now()  # so that the first frame has data
        await self.switch_mode(self._first_tab)
        self.run_worker(self.store.poll())
        self.watch(self.store, "overview", self._notice_endings, init=False)
        if not self.is_headless:  # so `--once` starts no engine
            self.set_timer(LOGIN_DELAY, lambda: self.run_worker(self.ask_engines()))

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            await self._type_ahead.take(event)
        else:
            await super().on_event(event)

    async def on_unmount(self) -> None:
        await self.store.close()

    async def action_tab(self, name: str) -> None:
        await self.switch_mode(name)

    async def on_tab_go(self, event: Tab.Go) -> None:
        await self.switch_mode(event.tab)
        if isinstance(self.screen, Tab):
            self.screen.reveal(event.target)  # at once: keys typed meanwhile are meant for the target

    def action_doctor(self) -> None:
        from screens.doctor import Doctor  # slow to load

        self.push_screen(Doctor(self.store.project))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for name, (active, *_) in own_keys(screen).items():
            if name != "app.palette":
                run = partial(self.run_action, active.binding.action, active.node)
                yield SystemCommand(active.binding.description, self.get_key_display(active.binding), run)

    async def ask_engines(self) -> None:
        """Tell Home of each engine that an agent would start on, and that is logged out or missing."""
        parts = await asyncio.to_thread(import_module, "screens.agents.parts")  # slow to load
        await asyncio.to_thread(import_module("runtime.config.roster.found").ask_logins, self.store.project)
        roster_state = self.store.part(parts.RosterState)
        self.watch(roster_state, "unready", lambda found: setattr(self.store, "unready", found))
        with suppress(ImpError):  # the Agents tab tells of a broken roster
            await roster_state.read(None)
        for name in (
            "runtime.actions.review.reading",
            "screens.review.screen",
        ):  # so that a review opens at once
            await asyncio.to_thread(import_module, name)

    def one_frame(self, size: tuple[int, int]) -> str:
        """Run without a terminal until the screen has settled, and return its text."""
        frames, self._is_watched = [], False

        async def capture(pilot: Pilot[Any]) -> None:
            await settle(pilot, self.store)
            frames.append(frame_text(self))
            self.exit()

        self.run(headless=True, size=size, auto_pilot=capture)
        return "".join(frames)

    def delay_update(self, delay: float = 0) -> None:
        """Textual holds back the first frame at each change of tab. Only a tab being built needs that."""

    def _notice_endings(self, before: Overview | None, after: Overview | None) -> None:
        if before and after and before.live.keys() - after.live.keys():
            self.run_worker(self._ring())

    async def _ring(self) -> None:
        # Only now are the settings read: loading their reader would slow the first frame.
        settings = await asyncio.to_thread(import_module, "runtime.config.settings")
        try:
            if settings.machine_settings().bell:
                self.bell()
        except (ImpError, OSError) as error:
            self.notify(text.printable(str(error)), severity="error", markup=False)

    def _load_tab(self, name: str) -> Tab:
        super().delay_update()
        screen: type[Tab] = pkgutil.resolve_name(TABS[name].screen)
        tab = screen(name, self.store, self._banner)
        tab.is_watched = self._is_watched
        return tab
