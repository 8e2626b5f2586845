"""A run's work at full size: read it, comment on it, drop parts of it, and send it back or land it."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from textual.binding import Binding

from runtime.actions.review.values import File, Place, Review
from runtime.base.errors import ImpError
from screens.review import words
from screens.review.reader import LAST_KEYS, READING_KEYS, DiffScreen
from screens.review.source import Sought
from screens.run_keys import refusal
from screens.store import Store
from widgets import pulls
from widgets.dialogs import Ask, Choose, Confirm
from widgets.hints import key_for
from widgets.spans import Line

if TYPE_CHECKING:
    from runtime.actions.pulls.decide import Destination

WHOLE_RUN = "the whole run"


class ReviewScreen(DiffScreen):
    BINDINGS = [
        Binding("c", "comment", "Comment", id="diff.comment", tooltip="on the line, the range or the file"),
        Binding("space", "seen", "Seen", id="review.seen", tooltip="fold the file, and go to the next"),
        Binding("x", "drop(False)", "Drop", id="review.drop", tooltip="leave the hunk out, or take it back"),
        Binding("X", "drop(True)", "Drop the file", show=False, id="review.drop_file"),
        Binding("e", "message", "Message", id="review.message", tooltip="edit the commit's message"),
        Binding("r", "resume", "Send back", id="run.resume", tooltip="with your comments and drops"),
        Binding("L", "land", "Land", id="run.land", tooltip="commit it to the branch in the header"),
        Binding("Q", "pull_request", "Open a PR", id="run.pull_request", tooltip="instead of landing it"),
        *READING_KEYS,
        Binding("p", "phase", "Phase", show=False, id="runs.phase", tooltip="only what one phase changed"),
        *LAST_KEYS,
    ]

    def __init__(self, store: Store, run_id: str) -> None:
        super().__init__(store, Sought(run_id))
        self._run_id = run_id
        self._phase = ""  # by name and number, as the list has it
        self._turn = asyncio.Lock()  # keys act in the order in which they came
        self._awaited = 0  # steps that lead to a dialog

    @property
    def is_behind(self) -> bool:
        """The next key may be meant for a dialog that is about to open."""
        return self._awaited > 0

    @property
    def review(self) -> Review | None:
        return self._diff if isinstance(self._diff, Review) else None

    def why_not(self, action: str) -> str:
        verb = "land" if action == "pull_request" else action.partition("(")[0]
        if verb not in ("comment", "seen", "drop", "message", "resume", "land", "phase"):
            return super().why_not(action)
        if not (review := self.review):
            return self._part.problem or "The work is still being read."
        if verb in ("seen", "phase"):
            return "" if review.files or self._phase else "Nothing was changed."
        if verb == "comment" and review.run["status"] == "running":
            return ""
        if verb in ("drop", "land") and self._phase:
            return f"This is one phase alone. `{key_for('runs.phase', 'p')}` shows the whole run."
        if review.run["status"] == "running":
            return "The run is still at work."
        return refusal("land" if verb in ("land", "message") else "resume", review.run)

    def action_seen(self) -> None:
        if not (review := self._allowed("seen")):
            return
        files, rest = self._chosen_files(), review.files
        paths, is_seen = [file.path for file in files], not all(file.is_seen for file in files)

        def mark() -> None:
            from runtime.actions.review.edits import mark_seen

            mark_seen(self._project, review, paths, is_seen)

        if files:
            self._view.fold_when_seen(paths)
            self._carry_out(mark)
            at = rest.index(files[-1])
            rest = [*rest[at:], *rest[:at]] if is_seen else []
        if ahead := next((file for file in rest if not file.is_seen and file not in files), None):
            self._view.go_to(ahead.path)
            self._files.select(self._files.keys.index(ahead.path))

    def action_drop(self, whole_file: bool) -> None:
        if not (review := self._allowed("drop")):
            return None
        files, line, changes = self._chosen_files(), self._view.line, self._view.changes
        if whole_file or self._files.has_focus or (line and line.kind == "file"):
            places, is_dropped = [Place(file.path) for file in files], not all(f.is_dropped for f in files)
        else:
            sides = [[each for each in changes if each.kind == sign] for sign in "+-"]
            places = [Place(s[0].path, s[0].number, s[-1].number, s[0].kind == "-") for s in sides if s]
            is_dropped = not all(each.is_dropped for each in changes)
        if not places:
            return self._tell("Put the cursor on a changed line, or on a file's name.")

        def drop() -> None:
            from runtime.actions.review import edits

            for place in places:
                edits.drop(self._project, review, place, is_dropped)

        self._view.end_range()
        self._carry_out(drop)

    def action_comment(self) -> None:
        if not (review := self._allowed("comment")):
            return
        line, files = None if self._files.has_focus else self._view.line, self._chosen_files()
        note = line.note if line and self._view.anchor_at is None else None
        whole = Place(files[0].path if len(files) == 1 else "")
        place = next(iter(self._view.places), whole) if line else whole
        is_live, old = review.run["status"] == "running", None
        if note and (note.stored or not (line and line.number)):  # on a finding, it is a reply
            place, old = note.place._replace(quote=note.place.quote or place.quote), note
        value, stored = (old.text, old.stored) if old and old.stored and not is_live else ("", "")

        def keep(said: str) -> None:
            from runtime.actions.comments import comment_on

            comment_on(self._project, self._run_id, place, said, stored)

        when = (
            "It goes into the agent's next prompt."
            if is_live
            else "The agent gets it when you send the work back."
        )
        prompt = "\n".join(filter(None, [place.quote, when + " An empty one is dropped." * bool(stored)]))
        self._view.end_range()
        title = f"Comment on {place}" if place.path else "Comment on the whole change"
        self._ask(Ask(title, prompt, value, act=keep))

    def action_message(self) -> None:
        def reword(message: str) -> None:
            from runtime.actions.review import edits

            edits.reword(self._project, self._run_id, message)

        if review := self._allowed("message"):
            self._ask(
                Ask("Commit message", "A subject, a blank line, and why.", review.message, True, reword)
            )

    def action_resume(self) -> None:
        def resume(said: str) -> None:
            from runtime.actions.comments import resume_with

            resume_with(self._project, self._run_id, said, (), retry_unchanged=False)

        def ask() -> None:
            if review := self._allowed("resume"):
                self._ask(Ask("Send the work back", words.sending(review), act=resume))

        self._carry_out(then=ask)

    def action_land(self) -> None:
        def land(target: str) -> None:
            from runtime.actions.review import edits

            edits.land(self._project, self._run_id, target)

        def ask() -> None:
            if not (review := self._allowed("land")):
                return

            def answered(yes: bool | None) -> None:
                if yes:
                    self._carry_out(lambda: land(review.target))

            self.app.push_screen(Confirm(f"Land on {review.target}?", words.landing(review)), answered)

        self._carry_out(then=ask)

    def action_pull_request(self) -> None:
        found: list[Destination] = []

        def find() -> None:
            from runtime.actions.pulls import decide

            found.append(decide.destination(self._project, self._run_id))

        def push() -> None:
            from runtime.actions.pulls import decide

            decide.request(self._project, self._run_id, found[0])

        def ask() -> None:
            if found and (review := self._allowed("land")):
                question = Confirm("Open a pull request?", words.landing(review, pulls.opening(found[0])))
                self.app.push_screen(question, lambda yes: self._carry_out(push) if yes else None)

        self._carry_out(then=lambda: self._carry_out(find, ask) if self._allowed("land") else None)

    def action_phase(self) -> None:
        if not (review := self._allowed("phase")):
            return
        phases = {f"{row['seq']} {row['name']}": row for row in review.phases}

        def chosen(key: str | None) -> None:
            if key:
                row = phases.get(key)
                self._phase = row["name"] if row else ""
                self._view.revealed.clear()
                self._part.open(Sought(self._run_id, row["phase_id"] if row else None))
                self._store.hurry()

        options = {key: f"{row['owner']}: {row['description']}" for key, row in phases.items()}
        self.app.push_screen(Choose("Show the changes of", {WHOLE_RUN: "", **options}), chosen)

    def _chosen_files(self) -> Sequence[File]:
        return self._files.chosen if self._files.has_focus else [*filter(None, [self._view.file])]

    def _allowed(self, verb: str) -> Review | None:
        if reason := self.why_not(verb):
            self._tell(reason)
        return None if reason else self.review

    def _ask(self, dialog: Ask) -> None:
        self.app.push_screen(dialog, lambda _: self._carry_out())

    def _carry_out(
        self, work: Callable[[], object] = lambda: None, then: Callable[[], None] | None = None
    ) -> None:
        """Do `work` off the UI thread, read the review again, and `then` go on."""

        async def attempt() -> None:
            async with self._turn:
                try:
                    await asyncio.to_thread(work)
                except (ImpError, OSError) as error:
                    self._tell(f"✗ {error}", failed=True)
                self._part.forget()
                await self._store.refresh_now()
                if then and self.is_active:
                    self.call_later(then)

        async def awaited() -> None:
            try:
                await attempt()
            finally:
                self._awaited -= bool(then)

        self._awaited += bool(then)
        self.app.run_worker(awaited())  # the app's, so that leaving the screen cancels nothing

    def _header(self, width: int) -> list[Line]:
        return words.header(self.review, self._phase, width) if self.review else []

    def _empty(self) -> str:
        if not self.review:
            return "Reading…"
        return "No edits yet." if self.review.run["status"] == "running" else "Nothing was changed."
