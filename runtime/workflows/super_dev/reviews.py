"""The review of the spec, and the two reviews of the code that run side by side."""

from collections.abc import Awaitable, Callable
from functools import partial
from itertools import chain

from runtime.base import text
from runtime.config.templates import Prompt
from runtime.run.run import Run
from runtime.verify.gates.review import Review
from runtime.verify.gates.weakening import lost_assertions
from runtime.verify.reviewer import ask_reviewer
from runtime.workflows.branches import parallel
from runtime.workflows.checking import review
from runtime.workflows.super_dev.phases import judge_since
from runtime.workflows.super_dev.specialists import briefing

Reviewer = Callable[[Run, str], Awaitable[list[str]]]  # takes the facts, and returns its objections


async def judge(run: Run, name: str, agent: str, *more: str) -> list[str]:
    """The objections; none for an approval."""
    description, role, job = briefing(run, name, *more)
    verdict = await ask_reviewer(run.team, name, description, job, role=role, agent=agent)
    return [] if verdict.accepts else verdict.objections


async def until_approved(run: Run, name: str, **reviewers: Reviewer) -> None:
    """The verifier's review, with these reviewers side by side in place of its one."""

    async def panel(number: int, facts: str) -> list[str]:
        facts = run.team.words(Prompt("specialists/doubts", doubts=_doubts(run), facts=facts))
        branches = {
            each + f"_{number}" * (number > 1): partial(_with_facts, reviewer, facts)
            for each, reviewer in reviewers.items()
        }
        return list(dict.fromkeys(chain.from_iterable((await parallel(run, branches)).values())))

    run.verifier.gates[name] = Review(panel)
    await review(run)


async def _with_facts(reviewer: Reviewer, facts: str, branch: Run) -> list[str]:
    return await reviewer(branch, facts)


def _doubts(run: Run) -> list[str]:
    trees = [red.tree for red in run.progress.steps.tests_first.values()]
    doubts = [found for tree in trees for found in lost_assertions(judge_since(run, tree))]
    doubts += [
        f"this line may hold a secret: {text.headline(masked)}"
        for line in run.work.trees.patch(run.work.start.tree, run.tree).split("\n")
        if line.startswith("+") and (masked := run.log.mask.text(line)) != line
    ]
    return list(dict.fromkeys(doubts))
