"""The usual target: one commit on the branch that the user is on."""

from dataclasses import dataclass

from runtime.agents import steering
from runtime.base import locks, text
from runtime.config.settings import check_commands
from runtime.landing import apply, parking
from runtime.landing.target import Delivery
from runtime.trace import events
from runtime.verify import hooks
from runtime.verify.gate import Candidate
from runtime.verify.gates.commit_hooks import message
from runtime.workspace.proposal import CannotLand, MergeConflict, UnreadSteer, propose

_MOST_TRIES = 6


@dataclass(frozen=True)
class Checkout:
    any_branch: bool = False  # the user has asked for this landing, so not only the one that the run began on

    async def deliver(self, delivery: Delivery) -> str | None:
        repo, state = delivery.work.repo, delivery.state
        repo.journal.settle()
        if state.commit and repo.contains(state.commit):  # the runner was killed just after landing
            return _record(delivery, state.commit)
        state.is_accepted = True
        delivery.work.log.save()
        async with locks.holding(repo.home / "landing.lock"):
            for _ in range(_MOST_TRIES):
                head = self._head(delivery)
                proposal = propose(repo, delivery.work.start, delivery.work.tree, head)
                if delivery.verifier.team.job.task is None and head and proposal.tree == repo.trees.of(head):
                    delivery.work.log.remark("commit", "The branch already holds the whole change.")
                    return _record(delivery, None)
                candidate = await verified(delivery, head)
                async with locks.holding(repo.home / "checkout.lock"):
                    if self._head(delivery) != head:
                        continue
                    if steering.unread(delivery.verifier.team):
                        resume = f"`imp resume {delivery.work.log.id}`"
                        raise UnreadSteer(f"No agent has worked on your last steer yet. {resume} does that.")
                    sha = _record(delivery, _commit(delivery, candidate))
                await hooks.after_commit(repo)
                return sha
        raise CannotLand("The branch kept moving.")

    def _head(self, delivery: Delivery) -> str | None:
        repo, branch = delivery.work.repo, delivery.work.start.branch
        apply.check_ready(repo)
        if not self.any_branch and repo.branch() != branch:
            raise CannotLand(f"The checkout has left {branch or 'its detached HEAD'} since the run began.")
        return repo.head()


async def verified(delivery: Delivery, head: str | None) -> Candidate:
    """Free, unless the branch has moved or the work has waited for something."""
    verifier, work = delivery.verifier, delivery.work
    checks, has_moved = verifier.checks, head != work.start.head
    if has_moved:
        work.log.note("commit", "The branch has moved, so the work is judged together with its new commits.")
        checks.at_start = check_commands(work.repo.project, checks.settings) | checks.at_start
    if found := await verifier.judge(verifier.candidate(head, is_landing=True)):
        reason = ", and ".join(each.problem.reason for each in found)
        if has_moved and any(each.problem.owner == "builder" for each in found):
            raise MergeConflict(text.sentence(f"Together with the commits made meanwhile, {reason}"))
        if verifier.borrowed and any(each.problem.owner == "builder" for each in found):
            raise MergeConflict(text.sentence(f"It passed on the worker, but here {reason}"))
        raise CannotLand(text.sentence(reason))
    return verifier.candidate(head, is_landing=True)


def _commit(delivery: Delivery, candidate: Candidate) -> str:
    def note(sha: str) -> None:
        state.commit = sha
        work.log.save()

    work, state, written = delivery.work, delivery.state, message(candidate)
    proposal = propose(work.repo, work.start, work.tree, candidate.head)
    state.adopted = dict(proposal.adopted)
    final = candidate.record.messages.get(written, written)
    return apply.land(work.repo, work.start, work.tree, proposal, final, delivery.stamps, note)


def _record(delivery: Delivery, sha: str | None) -> str | None:
    work, state = delivery.work, delivery.state
    if state.parked:
        parking.drop(work.repo, state.parked.branch, state.parked.sha)
        state.parked = None
    said = work.repo.git("log", "-1", "--format=%B", sha) if sha else ""
    work.log.emit(events.Landed(name="commit", sha=sha, message=said, files=len(work.changes())))
    return sha
