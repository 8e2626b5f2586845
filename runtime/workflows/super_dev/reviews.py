"""The review of the spec, and the two reviews of the code that run side by side."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from runtime.agents.prompts import bullets
from runtime.base import text
from runtime.verify.gates.weakening import lost_assertions
from runtime.verify.reviewer import ask_reviewer
from runtime.workflows import api as flow
from runtime.workflows import roles
from runtime.workflows.super_dev.phases import RED, judge_since
from runtime.workflows.super_dev.specialists import briefing

Review = Callable[[flow.Run], Awaitable[list[str]]]


async def judge(run: flow.Run, name: str, agent: str, *more: str) -> list[str]:
    """The objections; none for an approval."""
    description, role, job = briefing(run, name, *more)
    verdict = await ask_reviewer(run, name, description, job, role=role, agent=agent)
    return [] if verdict.accepts else verdict.objections


async def judge_code(run: flow.Run, name: str, agent: str) -> list[str]:
    trees = [tree for tree, _ in run.trunk.state.marks.get(RED, {}).values()]
    doubts = [found for tree in trees for found in lost_assertions(judge_since(run, tree))]
    added = run.repo.trees.patch(run.start.tree, run.state.tree).split("\n")
    doubts += [
        f"this line may hold a secret: {text.headline(masked)}"
        for line in added
        if line.startswith("+") and (masked := run.mask.text(line)) != line
    ]
    listed = bullets(list(dict.fromkeys(doubts))[:40])
    asked = f"Code has noticed these. Block for any that is not harmless:\n\n{listed}"
    return await judge(run, name, agent, asked if doubts else "", roles.diff_so_far(run))


async def until_approved(run: flow.Run, name: str, **reviews: Review) -> None:
    rounds = run.settings.stop.attempt_cap + 1
    await flow.gate(run, name, partial(_revise, run), lambda _: _side_by_side(run, reviews), attempts=rounds)


async def _side_by_side(run: flow.Run, reviews: Mapping[str, Review]) -> list[str]:
    while True:
        builds = run.state.marks.setdefault(run.once("reviewed"), run.state.builds)
        objections = [each for found in (await flow.parallel(run, reviews)).values() for each in found]
        # A resume replays approvals, and they do not hold for what the builder has done since.
        if objections or builds == run.state.builds:
            return list(dict.fromkeys(objections))


async def _revise(run: flow.Run, objections: list[str]) -> None:
    if objections:
        job = f"The reviews did not approve. Deal with each of these:\n\n{bullets(objections)}"
        tree, builds = run.state.tree, run.state.builds
        await flow.ask(run, "revise", "builder", flow.BuildOutput, "Deal with the reviews", job)
        if run.state.tree == tree and run.state.builds != builds:  # a replay changes nothing either
            raise flow.RunEnded("no_progress", f"The builder changed nothing for: {text.listing(objections)}")
        await flow.verify(run)
