"""What only the user can ask for: a pull request for work that waits, and a merge."""

from runtime.actions.pulls import sync
from runtime.actions.pulls.triage import unanswered
from runtime.base.errors import ImpError
from runtime.landing.pulls import records
from runtime.project import Project
from runtime.run.attempt import Attempt
from runtime.trace.pulls import CheckState, PullState
from runtime.workflows.launch.pulls import remote_of
from runtime.workflows.launch.resume import prepare_land


def prepare_request(project: Project, run_id: str) -> Attempt:
    """The run's change alone is judged on the base's head and pushed. No agent is started."""
    return prepare_land(project, run_id, pr=True)


def merge(project: Project, name: str, head: str = "", anyway: bool = False) -> PullState:
    """Only `head`, or else the commit that imp last showed. `anyway`: also if it is not green."""
    remote = remote_of(project)
    with sync.taking_turns(remote):
        record = sync.find(project, name)
        shown, again = record.shown, f"`imp pr sync {record.shown.number}`"
        request = remote.look([record]).get(shown.branch)
        if request and request.state == "merged":
            return sync.find(project, name).shown
        if not request or request.state == "closed":
            raise ImpError(f"{shown.url} is closed. Reopen it first.")
        if not request.head.startswith(head or shown.head):
            raise ImpError(f"Its head is now {request.head[:8]}, which you have not seen. Run {again} first.")
        if below := shown.stacked_on and records.load(project, shown.stacked_on):
            raise ImpError(f"It is stacked on {below.shown.url}. Merge that first, and then run {again}.")
        if sync.repairing(project, [shown.branch]):
            raise ImpError(f"The run {shown.repair} is repairing it. Wait for that, or stop it.")
        checks = [CheckState(name=each.name, state=each.state) for each in request.checks]
        ci = shown.model_copy(update={"checks": checks}).ci
        doubts = {
            "No check has passed on it": ci == "none",
            "Its checks have not finished": ci == "pending",
            "A check has failed": ci == "failed",
            "A review thread has no answer": any(unanswered(record, each) for each in request.threads),
        }
        if not anyway and (doubt := next((words for words, holds in doubts.items() if holds), None)):
            raise ImpError(f"{doubt}. Run {again}, or merge it with --anyway.")
        with remote.forge() as forge:
            forge.merge(shown.number, request.head)
        remote.look([record])
        return sync.find(project, name).shown
