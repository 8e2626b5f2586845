"""Health: each audit's findings, with the fix and the evidence of the one under the cursor."""

import asyncio
from collections.abc import Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical
from textual.widgets import Static

from runtime.audits import wiki
from runtime.audits.findings import Evidence, Finding, Report
from runtime.audits.saving import save_page
from runtime.base import text
from runtime.base.errors import ImpError
from screens.editor import visit
from screens.health.fixes import start_fix
from screens.health.source import AUDITS, Audits
from screens.store import Store
from screens.tab import Tab
from widgets.choices import choices
from widgets.dialogs import Confirm
from widgets.health import rows
from widgets.hints import key_for
from widgets.pager import Pager
from widgets.picker import Item, Picker
from widgets.search import Search
from widgets.spans import fold, paragraphs

WIDE = 130  # columns from which the list and the finding stand side by side


class Listing(Picker):
    def __init__(self, id: str, copied: Callable[[], str], choose: Callable[[], None]) -> None:
        super().__init__(id.title(), id, keeps_cursor=id == "findings")
        self._copied, self._choose = copied, choose

    def copied(self) -> str:
        """What is of use outside the cockpit, and not the row's key."""
        return self._copied()

    def action_choose(self) -> None:
        self._choose()  # at once: a message would arrive after the next key, which is meant for the evidence


