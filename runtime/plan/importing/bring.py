"""`imp import`: reading a file in whichever format it has, and adding its tasks to the plan."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from runtime.base import text
from runtime.base.errors import ImpError, UsageError
from runtime.plan import proofs, words
from runtime.plan.edit import edit_plan
from runtime.plan.importing import edits, links
from runtime.plan.importing.checklists import read_checklist
from runtime.plan.importing.items import Item, Listing, Phase, Unreadable
from runtime.plan.importing.json_plans import read_json
from runtime.plan.importing.slag import BLUEPRINT, INGOT, read_slag
from runtime.plan.plan import Plan
from runtime.plan.read import read_plan
from runtime.plan.save import save
from runtime.plan.values import DOCS, LAST_NUMBER, Changes, MilestoneEdit, Task, TaskEdit, numbers

LARGEST = 10_000_000
MOST_LINES = 50_000  # of Markdown

_JSON = re.compile(r'\s*(?:\{\s*["}\'/]|\[\s*(?:\{|\]\s*$))')


@dataclass
class Imported:
    format: str
    added: list[Task] = field(default_factory=list)
    known: list[int] = field(default_factory=list)  # those that an earlier import added
    milestones: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def import_file(
    root: Path, file: Path, *, tag: str = "", parallel: bool = False, dry_run: bool = False
) -> Imported:
    """With `parallel`, the file's order blocks nothing. On any error, nothing is written."""
    with _told_of(str(file.relative_to(root) if file.is_relative_to(root) else file)):
        listing, whole = _read(file, tag), file.resolve()
        path = str(whole.relative_to(root) if whole.is_relative_to(root) else whole)
        name = path if whole.is_relative_to(root) else whole.name
        return _Importer(listing, path, name, in_order=not parallel).run(root, dry_run)


def import_listing(root: Path, listing: Listing, source: str, *, dry_run: bool = False) -> Imported:
    with _told_of(source):
        return _Importer(listing, source, source, in_order=False).run(root, dry_run)


