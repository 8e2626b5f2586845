"""The lists of Work and Plan. Each view turns the board into entries, by the key that `y` copies."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from runtime.base import text
from runtime.plan import values
from runtime.plan.plan import Plan
from runtime.plan.sources import Source
from runtime.plan.standing import Standing, standing
from runtime.plan.values import Milestone, Note, Problem, Task
from screens.plan.source import Board
from widgets.goal.report import report_sheet, verdict
from widgets.goal.values import Activity
from widgets.hints import key_for
from widgets.picker import Item
from widgets.plan import rows, sheets
from widgets.plan.lanes import Focus
from widgets.plan.reader import Sheet
from widgets.plan.sheets import fact
from widgets.spans import Line, Row, Span

if TYPE_CHECKING:
    from runtime.goal.report import Report


class Entry(NamedTuple):
    item: Item
    words: str  # what a search looks in
    file: str
    line: int
    sheet: Callable[[], Sheet]
    subject: Task | Milestone | Note | Problem | None = None
    is_done: bool = False
    shows_file: bool = False  # below the sheet's own lines
    focus: Focus | None = None  # its place in the graph


class Scene(NamedTuple):
    board: Board
    activities: Mapping[int, Activity]
    ending: "tuple[str, Report] | None"  # of the last goal

    @property
    def plan(self) -> Plan:
        return self.board.plan

    def activity(self, task: Task) -> Activity:
        return self.activities.get(task.number) or Activity()

    def state(self, task: Task) -> Standing:
        return self.activity(task).state or standing(self.plan, task)


Entries = Iterator[tuple[str, Entry]]


class View(NamedTuple):
    entries: Callable[[Scene], Entries]
    home: str  # the file or folder that it shows. Problems there head its list.


def _task(scene: Scene, task: Task, draw: Callable[..., Sequence[Row]], *more: object) -> tuple[str, Entry]:
    plan, state = scene.plan, scene.state(task)
    digits = len(f"{next(reversed(plan.tasks)):02}")
    words = f"{task.number:02} {task.title} {task.status} {state.words} {task.milestone} {task.priority}"
    sheet = partial(sheets.task_sheet, plan, task, scene.activities)
    item = Item(draw, (task, state, digits, *more))
    return f"{task.number:02}", Entry(
        item, words, *plan.place(task.number), sheet, task, task.status == "done"
    )


def _plain(mark: Span, name: str, about: str, note: Span, file: str, line: int, *head: Line) -> Entry:
    """A row with some facts, which are shown above its file."""
    item, words = Item(rows.marked_row, (mark, name, about, note)), f"{name} {about} {note[0]}"
    return Entry(item, words, file, line, lambda: Sheet(name, head, file=file), shows_file=True)


def _tasks(scene: Scene) -> Entries:
    return (_task(scene, task, rows.task_row, False) for task in scene.plan.tasks.values())


def _graph(scene: Scene) -> Entries:
    used = max((stop.lane for stop in scene.board.stops.values()), default=0) + 1
    for number, stop in scene.board.stops.items():
        key, entry = _task(scene, scene.plan.tasks[number], rows.graph_row, stop, used, None)
        yield key, entry._replace(focus=Focus(number, stop.row, scene.plan.blockers[number]))


def _goal(scene: Scene) -> Entries:
    if scene.ending:
        said, tone = verdict(*scene.ending)
        entry = _plain(
            (said[0], tone), "The last goal", scene.ending[1].counts, (said[2:], tone), values.INDEX, 1
        )
        yield "report", entry._replace(sheet=partial(report_sheet, *scene.ending), shows_file=False)
    yield from _graph(scene)


def _milestones(scene: Scene) -> Entries:
    plan = scene.plan
    groups: dict[str, list[Task]] = {name: [] for name in plan.milestones}
    for task in plan.tasks.values():
        groups.setdefault(task.milestone if task.milestone in plan.milestones else "", []).append(task)
    for name, tasks in groups.items():
        if milestone := plan.milestones.get(name):
            item = Item(rows.milestone_row, (milestone, plan.done_of(milestone.tasks)))
            sheet, words = partial(sheets.milestone_sheet, plan, milestone), f"{name} {milestone.name}"
            is_done = milestone.status == "done" and all(task.status == "done" for task in tasks)
            yield name, Entry(item, words, values.MILESTONES, milestone.line, sheet, milestone, is_done)
        else:
            hint = fact(
                "",
                f"Press {key_for('plan.milestone', 'number_sign')} to add a milestone, "
                f"and {key_for('plan.edit', 'e')} on a task to put it into one.",
            )
            entry = _plain(("", "plain"), "In no milestone", "", ("", "plain"), values.MILESTONES, 1, *hint)
            yield "none", entry._replace(shows_file=False)
        yield from (_task(scene, task, rows.task_row, True) for task in tasks)


def _specs(scene: Scene) -> Entries:
    for spec in scene.plan.specs:
        gaps, total = len(spec.uncovered), len(spec.traces)
        mark: Span = ("✗", "bad") if gaps else ("✓", "good") if total else ("○", "plain")
        note: Span = (f"{gaps} of {total} uncovered", "bad") if gaps else (f"{total} covered", "quiet")
        entry = _plain(mark, f"{spec.number:04} {spec.title}", spec.status, note, spec.file, 1)
        sheet = partial(sheets.spec_sheet, scene.plan, spec)
        yield (
            spec.file,
            entry._replace(sheet=sheet, shows_file=False, is_done=spec.status == "done" and not gaps),
        )


def _inbox(scene: Scene) -> Entries:
    for note in scene.plan.inbox:
        mark: Span = ("[x]", "quiet") if note.done else ("[ ]", "plain")
        entry = _plain(mark, note.text, "", (note.date, "quiet"), values.INBOX, note.line)
        head = [
            *fact("Note", note.text),
            *fact("Added", note.date),
            *fact("State", "done" if note.done else "open"),
        ]
        sheet = partial(Sheet, "Note", head, file=values.INBOX)
        yield (
            f"{values.INBOX}:{note.line}",
            entry._replace(sheet=sheet, subject=note, is_done=note.done, shows_file=False),
        )


def _routes(scene: Scene) -> Entries:
    marks: dict[str, Span] = {"implemented": ("✓", "good"), "partial": ("◐", "warn"), "todo": ("○", "plain")}
    width = min(max((len(each.route) for each in scene.plan.routes), default=0), 28)
    for each in scene.plan.routes:
        head = [*fact("Screen", each.component), *fact("File", each.file), *fact("Auth", each.auth)]
        mark = marks[each.status]
        entry = _plain(
            mark,
            each.route.ljust(width),
            each.component,
            (each.status, mark[1]),
            values.ROUTES,
            each.line,
            *head,
        )
        yield each.route, entry._replace(is_done=each.status == "implemented")


def _stack(scene: Scene) -> Entries:
    for each in scene.plan.stack:
        mark: Span = ("✓", "good") if each.decided else ("?", "warn")
        name, note = f"{each.layer}: {each.choice}", "" if each.decided else "undecided"
        entry = _plain(mark, name, "", (note, "warn"), values.STACK, each.line, *fact("Docs", each.docs))
        yield f"{values.STACK}:{each.line}", entry._replace(is_done=each.decided)


def _components(scene: Scene) -> Entries:
    width = min(max((len(each.name) for each in scene.plan.components), default=0), 28)
    for each in scene.plan.components:
        mark: Span = ("○", "plain") if each.status.lower() == "planned" else ("•", "good")
        head = [*fact("File", each.file), *fact("Use for", each.when)]
        note: Span = (each.status, "quiet")
        yield (
            f"{values.COMPONENTS}:{each.line}",
            _plain(mark, each.name.ljust(width), each.category, note, values.COMPONENTS, each.line, *head),
        )


def _decisions(scene: Scene) -> Entries:
    marks: dict[str, Span] = {"closed": ("✓", "good"), "superseded": ("»", "quiet")}
    for each in scene.plan.decisions:
        mark, name = marks.get(each.status, ("?", "warn")), f"{each.number:03} {each.topic or each.command}"
        about = f"{each.command} · {text.count(each.questions, 'question')}"
        entry = _plain(mark, name, about, (each.status, mark[1]), each.file, 1)
        yield each.file, entry._replace(is_done=each.status in marks)


def _documents(scene: Scene) -> Entries:
    sizes = scene.board.sizes
    for path in sorted(sizes, key=lambda path: posixpath.split(path.casefold())):
        size = f"{max(round(sizes[path] / 1000), 1)} KB"
        head = _about_the_project(scene) if path == values.MAP else []
        name = path.removeprefix(f"{values.DOCS}/")
        yield path, _plain(("", "plain"), name, "", (size, "quiet"), path, 1, *head)


def _about_the_project(scene: Scene) -> list[Line]:
    from runtime.plan.project_map import project_map  # only a project with a map loads YAML

    about = project_map(scene.plan.sources[values.MAP])
    head = []
    for name, value in about.project.items():
        head += fact("About" if name == "description" else name.capitalize(), value)  # to fit the column
    for place, step in enumerate(about.steps):
        status = step.status(scene.board.sizes).replace("_", " ")
        head += fact(
            "" if place else "Planning",
            f"{step.name}: {status}",
            "good" if status == "completed" else "plain",
        )
    return head + fact("Problem", about.problem.message if about.problem else "", "bad")


def _problem(problem: Problem) -> tuple[str, Entry]:
    place = f"{posixpath.basename(problem.file)}:{problem.line}"
    entry = _plain(("✗", "bad"), f"{place} {problem.message}", "", ("", "plain"), problem.file, problem.line)
    sheet = partial(
        Sheet, place, [Line(text.printable(problem.message), "bad")], file=problem.file, line=problem.line
    )
    return str(problem), entry._replace(sheet=sheet, subject=problem)


VIEWS = {
    "tasks": View(_tasks, ""),
    "goal": View(_goal, ""),
    "specs": View(_specs, values.SPECS),
    "inbox": View(_inbox, values.INBOX),
    "milestones": View(_milestones, values.MILESTONES),
    "graph": View(_graph, ""),
    "routes": View(_routes, values.ROUTES),
    "stack": View(_stack, values.STACK),
    "components": View(_components, values.COMPONENTS),
    "decisions": View(_decisions, values.DECISIONS),
    "docs": View(_documents, ""),
    "problems": View(lambda scene: iter(()), values.DOCS),
}


def empty(name: str) -> str:
    """What a view says while it has no entries."""
    no_tasks = (
        f"No tasks yet. Press {key_for('plan.add', 'a')} to add one, "
        f"{key_for('work.map', 'M')} to map a PRD, {key_for('work.import', 'I')} to import."
    )
    return {
        "tasks": no_tasks,
        "goal": no_tasks,
        "specs": f"No specs in {values.SPECS}/.",
        "inbox": f"No notes. Press {key_for('plan.note', 'i')} to add one.",
        "milestones": (
            f"No plan yet. Press {key_for('plan.add', 'a')} for a task, "
            f"{key_for('plan.milestone', 'number_sign')} for a milestone."
        ),
        "graph": f"No tasks yet. Press {key_for('plan.add', 'a')} to add one.",
        "routes": f"No routes in {values.ROUTES}.",
        "stack": f"No layers in {values.STACK}.",
        "components": f"No rows in {values.COMPONENTS}.",
        "decisions": f"No logs in {values.DECISIONS}/.",
        "docs": f"No documents in {values.DOCS}/.",
        "problems": "✓ The whole plan can be read.",
    }[name]


def entries(view: View, scene: Scene) -> dict[str, Entry]:
    found = [each for each in scene.plan.problems if view.home and each.file.startswith(view.home)]
    return dict([*map(_problem, found), *view.entries(scene)])


def count(name: str, plan: Plan) -> int:
    """The number beside a view's name."""
    notes = sum(not note.done for note in plan.inbox)
    return {"specs": len(plan.specs), "inbox": notes, "problems": len(plan.problems)}.get(name, 0)


def lit(entry: Entry, selected: Entry | None) -> Item:
    """In the graph, the lines to and from the selected task stand out."""
    if not (selected and selected.focus and entry.focus):
        return entry.item
    return Item(rows.graph_row, (*entry.item.values[:-1], selected.focus))


def with_file(sheet: Sheet, source: Source | None) -> Sheet:
    if source is None or source.path != sheet.file:
        return sheet
    if source.fault:
        return sheet if sheet.line else sheet._replace(head=[*sheet.head, Line(source.fault, "bad")])
    suffix = source.path.rpartition(".")[2].lower().replace("yml", "yaml")
    return sheet._replace(document=source.text, language="text" if sheet.line else suffix)
