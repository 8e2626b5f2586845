"""The target for work that is to wait: a branch of its own."""

from dataclasses import dataclass

from runtime.landing import parking
from runtime.landing.target import Delivery, Parked
from runtime.trace import events
from runtime.verify.gates.commit_hooks import message


@dataclass(frozen=True)
class WaitingBranch:
    is_asked_for: bool  # as against being the way out of a landing that failed
    private: set[str]  # files that no branch may hold

    async def deliver(self, delivery: Delivery) -> str | None:
        work, state, old = delivery.work, delivery.state, delivery.state.parked
        repo, state.commit = work.repo, None
        branch = old.branch if old else parking.branch_for(repo, work.log.id)
        tip = parking.tip(repo, branch)
        # A branch that the user has committed to, or stands on, is theirs and is never rewritten.
        is_ours = not old or (tip == old.sha and not old.by_user)
        if not tip or (is_ours and not parking.is_checked_out(repo, branch)):
            written = message(delivery.verifier.candidate(work.start.head))
            final = delivery.verifier.record.messages.get(written, written)
            tree, withheld = parking.shareable(repo, work.start, work.tree, self.private)
            tip = parking.park(repo, branch, work.start.head, tree, work.log.mask.text(final), replacing=tip)
            state.parked = Parked(
                branch=branch,
                sha=tip,
                start=work.start,
                tree=work.tree,
                gates=delivery.verifier.record.required,
                withheld=withheld,
            )
        assert state.parked
        state.parked.is_asked_for = self.is_asked_for
        work.log.emit(events.Parked(name="commit", branch=branch))
        return tip
