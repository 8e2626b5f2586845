"""A goal that begins with a PRD: the planner's run, its approval, and then the building.

Asked for again, it finds the planner's run for the same words, so that no plan is paid for twice.
"""

import json
import sys
import time
from contextlib import suppress
from dataclasses import asdict, replace
from typing import NamedTuple

from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.base.processes import detached
from runtime.base.secrets import Masker
from runtime.cluster.control import check_ready
from runtime.git.repo import Repo
from runtime.goal import control, opening
from runtime.goal.driver import drive
from runtime.goal.journal import Options
from runtime.plan.brief import Assignment, Brief
from runtime.plan.read import read_plan
from runtime.project import Project
from runtime.run.attempt import Attempt
from runtime.run.results import result_of
from runtime.run.spec import RunSpec
from runtime.run.state import RunState
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.rows import RunRow
from runtime.workflows.catalog import find_workflow
from runtime.workflows.launch.detach import detach
from runtime.workflows.launch.resume import NothingNew, prepare_land, prepare_resume
from runtime.workflows.launch.start import check_can_run
from runtime.workflows.launch.tasks import fullest_workflow, prepare_map, read_prd

_POLL_SECONDS = 0.3


class Intent(NamedTuple):
    """A goal that is to be built once the plan of this run has landed. Any goal's start ends it."""

    run: str
    options: Options
    problem: str = ""  # why the building could not begin

    def options_with(self, given: Options) -> Options:
        """Its own, where the user has said nothing new."""
        usual = vars(Options())
        return replace(
            self.options, **{name: each for name, each in vars(given).items() if each != usual[name]}
        )

    def save(self, project: Project) -> None:
        project.make_data()
        write_private(
            project.goal / "intent", json.dumps({**self._asdict(), "options": asdict(self.options)})
        )

    @classmethod
    def load(cls, project: Project) -> "Intent | None":
        with suppress(FileNotFoundError, ValueError, TypeError, LookupError):  # the run itself is not lost
            stored = json.loads((project.goal / "intent").read_bytes())
            rows = read(project.db, queries.runs_by_id([stored["run"]]))
            if rows and rows[0]["outcome"] != "discarded":
                return cls(**{**stored, "options": Options(**stored["options"])})
        return None


class Mapping(NamedTuple):
    run: str
    attempt: Attempt | None  # that moves it on. None: its plan waits for approval.


def prepare(project: Project, prd: str, options: Options, approved: bool) -> Mapping | None:
    """What must happen before the building, with all checked that can be. None if the plan is there.

    Without a `prd`, it goes on with a plan that was begun earlier, if that is approved or there is no other.
    """
    if not (prd or approved or _lacks_tasks(project)):
        return None
    row = _run_for(project, read_prd(project, prd)[0]) if prd else _begun(project)
    if (row and row["status"] == "success") or not (row or prd):
        return None
    if row and row["status"] == "running":
        raise ImpError(f"The planner is at work on that already, in the run {row['fda_id']}.")
    if not (found := row and _going_on(project, row, options, approved)):
        if row and not prd:  # its words are not at hand
            raise ImpError(f"The planner's run {row['fda_id']} failed. `imp goal PRD.md` starts afresh.")
        attempt = prepare_map(project, prd, approved=approved, llm=options.llm)
        found = Mapping(attempt.spec.id, attempt)
    _check_can_build(project, options)
    Intent(found.run, options).save(project)
    return found


def is_waiting(project: Project, run_id: str) -> bool:
    """For approval alone. What stands in a landing's way is not the planner's to settle, nor --yes's."""
    return bool((result := result_of(Repo(project), run_id)) and result.is_held)


def start_detached(project: Project, mapping: Mapping, approved: bool) -> None:
    """Once the plan has landed, the building follows. One that needs approval first is left waiting."""
    if mapping.attempt:
        detached.reap(detach(mapping.attempt))
    if approved:
        detached.reap(
            detached.spawn(__name__, mapping.run, cwd=project.root, log=project.goal / "stderr.log")
        )


def launch(project: Project, prd: str, options: Options) -> bool:
    """From the cockpit. Returns whether a plan comes first."""
    if mapping := prepare(project, prd, options, approved=False):
        start_detached(project, mapping, approved=False)
    else:
        control.launch(project, options)
    return bool(mapping)


def approve(project: Project, run_id: str) -> bool:
    """Land a plan in the background. Returns whether a goal was waiting for it, which then begins."""
    builds = is_awaited(project, run_id)
    start_detached(project, Mapping(run_id, prepare_land(project, run_id)), approved=builds)
    return builds


def is_awaited(project: Project, run_id: str) -> bool:
    return bool((intent := Intent.load(project)) and intent.run == run_id)


def _lacks_tasks(project: Project) -> bool:
    return not read_plan(project.root).tasks


def _going_on(project: Project, row: RunRow, options: Options, approved: bool) -> Mapping | None:
    """None for a run that would fail as it did, so that the planner starts afresh."""
    run_id = row["fda_id"]
    if is_waiting(project, run_id):
        return Mapping(run_id, prepare_land(project, run_id) if approved else None)
    if row["outcome"] == "not_landed":
        raise ImpError(f"The plan could not land. {row['outcome_reason']} Then `imp land {run_id}` lands it.")
    try:
        return Mapping(run_id, prepare_resume(project, run_id, llm=options.llm))
    except NothingNew:
        if row["outcome"] == "blocked":
            raise
        return None


def _runs(project: Project) -> list[RunRow]:
    """The planner's, newest first."""
    ids = read(project.db, queries.run_ids("fda_map"))
    rows = {row["fda_id"]: row for row in read(project.db, queries.runs_by_id(ids))}
    return [row for row in map(rows.__getitem__, ids) if row["fda_name"] == "fda_map"]


def _run_for(project: Project, request: str) -> RunRow | None:
    words = Masker(project.root).text(request).split()
    for row in _runs(project):
        state = RunState.load(project.sessions / row["fda_id"])
        if state and state.spec.brief.text.split() == words:
            is_gone = (sha := row["commit_sha"]) and not Repo(project).contains(sha)
            is_void = row["status"] == "success" and (is_gone or _lacks_tasks(project))
            return None if is_void or row["outcome"] == "discarded" else row
    return None


def _begun(project: Project) -> RunRow | None:
    if intent := Intent.load(project):
        return read(project.db, queries.run(intent.run))
    return next((row for row in _runs(project)[:1] if row["waiting_branch"]), None)


def _check_can_build(project: Project, options: Options) -> None:
    """What would stop every task is said before the planner is paid."""
    opening.take_lock(Repo(project)).release()
    if options.cluster:
        check_ready(project)
    workflow = find_workflow(project, options.workflow or fullest_workflow(project, options.light)).name
    job = Assignment(proof="each task will have one")
    check_can_run(project, RunSpec(id="", workflow=workflow, brief=Brief(text=""), llm=options.llm, job=job))


def _build_after(project: Project, run_id: str) -> None:
    """The plan is approved already. If it was begun without that, it is landed here."""
    while (row := read(project.db, queries.run(run_id)))["status"] == "running":
        time.sleep(_POLL_SECONDS)
    if not ((intent := Intent.load(project)) and intent.run == run_id):
        return
    try:
        if row["status"] != "success" and is_waiting(project, run_id):
            detach(prepare_land(project, run_id)).wait()
        if read(project.db, queries.run(run_id))["status"] == "success":
            drive(project, intent.options)
    except ImpError as error:
        intent._replace(problem=str(error)).save(project)


if __name__ == "__main__":
    _build_after(Project.find(), sys.argv[1])
