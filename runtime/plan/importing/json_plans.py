"""task-master's tasks.json and ralph's prd.json."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from runtime.base import text
from runtime.plan import words
from runtime.plan.importing.items import Item, Listing, Unreadable
from runtime.plan.values import LAST_NUMBER, Criterion, Status

_STATUSES: dict[str, Status] = {"review": "in-progress", "cancelled": "deferred", "canceled": "deferred"}

Texts = Annotated[list[str], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str = ""
    title: str = Field("", validation_alias=AliasChoices("title", "name"))
    description: str = ""
    criteria: Texts = Field([], validation_alias=AliasChoices("acceptancecriteria", "steps"))
    needs: Texts | None = Field(None, validation_alias=AliasChoices("dependson", "dependencies"))
    priority: str = ""
    status: str = ""

    @model_validator(mode="before")
    @classmethod
    def _keys(cls, given: Any) -> Any:
        return _keyed(given) if isinstance(given, dict) else given

    def item(self, place: str, *details: str) -> Item:
        if not (status := _STATUSES.get(words.key(self.status)) or words.status(self.status)):
            problem = (
                f"“{text.headline(self.status, 40)}” is not a status. Write pending, in-progress or done."
            )
            raise Unreadable(place, problem)
        return Item(
            _id(self.id),
            place,
            self.title or self.description,
            status,
            [self.description if self.title else "", *details],
            [Criterion(each) for each in self.criteria],
            priority=self.priority,
            needs=[_id(each) for each in self.needs or () if each],
        )


class _Task(_Entry):
    details: str = ""
    teststrategy: str = ""
    complexity: str = ""
    subtasks: list["_Task"] = []

    @property
    def advice(self) -> list[str]:
        return [self.details, self.teststrategy and f"To test it: {self.teststrategy}"]


class _Story(_Entry):
    passes: bool = False
    notes: Texts = []


def read_json(document: str, tag: str) -> Listing:
    try:
        top = json.loads(document, strict=False, parse_float=_as_written, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        raise Unreadable(f"line {error.lineno}", f"This is not JSON: {error.msg}. Mend it.") from error
    except (RecursionError, ValueError) as error:
        raise Unreadable("", "Its JSON is nested too deeply, or holds an endless number.") from error
    if isinstance(top, list):
        has_passes = any(isinstance(each, dict) and "passes" in _keyed(each) for each in top)
        top = {"userStories" if has_passes else "tasks": top}
    top = top if isinstance(top, dict) else {}
    keyed = _keyed(top)
    tags = {name: _keyed(each).get("tasks") for name, each in top.items() if isinstance(each, dict)}
    tags = {name: tasks for name, tasks in tags.items() if tasks}
    if "userstories" in keyed:
        return _ralph(_entries(_Story, keyed["userstories"], "userStories"), str(keyed.get("branchname", "")))
    if isinstance(keyed.get("tasks"), list):
        tags = {"master": keyed["tasks"]}
    if not tags:
        raise Unreadable(
            "", "It has no `tasks`, as task-master writes them, nor `userStories`, as ralph does."
        )
    tag = tag or ("master" if len(tags) > 1 else next(iter(tags)))
    if tag not in tags:
        raise Unreadable(
            "", f"The tag {tag} has no tasks. Choose with --tag: {text.listing(list(tags), 20)}."
        )
    listing = Listing("task-master", list(_task_master(_entries(_Task, tags[tag], "tasks"))), tag)
    if others := [name for name in tags if name != tag]:
        listing.notes.append(f"Only the tag {tag} was read. --tag takes another: {text.listing(others, 20)}.")
    return listing


def _as_written(number: str) -> str:
    """Subtask 1.10 is not 1.1, and no subtask is numbered 0."""
    return number.removesuffix(".0")


def _keyed(given: dict[str, Any]) -> dict[str, Any]:
    return {words.key(name): value for name, value in given.items() if value not in (None, "")}


def _id(written: str) -> str:
    return (written.lstrip("0") or "0") if written.isdecimal() else written


def _entries(kind: type[Any], given: Any, name: str) -> list[Any]:
    if not isinstance(given, list):
        raise Unreadable(name, "Write it as a list.")
    if len(given) > LAST_NUMBER:
        raise Unreadable(name, f"There are over {LAST_NUMBER}, the limit.")
    found = []
    for at, each in enumerate(given):
        try:
            found.append(kind.model_validate(each))
        except ValidationError as error:
            first = error.errors()[0]
            path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"][:6])
            problem = "Write an object" if first["type"] == "model_type" else first["msg"]
            raise Unreadable(f"{name}[{at}]{path}", f"{problem}.") from error
    return found


def _task_master(tasks: list[_Task]) -> Iterator[Item]:
    for at, task in enumerate(tasks):
        item = task.item(f"task {task.id}" if task.id else f"tasks[{at}]", *task.advice)
        item.complexity = task.complexity
        if words.key(task.status).startswith("cancel"):
            item.details.insert(0, "It was cancelled in task-master.")
        yield item
        yield from _subtasks(task, item, item.id or item.place, item)


def _subtasks(task: _Task, top: Item, prefix: str, parent: Item) -> Iterator[Item]:
    """Each is a criterion of the task at the top."""
    own = [_id(each.id.rpartition(".")[2]) or str(at) for at, each in enumerate(task.subtasks, 1)]
    seen: Counter[str] = Counter()
    for name, subtask in zip(own, task.subtasks, strict=True):
        seen[name] += 1
        name += f" ({seen[name]})" * (
            seen[name] > 1
        )  # task-master repeats an id when it expands a task again
        item = subtask.item(f"subtask {prefix}.{name}", *subtask.advice)
        # A bare number is a sibling if there is one, and else a task.
        item.needs = [f"{prefix}.{each}" if each in own and each != name else each for each in item.needs]
        item.id, item.parent = f"{prefix}.{name}", top
        if item.status == "deferred":
            top.details.append(f"Leave out “{item.title}”, which is {subtask.status}.")
        else:
            is_done = "done" in (item.status, parent.status)
            top.criteria += [Criterion(each, is_done) for each in (item.title, *subtask.criteria)]
            top.details += [f"### {text.headline(item.title)}", *item.details] * any(item.details)
        yield item
        yield from _subtasks(subtask, top, item.id, item)


def _ralph(stories: list[_Story], branch: str) -> Listing:
    """ralph takes one story at a time, by priority. Stories that name their dependencies have only those."""
    is_graph = any(story.needs is not None for story in stories)
    items = []
    for wave, (at, story) in enumerate(sorted(enumerate(stories), key=lambda pair: _rank(pair[1].priority))):
        item = story.item(f"story {story.id}" if story.id else f"userStories[{at}]", *story.notes)
        item.status, item.wave = "done" if story.passes else item.status, None if is_graph else wave
        items.append(item)
    return Listing("ralph", items, branch)


def _rank(priority: str) -> float:
    try:
        return float(priority.lstrip("Pp"))
    except ValueError:
        return {"critical": 0, "high": 1, "medium": 2, "low": 3}.get(priority.lower(), math.inf)
