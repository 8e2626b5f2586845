"""The everyday workflows."""

import re
from collections.abc import Mapping

from runtime.base.errors import ImpError
from runtime.base.markdown import Document, label_pattern
from runtime.config.roster.models import RosterFile
from runtime.config.templates import Prompt
from runtime.plan.brief import is_prototype
from runtime.project import ROSTER, Project
from runtime.run.commit import commit
from runtime.run.run import Run, Traits
from runtime.run.spec import RunSpec
from runtime.verify.gates import checklist
from runtime.workflows import checking, roles
from runtime.workflows.baseline import baseline
from runtime.workflows.checking import review, sanity, verify
from runtime.workflows.red import reproduce
from runtime.workflows.registry import workflow

_PLAN_HEADING = re.compile(r"\W*(?:plan|steps|approach|implementation|files|seams)\b", re.IGNORECASE)
_SOURCE_FILE = re.compile(r"`[^`\s]+/[^`\s]+\.(?!md`)[a-z]{1,6}`", re.IGNORECASE)


def is_self_contained(brief: str) -> bool:
    """It has boxes that say when the work is done, and says how or where to do it."""
    document, proof = Document(brief), label_pattern("Proof")
    has_plan = any(each.level > 1 and _PLAN_HEADING.match(each.text) for each in document.headings)
    names_file = any(_SOURCE_FILE.search(line) for line in document.prose if not proof.match(line))
    return bool(checklist.boxes(brief)) and (has_plan or names_file)


def _left_out_of_sdlc(spec: RunSpec, settings: RosterFile) -> dict[str, str]:
    found, options, job, brief = {}, settings.sdlc, spec.job, spec.brief
    if options.plan == "never":
        found["plan"] = "`sdlc.plan` is never"
    elif options.plan == "auto" and brief.from_file and not job.history and is_self_contained(brief.text):
        found["plan"] = "the brief is self-contained"
    if options.document == "never":
        found["document"] = "`sdlc.document` is never"
    elif options.document == "per_milestone" and job.in_goal and job.milestone:
        found["document"] = "the goal documents each milestone once"
    return found


def _needs_its_mode(_: Project, spec: RunSpec, commands: Mapping[str, str]) -> None:
    if not is_prototype(spec.brief.text):
        raise ImpError(
            "`prototype` lands untested work, so its brief must have the line `Mode: prototype`. "
            "Add it, or run `quick`."
        )


def _needs_a_check(_: Project, spec: RunSpec, commands: Mapping[str, str]) -> None:
    if not commands.keys() - {"setup", "generate"}:
        raise ImpError(f"No check was found in this project. Set `checks.test` or `checks.lint` in {ROSTER}.")


@workflow("Build, test and repair, commit", "builder", tested=True)
async def build_test(run: Run) -> None:
    await baseline(run)
    await roles.build(run)
    await verify(run)
    await commit(run)


@workflow("Plan, build, test and repair, commit", "planner", "builder", tested=True)
async def plan_build_test(run: Run) -> None:
    await baseline(run)
    planned = await roles.plan(run)
    await roles.build(run, planned)
    await verify(run)
    await commit(run)


@workflow(
    "Plan, build, test, review, document, commit",
    *("planner", "builder", "reviewer", "documenter"),
    tested=True,
    traits=Traits(left_out=_left_out_of_sdlc),
)
async def sdlc(run: Run) -> None:
    await baseline(run)
    planned = await roles.plan(run)
    built = await roles.build(run, planned)
    await verify(run)
    await review(run)
    await roles.document(run, built)
    await commit(run)


@workflow("Reproduce a bug in a failing test, fix it, commit", "planner", "builder", tested=True)
async def bug(run: Run) -> None:
    await baseline(run)
    planned = await roles.plan(run)
    await reproduce(run, planned)
    await roles.build(run, planned)
    await verify(run)
    await commit(run)


@workflow(
    "A small change: lint, test, one repair, log, commit",
    "builder",
    tested=True,
    traits=Traits(keeps_quick_log=True),
)
async def quick(run: Run) -> None:
    await baseline(run)
    await roles.build(run, note=Prompt("jobs/quick"), tested=False)
    await sanity(run)
    await commit(run)


@workflow("Build a `Mode: prototype` brief; lint, no tests", "builder", traits=Traits(check=_needs_its_mode))
async def prototype(run: Run) -> None:
    await roles.build(run, note=Prompt("jobs/prototype"), tested=False)
    await sanity(run)
    await commit(run)


@workflow("Build and commit, untested", "builder")
async def build(run: Run) -> None:
    await roles.build(run)
    await commit(run)


@workflow("Write a plan and commit it", "planner")
async def plan(run: Run) -> None:
    await roles.plan(run, keep=True)
    await commit(run)


@workflow("Bring the documents up to date and commit", "documenter")
async def document(run: Run) -> None:
    await roles.document(run)
    await commit(run)


@workflow("Answer a question about the code; change nothing", "scout", traits=Traits(commits=False))
async def scout(run: Run) -> None:
    await roles.scout(run)


@workflow("One prompt to one agent (--agent); commit, untested", "builder", traits=Traits(takes_agent=True))
async def prompt(run: Run) -> None:
    await roles.prompt(run)
    await commit(run)


@workflow(
    "Lint, typecheck, build and test, with no agent", traits=Traits(commits=False, check=_needs_a_check)
)
async def quality(run: Run) -> None:
    await checking.quality(run)
