"""The parts that workflows are made of. Users have them as `imp_tui.flow`."""

from runtime.agents.ask import ask
from runtime.agents.reports import BuildOutput, GenericOutput, PlanOutput, ReviewOutput
from runtime.landing.commit import commit
from runtime.run.run import Run, RunEnded
from runtime.run.state import ONLY_TESTS, READ_ONLY, Scope
from runtime.verify.acceptance import sanity, verify
from runtime.verify.red import reproduce
from runtime.verify.review import review
from runtime.verify.runners.results import CheckResult
from runtime.verify.testing import baseline, quality
from runtime.workflows.branches import map, parallel
from runtime.workflows.control import fail, gate, loop, retry
from runtime.workflows.registry import workflow
from runtime.workflows.roles import build, document, plan, prompt, scout
from runtime.workflows.steps import changed_files, check, code
from runtime.workflows.waiting import Approval, approval, event, wait

__all__ = [
    "ONLY_TESTS",
    "READ_ONLY",
    "Approval",
    "BuildOutput",
    "CheckResult",
    "GenericOutput",
    "PlanOutput",
    "ReviewOutput",
    "Run",
    "RunEnded",
    "Scope",
    "approval",
    "ask",
    "baseline",
    "build",
    "changed_files",
    "check",
    "code",
    "commit",
    "document",
    "event",
    "fail",
    "gate",
    "loop",
    "map",
    "parallel",
    "plan",
    "prompt",
    "quality",
    "reproduce",
    "retry",
    "review",
    "sanity",
    "scout",
    "verify",
    "wait",
    "workflow",
]
