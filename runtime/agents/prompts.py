"""Putting an agent's prompt together."""

import json
import re

from runtime.agents import reports
from runtime.agents.team import Team
from runtime.base import text
from runtime.config.roster.agent import Agent
from runtime.config.templates import Prompt
from runtime.plan.values import DOCS

_SLOT = re.compile(r"\{\{\s*(prompt|previous_envelope|context_handoff_dir)\s*\}\}")
_PASSED_ON = {"status", "summary", "artifacts", "changed_files", "notes_for_next_agent"}
_LONGEST_DOCUMENT = 20_000


def compose(
    team: Team,
    agent: Agent,
    job: Prompt | str,
    kind: type[reports.GenericOutput],
    previous: reports.GenericOutput | None,
) -> tuple[str, str]:
    """System and user text. What the agent's own prompts have no slot for is there all the same."""
    notes, slots = team.work.handoff, _SLOT.findall(agent.template)
    request = _request(team, team.words(job), None if "previous_envelope" in slots else previous)
    envelope = previous and json.dumps(previous.model_dump(include=_PASSED_ON), indent=1, ensure_ascii=False)
    values = {
        "prompt": team.words(request),
        "previous_envelope": envelope or "(nothing)",
        "context_handoff_dir": str(notes),
    }
    # One pass, so that a slot's name inside the request stays text.
    system, user = (_SLOT.sub(lambda slot: values[slot[1]], part) for part in (agent.system, agent.template))
    closing = Prompt(
        "closing",
        writes=agent.writes,
        notes="" if "context_handoff_dir" in slots else notes,
        has_notes=any(path.is_file() for path in notes.glob("*")),
        shape=json.dumps(reports.shape(kind), indent=2),
    )
    parts = [user.strip(), *[values["prompt"]] * ("prompt" not in slots), team.words(closing)]
    return system.strip(), "\n\n".join(parts)


def _request(team: Team, job: str, previous: reports.GenericOutput | None) -> Prompt:
    work, mask, background = team.work, team.log.mask.text, team.job.background
    notes = work.repo.tree_path(f"{DOCS}/architecture.md")
    architecture = work.trees.text(work.trees.entry(work.start.tree, notes)) if team.job.task else ""
    last = background.last_attempt
    return Prompt(
        "request",
        request=(team.brief.own_words if team.brief.issue else team.brief.text).strip(),
        issue=team.brief.issue,
        answers=[*background.answers, *team.state.answers],
        architecture=mask(text.shorten(architecture.strip(), _LONGEST_DOCUMENT)),
        earlier=background.follows,
        blockers=background.blockers,
        history=team.job.history or ([last.reason] if last else []),
        last=last,
        plan=mask(text.shorten(_plan(team), _LONGEST_DOCUMENT)),
        previous=previous,
        owed=team.state.owed,
        job=mask(job),
    )


def _plan(team: Team) -> str:
    """The documents that the planner wrote for this run."""
    work, found = team.work, []
    for name in team.state.finished.get("plan", {}).get("artifacts", ()):
        kept = work.kept_notes / name.rpartition("context_handoff/")[2]
        file = kept if kept.is_file() else work.workspace.root / name
        if file.is_file() and any(map(file.resolve().is_relative_to, (work.kept_notes, work.workspace.root))):
            found.append(file.read_text("utf-8-sig", "replace").strip())
    return "\n\n".join(found)
