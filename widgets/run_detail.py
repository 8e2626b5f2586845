"""One run: its head, and the view that is chosen."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Vertical

from runtime.trace.rows import PhaseRow
from widgets import pulls, runs
from widgets.choices import choices
from widgets.diff import DiffView
from widgets.pager import Pager
from widgets.panel import Panel
from widgets.run_views import MAIN_VIEWS, VIEWS, rounds, timeline
from widgets.search import Search
from widgets.spans import Line, plain
from widgets.values import Detail, Pulls, Sought, Texts

ALL_NAMED = 108  # columns from which every view is named in the frame


class RunDetail(Vertical):
    DEFAULT_CSS = """
    RunDetail {
        #view, #diff { height: 1fr; link-style: none; link-color: $foreground; }
        #view, #diff { display: none; }
        #summary { border: none; }
    }
    """

    def __init__(self, conversation: Panel) -> None:
        super().__init__()
        self._conversation = conversation
        self._summary = Pager(id="summary")
        self._summary.can_focus = False
        self._pager = Pager(id="view")
        self.diff = DiffView(id="diff")
        self.search = Search("Search this view", conversation)
        self.view = "Conversation"
        self.change_size = ""
        self._detail: Detail | None = None
        self._texts: Texts | None = None
        self._now = ""
        self._pulls = Pulls()
        self._phase_id = ""  # the one picked for the diff and the prompts
        self._diffed: object = None
        self._title()

    @property
    def panel(self) -> Panel:
        return {"Conversation": self._conversation, "Diff": self.diff}.get(self.view, self._pager)

    @property
    def phases(self) -> list[PhaseRow]:
        """Those of which this view has something to show."""
        rows = self._detail.progress.phases if self._detail else []
        if self.view == "Diff":
            return [row for row in rows if len({row["tree_before"], row["tree_after"]} - {None, ""}) == 2]
        return [row for row in rows if row["kind"] == "agent" and self.view == "Prompts"]

    @property
    def sought(self) -> Sought | None:
        """What the view needs besides the trace."""
        if not self._detail or self.view not in ("Diff", "Prompts"):
            return None
        progress, phases = self._detail.progress, self.phases
        phase = next((row for row in phases if row["phase_id"] == self._phase_id), None)
        if self.view == "Prompts":
            return Sought(
                self.view, progress.run["fda_id"], phase or next(reversed(phases), None), progress.agents
            )
        version = progress.run["status"], progress.phases, progress.recent
        return Sought(self.view, progress.run["fda_id"], phase, version)

    @property
    def _views(self) -> list[str]:
        has_pull = self._detail and self._pulls.of(self._detail.progress.run)
        has = {"PR": has_pull, "Rounds": self._detail and self._detail.ledger}
        return [name for name in VIEWS if has.get(name, True) or name == self.view]

    def compose(self) -> ComposeResult:
        yield from (self._summary, self._conversation, self._pager, self.diff, self.search)

    def show(self, detail: Detail | None, now: str, texts: Texts | None, known: Pulls) -> None:
        views = self._views
        self._detail, self._now, self._texts, self._pulls = detail, now, texts, known
        if views != self._views:
            self._title()
        self._draw()

    def choose(self, view: str) -> None:
        had_focus, self.view = self.screen.focused is self.panel, view
        self.search.target = self.panel
        for panel in (self._conversation, self._pager, self.diff):
            panel.display = panel is self.panel
        if had_focus:
            self.screen.set_focus(self.panel)
        self._title()
        self._draw()

    def turn(self, direction: int) -> None:
        views = self._views
        self.choose(views[(views.index(self.view) + direction) % len(views)])

    def pick(self, phase_id: str) -> None:
        self._phase_id = phase_id
        self._draw()

    def on_resize(self) -> None:
        self._title()
        self._draw()

    def on_input_changed(self) -> None:
        self._draw()

    def _title(self) -> None:
        details = {name: name for name in VIEWS if name not in MAIN_VIEWS}
        main = {name: label for name, label in MAIN_VIEWS.items() if name in self._views}
        if self.size.width < ALL_NAMED + 5 * ("PR" in main) + 9 * ("Rounds" in main):
            details = (
                {self.view: f"Details: {self.view}"} if self.view in details else {"Timeline": "Details"}
            )
        options = [(label, f"screen.view({name!r})") for name, label in (main | details).items()]
        self.panel.border_title = choices(options, f"screen.view({self.view!r})")

    def _draw(self) -> None:
        detail = self._detail
        if not self.size.width:
            return
        self._summary.display = detail is not None
        if detail is None:
            self._diffed = None
            self._pager.show([])
            self.diff.present([], None, "", "", "")
            return
        summary = runs.summary(detail.progress, self._now, self.change_size, self.size.width - 2)
        if pull := self._pulls.of(detail.progress.run):
            rows = pulls.headline(pull, self._pulls.is_watched, self.size.width - 2)
            summary += [Line(lead=row, wraps=False) for row in rows]
        self._summary.show(summary)
        if not self._summary.styles.height or self._summary.styles.height.value != len(summary):
            self._summary.styles.height = len(summary)
        # Text that is a little out of date is better than a blink, but another run's or phase's is not.
        sought, texts = self.sought, self._texts
        texts = texts if texts and sought and _subject(texts.sought) == _subject(sought) else None
        if sought and self.view == "Diff":
            self._draw_diff(sought, texts)
        elif self.view != "Conversation":
            self._draw_view(detail, sought, texts)

    def _draw_diff(self, sought: Sought, texts: Texts | None) -> None:
        wanted = self.search.value.casefold()
        if self._diffed == (texts, wanted, _subject(sought)):
            return
        self._diffed = texts, wanted, _subject(sought)
        lines, scope = texts.diff if texts else (), sought.phase["name"] if sought.phase else "whole run"
        if wanted:
            paths = {line.path for line in lines if wanted in line.text.casefold()}
            lines = [
                line
                for line in lines
                if wanted in line.text.casefold() or (line.kind == "file" and line.path in paths)
            ]
        note = f"{scope}: {texts.note}" if texts and texts.note else ""
        self.diff.present(
            lines, (_subject(sought), wanted), texts.patch if texts else "", note, self._empty(texts)
        )

    def _draw_view(self, detail: Detail, sought: Sought | None, texts: Texts | None) -> None:
        view, wanted = VIEWS[self.view], self.search.value.casefold()
        note = sought.phase["name"] if sought and sought.phase else ""
        lines: Sequence[Line] = texts.prompts if texts else ()
        if view.lines:
            lines = view.lines(detail)
        elif self.view == "Timeline":
            lines = timeline(detail, self._now, self.size.width - 4)
        elif self.view == "Rounds":
            lines = rounds(detail, self.size.width - 4)
        elif self.view == "PR":
            lines = pulls.page(pull) if (pull := self._pulls.of(detail.progress.run)) else ()
        if wanted:
            found = [line for line in lines if wanted in (plain(line.lead) + line.text).casefold()]
            lines, note = found, f"{len(found)} of {len(lines)} lines"
        subject = detail.progress.run["fda_id"], self.view, wanted, sought and _subject(sought)
        self._pager.show(lines or [Line(self._empty(texts), "quiet")], subject, view.tail, note)

    def _empty(self, texts: Texts | None) -> str:
        if self.sought and not texts:
            return "Reading…"
        if self.search.value:
            return "No line has that."
        is_live = self._detail and self._detail.progress.run["status"] == "running"
        return "No edits yet." if is_live and self.view == "Diff" else VIEWS[self.view].empty


def _subject(sought: Sought) -> object:
    return sought.view, sought.run_id, sought.phase and sought.phase["phase_id"]
