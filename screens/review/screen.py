"""A run's work at full size: read it, comment on it, drop parts of it, and send it back or land it."""

import asyncio
from collections.abc import Callable, Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from runtime.actions.review.values import File, Place, Review
from runtime.base import text
from runtime.base.errors import ImpError
from screens.review import words
from screens.review.source import ReviewPart, Sought
from screens.run_keys import refusal
from screens.store import Store
from widgets.dialogs import Ask, Choose, Confirm
from widgets.keybar import KeyBar
from widgets.pager import Pager
from widgets.panel import ZOOM_KEYS
from widgets.review.tree import FileTree
from widgets.review.view import ReviewView
from widgets.search import Search

WIDE = 110  # columns from which the files stay in sight beside the diff
WHOLE_RUN = "the whole run"
_SPARE_KEYS = (
    *("picker.open", "diff.next_file", "diff.more", "diff.range_down", "review.message"),
    *("diff.split", "tab.search", "runs.back", "review.drop"),
)


class ReviewScreen(ModalScreen[None]):
    BINDINGS = [
        Binding("c", "comment", "Comment", id="diff.comment", tooltip="on the line, the range or the file"),
        Binding("space", "seen", "Seen", id="review.seen", tooltip="fold the file, and go to the next"),
        Binding("x", "drop(False)", "Drop", id="review.drop", tooltip="leave the hunk out, or take it back"),
        Binding("X", "drop(True)", "Drop the file", show=False, id="review.drop_file"),
        Binding("e", "message", "Message", id="review.message", tooltip="edit the commit's message"),
        Binding("r", "resume", "Send back", id="run.resume", tooltip="with your comments and drops"),
        Binding("L", "land", "Land", id="run.land", tooltip="commit it to the branch in the header"),
        Binding("tab,right,l", "panel", "Files", id="tab.next_panel", tooltip="or back to the diff"),
        Binding("shift+tab,left,h", "panel", "Previous panel", show=False, id="tab.last_panel"),
        Binding("slash", "search", "Search", id="tab.search"),
        Binding("n", "step(1)", "Next match or note", show=False, id="review.next"),
        Binding("N", "step(-1)", "Previous match or note", show=False, id="review.previous"),
        Binding(
            "exclamation_mark",
            "unproven",
            "Unproven",
            id="review.unproven",
            tooltip="the next line that no test notices",
        ),
        Binding("p", "phase", "Phase", show=False, id="runs.phase", tooltip="only what one phase changed"),
        Binding("escape", "back", "Back", id="runs.back"),
        *ZOOM_KEYS,
        Binding("T", "app.toggle_dark", "Light or dark", show=False, id="app.theme"),
        Binding("question_mark", "app.help", "Help", id="app.help"),
        Binding("q,ctrl+c", "app.quit", "Quit", show=False, id="app.quit"),
    ]
    ALLOW_IN_MAXIMIZED_VIEW = "#about, KeyBar"
    AUTO_FOCUS = "#diff"
    DEFAULT_CSS = """
    ReviewScreen {
        background: $background;
        overflow: hidden hidden;
        #about { dock: top; height: 2; border: none; background: $panel; scrollbar-background: $panel; }
        #files, #diff { height: 1fr; }
    }
    """

    def __init__(self, store: Store, run_id: str) -> None:
        super().__init__()
        self._store, self._project, self._run_id = store, store.project, run_id
        self._part = store.part(ReviewPart)
        self._about, self._files, self._view = Pager(id="about"), FileTree(), ReviewView()
        self._about.can_focus = False
        self._search = Search("Search the diff", self._view)
        self._phase = ""  # by name and number, as the list has it
        self._turn = asyncio.Lock()  # keys act in the order in which they came
        self._offered: object = None

    @property
    def review(self) -> Review | None:
        return self._part.shown.review if self._part.shown else None

    def compose(self) -> ComposeResult:
        yield self._about
        yield Horizontal(self._files, Vertical(self._view, self._search))
        yield KeyBar(lambda action: not self.why_not(action), _SPARE_KEYS)

    def on_mount(self) -> None:
        self._arrange()
        self._part.open(Sought(self._run_id))
        self._store.want_parts([self._part])
        self.watch(self._part, "shown", self._draw)
        self.watch(self._part, "problem", self._draw, init=False)
        self.app.run_worker(self._store.refresh_now())

    def on_resize(self) -> None:
        self._arrange()
        self._draw()

    def on_descendant_focus(self) -> None:
        self._arrange()

    def why_not(self, action: str) -> str:
        verb = action.partition("(")[0]
        if verb == "unproven":
            has_any = self.review and any(note.kind == "unproven" for note in self.review.notes)
            return "" if has_any else "No line is known to be unproven."
        if verb not in ("comment", "seen", "drop", "message", "resume", "land", "phase"):
            return ""
        if not (review := self.review):
            return self._part.problem or "The work is still being read."
        if verb in ("seen", "phase"):
            return "" if review.files or self._phase else "Nothing was changed."
        if verb == "comment" and review.run["status"] == "running":
            return ""
        if verb in ("drop", "land") and self._phase:
            return "This is one phase alone. `p` shows the whole run."
        if review.run["status"] == "running":
            return "The run is still at work."
        return refusal("land" if verb in ("land", "message") else "resume", review.run)

    def on_diff_view_moved(self) -> None:
        file = self._view.file
        if file and not self._files.has_focus and self._files.selected != file.path:
            self._files.select(self._files.keys.index(file.path))

    def on_picker_moved(self) -> None:
        if self._files.has_focus and (files := self._files.chosen) and files[0] != self._view.file:
            self._view.go_to(files[0].path)

    def on_picker_chosen(self) -> None:
        self.on_picker_moved()
        self.set_focus(self._view)

    def on_review_view_wants(self) -> None:
        assert self._part.sought
        self._part.sought = self._part.sought._replace(wholes=frozenset(self._view.revealed))
        self._store.hurry()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._view.search(event.value)

    def action_panel(self) -> None:
        self._files.display = True
        self.set_focus(self._view if self._files.has_focus else self._files)

    def action_search(self) -> None:
        self._search.open()

    def action_step(self, direction: int) -> None:
        self.set_focus(self._view)
        if not self._view.step(direction):
            self._tell(
                "No line has that." if self._search.value else "There is no finding or comment in sight."
            )

    def action_unproven(self) -> None:
        if self._allowed("unproven"):
            self.set_focus(self._view)
            if not self._view.step_to_unproven():
                self._tell("The unproven lines are in files that you have marked as seen.")

    def action_back(self) -> None:
        if self._view.anchor_at is not None:
            self._view.end_range()
        elif self._search.value:
            self._search.clear()
        elif self._files.has_focus and self.size.width < WIDE:
            self.set_focus(self._view)
        else:
            self._part.open(None)
            self.dismiss()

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

        self.app.run_worker(attempt())  # the app's, so that leaving the screen cancels nothing

    def _tell(self, sentence: str, failed: bool = False) -> None:
        self.app.notify(text.printable(sentence), severity="error" if failed else "information", markup=False)

    def _arrange(self) -> None:
        width = self.app.size.width
        self._files.display = width >= WIDE or self.focused is self._files
        self._files.styles.width = min(max(width // 4, 36), 48, width // 2)

    def _draw(self) -> None:
        problem, sought = self._part.problem, self._part.sought
        shown = None if problem else self._part.shown
        if not sought:
            return
        empty = f"✗ {problem}" if problem else "Reading…"
        if shown:
            review = shown.review
            empty = "No edits yet." if review.run["status"] == "running" else "Nothing was changed."
            self._about.show(words.header(review, self._phase, self.app.size.width - 3))
        self._files.list_files(shown.review.files if shown else [], shown.review.notes if shown else [])
        self._view.show(shown, sought[:2], text.headline(empty, 500))
        offered = [self.why_not(verb) for verb in ("comment", "seen", "drop", "land", "unproven")]
        if offered != self._offered:
            self._offered = offered
            self.refresh_bindings()
