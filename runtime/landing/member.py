"""One run's part in a landing on the checkout, whether it leads the batch or another run does."""

from runtime.agents import steering
from runtime.base import text
from runtime.config.commands import check_commands
from runtime.landing import apply, parking
from runtime.landing.apply import Link
from runtime.landing.queue import Judge, Queue, Ticket
from runtime.landing.target import Delivery
from runtime.landing.turn import Turn
from runtime.trace import events
from runtime.verify.gate import Candidate
from runtime.verify.gates.commit_hooks import message
from runtime.workspace.proposal import CannotLand, MergeConflict, UnreadSteer, propose


class Member:
    def __init__(self, delivery: Delivery, any_branch: bool) -> None:
        self.delivery, self.work, self.repo = delivery, delivery.work, delivery.work.repo
        self.queue = Queue(self.repo.home)
        self.turn = Turn(self.repo.home)
        self._any_branch, self._message = any_branch, ""
        # In a batch, leave to break an old test would cover for whoever else breaks it.
        self._may_share = delivery.verifier.has_passed and not delivery.verifier.old_failures

    def ticket(self) -> Ticket:
        work, task = self.work, self.delivery.verifier.team.job.task
        return Ticket(
            name=f"run {work.log.id}" if task is None else f"task {task:02}",
            start=work.start,
            tree=work.tree,
            paths=[path for stamp in self.delivery.stamps for path in stamp.paths],
            may_share=self._may_share,
        )

    def head(self) -> str | None:
        branch = self.work.start.branch
        apply.check_ready(self.repo)
        if not self._any_branch and self.repo.branch() != branch:
            raise CannotLand(f"The checkout has left {branch or 'its detached HEAD'} since the run began.")
        return self.repo.head()

    async def judge_alone(self, head: str | None) -> None:
        self._word(await verified(self.delivery, head))

    async def judge_together(self, batch: Judge) -> bool:
        """Red is no verdict on this run's work, so nothing of it is kept."""
        verifier, own = self.delivery.verifier, self.ticket().name
        self.head()
        others = text.listing(sorted(name for name in batch.names if name != own), 5)
        self.work.log.note("commit", f"The work is judged in one batch with {others}.")
        _follow_branch(self.delivery)
        record, candidate = verifier.record, verifier.candidate(batch.head, is_landing=True, tip=batch.tip)
        unsteady = record.unsteady.model_copy(deep=True)
        with verifier.checks.sharing(self.queue.results):
            found = await verifier.judge(candidate)
        record.unsteady = unsteady
        record.proofs_hold &= own == batch.names[-1]  # they ran on the last one's commit
        if found and found[0].problem.owner == "branch":  # no part of the batch would do better
            raise CannotLand(text.sentence(found[0].problem.reason))
        if found:
            self.work.log.note("commit", f"Together, {found[0].problem.reason}. The batch is split.")
        self._word(candidate)
        return not found

    def _word(self, candidate: Candidate) -> None:
        written = message(candidate)
        self._message = candidate.record.messages.get(written, written)

    def draft(self, link: Link) -> Link:
        """Make the run's commit. From here on a resume looks for it on the branch."""
        work, state = self.work, self.delivery.state
        check_mail(self.delivery)
        proposal = propose(self.repo, work.start, work.tree, link.commit)
        drafted = apply.draft(
            self.repo, work.start, work.tree, proposal, self._message, self.delivery.stamps, link
        )
        state.adopted, state.commit = dict(proposal.adopted), drafted.commit
        work.log.save()
        return drafted

    def has_landed(self) -> bool:
        self.repo.journal.settle()
        return bool((commit := self.delivery.state.commit) and self.repo.contains(commit))

    def withdraw(self) -> None:
        """The batch for which its commit was made has not landed."""
        self.delivery.state.commit = None
        self.work.log.save()

    def record(self, sha: str | None) -> str | None:
        work, state = self.work, self.delivery.state
        if state.parked:
            parking.drop(work.repo, state.parked.branch, state.parked.sha)
            state.parked = None
        said = work.repo.git("log", "-1", "--format=%B", sha) if sha else ""
        work.log.emit(events.Landed(name="commit", sha=sha, message=said, files=len(work.changes())))
        return sha


def check_mail(delivery: Delivery) -> None:
    """A stop or a steer keeps the work from landing, until its commit is made."""
    team = delivery.verifier.team
    team.limits.check_stop()
    if steering.unread(team):
        raise UnreadSteer(
            f"No agent has worked on your last steer yet. `imp resume {team.log.id}` does that."
        )


async def verified(delivery: Delivery, head: str | None) -> Candidate:
    """Free, unless the branch has moved or the work has waited for something."""
    verifier, work = delivery.verifier, delivery.work
    if has_moved := head != work.start.head:
        work.log.note("commit", "The branch has moved, so the work is judged together with its new commits.")
        _follow_branch(delivery)
    tree, candidate = work.tree, verifier.candidate(head, is_landing=True)
    if found := await verifier.judge(candidate):
        reason = ", and ".join(each.problem.reason for each in found)
        owners = {each.problem.owner for each in found}
        # What fails in postponed tests may well fail without the other commits.
        is_own = tree in verifier.record.postponed and any(each.gate.name == "testsKept" for each in found)
        if (has_moved or verifier.borrowed) and "builder" in owners and not ("branch" in owners or is_own):
            verifier.record.has_clashed |= has_moved
            lead = (
                "Together with the commits made meanwhile,"
                if has_moved
                else "It passed on the worker, but here"
            )
            raise MergeConflict(text.sentence(f"{lead} {reason}"))
        raise CannotLand(text.sentence(reason))
    return candidate if work.tree == tree else verifier.candidate(head, is_landing=True)


def _follow_branch(delivery: Delivery) -> None:
    """Its new commits may have brought a check."""
    checks = delivery.verifier.checks
    checks.at_start = check_commands(delivery.work.repo.project, checks.settings) | checks.at_start
