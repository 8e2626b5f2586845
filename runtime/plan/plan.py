"""The whole plan, from its files' texts. It does no I/O, and works out only what is asked for."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TypeVar

from runtime.base.errors import ImpError
from runtime.base.markdown import label
from runtime.base.patterns import lazy
from runtime.plan import graph, record_pages, values, words
from runtime.plan.milestones import read_milestones
from runtime.plan.sources import Source
from runtime.plan.specs import read_spec
from runtime.plan.tasks import Entry, read_index, read_task, slug_title
from runtime.plan.values import INDEX, MILESTONES, Changes, Milestone, Problem, Status, Task, numbers
from runtime.plan.words import number_of

FOLDERS = (values.TASKS, values.BRIEFS, values.SPECS, values.DECISIONS)
FILES = (INDEX, MILESTONES, values.INBOX, values.ROUTES, values.STACK, values.COMPONENTS, values.MAP)

_NOT_AN_ENTRY = lazy(r"_|readme\b|(?:\D*|0+[-_ ].*)(?:template|example|modelo|exemplo)", re.IGNORECASE)

T = TypeVar("T")


def is_part(path: str) -> bool:
    """Whether the plan is read from this file. Other documents are only shown."""
    folder, _, name = path.rpartition("/")
    is_entry = folder in FOLDERS and name.lower().endswith(".md") and not _NOT_AN_ENTRY.match(name)
    return is_entry or path.lower() in FILES or path in FOLDERS  # a folder that cannot be listed


class Plan:
    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources = sources

    @classmethod
    def of(cls, texts: Mapping[str, str]) -> "Plan":
        """From texts by path, such as those of a commit."""
        return cls({}).after(dict(texts))

    def after(self, changes: Changes) -> "Plan":
        """The plan as it would be with these changes."""
        sources = {path: source for path, source in self.sources.items() if path not in changes}
        for path, text in changes.items():
            if text is not None and is_part(path):
                sources[path] = Source.of(path, text.encode(errors="surrogatepass"))
        return Plan(sources)

    def text(self, path: str) -> str | None:
        return self.sources[path].text if path in self.sources else None

    def editable(self, path: str) -> str:
        """A file's text, which is empty if there is no such file. One that cannot be read is refused."""
        if path in self.sources and (problem := self.sources[path].problem):
            raise ImpError(f"{problem} Nothing was changed.")
        if path not in self.sources and (twins := [each for each in self.sources if each.lower() == path]):
            raise ImpError(f"{_miscased(twins[0])} Nothing was changed.")
        return self.text(path) or ""

    @property
    def tasks(self) -> dict[int, Task]:
        """By number, lowest first."""
        return self._joined[0]

    @cached_property
    def blockers(self) -> dict[int, tuple[int, ...]]:
        return {number: task.blocked_by for number, task in self.tasks.items()}

    @cached_property
    def blocks(self) -> dict[int, list[int]]:
        """Each task's direct dependants."""
        return graph.dependants(self.blockers)

    @cached_property
    def cycles(self) -> list[tuple[int, ...]]:
        return graph.cycles(self.blockers)

    def waits_for(self, task: Task) -> list[int]:
        """Its blockers that are not done. One that does not exist is not done."""
        return [
            each for each in task.blocked_by if each not in self.tasks or self.tasks[each].status != "done"
        ]

    def is_ready(self, task: Task) -> bool:
        return task.status == "pending" and not task.fault and not self.waits_for(task)

    @cached_property
    def frontier(self) -> list[int]:
        """The tasks that can start now."""
        return [number for number, task in self.tasks.items() if self.is_ready(task)]

    @cached_property
    def counts(self) -> dict[Status, int]:
        counted = Counter(task.status for task in self.tasks.values())
        return {status: counted[status] for status in values.STATUSES}

    @property
    def next_number(self) -> int:
        """Past every number in use, so that a new task inherits no dependant and no brief."""
        named = [
            each for blockers in self.blockers.values() for each in blockers if each <= values.LAST_NUMBER
        ]
        files = [number_of(each.path) or 0 for each in (*self._in(values.TASKS), *self._in(values.BRIEFS))]
        return max([0, *self.tasks, *named, *files]) + 1

    @cached_property
    def milestones(self) -> dict[str, Milestone]:
        """Each with the tasks that it lists and those that name it."""
        named: dict[str, list[int]] = {}
        for task in self.tasks.values():
            named.setdefault(task.milestone, []).append(task.number)
        return {
            name: each._replace(tasks=tuple(dict.fromkeys([*each.tasks, *named.get(name, ())])))
            for name, each in self.listed_milestones.items()
        }

    @property
    def listed_milestones(self) -> dict[str, Milestone]:
        """As milestones.md alone has them."""
        return self._file(MILESTONES, read_milestones)[0]

    def done_of(self, tasks: tuple[int, ...]) -> int:
        return sum(number in self.tasks and self.tasks[number].status == "done" for number in tasks)

    @cached_property
    def specs(self) -> list[values.Spec]:
        files = [each for each in self._in(values.SPECS) if number_of(each.path) and not each.fault]
        return [source.parsed(lambda each: read_spec(each.path, each.text)) for source in files]

    @property
    def inbox(self) -> list[values.Note]:
        return self._file(values.INBOX, record_pages.read_inbox)

    @property
    def routes(self) -> list[values.Route]:
        return self._file(values.ROUTES, record_pages.read_routes)

    @property
    def stack(self) -> list[values.Layer]:
        return self._file(values.STACK, record_pages.read_stack)

    @property
    def components(self) -> list[values.Component]:
        return self._file(values.COMPONENTS, record_pages.read_components)

    @cached_property
    def decisions(self) -> list[values.Decision]:
        return [found for source in self._in(values.DECISIONS) if (found := _decision(source))]

    @cached_property
    def problems(self) -> list[Problem]:
        found = [*self._joined[1], *self._file(INDEX, read_index)[1], *self._link_problems()]
        found += self._file(MILESTONES, read_milestones)[1]
        for source in self.sources.values():
            found += filter(None, [source.problem])
            if source.path not in FILES and source.path.lower() in FILES:
                found.append(_miscased(source.path))
        for source in (*self._in(values.TASKS), *self._in(values.SPECS)):
            if number_of(source.path) is None:
                found.append(Problem(source.path, 1, "Its name has no number. Name it like 07-title.md."))
        for source in self._in(values.DECISIONS):
            if number_of(source.path) and not source.fault and not _decision(source):
                found.append(Problem(source.path, 1, "Its front matter has no `command:`. Add one."))
        if values.MAP in self.sources:
            from runtime.plan.project_map import project_map  # YAML is slow to load

            found += filter(None, [project_map(self.sources[values.MAP]).problem])
        return sorted(set(found))

    def work_out(self) -> None:
        """Parse everything now, so that no later question has to wait."""
        for name, member in vars(Plan).items():
            if isinstance(member, property | cached_property):
                getattr(self, name)

    def place(self, number: int, field: str = "") -> tuple[str, int]:
        """The file and line of a task, or of one of its fields."""
        entries = self._joined[2][number]
        entry = next((each for each in entries if field in each.lines), entries[0])
        return entry.file, entry.lines.get(field, entry.line)

    def _file(self, path: str, parse: Callable[[str], T]) -> T:
        return self.sources[path].parsed(lambda each: parse(each.text)) if path in self.sources else parse("")

    def _in(self, folder: str) -> list[Source]:
        return [self.sources[path] for path in sorted(self.sources) if path.rpartition("/")[0] == folder]

    @cached_property
    def _joined(self) -> tuple[dict[int, Task], list[Problem], dict[int, list[Entry]]]:
        """A task's file wins, and the index fills its gaps."""
        entries: dict[int, list[Entry]] = {}
        faults: dict[int, list[Problem]] = {}
        for source in self._in(values.TASKS):
            entry = number_of(source.path) is not None and source.parsed(lambda s: read_task(s.path, s.text))
            if entry and entry.number in entries:
                other = posixpath.basename(entries[entry.number][0].file)
                message = f"Task {entry.number:02} is also {other}. Renumber one."
                faults[entry.number].append(Problem(source.path, 1, message))
            elif entry:
                entries[entry.number] = [entry._replace(faults={}) if source.fault else entry]
                faults[entry.number] = list(filter(None, [source.problem]))
        rows = self._file(INDEX, read_index)[0]
        for number in rows:
            entries.setdefault(number, []).append(rows[number])
        briefs = {source.parsed(_task_of_brief): source.path for source in self._in(values.BRIEFS)}
        listed = {number: name for name, each in self.listed_milestones.items() for number in each.tasks}
        by_name = {words.key(each.name): name for name, each in self.listed_milestones.items() if each.name}
        tasks, problems = {}, []
        for number in sorted(entries):
            first, row = entries[number][0], rows.get(number)
            given = {**(row.values if row else {}), **first.values}
            wrong = [*faults.get(number, ()), *first.faults.values()]
            wrong += [each for name, each in (row.faults if row else {}).items() if name not in first.values]
            milestone = given.get("milestone") or listed.get(number, "")
            given |= {
                "title": given.get("title") or slug_title(given.get("file", "")) or "untitled",
                "milestone": by_name.get(words.key(milestone), milestone),
                "index_status": row and row.values.get("status"),
            }
            fault = wrong[0].message if wrong else ""
            tasks[number] = Task(number, **given, brief=briefs.get(number), fault=fault)
            problems += [*wrong, *(_disagreements(first, row) if row else ())]
        return tasks, problems, entries

    def _link_problems(self) -> Iterator[Problem]:
        for number, task in self.tasks.items():
            if unknown := [each for each in task.blocked_by if each not in self.tasks]:
                message = (
                    f"Task {number:02} is blocked by {numbers(unknown[:10])}, which the plan does not have."
                )
                yield Problem(*self.place(number, "blocked_by"), message)
            if task.milestone and self.listed_milestones and task.milestone not in self.listed_milestones:
                message = f"Task {number:02} is in {task.milestone}, which milestones.md does not have."
                yield Problem(*self.place(number, "milestone"), message)
        for group in self.cycles:
            way = graph.way_round({number: self.blockers[number] for number in group}, group[0])
            yield Problem(*self.place(group[0], "blocked_by"), f"Blockers form a cycle: {way}. Remove one.")
        for name, milestone in self.listed_milestones.items():
            if unknown := [each for each in milestone.tasks if each not in self.tasks]:
                message = f"{name} lists {numbers(unknown[:10])}, which the plan does not have."
                yield Problem(MILESTONES, milestone.line, message)
        listed = {name: set(each.tasks) for name, each in self.listed_milestones.items()}
        for name, milestone in self.listed_milestones.items():
            for task in filter(None, map(self.tasks.get, milestone.tasks)):
                if task.milestone in listed and task.number not in listed[task.milestone]:
                    message = (
                        f"{name} lists {task.number:02}, but that task is in {task.milestone}. Change one."
                    )
                    yield Problem(MILESTONES, milestone.line, message)


def _miscased(path: str) -> Problem:
    return Problem(path, 1, f"It is not read. Rename it to {path.lower()}.")


def _decision(source: Source) -> values.Decision | None:
    return source.parsed(lambda each: record_pages.read_decision(each.path, each.text))


def _task_of_brief(source: Source) -> int | None:
    named = re.search(r"[^\s`/(]+\.md", label(source.text, "Issue") or "")
    return number_of(named[0] if named else source.path)


def _disagreements(file: Entry, row: Entry) -> Iterator[Problem]:
    for name, show in (("status", str), ("blocked_by", lambda each: numbers(sorted(each)) or "none")):
        if name in file.values and name in row.values:
            ours, theirs = show(file.values[name]), show(row.values[name])
            if ours != theirs:
                what = f"{words.LABELS[name][0]} of task {row.number:02}"
                yield Problem(
                    INDEX, row.line, f"{what} is {theirs} here, but {ours} in its file, which wins."
                )
