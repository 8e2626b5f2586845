"""Finding a workflow by its name, among imp's and the project's."""

import re
from collections.abc import Sequence
from types import ModuleType

from runtime.base import text
from runtime.base.errors import ImpError, UsageError
from runtime.config.roster.validate import suggestion
from runtime.project import Project
from runtime.workflows import builtin, milestones, own, planning, pull_request
from runtime.workflows.improve import pipeline as improve
from runtime.workflows.launch.issues import ISSUE
from runtime.workflows.qa import pipeline as qa
from runtime.workflows.registry import Listing, Workflow
from runtime.workflows.super_dev import pipeline


def _in(*modules: ModuleType) -> dict[str, Workflow]:
    return {
        each.name: each for module in modules for each in vars(module).values() if isinstance(each, Workflow)
    }


WORKFLOWS = _in(builtin, qa, pipeline, improve)
_UNLISTED = _in(planning, milestones, pull_request)  # for `imp map`, `imp goal` and `imp pr` alone
RESERVED = {*WORKFLOWS, *_UNLISTED}

# Standard input, a brief, several words, or a script that is written without spaces.
_REQUEST = re.compile(r"-|.+\.(?i:md|markdown|txt)|.*[\s\u0e00-\ud7ff].*", re.DOTALL)
_FILE_OR_FLAG = re.compile(r".*\.(?:md|markdown|txt|rst|pdf|docx?)|[-–—]+\w.*|-", re.IGNORECASE)


def workflows_of(project: Project) -> tuple[dict[str, Listing], dict[str, str]]:
    """All that `imp run` takes, and the mistakes in the project's files, by their names."""
    listings, problems = own.listings(project, RESERVED)
    return {**WORKFLOWS, **listings}, problems


def find_workflow(project: Project, name: str, unlisted: bool = False) -> Listing:
    key = name.lower().replace("-", "_")
    if found := WORKFLOWS.get(key.removeprefix("fda_")) or (unlisted and _UNLISTED.get(key)):
        return found
    listings, problems = workflows_of(project)
    if key in listings:
        return listings[key]
    if key in problems:
        raise ImpError(problems[key])
    hint = suggestion(name, listings) or "".join(f" {problem}" for problem in list(problems.values())[:1])
    raise UsageError(
        f"There is no workflow `{name}`.{hint} `imp workflows` lists them. A request is a sentence in quotes."
    )


def workflow_or_request(project: Project, words: str, usual: str = "build_test") -> tuple[str, str]:
    """The workflow and the request that a lone argument stands for. What may be a slip is never a request."""
    if not (_REQUEST.fullmatch(words := words.strip()) or ISSUE.fullmatch(words)):
        return words, ""
    names, first = workflows_of(project)[0], words.split()[0]
    # As in "build test", or a workflow inside the quotes. `plan` or `document` may well begin a sentence.
    if hint := suggestion(words, names, 0.85) or ("_" in first and suggestion(first, names, 0.85)):
        raise UsageError(
            f'That reads like a workflow, not a request.{hint} Name it apart: `imp run WORKFLOW "REQUEST"`.'
        )
    return usual, words


def check_is_idea(words: str) -> None:
    """For words that name no file, where a planner would be paid to read a slip."""
    parts = words.split()
    is_short = len(parts) <= 4 and any(map(_FILE_OR_FLAG.fullmatch, parts))
    if is_short or not _REQUEST.fullmatch(words):
        raise UsageError(
            f"`{text.headline(words, 80)}` names no file, and does not read like a sentence. "
            "Give the path of a PRD, or describe what to build, in quotes."
        )


def load_workflow(found: Listing) -> Workflow:
    return found if isinstance(found, Workflow) else own.load(found)


def check_skips(workflow: Listing, stages: Sequence[str]) -> list[str]:
    names = [name.strip().lower() for given in stages for name in given.split(",")]
    known = [stage.name for stage in workflow.stages if stage.name != "commit"] if names else []
    if "commit" in names:
        raise UsageError("The commit cannot be skipped. --no-land leaves it on a branch.")
    if unknown := [name for name in names if name not in known]:
        raise UsageError(
            f"`{workflow.name}` has no stage {text.listing(unknown)}. It has {', '.join(known)}."
        )
    return names
