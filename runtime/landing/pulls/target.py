"""One more commit on a branch of imp's on the remote, and the request for that branch."""

from dataclasses import dataclass
from urllib.parse import quote

from runtime.base import locks, text
from runtime.landing import apply, parking
from runtime.landing.member import check_mail, verified
from runtime.landing.pulls import description, records
from runtime.landing.pulls.remote import Remote
from runtime.landing.pulls.request import Pull
from runtime.landing.target import Delivery
from runtime.plan.plan import is_part
from runtime.trace.pulls import PullState
from runtime.trace.recorder import RunEnded
from runtime.verify.gate import Candidate
from runtime.verify.gates import leaks
from runtime.verify.gates.commit_hooks import message
from runtime.workspace.proposal import CannotLand, propose

_MOST_TRIES = 4


@dataclass(frozen=True)
class PullRequest:
    pull: Pull
    closes: int | None = None

    async def deliver(self, delivery: Delivery) -> str | None:
        repo, state, branch = delivery.work.repo, delivery.state, self.pull.branch
        remote = Remote(repo, delivery.verifier.team.settings.forge)
        state.is_accepted = True
        delivery.work.log.save()
        async with locks.holding(repo.home / "pulls" / f"{quote(branch, safe='')}.lock"):
            for _ in range(_MOST_TRIES):
                tip = remote.tips(branch).get(branch)
                if state.commit and tip and remote.holds(tip, state.commit):  # it was killed after its push
                    return self._publish(delivery, remote)
                state.commit = None
                self._check_is_ours(remote, tip)
                head = self._head(remote, tip)
                if not (commit := await self._commit(delivery, head)):
                    delivery.work.log.remark("commit", "The branch already holds the whole change.")
                    return None
                if not records.load(repo.project, branch):
                    base, run = remote.base_of(self.pull.base), delivery.work.log.id
                    below = base if records.load(repo.project, base) else ""
                    new = PullState(run=run, branch=branch, base=base, title="", stacked_on=below)
                    records.create(repo.project, new)
                state.commit = commit
                delivery.work.log.save()
                if not (refusal := remote.push(commit, branch, tip)):
                    return self._publish(delivery, remote)
                if remote.tips(branch).get(branch) == tip:
                    raise CannotLand(f"{remote.name} did not take the push: {refusal}.")
        raise CannotLand(f"{branch} kept moving on {remote.name}.")

    def _check_is_ours(self, remote: Remote, tip: str | None) -> None:
        record = records.load(remote.repo.project, self.pull.branch)
        if tip and not record:
            raise CannotLand(f"{remote.name} has a branch {self.pull.branch} that is not imp's.")
        if record and record.shown.number:
            seen = remote.look([record]).get(self.pull.branch)
            if not (tip and seen and seen.state == "open"):
                raise CannotLand(f"{record.shown.url} is no longer open. `imp land ID --pr` opens another.")

    def _head(self, remote: Remote, tip: str | None) -> str:
        """That the work is judged on."""
        if not (join := self.pull.join):
            return tip or remote.tip(remote.base_of(self.pull.base))
        if tip != join.ours:
            raise RunEnded("failed", f"Someone has pushed to {self.pull.branch}. `imp pr sync` begins again.")
        return join.start

    async def _commit(self, delivery: Delivery, head: str) -> str | None:
        work, verifier, join = delivery.work, delivery.verifier, self.pull.join
        propose(work.repo, work.start, work.tree, head)
        candidate = await verified(delivery, head)
        _check_may_leave(candidate)
        check_mail(delivery)
        sides = apply.Sides(*[propose(work.repo, work.start, work.tree, head).tree] * 3)
        for stamp in delivery.stamps:
            sides = stamp(sides)
        if sides.commit == work.trees.of(head) and not join:
            return None
        written = message(candidate)
        final = work.log.mask.text(verifier.record.messages.get(written, written))
        delivery.state.described = description.describe(verifier, candidate, final, self.closes)
        parents = [join.ours, join.theirs] if join else [head]
        return apply.make_commit(work.repo, sides.commit, parents, description.harmless(final, self.closes))

    def _publish(self, delivery: Delivery, remote: Remote) -> str:
        """Each step looks first whether it has been done."""
        repo, log, state, branch = remote.repo, delivery.work.log, delivery.state, self.pull.branch
        commit, about, known = state.commit, state.described, records.load(repo.project, branch)
        assert commit and about and known
        title = known.shown.title or self.pull.title or about.title
        with remote.forge() as forge:
            if not (request := forge.find(branch)):
                base = remote.base_of(self.pull.base)
                body = description.filled(description.template(repo, f"{commit}^"), about, log.id)
                request = forge.open(branch, base, title, body)
            elif (body := description.extended(request.body, about, commit, log.id)) != request.body:
                forge.edit(request.number, body=body)
        with records.editing(repo.project, branch, tells=False) as record:
            shown, task = record.shown, delivery.verifier.team.job.task
            shown.number, shown.url, shown.title, shown.base = (
                request.number,
                request.url,
                title,
                request.base,
            )
            shown.head, shown.checks, shown.has_conflict = commit, [], False
            shown.needs_user = shown.repair = ""
            record.runs += [log.id] * (log.id not in record.runs)
            record.tasks += [task] if task is not None and task not in record.tasks else []
            changes = repo.trees.changes(repo.trees.of(f"{commit}^"), repo.trees.of(commit))
            for path, (_, new) in () if self.pull.join else changes.items():
                if is_part(name := repo.in_project(path)):
                    record.plan[name] = repo.trees.text(new) if new else None
            log.emit(records.event(record))
        if state.parked:
            parking.drop(repo, state.parked.branch, state.parked.sha)
            state.parked = None
        return commit


def _check_may_leave(candidate: Candidate) -> None:
    """The user's word can let these into a commit, but a push cannot be taken back."""
    local = f"`imp land {candidate.log.id} --no-pr` commits it in your checkout."
    if taken := leaks.taken(candidate):
        names = candidate.work.repo.listing(set(taken.values()))
        raise CannotLand(f"The commit would hold your uncommitted {names}, which imp never pushes. {local}")
    if secrets := leaks.Secrets().concerns(candidate):
        raise CannotLand(f"{text.sentence(leaks.reason(secrets))} imp never pushes a secret. {local}")
