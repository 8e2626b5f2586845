"""Saying something to a run. How the run stands decides what that does."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

from runtime.actions import control
from runtime.actions.comments import prepare_resume_with
from runtime.agents.state import EngineSession
from runtime.base.errors import ImpError, UsageError
from runtime.base.files import private_dir
from runtime.base.secrets import Masker
from runtime.git.repo import Repo
from runtime.landing.pulls.request import Pull
from runtime.plan.brief import Assignment, Background, Brief, EarlierRun
from runtime.project import Project
from runtime.run import hand_edits
from runtime.run.attempt import Attempt
from runtime.run.spec import RunSpec
from runtime.run.state import RunState
from runtime.trace import mailbox, queries
from runtime.trace.race import refuse_race
from runtime.trace.reader import read
from runtime.trace.rows import RunRow, workflow_name
from runtime.workflows.catalog import workflows_of
from runtime.workflows.launch.pulls import proofs_in, with_request
from runtime.workflows.launch.start import first_attempt, new_id

# Workflows that need a request of a special kind, which a follow-up is not.
_NOT_REPEATED = {"bug", "prototype", "quality", "map", "improve", "qa", "super_dev"}
_YES_OR_NO = re.compile(r"(?:(y|yes|ok|approved?)|n|no|refused?)(?:[\s,.!:]+|$)", re.IGNORECASE)


class Replied(NamedTuple):
    run_id: str  # of the run that hears it, which for a follow-up is a new one
    said: str
    attempt: Attempt | None = None  # for the caller to start


def reply(project: Project, run_id: str, words: str) -> Replied:
    row, words = read(project.db, queries.run(run_id)), words.strip()
    run_id = row["fda_id"]
    if not words:
        raise UsageError("There is nothing to tell the agent. Give the text after the run's id.")
    if row["waits_for"]:
        return Replied(run_id, _answer(project, row, words))
    if row["status"] == "running":
        is_live = control.steer(project, run_id, words)
        return Replied(
            run_id, "The agent gets it." if is_live else "The run has just ended. A resume gets it."
        )
    refuse_race(row)
    if row["status"] == "success":
        attempt = _follow_up(project, row, words)
        return Replied(attempt.spec.id, f"The run {attempt.spec.id} follows up on {run_id}.", attempt)
    return Replied(run_id, f"The run {run_id} goes on.", prepare_resume_with(project, run_id, words))


def _answer(project: Project, row: RunRow, words: str) -> str:
    if event := control.awaited_event(project, row["fda_id"]):
        control.signal(project, row["fda_id"], event, words)
        return f"The run has the event {event}."
    if not (found := _YES_OR_NO.match(words)):  # an approval is never guessed
        raise ImpError(f"Begin with yes or no. The run asks: {row['waits_for']}")
    question = control.approve(project, row["fda_id"], bool(found[1]), words[found.end() :])
    return f"{'Approved' if found[1] else 'Refused'}: {question}"


def earlier_run(project: Project, row: RunRow) -> EarlierRun:
    reports = [each["payload"] for each in read(project.db, queries.reports(row["fda_id"])) if each["valid"]]
    return EarlierRun(
        id=row["fda_id"],
        request=row["request"],
        commit=row["commit_sha"] or "",
        summaries=[str(each["summary"]) for each in reports if each.get("summary")],
    )


def _follow_up(project: Project, row: RunRow, words: str) -> Attempt:
    repo, old = Repo(project), RunState.load(project.sessions / row["fda_id"])
    earlier, workflow = earlier_run(project, row), workflow_name(row)
    if workflow in _NOT_REPEATED or workflow not in workflows_of(project)[0]:
        workflow = "build_test"
    same = old.spec.model_dump(include={"target", "llm", "agent"}) if old else {}
    if old and old.spec.entered_in and (race := RunState.load(project.sessions / old.spec.entered_in)):
        same["target"] = race.spec.target
    job = Assignment(background=Background(follows=earlier))
    spec = RunSpec(id=new_id(), workflow=workflow, brief=Brief(text=words), job=job, **same)
    if old and (pull := old.spec.pull):  # the same request, while that is open
        spec = with_request(
            project, spec.model_copy(update={"pull": Pull(branch=pull.branch, base=pull.base)})
        )
        spec = spec.model_copy(
            update={"job": job.model_copy(update={"proofs": proofs_in(project, pull.branch)})}
        )
    attempt = first_attempt(project, spec)
    if old:
        inherit_sessions(repo, old, attempt.state)
        _inherit_edits(repo, old, attempt.state)
    return attempt


def inherit_sessions(repo: Repo, old: RunState, new: RunState) -> None:
    """With the workspace that they are tied to."""
    new.work.slot = old.work.slot
    for name, session in old.team.sessions.items():
        # A reviewer is to come to the work afresh.
        if (
            name != "reviewer"
            and not old.team.roles.get(name)
            and (own := _own(repo, old, new, name, session))
        ):
            new.team.sessions[name] = session.model_copy(update={"session": own})


def _inherit_edits(repo: Repo, old: RunState, new: RunState) -> None:
    """What the user has changed since by hand."""
    sessions, edits = repo.project.sessions, hand_edits.collect(repo, old.spec.id)
    for edit in edits[old.edits_taken :]:
        mailbox.add_edit(sessions / new.spec.id, edit)
    old.edits_taken = len(edits)
    old.save(sessions / old.spec.id, Masker(repo.project.root).text(old.spec.brief.text))


def _own(repo: Repo, old: RunState, new: RunState, agent: str, session: EngineSession) -> str | None:
    """A session that is a file went when its run landed, so the new run gets the copy that was kept."""
    if not (session.session and Path(session.session).is_absolute()):
        return session.session
    kept = next((repo.project.sessions / old.spec.id / agent).glob("*_session.jsonl"), None)
    folder = repo.home / "runs" / new.spec.id / "engines" / agent
    return str(shutil.copy(kept, private_dir(folder) / Path(session.session).name)) if kept else None
