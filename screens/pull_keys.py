"""The keys that open a pull request and take it to its merge. What they call loads on use."""

import threading
from typing import TYPE_CHECKING

from textual.binding import Binding

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.trace.rows import is_race
from screens.run_keys import RunKeys, about, refusal
from widgets import pulls
from widgets.hints import key_for
from widgets.spans import Line

if TYPE_CHECKING:
    from runtime.actions.pulls.decide import Destination
    from runtime.trace.pulls import PullState

_WATCHING = (
    "imp keeps looking at the open pull requests, and has failed checks, reviews and conflicts repaired. "
    "It never merges. Closing the cockpit does not end it."
)


class PullKeys(RunKeys):
    BINDINGS = [
        Binding("Q", "pull_request", "Open a PR", id="run.pull_request", tooltip="for work that waits"),
        Binding("less_than_sign", "merge", "Merge", id="run.merge", tooltip="its pull request"),
        Binding("at", "sync", "Sync", id="run.sync", tooltip="look at the pull requests, and repair them"),
        Binding("ampersand", "watch", "Watch", id="run.watch", tooltip="keep syncing, or end that"),
    ]

    @property
    def pull(self) -> "PullState | None":
        return self.store.pulls.of(self.current)

    @property
    def offers(self) -> object:
        return super().offers, [self.why_not(action) for action in ("merge", "sync", "watch")]

    def why_not(self, action: str) -> str:
        if action == "pull_request":
            if self.current and is_race(self.current):
                return refusal("pull_request", self.current)
            return refusal("land", self.current)
        if action == "merge":
            if not (pull := self.pull):
                return "This run has no pull request."
            return "" if pull.state == "open" else f"Its pull request is {pull.state}."
        if action in ("sync", "watch"):
            applies = self.store.pulls.any_open or (action == "watch" and self.store.pulls.is_watched)
            return "" if applies else "No pull request is open."
        return super().why_not(action)

    async def action_pull_request(self) -> None:
        await self.catch_up()
        if (reason := self.why_not("pull_request")) or not (run := self.current):
            return self.tell(reason)
        project, run_id = self.store.project, run["fda_id"]

        def find() -> "Destination":
            from runtime.actions.pulls import decide

            return decide.destination(project, run_id)

        def ask(where: "Destination") -> None:
            def push() -> str:
                from runtime.actions.pulls import decide

                return f"Opening a pull request for the run {decide.request(project, run_id, where)}."

            # A yes agrees to what the reason names.
            question = f"{run['outcome_reason']}\n\n{pulls.opening(where)}"
            self.ask_if_here(about("Pull request for", run), question, push)

        self.tell("Asking the forge where it would go…")
        self.carry_out(find, ask)

    async def action_merge(self) -> None:
        await self.catch_up()
        if (reason := self.why_not("merge")) or not (pull := self.pull):
            return self.tell(reason)
        title, asked = f"Merge #{pull.number}: {text.headline(pull.title, 50)}", pulls.merging(pull)

        def merge(anyway: bool = False) -> str:
            from runtime.actions.pulls import decide

            try:
                return decide.merge(self.store.project, pull.url, pull.head, anyway).summary
            except decide.NotReady as error:
                doubts = [Line(f"{doubt}.", lead=[("! ", "warn")]) for doubt in error.doubts]
                again = f"Merge #{pull.number} anyway?", [*doubts, Line(), asked[0]]
                self.ask_if_here(*again, lambda: merge(anyway=True))
                return f"#{pull.number} is not ready, and was not merged."

        await self.confirm(title, asked, merge)

    def action_sync(self) -> None:
        def repairing(run_id: str) -> None:
            self.call_later(self.tell, f"The run {run_id} is repairing a pull request.")

        def sync() -> None:
            from runtime.actions.pulls import sync

            try:
                found = sync.sync(self.store.project, on_repair=repairing)
            except (ImpError, OSError) as error:
                self.call_later(self.tell, str(error), failed=True)
            else:
                self.call_later(self.tell, f"Synced: {text.listing([*map(pulls.label, found)]) or 'none'}.")

        if reason := self.why_not("sync"):
            return self.tell(reason)
        self.tell("Looking at the pull requests…")
        # Not a worker: it lasts as long as the repairs, and quitting would wait for that.
        threading.Thread(target=sync, daemon=True).start()

    async def action_watch(self) -> None:
        def start() -> str:
            from runtime.actions.pulls import watch
            from runtime.base.processes.detached import reap

            reap(watch.start_detached(self.store.project))
            return f"Watching. Press {key_for('run.watch', 'ampersand')} to end it."

        def stop() -> str:
            from runtime.actions.pulls import watch

            watch.stop(self.store.project)
            return "The watch has ended."

        if reason := self.why_not("watch"):
            self.tell(reason)
        elif self.store.pulls.is_watched:
            await self.confirm("End the watch?", "Repairs that are under way go on.", stop)
        else:
            await self.confirm("Watch the pull requests?", _WATCHING, start)
