"""Judging the commit alone, and telling whose fault it is when only that fails."""

import posixpath
from collections.abc import Awaitable, Callable
from dataclasses import replace

from runtime.config.templates import Prompt
from runtime.verify.gate import Candidate, Pass, Problem
from runtime.verify.views import View

Judge = Callable[[View], Awaitable[Pass | Problem]]


async def judge_commit(
    candidate: Candidate, judge: Judge, is_hidden: Callable[[View], Awaitable[bool]] | None = None
) -> Pass | Problem:
    """The commit must pass. With `is_hidden`, so must the same beside the user's uncommitted work.

    That tells whether their work merely hides the commit's failure, as a skipped test does.
    """
    main, commit, uncommitted, _ = candidate.views
    if not commit:
        return await judge(main)
    in_place = main.checks is not commit.checks
    beside = await judge(main) if is_hidden or in_place else None
    if isinstance(beside, Problem):
        return beside
    if isinstance(alone := await judge(commit), Pass):
        return beside or alone
    beside = beside or await judge(replace(main, about="with your uncommitted work", is_aside=True))
    if isinstance(beside, Problem):
        return beside
    # In place, the difference may lie in the folder: in what the agent left there, or in what only it has.
    if in_place and (
        not uncommitted or isinstance(await judge(replace(main, checks=commit.checks)), Problem)
    ):
        if isinstance(
            await judge(replace(commit, after=commit.before, about="at the start", is_aside=True)), Problem
        ):
            candidate.log.remark(
                "in_place", "A check works only in your checkout, so no fresh one was judged."
            )
            return beside
        return _builders(alone, is_fresh=True)
    if is_hidden and await is_hidden(commit):
        return _builders(alone, is_fresh=False)
    names = candidate.work.repo.listing(await _needed(candidate, commit, judge, alone))
    reason = (
        f"it passes only with your uncommitted work in {names}. Commit that first; without it, {alone.reason}"
    )
    return Problem(reason, owner="user", output=alone.output)


def _builders(problem: Problem, is_fresh: bool) -> Problem:
    where = "in a fresh checkout" if is_fresh else "without the user's uncommitted changes to the tests"
    job = Prompt("repairs/where", is_fresh=is_fresh, job=problem.job)
    return problem._replace(reason=f"{problem.reason}, {where}", job=job)


async def _needed(candidate: Candidate, commit: View, judge: Judge, problem: Problem) -> list[str]:
    """The uncommitted files that the change or its failure mentions, if they suffice. Else all."""
    work, (main, _, uncommitted, _) = candidate.work, candidate.views
    words = problem.output + work.trees.patch(commit.before, commit.after)
    named = [path for path in uncommitted if posixpath.basename(path).partition(".")[0] in words]
    if not named or named == uncommitted:
        return uncommitted
    tree = work.trees.edit(commit.after, {path: work.trees.entry(main.after, path) for path in named})
    trial = replace(commit, after=tree, about=f"with your {work.repo.listing(named, 2)}", is_aside=True)
    return named if isinstance(await judge(trial), Pass) else uncommitted
