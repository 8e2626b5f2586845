"""A validator that is unsure of its verdict hands the question to another model."""

from dataclasses import replace

from runtime.agents.ask import Gates, ask
from runtime.agents.relay import key
from runtime.agents.reports import VerifyOutput
from runtime.agents.state import THROWAWAY
from runtime.agents.team import Team
from runtime.base import text
from runtime.config.templates import Prompt
from runtime.engines.catalog import locate
from runtime.engines.events import EngineChoice
from runtime.run.run import Run
from runtime.trace.recorder import RunEnded

STAGE = "second_opinion"  # a roster's agent of this name gives it


async def settle(run: Run, first: VerifyOutput, gates: Gates[VerifyOutput]) -> VerifyOutput:
    """The verdict that stands. No milestone is met on the word of those who are unsure."""
    if first.sure:
        return first
    team, role = _with_another_model(run), run.team.roster.agent("validator").system
    for _ in range(len(team.state.answers) + 1):  # a resume replays those from before the user's answer
        job, about = Prompt("jobs/second_opinion", first=first), "Try what the validator is unsure of"
        second = await ask(
            team, STAGE, "validator", VerifyOutput, about, job, role=role, gates=gates, scope=THROWAWAY
        )
        if second.sure or second.failures:
            return second
    if first.failures:  # nobody has ruled them out
        return first
    doubt = text.sentence(text.shorten(second.summary or first.summary or "no reason was given", 600))
    raise RunEnded(
        "blocked", f"Two tries could not tell whether {run.spec.job.milestone} is met. {doubt} Is it?"
    )


def _with_another_model(run: Run) -> Team:
    """Of the validator's fallbacks and the other agents' models. The builder's comes last, being partial."""
    team, agents = run.team, run.team.roster.agents
    if STAGE in agents:
        return team
    validator, workspace = agents["validator"], run.work.workspace
    session = team.state.sessions.get("validator") if not team.state.roles.get("validator") else None
    first = next((each for each in validator.chain if session and key(each) == session.target), None)
    others = sorted(agents.values(), key=lambda agent: (agent.name != "reviewer", agent.name == "builder"))
    chain = [
        each
        for each in dict.fromkeys([*validator.chain, *(agent.chain[0] for agent in others)])
        if _model(each) != _model(first or validator.chain[0])
        and locate(each, workspace.executor().env, workspace.root)
    ]
    if not chain:
        run.log.remark(
            STAGE, "The roster has no other model, so the validator's own gave the second opinion."
        )
        return team
    second = replace(validator, chain=tuple(chain))
    return replace(team, roster=replace(team.roster, agents={**agents, "validator": second}))


def _model(choice: EngineChoice) -> object:
    return choice.engine, choice.model, choice.command
