"""The keys that act on a run, on Home and on Runs. What they call is slow to load, so it loads on use."""

import asyncio
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from textual.binding import Binding
from textual.widget import Widget

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.trace.rows import RunRow, is_race
from screens.tab import Tab
from widgets.hints import key_for
from widgets.spans import Line

if TYPE_CHECKING:
    from screens.conversation import ConversationView
    from screens.reply import ReplyBox

T = TypeVar("T")
_WHEN = {"After this phase": "a resume pays for nothing twice", "Now": "a resume does this phase again"}


def _key(key: str, verb: str, tooltip: str) -> Binding:
    return Binding(
        key, f"on_run({verb!r})", verb.replace("_", " ").capitalize(), id=f"run.{verb}", tooltip=tooltip
    )


class RunKeys(Tab):
    BINDINGS = [
        _key("A", "approve", "or refuse, or send the event that the run waits for"),
        Binding(
            "m", "on_run('reply')", "Reply", id="run.steer", tooltip="steer, answer, send back or follow up"
        ),
        _key("s", "stop", "after this phase, or now"),
        _key("L", "land", "commit work that waits on a branch"),
        _key("r", "resume", "go on, with an answer or what is missing"),
        _key("D", "discard", "drop the run's work"),
        _key("u", "rewind", "undo its commit in the working tree"),
        Binding("d", "on_run('diff')", "Review", id="run.diff", tooltip="read what it changed, and comment"),
        _key("V", "compare", "the entrants of its race"),
        Binding("n", "new_run", "New run", id="run.new"),
        Binding("t", "suite", "Tests", id="run.suite", tooltip="run the suite in your checkout"),
        Binding(
            "Y",
            "check",
            "Check the branch",
            show=False,
            id="run.check",
            tooltip="your own work, through the gates",
        ),
        _key("v", "transcripts", "all that its agents said and did"),
        _key("dollar_sign", "shell", "on the run's files"),
        _key("E", "editor", "on the files that the run has changed"),
        _key("W", "preview", "start the dev server on the run's files"),
        _key("O", "take_over", "go on with the agent's session in its own program"),
    ]
    SPARE_KEYS = (
        *("app.quit", "run.transcripts", "run.suite", "runs.back", "transcript.fold"),
        *("run.take_over", "run.preview", "run.editor", "run.shell"),
        *("diff.next_file", "run.pull_request", "run.discard", "run.new", "run.rewind", "run.watch"),
    )
    _offered: object = None

    # Made on first use: Home mostly opens without them, and a text field is slow to load.
    @cached_property
    def conversation(self) -> "ConversationView":
        from screens.conversation import ConversationView

        return ConversationView(self.store)

    @cached_property
    def reply_box(self) -> "ReplyBox":
        from screens.reply import ReplyBox

        return ReplyBox(self.store.project)

    @property
    def is_replying(self) -> bool:
        return self.focused is not None and self.focused.id == "prompt"

    @property
    def current(self) -> RunRow | None:
        """The run that the keys act on."""
        raise NotImplementedError

    @property
    def focus_chain(self) -> list[Widget]:
        """Without the reply box, where the next `h` or `l` would be typed instead of moving on."""
        return [each for each in super().focus_chain if each.id != "prompt" or each.has_focus]

    def why_not(self, action: str) -> str:
        if action == "search" and self.is_replying:
            return f"{key_for('reply.leave', 'escape')} leaves the reply first."
        return refusal(action.split("'")[1], self.current) if action.startswith("on_run") else ""

    @property
    def offers(self) -> object:
        """Differs whenever the keys that apply may."""
        run = self.current
        return (
            self.store.is_set_up,
            run and (run["status"], run["outcome"], run["waiting_branch"], run["waits_for"], run["race"]),
            run and is_race(run),
        )

    async def catch_up(self) -> None:
        """Read the current run, if a key was pressed before its row was."""

    def offer_keys(self) -> None:
        """Call it when the current run may have changed."""
        if (offered := self.offers) != self._offered:
            self._offered = offered
            self.refresh_bindings()

    def started(self, run_id: str | None) -> None:
        """A form has started this run or resumed it."""
        self.store.hurry()

    def on_screen_suspend(self) -> None:
        if not self.is_current and self.query("#prompt"):  # another tab may take the draft up
            self.reply_box.address(None)

    def on_reply_box_heard(self, event: "ReplyBox.Heard") -> None:
        self.conversation.action_edge(1)
        self.store.hurry()

    def carry_out(self, work: Callable[[], T], then: Callable[[T], object]) -> None:
        """Do `work` off the UI thread, and hand `then` its result. A failure is told instead."""

        async def attempt() -> None:
            try:
                then(await asyncio.to_thread(work))
            except (ImpError, OSError) as error:
                self.tell(str(error), failed=True)
            self.store.hurry()

        self.run_worker(attempt())

    def tell(self, sentence: str, failed: bool = False) -> None:
        said = text.printable(f"✗ {sentence}" if failed else sentence)
        self.notify(
            said, severity="error" if failed else "information", timeout=10 * failed or 4, markup=False
        )

    async def action_new_run(self) -> None:
        from screens.start import StartRun

        await self.app.push_screen(StartRun(self.store), self.started)

    async def action_suite(self) -> None:
        from screens.suite import Suite

        await self.app.push_screen(Suite(self.store.project))

    async def action_check(self) -> None:
        from screens.review.check import CheckScreen

        await self.app.push_screen(CheckScreen(self.store))

    async def action_on_run(self, verb: str) -> None:
        await self.catch_up()
        if reason := refusal(verb, run := self.current):
            return self.tell(reason)
        # A race has no work of its own, so the user picks whose is meant.
        is_pick = run and is_race(run) and verb in ("diff", "land")
        await getattr(self, "_compare" if is_pick else f"_{verb}")(run)

    async def _compare(self, run: RunRow) -> None:
        race = await asyncio.to_thread(import_module, "screens.race")
        await self.app.push_screen(race.RaceScreen(self.store, run["fda_id"]))

    async def _diff(self, run: RunRow) -> None:
        from screens.review.screen import ReviewScreen

        await self.app.push_screen(ReviewScreen(self.store, run["fda_id"]))

    async def _transcripts(self, run: RunRow) -> None:
        self.post_message(self.Go("sessions", f"run:{run['fda_id']}"))

    async def _stop(self, run: RunRow) -> None:
        from widgets.dialogs import Choose

        def stop(when: str) -> str:
            from runtime.actions import control

            control.stop(self.store.project, run["fda_id"], now=when == "Now")
            return f"The run {run['fda_id']} stops {when.lower()}."

        def chosen(when: str | None) -> None:
            if when:
                self.carry_out(lambda: stop(when), self.tell)

        await self.app.push_screen(Choose(about("Stop", run), _WHEN), chosen)

    async def _approve(self, run: RunRow) -> None:
        from screens.approve import Approve

        await self.app.push_screen(Approve(self.store.project, run), self.started)

    async def _reply(self, run: RunRow) -> None:
        self.reply_box.address(run)
        self.reply_box.display = True
        self.set_focus(self.reply_box)

    async def _shell(self, run: RunRow) -> None:
        self._leave_for("shell", run)

    async def _editor(self, run: RunRow) -> None:
        self._leave_for("editor", run)

    async def _take_over(self, run: RunRow) -> None:
        from widgets.dialogs import Confirm

        if run["status"] != "running":
            return self._leave_for("take_over", run)
        question = "The run stops now, and you get its agent's session. When you quit that, the run goes on."
        await self.app.push_screen(
            Confirm(about("Take over", run), question),
            lambda yes: self._leave_for("take_over", run) if yes else None,
        )

    async def _preview(self, run: RunRow) -> None:
        from screens.preview import Preview

        await self.app.push_screen(Preview(self.store.project, run["fda_id"]))

    def _leave_for(self, way: str, run: RunRow) -> None:
        from screens.visits import leave_for

        try:
            if said := leave_for(self.app, way, self.store.project, run["fda_id"]):
                self.tell(said)
        except (ImpError, OSError) as error:
            self.tell(str(error), failed=True)
        self.store.hurry()

    async def _resume(self, run: RunRow) -> None:
        from screens.resume import ResumeRun

        await self.app.push_screen(ResumeRun(self.store, run), self.started)

    async def _land(self, run: RunRow) -> None:
        def find_target() -> str:
            from runtime.actions.review.reading import target_of
            from runtime.git.repo import Repo
            from runtime.run.state import RunState

            project = self.store.project
            return target_of(Repo(project), RunState.load(project.sessions / run["fda_id"]))

        def land() -> str:
            from runtime.actions.review import edits

            return f"Landing the run {edits.land(self.store.project, run['fda_id'], target)}."

        try:
            target = await asyncio.to_thread(find_target)
        except (ImpError, OSError) as error:
            return self.tell(str(error), failed=True)
        question = (
            f"{run['outcome_reason']}\n\n"  # a yes agrees to what it names
            f"Land it on {target}, as one commit? If that has moved, the two are tested together first."
        )
        await self.confirm(about("Land", run), question, land)

    async def _discard(self, run: RunRow) -> None:
        def discard() -> str:
            from runtime.workflows.launch import resume

            return resume.discard(self.store.project, run["fda_id"])

        branch = f", and delete the branch {run['waiting_branch']}" if run["waiting_branch"] else ""
        whose = "the work of all its entrants" if is_race(run) else "this run's work"
        question = f"Drop {whose}{branch}? It cannot be resumed afterwards."
        await self.confirm(about("Discard", run), question, discard)

    async def _rewind(self, run: RunRow) -> None:
        from widgets.dialogs import Choose

        def checkpoints() -> dict[str, str]:
            from runtime.actions.rewind import checkpoints
            from runtime.git.repo import Repo

            found = checkpoints(Repo(self.store.project), run)
            return {f"{number} {point.name}": point.about for number, point in enumerate(found)}

        def chosen(label: str | None) -> None:
            if label:
                self._rewind_to(run, label.split()[0])

        def choose(options: dict[str, str]) -> None:
            if len(options) <= 2 and has_landed(run):  # only the start is left to go back to
                self._rewind_to(run, "")
            elif not options:
                self.tell("This run has no checkpoint.")
            elif self.is_active:
                self.call_later(self.app.push_screen, Choose(about("Rewind", run), options), chosen)

        self.carry_out(checkpoints, choose)

    def _rewind_to(self, run: RunRow, to: str) -> None:
        project, run_id = self.store.project, run["fda_id"]

        def changes() -> list[Line]:
            from runtime.actions.rewind import rewind
            from widgets.diff import as_lines
            from widgets.patch import parse

            return as_lines(parse(rewind(project, run_id, to, apply=False).diff.patch))

        def undo() -> str:
            from runtime.actions.rewind import rewind

            if (done := rewind(project, run_id, to, apply=True)).is_landed:
                return "Undone, and not committed. `git diff` shows it."
            return f"The run's files are rewound. {done.advice}"

        def preview(lines: list[Line]) -> None:
            if not lines:
                return self.tell(
                    "That would change nothing."
                    if to
                    else "The working tree holds nothing of this run's change."
                )
            place = "your working tree" if has_landed(run) else "the run's files"
            question = Line(f"Make this change to {place}? Nothing is committed.", "strong")
            self.ask_if_here(about("Rewind", run), [question, *lines], undo)

        self.carry_out(changes, preview)

    def ask_if_here(self, title: str, lines: Sequence[Line] | str, work: Callable[[], str]) -> None:
        """After slow work, during which the user may have moved on. Any thread may call it."""

        async def ask() -> None:
            if self.is_active:
                await self.confirm(title, lines, work)

        self.call_later(ask)

    async def confirm(self, title: str, lines: Sequence[Line] | str, work: Callable[[], str]) -> None:
        from widgets.dialogs import Confirm

        def answered(yes: bool | None) -> None:
            if yes:
                self.carry_out(work, self.tell)

        await self.app.push_screen(Confirm(title, lines), answered)


