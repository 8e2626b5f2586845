"""The cockpit: the store, the tabs, and the keys that work everywhere."""

import asyncio
import os
import pkgutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from textual import events
from textual.app import SystemCommand
from textual.binding import Binding
from textual.pilot import Pilot
from textual.screen import Screen

from imp_tui.shell import KEYS, Shell
from runtime.base import text
from runtime.base.errors import ImpError
from runtime.config.machine import remember
from runtime.project import Project
from screens.frame import frame_text, settle
from screens.header import place
from screens.help import own_keys, why_not
from screens.projects import OpenProject
from screens.store import Store
from screens.tab import Tab
from screens.tabs import TABS, tab_named
from screens.typeahead import TypeAhead
from widgets.panel import ZOOM_KEYS
from widgets.textual_private import mark_styled, write_to_terminal
from widgets.values import Overview

LOGIN_DELAY = 1  # seconds that the first keys have to themselves
_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"


class Cockpit(Shell):
    BINDINGS = [
        *(
            Binding(
                str(entry.number), f"tab({name!r})", f"Go to {name.title()}", show=False, id=f"app.{name}"
            )
            for name, entry in TABS.items()
            if entry.number
        ),
        *ZOOM_KEYS,
        Binding("exclamation_mark", "doctor", "Doctor: check the set-up", show=False, id="app.doctor"),
        Binding("ctrl+p", "command_palette", "Command palette", show=False, id="app.palette"),
        *KEYS,
        Binding("0", "tab('projects')", "Projects", id="app.projects", tooltip="see all, or go to another"),
    ]
    # A panel's height may be set in code, which only a minimum overrules.
    CSS = """
    Screen.-maximized-view { hatch: none; overflow-y: hidden !important; }
    Screen .-maximized { min-width: 100%; min-height: 100%; max-width: 100%; max-height: 100%; }
    """

    def __init__(
        self,
        project: Project,
        tab: str = "home",
        banner: str = "",
        alone: Callable[[Store], Screen[None]] | None = None,
    ) -> None:
        """With `alone`, that screen is all that it shows, and the project is not remembered."""
        super().__init__()
        self._alone = alone
        self._stores: dict[Path, Store] = {}  # each project that was opened keeps its tabs as they were left
        self.store = self._store_of(project, banner)
        self._first_tab = tab_named(tab)
        self._is_watched = True
        self._type_ahead = TypeAhead(self, super().on_event)

    async def on_mount(self) -> None:
        write_to_terminal(self, _SAVE_TITLE)
        self.app_resume_signal.subscribe(self, lambda _: self._set_title())
        if self._alone:
            await self.push_screen(self._alone(self.store), lambda _: self.exit())
            self.run_worker(self.store.poll())
        else:
            await self._show(self.store, *self._first_tab, is_new=True)

    async def on_open_project(self, event: OpenProject) -> None:
        try:
            os.chdir(event.root)  # a brief's path and an editor start from here
        except OSError as error:
            return self.notify(text.printable(str(error)), severity="error", markup=False)
        is_new = event.root not in self._stores
        store = self._store_of(Project(event.root)) if is_new else self._stores[event.root]
        await self._show(store, "runs" if event.run else "home", event.run, is_new)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            await self._type_ahead.take(event)
        else:
            await super().on_event(event)

    async def on_unmount(self) -> None:
        write_to_terminal(self, _RESTORE_TITLE)
        for store in self._stores.values():
            await store.close()

    async def action_tab(self, name: str) -> None:
        await self.switch_mode(f"{name} {self.store.project.root}")

    async def on_tab_go(self, event: Tab.Go) -> None:
        await self.action_tab(event.tab)
        if isinstance(self.screen, Tab):
            self.screen.reveal(event.target)  # at once: keys typed meanwhile are meant for the target

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != ("zoom" if self.screen.maximized else "unzoom")

    def action_zoom(self) -> None:
        if self.focused:
            self.screen.maximize(self.focused, container=False)
            self.watch(self.screen, "maximized", self.refresh_bindings)  # Esc ends it too

    def action_unzoom(self) -> None:
        self.screen.minimize()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        """What has the focus is always in sight."""
        if not self.screen_stack:  # between two tabs, or on the way out
            return
        if self.screen.maximized and self.focused and not self.focused.is_in_maximized_view:
            self.action_unzoom()

    def action_doctor(self) -> None:
        from screens.doctor import Doctor  # slow to load

        self.push_screen(Doctor(self.store.project))

    def action_cluster(self) -> None:
        from screens.cluster import open_cluster

        open_cluster(self)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for name, (active, *_) in own_keys(screen).items():
            if name != "app.palette" and not why_not(screen, active.binding):
                run = partial(self.run_action, active.binding.action, active.node)
                yield SystemCommand(active.binding.description, self.get_key_display(active.binding), run)
        yield SystemCommand("Cluster: start it, add a worker, or stop it", "", self.action_cluster)

    async def ask_engines(self) -> None:
        """Tell Home of each engine that an agent would start on, and that is logged out or missing."""
        store = self.store
        parts = await asyncio.to_thread(import_module, "screens.agents.parts")  # slow to load
        await asyncio.to_thread(import_module("runtime.config.roster.found").ask_logins, store.project)
        roster_state = store.part(parts.RosterState)
        self.watch(roster_state, "unready", lambda found: setattr(store, "unready", found))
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

    def _store_of(self, project: Project, banner: str = "") -> Store:
        store = self._stores[project.root] = Store(project)
        for name in TABS:
            self.add_mode(f"{name} {project.root}", partial(self._load_tab, name, store, banner))
        return store

    async def _show(self, store: Store, tab: str, target: str, is_new: bool) -> None:
        self.store.is_shown, store.is_shown, self.store = False, True, store
        if self._is_watched:  # `--once` writes nothing
            remember(store.project)
        await store.refresh_now(tick=True)  # so that the first frame has data
        await (self.on_tab_go(Tab.Go(tab, target)) if target else self.action_tab(tab))
        self._set_title()
        if is_new:
            self.run_worker(store.poll())
            self.watch(store, "branch", self._set_title, init=False)
            self.watch(store, "overview", self._notice_endings, init=False)
            if not self.is_headless:  # so `--once` starts no engine
                self.set_timer(LOGIN_DELAY, lambda: self.run_worker(self.ask_engines()))

    def _set_title(self) -> None:
        self.title = place(self.store)
        write_to_terminal(self, f"\x1b]2;{self.title}\x07")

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

    def _load_tab(self, name: str, store: Store, banner: str) -> Tab:
        super().delay_update()
        screen: type[Tab] = pkgutil.resolve_name(TABS[name].screen)
        tab = screen(name, store, banner)
        tab.is_watched = self._is_watched
        mark_styled(tab)
        return tab
