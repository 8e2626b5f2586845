"""The form that goes on with a run. It closes with the run's id."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Label

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.trace.rows import RunRow
from runtime.trace.words import of_run
from screens.start import RunForm
from screens.store import Store
from widgets.hints import key_for
from widgets.pager import Pager
from widgets.spans import Line, fold, paragraphs


class ResumeRun(RunForm):
    BINDINGS = [Binding("enter,ctrl+s", "submit", "Resume", id="resume.resume", priority=True)]
    DEFAULT_CSS = "ResumeRun Pager, ResumeRun Pager:focus { border: none; padding: 0; margin-bottom: 1; }"
    SWITCH = "Try again even if nothing has changed"

    def __init__(self, store: Store, run: RunRow) -> None:
        self._asks = run["outcome"] == "blocked"
        title = f"Resume {run['fda_id']}: {text.headline(run['request'], 50)}"
        super().__init__(store, title, f"resume-{run['fda_id']}")
        self._project, self._run = store.project, run
        self.switch.display = run["outcome"] not in ("blocked", "not_landed", "stopped_by_request", "aborted")
        self._about = Pager()
        self._lines = [
            Line("The agent asks" if self._asks else f"It ended: {of_run(run)}", "phase"),
            *(paragraphs(run["outcome_reason"]) if run["outcome_reason"] else ()),
        ]

    def compose_body(self) -> ComposeResult:
        yield from (self._about, Label("Your answer" if self._asks else "What is still missing, if anything"))
        yield from (self.words, self.words.menu)
        yield from super().compose_body()

    def on_mount(self) -> None:
        self.set_focus(self.words)
        self.run_worker(self._show_comments, thread=True, exit_on_error=False)  # a resume reports the error

    def on_resize(self) -> None:
        self._about.show(self._lines)
        rows = sum(len(fold(line, self.box.size.width - 1)) for line in self._lines[:40])
        self._about.styles.height = max(min(rows, self.size.height - 16), 1)

    def launch(self, words: str, llm: list[str], switched: bool) -> str:
        from runtime.actions.comments import resume_with
        from runtime.workflows.launch.resume import NothingNew

        try:
            return resume_with(self._project, self._run["fda_id"], words, llm, retry_unchanged=switched)
        except NothingNew as error:  # its own words name the command's options
            unchanged = (
                "The project is unchanged since this run failed, so it would fail the same way. "
                f"Say what is missing, or press {key_for('form.switch', 'ctrl+l')} to try anyway."
            )
            raise ImpError("Type your answer first." if self._asks else unchanged) from error

    def _show_comments(self) -> None:
        from runtime.trace.mailbox import comments

        if given := comments(self._project, self._run["fda_id"]):
            listed = [line for item in given for line in paragraphs(item, lead=[("» ", "warn")])]
            self._lines = [Line("The agent gets your comments", "phase"), *listed, *self._lines]
            self.call_later(self.on_resize)
