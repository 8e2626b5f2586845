"""`imp doctor` and `imp fix`, over whichever tab is open."""

import asyncio

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.project import Project
from runtime.setup.doctor.findings import Status, having
from runtime.setup.doctor.project import examine
from runtime.setup.install.apply import apply_step
from runtime.setup.install.upkeep import plan_fix
from widgets.dialogs import Confirm
from widgets.keybar import KeyBar
from widgets.pager import Pager
from widgets.spans import Line, column

NAME_WIDTH = 14
_FAULTS: tuple[Status, ...] = "fail", "warn"  # their sections come first, and so are in sight


class Doctor(ModalScreen[None]):
    BINDINGS = [
        Binding("F", "fix", "Restore what is missing", id="doctor.fix"),
        Binding("r", "again", "Check again", id="doctor.again"),
        Binding("escape,q", "dismiss", "Close", id="doctor.close"),
    ]
    AUTO_FOCUS = "Pager"
    DEFAULT_CSS = """
    Doctor { align-horizontal: center; }
    Doctor Pager { max-width: 120; height: 1fr; margin-top: 1; }
    """

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project, self._pager = project, Pager()

    def compose(self) -> ComposeResult:
        yield from (self._pager, KeyBar())

    def on_mount(self) -> None:
        self.action_again()

    @work(group="examine", exclusive=True)
    async def action_again(self) -> None:
        self._pager.caption("Doctor: ● checking")
        sections, lines = await examine(self._project), []
        for section in sorted(sections, key=lambda each: not any(having([each], bad) for bad in _FAULTS)):
            lines += [Line(), Line(section.title, "phase")]
            for found in section.findings:
                is_long = len(found.name) > NAME_WIDTH
                lead = [
                    (f"{found.mark} ", found.tone),
                    *([] if is_long else column(found.name, NAME_WIDTH, "strong")),
                ]
                tone = "plain" if found.status == "ok" else found.tone
                lines.append(Line(f"{found.name}: " * is_long + found.detail, tone, lead))
        counts = [
            f"{mark} {text.count(len(found), noun)}"
            for mark, noun, found in (
                ("✗", "error", having(sections, "fail")),
                ("!", "warning", having(sections, "warn")),
            )
            if found
        ]
        self._pager.caption(f"Doctor: {', '.join(counts) or '✓ no errors or warnings'}")
        self._pager.show(lines[1:])

    @work(group="fix", exclusive=True)
    async def action_fix(self) -> None:
        try:
            plan = await asyncio.to_thread(plan_fix, self._project)
            lines = [Line(action.subject, lead=column(action.verb, 6, "quiet")) for action in plan.step.work]
            if not lines:
                self.notify(text.printable(" ".join(plan.problems) or "Nothing is missing."), markup=False)
            elif await self.app.push_screen_wait(Confirm("Restore these?", lines)):
                await apply_step(self._project, plan.step)
                self.action_again()
        except (ImpError, OSError) as error:
            self.notify(text.printable(str(error)), severity="error", markup=False)