def refusal(verb: str, run: RunRow | None) -> str:
    """What the run's row alone rules out. The action itself has the last word."""
    if run is None:
        return "No run is under the cursor."
    if verb in ("diff", "transcripts"):
        return ""
    if verb == "compare":
        return "" if run["race"] else "This run is in no race."
    if is_race(run) and verb not in ("stop", "resume", "discard"):
        applies = {"land": run["outcome"] == "not_landed", "reply": run["status"] == "running"}.get(verb)
        return "" if applies else f"This is a race. `{key_for('run.compare', 'V')}` lists its runs."
    if verb in ("reply", "shell", "editor", "preview", "take_over"):
        if verb == "take_over" and run["status"] == "success":
            return f"This run is over. `{key_for('run.steer', 'm')}` goes on with its session."
        return _over("discarded") if run["outcome"] == "discarded" else ""
    if verb == "approve":
        return "" if run["waits_for"] else "This run is not waiting for you."
    if run["status"] == "running":
        return "" if verb == "stop" else f"This run is still running. `{key_for('run.stop', 's')}` stops it."
    if verb == "stop":
        return "This run is not running."
    if verb == "rewind" and has_landed(run):
        return ""
    if run["status"] == "success" or run["outcome"] == "discarded":
        return _over("accepted" if run["status"] == "success" else "discarded")
    return "This run has no accepted work waiting." if verb == "land" and not run["waiting_branch"] else ""


def has_landed(run: RunRow) -> bool:
    return bool(run["commit_sha"]) or run["status"] == "success"


def _over(how: str) -> str:
    return f"This run was {how}. `{key_for('run.new', 'n')}` starts a new one."


def about(verb: str, run: RunRow) -> str:
    return f"{verb} {run['fda_id']}: {text.headline(run['request'], 50)}"
