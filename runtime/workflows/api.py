"""The parts that workflows are made of, as users have them in `imp_tui.flow`."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from runtime.agents import ask as asking
from runtime.agents.reports import BuildOutput, GenericOutput, PlanOutput, R, ReviewOutput
from runtime.agents.state import ONLY_TESTS, READ_ONLY, Scope
from runtime.run import commit as committing
from runtime.run import run as core
from runtime.trace.recorder import RunEnded
from runtime.verify.runners.results import CheckResult
from runtime.workflows import baseline as at_start
from runtime.workflows import branches, checking, control, red, registry, roles, waiting
from runtime.workflows.control import fail
from runtime.workflows.super_dev import specialists, stages
from runtime.workflows.super_dev.specialists import Classified, Design
from runtime.workflows.waiting import Approval

__all__ = [
    "ONLY_TESTS",
    "READ_ONLY",
    "Approval",
    "BuildOutput",
    "CheckResult",
    "Classified",
    "Design",
    "GenericOutput",
    "PlanOutput",
    "ReviewOutput",
    "Run",
    "RunEnded",
    "Scope",
    "approval",
    "ask",
    "assessment",
    "baseline",
    "bdd",
    "build",
    "changed_files",
    "check",
    "classify",
    "cleanup",
    "code",
    "commit",
    "debug",
    "design",
    "document",
    "documents",
    "double_review",
    "event",
    "fail",
    "gate",
    "implement",
    "loop",
    "map",
    "parallel",
    "plan",
    "prompt",
    "prototype",
    "quality",
    "reproduce",
    "requirements",
    "research",
    "retry",
    "review",
    "sanity",
    "scout",
    "spec",
    "verify",
    "wait",
    "workflow",
]

P = ParamSpec("P")
T = TypeVar("T")
Item = TypeVar("Item")


class Run:
    """What a workflow is given, and hands to each step."""

    def __init__(self, run: core.Run) -> None:
        self._run = run
        self.id = run.spec.id
        self.request = run.spec.brief.text


def workflow(
    description: str, *agents: str, tested: bool = False
) -> Callable[[Callable[[Run], Awaitable[None]]], registry.Workflow]:
    """Makes a workflow of an async function. `agents` must be in the roster before it starts.

    A `tested` one needs a test command, and lands nothing on which the suite is not green.
    """
    return lambda steps: registry.workflow(description, *agents, tested=tested)(wraps(steps)(_given(steps)))


def _given(body: Callable[Concatenate[Run, P], T]) -> Callable[Concatenate[core.Run, P], T]:
    return lambda run, /, *args, **options: body(Run(run), *args, **options)


def _step(step: Callable[Concatenate[core.Run, P], T]) -> Callable[Concatenate[Run, P], T]:
    def call(run: Run, /, *args: P.args, **options: P.kwargs) -> T:
        return step(run._run, *args, **options)

    call.__doc__ = step.__doc__
    return call


plan, build, document = _step(roles.plan), _step(roles.build), _step(roles.document)
scout, prompt, reproduce = _step(roles.scout), _step(roles.prompt), _step(red.reproduce)
baseline, sanity, verify = _step(at_start.baseline), _step(checking.sanity), _step(checking.verify)
review, quality, check = _step(checking.review), _step(checking.quality), _step(checking.check)
code, changed_files, commit = _step(checking.code), _step(checking.changed_files), _step(committing.commit)
loop, retry, gate = _step(control.loop), _step(control.retry), _step(control.gate)
wait, event, approval = _step(waiting.wait), _step(waiting.event), _step(waiting.approval)
classify, requirements, bdd = _step(stages.classify), _step(stages.requirements), _step(stages.bdd)
research, debug, assessment = _step(stages.research), _step(stages.debug), _step(stages.assessment)
design, prototype, spec = _step(stages.design), _step(stages.prototype), _step(stages.spec)
implement, double_review = _step(stages.implement), _step(stages.double_review)
cleanup, documents = _step(stages.cleanup), _step(specialists.kept)


async def ask(
    run: Run, name: str, agent: str, kind: type[R], description: str, job: str = "", **options: Any
) -> R:
    return await asking.ask(run._run.team, name, agent, kind, description, job, **options)


async def parallel(
    run: Run, bodies: Mapping[str, Callable[[Run], Awaitable[T]]], *, limit: int | None = None
) -> dict[str, T]:
    return await branches.parallel(
        run._run, {name: _given(body) for name, body in bodies.items()}, limit=limit
    )


async def map(
    run: Run, name: str, items: Iterable[Item], body: Callable[[Run, Item], Awaitable[T]], *, limit: int = 3
) -> list[T]:
    """`parallel` over the items, at most `limit` at a time. The results are in their order."""
    if run._run.log.skips(name):
        return []

    async def one(item: Item, branch: Run) -> T:
        return await body(branch, item)

    bodies = {f"{name}{number}": partial(one, item) for number, item in enumerate(items, 1)}
    return list((await parallel(run, bodies, limit=limit)).values())
