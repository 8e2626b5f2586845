"""Putting an agent's prompt together."""

import json
import re

from runtime.agents import reports
from runtime.agents.team import Team
from runtime.base.text import bullets
from runtime.config.roster.agent import Agent

_SLOT = re.compile(r"\{\{\s*(prompt|previous_envelope|context_handoff_dir)\s*\}\}")
_PASSED_ON = {"status", "summary", "artifacts", "changed_files", "notes_for_next_agent"}


def compose(
    team: Team,
    agent: Agent,
    job: str,
    kind: type[reports.GenericOutput],
    previous: reports.GenericOutput | None,
) -> tuple[str, str]:
    """System and user text. The request and the report's format are there whatever the templates say."""
    request = f"## The request\n\n{team.brief.text.strip()}"
    if team.state.answers:
        request += "\n\n## The user has answered\n\n" + "\n\n".join(team.state.answers)
    if team.job.history:
        request += (
            "\n\n## Earlier attempts\n\nThese failed, and none of their work was kept. Do not repeat "
            f"them:\n\n{bullets(team.job.history)}"
        )
    if team.state.owed:
        request += (
            "\n\n## Still owed\n\nEarlier work on this stands. Only this is "
            f"left:\n\n{bullets(team.state.owed)}"
        )
    values = {
        "prompt": f"{request}\n\n## Your job now\n\n{team.log.mask.text(job)}" if job else request,
        "previous_envelope": json.dumps(previous.model_dump(include=_PASSED_ON), indent=1, ensure_ascii=False)
        if previous
        else "(nothing)",
        "context_handoff_dir": str(team.work.handoff),
    }
    # One pass, so that a slot's name inside the request stays text.
    system, user = (_SLOT.sub(lambda slot: values[slot[1]], part) for part in (agent.system, agent.template))
    parts = [user.strip()]
    if "prompt" not in _SLOT.findall(agent.template):
        parts.append(values["prompt"])
    if agent.writes is not None:
        allowed = f"only change {', '.join(agent.writes)}" if agent.writes else "not change any project file"
        parts.append(f"You may {allowed}.")
    return system, "\n\n".join([*parts, reports.instructions(kind)])
