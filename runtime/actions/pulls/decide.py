"""What only the user can ask for: a pull request for work that waits, and a merge."""

from typing import NamedTuple

from runtime.actions.launch import launch
from runtime.actions.pulls import sync
from runtime.actions.pulls.triage import unanswered
from runtime.base.errors import ImpError
from runtime.landing.pulls import records
from runtime.project import Project
from runtime.trace.pulls import CheckState, PullState
from runtime.workflows.launch.pulls import remote_of, with_request
from runtime.workflows.launch.resume import prepare_land, unfinished


class Destination(NamedTuple):
    remote: str
    repository: str
    branch: str
    base: str


class NotReady(ImpError):
    """`anyway` overrules it."""

    def __init__(self, doubts: list[str], again: str) -> None:
        super().__init__(f"{'. '.join(doubts)}. Run {again}, or merge it with --anyway.")
        self.doubts = doubts


def destination(project: Project, run_id: str) -> Destination:
    """Where `request` would push the run's work."""
    remote, (_, state) = remote_of(project), unfinished(project, run_id)
    if state.landing.commit and not state.spec.pull:
        raise ImpError(f"It was cut short as it landed in your checkout. `imp land {run_id}` finishes that.")
    pull = with_request(project, state.spec).pull
    assert pull
    return Destination(remote.name, "/".join(remote.address), pull.branch, remote.base_of(pull.base))


def request(project: Project, run_id: str, shown: Destination) -> str:
    """As `imp land --pr`, but detached, and only to where the user was `shown`."""
    if (now := destination(project, run_id)) != shown:
        raise ImpError(f"It would now go to {now.base} on {now.repository}. Nothing was pushed.")
    return launch(prepare_land(project, run_id, pr=True))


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
        tips = remote.tips(shown.branch, request.base)
        if len(tips) == 2 and remote.conflicts(tips[shown.branch], tips[request.base]):
            raise ImpError(f"It conflicts with {request.base}. {again} has that repaired.")
        checks = [CheckState(name=each.name, state=each.state) for each in request.checks]
        ci = shown.model_copy(update={"checks": checks}).ci
        doubts = {
            "No check has passed on it": ci == "none",
            "Its checks have not finished": ci == "pending",
            "A check has failed": ci == "failed",
            "A review thread has no answer": any(unanswered(record, each) for each in request.threads),
            "A reviewer asks for changes": request.review == "changes_requested",
        }
        if not anyway and any(doubts.values()):
            raise NotReady([words for words, holds in doubts.items() if holds], again)
        with remote.forge() as forge:
            forge.merge(shown.number, request.head)
        remote.look([record])
        return sync.find(project, name).shown