@contextmanager
def _told_of(source: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        where = ", ".join(filter(None, [source, text.headline(error.place, 80)]))
        raise ImpError(f"{where}: {error.problem} Nothing was imported.") from error


def _text(file: Path) -> str:
    if not file.is_file():
        raise Unreadable("", "It is not a file. Name a plan, such as tasks.md, tasks.json or prd.json.")
    if file.stat().st_size > LARGEST:
        raise Unreadable("", "It is larger than 10 MB, the limit. Split it.")
    try:
        document = file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        document = "\0"
    if "\0" in document:
        raise Unreadable("", "This is not UTF-8 text. Save it as UTF-8.")
    return document


def _read(file: Path, tag: str) -> Listing:
    document = _text(file)
    if file.suffix.lower() == ".json" or _JSON.match(document):
        listing = read_json(document, tag)
    elif document.count("\n") > MOST_LINES:
        raise Unreadable("", f"It has over {MOST_LINES:,} lines, the limit. Split it.")
    else:
        document = text.printable(document).replace("\xa0", " ")  # as pasted from a web page
        listing = read_slag(document) if INGOT.search(document) else read_checklist(document)
    if tag and listing.format != "task-master":
        raise UsageError(f"--tag is for task-master's files, and {file} is not one.")
    if not listing.items:
        raise Unreadable("", "It has no tasks. `imp import --help` names the formats.")
    if listing.format == "slag" and (blueprint := file.with_name(BLUEPRINT)).is_file():
        with _told_of(str(blueprint)):
            listing.design = text.printable(_text(blueprint))
    return listing


class _Importer:
    def __init__(self, listing: Listing, path: str, name: str, in_order: bool) -> None:
        self._listing, self._in_order = listing, in_order
        self._items = [item for item in listing.items if not item.parent]
        self._path, self._name = path, name
        self._numbers: dict[Item, int] = {}
        self._new: list[Item] = []
        self._milestones: dict[str, MilestoneEdit] = {}

    def run(self, root: Path, dry_run: bool) -> Imported:
        after = (plan := read_plan(root)).after(self.edit(plan)) if dry_run else save(root, self.edit)
        return self.result(after)

    def edit(self, plan: Plan) -> Changes:
        marks = self._marks()
        self._number(plan, marks)
        blockers = links.blockers(self._listing, self._in_order)
        homes = self._homes(plan)
        tasks: dict[int, TaskEdit] = {}
        # A copy, since slag writes its blueprint anew for each plan.
        has_design = self._new and self._listing.design.strip()
        copies = (
            {f"{DOCS}/imported/{plan.next_number:02}-{BLUEPRINT}": self._listing.design} if has_design else {}
        )
        for item in self._new:
            item.details += [f"The design of the whole is in `{path}`. Read it first." for path in copies]
            if proofs.cannot_fail(item.proof):
                self._listing.notes.append(f"The proof in {item.place} cannot fail, so it was left out.")
                item.proof = ""
            source = re.sub(r"[·|<`*]", "_", item.url or f"{self._name} {item.id[:40]}".strip())
            tasks[self._numbers[item]] = {
                **edits.task_edit(item),
                "blocked_by": sorted(self._numbers[each] for each in blockers[item]),
                "milestone": homes[item.phase] if item.phase else "",
                "imported": f"{source} ({marks[item]})",
            }
        try:
            return edit_plan(plan, tasks, self._milestones) | copies
        except ImpError:
            for item in self._new:  # the file's own place says more than a number that no task has yet
                _check_alone(item)
            raise

    def result(self, after: Plan) -> Imported:
        added = [after.tasks[self._numbers[item]] for item in self._new]
        known = sorted(set(self._numbers.values()) - {task.number for task in added})
        notes = self._listing.notes
        if waiting := [task.number for task in added if task.status in ("in-progress", "blocked")]:
            notes.append(f"A goal builds only pending tasks, so it will leave {numbers(waiting)}.")
        milestones = [name for name, edit in self._milestones.items() if "name" in edit]
        return Imported(self._listing.format, added, known, milestones, notes)

    def _marks(self) -> dict[Item, str]:
        """A task is known again by its file and its words. Ids are not enough: each new plan reuses them."""
        seen: Counter[str] = Counter()
        marks = {}
        for item in self._items:
            seen[title := " ".join(words.plain(item.title).casefold().split())] += 1
            # An issue keeps its number when its title changes.
            known_by = (item.id,) if item.url else (self._listing.scope, title, seen[title])
            identity = repr((self._path.casefold() if item.url else self._path, *known_by))
            marks[item] = hashlib.sha256(identity.encode()).hexdigest()[:10]
        return marks

    def _number(self, plan: Plan, marks: dict[Item, str]) -> None:
        known = {task.imported[-11:-1]: task for task in reversed(plan.tasks.values())}
        first = plan.next_number
        for item in self._items:
            if task := known.get(marks[item]):
                self._numbers[item], item.status = task.number, task.status
            else:
                self._numbers[item] = first + len(self._new)
                self._new.append(item)
        if first + len(self._new) - 1 > LAST_NUMBER:
            raise Unreadable("", f"The plan would pass task {LAST_NUMBER}, the limit.")

    def _homes(self, plan: Plan) -> dict[Phase, str]:
        """Each phase's milestone: the one that its known tasks are in, or a new one."""
        homes = {
            item.phase: task.milestone
            for item in self._items
            if item.phase
            and (task := plan.tasks.get(self._numbers[item]))
            and task.milestone in plan.milestones
        }
        last = max((int(name[1:]) for name in plan.milestones), default=0)
        for item in self._new:
            if item.phase and item.phase not in homes:
                homes[item.phase] = f"M{(last := last + 1)}"
                self._milestones[f"M{last}"] = {**edits.milestone_edit(item.phase), "status": "done"}
            if item.phase and item.status != "done":
                name = homes[item.phase]
                if name in self._milestones or plan.milestones[name].status == "done":
                    self._milestones.setdefault(name, {})["status"] = "pending"
        return homes


def _check_alone(item: Item) -> None:
    try:
        edit_plan(Plan({}), {1: edits.task_edit(item)})
    except ImpError as error:
        raise Unreadable(item.place, str(error).replace("task 01", "this task")) from error