class Health(Tab):
    BINDINGS = [
        Binding("right_square_bracket", "turn(1)", "Next audit", id="health.next_audit"),
        Binding("left_square_bracket", "turn(-1)", "Previous audit", show=False, id="health.last_audit"),
        Binding("F", "fix", "Fix", tooltip="start this finding's fix", id="health.fix"),
        Binding("r", "again", "Check again", id="health.again"),
        Binding("f", "filter", "Filter", tooltip="hide or show what passed", id="health.filter"),
        Binding("w", "write", "Write the report as a page", show=False, id="health.write"),
        Binding("escape", "back", "Back", show=False, id="health.back"),
    ]
    AUTO_FOCUS = "#findings"
    SHOWS_TRACE = False
    SPARE_KEYS = ("tab.search", "health.filter")
    DEFAULT_CSS = """
    Health {
        #audits { height: 1; link-style: none; link-color: $foreground; text-wrap: nowrap; }
        #findings, #finding, #evidence { height: 1fr; }
    }
    """

    def __init__(self, name: str, store: Store, banner: str) -> None:
        super().__init__(name, store, banner)
        self._part = store.part(Audits)
        self._part.hurry = store.hurry
        self._audit = next(iter(AUDITS))
        self._bar, self._page = Static(id="audits"), Pager(id="finding")
        self._list = Listing("findings", self._remedy, self._open)
        self._evidence = Listing("evidence", lambda: self.evidence.run or self.evidence.place, self._open)
        self._search = Search("Search the findings", self._list)
        self._left, self._right = Vertical(self._list, self._search), Vertical(self._page, self._evidence)
        self._panes = Container(self._left, self._right)
        self._entries: dict[str, rows.Entry] = {}
        self._hides_passed = False
        self._last_keys: dict[str, str | None] = {}
        self._listed = ""  # the audit that the cursor has been placed in

    @property
    def entry(self) -> rows.Entry | None:
        return self._entries.get(self._list.selected or "")

    @property
    def finding(self) -> Finding | None:
        return self.entry.finding if self.entry else None

    @property
    def evidence(self) -> Evidence:
        found = self.finding.evidence if self.finding else ()
        return found[self._evidence.cursor] if self._evidence.cursor < len(found) else Evidence()

    def compose_body(self) -> ComposeResult:
        yield from (self._bar, self._panes)

    def on_mount(self) -> None:
        self.follow(self._draw, "reports", "is_busy", of=self._part)

    def why_not(self, action: str) -> str:
        finding = self.finding
        if action != "fix" or (finding and finding.command):
            return ""
        if finding is None or finding.status in ("pass", "skip"):
            return "Move to a finding that needs attention first."
        return "" if self.evidence.file else f"This one is yours to do. {finding.fix}"

    def reveal(self, target: str) -> None:
        if target in AUDITS:
            self.action_audit(target)

    def action_audit(self, name: str) -> None:
        self._last_keys[self._audit], self._audit = self._list.selected, name
        self._search.clear()
        self.set_focus(self._list)
        self._draw()

    def action_turn(self, direction: int) -> None:
        names = list(AUDITS)
        self.action_audit(names[(names.index(self._audit) + direction) % len(names)])

    def action_again(self) -> None:
        self._part.again()

    def action_filter(self) -> None:
        self._hides_passed = not self._hides_passed
        self._draw()

    def action_back(self) -> None:
        if self.focused is not self._list:
            self.set_focus(self._list)
        else:
            super().action_back()

    def action_fix(self) -> None:
        if (reason := self.why_not("fix")) or not (finding := self.finding):
            self.notify(text.printable(reason), markup=False)
        elif finding.command.startswith("imp wiki --stamp"):
            self._stamp(finding.evidence[0].file)
        elif finding.command:
            start_fix(self, finding)
        else:
            self._jump(self.evidence._replace(run=""))

    def _stamp(self, page: str) -> None:
        def stamp(yes: bool | None) -> None:
            if yes:
                self._write(
                    lambda: f"Stamped {text.listing(wiki.stamp(self.store.project, [page])) or 'nothing'}"
                )

        question = f"{page} will read as fresh. Stamp it only if it describes the code as it is now."
        self.app.push_screen(Confirm("Stamp this page?", question), stamp)

    def action_write(self) -> None:
        if isinstance(report := self._part.reports.get(self._audit), Report):
            self._write(lambda: f"Wrote {save_page(self.store.project, report)}")

    def on_picker_moved(self) -> None:
        self._draw_finding()

    def on_input_changed(self) -> None:
        self._draw()

    def on_resize(self) -> None:
        self._draw_finding()

    def on_descendant_focus(self) -> None:
        self._draw_finding()

    def _remedy(self) -> str:
        return (self.finding.command or self.finding.summary) if self.finding else ""

    def _open(self) -> None:
        """One piece of evidence opens at once. Of several, the user picks."""
        self._draw_finding()
        pieces = len(self._evidence.keys)
        if self.focused is self._evidence or pieces == 1:
            self._jump(self.evidence)
        else:
            self.set_focus(self._evidence if pieces else self._page)

    def _jump(self, evidence: Evidence) -> None:
        if evidence.run:
            self.post_message(self.Go("runs", evidence.run))
        elif evidence.file and visit(
            self.app, self.store.project.root, evidence.file, evidence.line or 1, self._refuse
        ):
            self._part.again()

    def _write(self, action: Callable[[], str]) -> None:
        async def work() -> None:
            try:
                self.notify(text.printable(await asyncio.to_thread(action)), markup=False)
            except (ImpError, OSError) as error:
                self._refuse(str(error))
            self._part.again()

        self.run_worker(work())

    def _refuse(self, reason: str) -> None:
        self.notify(text.printable(reason), severity="error", markup=False)

    def _draw(self) -> None:
        report, sought = self._part.reports.get(self._audit), self._search.value.casefold().split()
        is_read = isinstance(report, Report)
        self._entries = every = (
            rows.entries(report, sought, self._hides_passed) if isinstance(report, Report) else {}
        )
        names = min(max((len(each.title) for each in every.values() if each.finding), default=0), 30)
        empty = (
            "Nothing has those words."
            if sought
            else f"Nothing needs attention. Press {key_for('health.filter', 'f')} to show the rest."
        )
        self._list.show(
            list(every),
            lambda key: Item(rows.entry_row, (every[key], names)),
            empty if is_read else "It cannot be checked." if report else "Checking…",
        )
        if is_read and self._listed != self._audit:
            self._listed, keys = self._audit, list(every)
            pressing = (key for key, each in every.items() if each.finding and each.finding.status == "fail")
            key = self._last_keys.get(self._audit) or next(pressing, None)
            self._list.select(keys.index(key) if key in every else 0)
        self._list.caption(
            f"{report.title}: {report.verdict}" if isinstance(report, Report) else self._audit.title()
        )
        notes = ["checking…" * self._part.is_busy, "passed hidden" * self._hides_passed]
        self._list.footnote(" · ".join(filter(None, notes)))
        options = [(self._label(name), f"screen.audit({name!r})") for name in AUDITS]
        self._bar.update(choices(options, f"screen.audit({self._audit!r})"), layout=False)
        self._draw_finding()

    def _label(self, name: str) -> str:
        report = self._part.reports.get(name)
        faults = sum(each.status == "fail" for each in report.findings) if isinstance(report, Report) else 0
        return f"{name.title()} {faults or '?' * isinstance(report, str)}".strip()

    def _draw_finding(self) -> None:
        entry, finding, report = self.entry, self.finding, self._part.reports.get(self._audit)
        lines = rows.page(entry) if entry else paragraphs(report, "bad") if isinstance(report, str) else []
        self._page.caption(entry.title if entry else "")
        self._page.show(lines, (self._audit, self._list.selected))
        pieces = {
            f"{self._list.selected} {n}": each for n, each in enumerate(finding.evidence if finding else ())
        }
        self._evidence.show(list(pieces), lambda key: Item(rows.evidence_row, (pieces[key],)))
        self._evidence.footnote(f"{finding.more} more are not listed" if finding and finding.more else "")
        if self._evidence.has_focus and not pieces:
            self.set_focus(self._list)
        self._evidence.display = bool(pieces)
        # Narrow, the finding sits below the list, and takes most of its room while it has the focus.
        width, height = self.app.size
        is_wide, is_reading = width >= WIDE, self.focused in (self._page, self._evidence)
        self._panes.styles.layout = "horizontal" if is_wide else "vertical"
        self._left.styles.height = (
            "1fr" if is_wide else (3 if is_reading else height // 2) + self._search.display
        )
        room = (width // 2 if is_wide else width) - 4
        self._page.styles.height = sum(len(fold(line, room)) for line in lines) + 2 if pieces else "1fr"
        self.refresh_bindings()
