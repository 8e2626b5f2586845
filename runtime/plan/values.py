"""What a plan is made of. Paths are relative to the project's root, and lines count from 1."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypedDict

DOCS = "ai-docs"
TASKS = "ai-docs/todos/issues"
INDEX = "ai-docs/todos/task-master.md"
BRIEFS = "ai-docs/actual-todo"
SPECS = "ai-docs/specs"
DECISIONS = "ai-docs/decisions"
MILESTONES = "ai-docs/milestones.md"
QUICK_LOG = "ai-docs/todos/quick-log.md"
INBOX = "ai-docs/inbox.md"
ROUTES = "ai-docs/screens-routes.md"
STACK = "ai-docs/stack.md"
COMPONENTS = "ai-docs/components/registry.md"
QA_REPORTS = "ai-docs/qa"
MAP = "ai-docs/map.yaml"
TASK_PLACES = (TASKS, INDEX, MILESTONES)

LAST_NUMBER = 9999

Status = Literal["pending", "in-progress", "blocked", "deferred", "done"]
STATUSES: tuple[Status, ...] = ("pending", "in-progress", "blocked", "deferred", "done")

Changes = dict[str, str | None]  # path → its new text, or None to delete it


class Problem(NamedTuple):
    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class Criterion(NamedTuple):
    text: str
    done: bool = False


class Task(NamedTuple):
    number: int
    title: str
    status: Status = "pending"
    blocked_by: tuple[int, ...] = ()
    milestone: str = ""  # such as M1
    priority: str = ""
    complexity: str = ""
    delivers: str = ""  # the section "What it delivers"
    criteria: tuple[Criterion, ...] = ()
    proof: str = ""  # a shell command
    workflow: str = ""
    model: str = ""
    budget: float | None = None  # minutes
    retries: int | None = None  # in place of `stop.attempt_cap`
    spec: str = ""  # such as 0001 (FR-1)
    imported: str = ""  # where `imp import` found it
    file: str | None = None  # None for a task that is only a row of the index
    brief: str | None = None  # its file in actual-todo/
    index_status: Status | None = None
    fault: str = ""  # what cannot be read of it. Such a task is never on the frontier.


class Milestone(NamedTuple):
    id: str
    name: str
    goal: str
    status: Status  # as declared: it is never derived from the tasks
    done_when: tuple[str, ...]
    tasks: tuple[int, ...]
    line: int


class Trace(NamedTuple):
    requirement: str
    scenario: str
    test: str
    covered: bool
    text: str  # the requirement's wording, if the spec lists it


class Spec(NamedTuple):
    number: int
    title: str
    status: Literal["draft", "defined", "in-progress", "done"]
    created: str
    updated: str
    tasks: tuple[int, ...]
    has_diagram: bool
    gate_log: tuple[str, ...]
    traces: tuple[Trace, ...]
    file: str

    @property
    def uncovered(self) -> list[str]:
        return [trace.requirement for trace in self.traces if not trace.covered]


class Note(NamedTuple):
    date: str
    text: str
    done: bool
    line: int


class Route(NamedTuple):
    route: str
    component: str
    file: str
    auth: str
    status: Literal["implemented", "partial", "todo"]
    line: int


class Layer(NamedTuple):
    layer: str
    choice: str
    docs: str
    decided: bool
    line: int


class Component(NamedTuple):
    name: str
    category: str
    file: str
    status: str
    when: str
    line: int


class Decision(NamedTuple):
    number: int
    command: str
    topic: str
    status: str
    questions: int
    file: str


class TaskEdit(TypedDict, total=False):
    """The fields to set. An empty text, or no budget, removes a label."""

    title: str
    status: Status
    blocked_by: Sequence[int]
    priority: str
    complexity: str
    milestone: str
    spec: str
    proof: str
    workflow: str
    model: str
    budget: float | None
    retries: int | None
    imported: str
    delivers: str
    criteria: Sequence[Criterion]


class MilestoneEdit(TypedDict, total=False):
    name: str
    goal: str
    done_when: Sequence[str]
    tasks: Sequence[int]
    status: Status


def numbers(tasks: Sequence[int]) -> str:
    return ", ".join(f"{number:02}" for number in tasks)
