"""The first run in the queue has the waiting work judged as one tree, and lands it in one step."""

import asyncio
import time
from collections.abc import Sequence

from runtime.base import clock, locks
from runtime.landing import apply
from runtime.landing.member import Member, check_mail
from runtime.landing.queue import Answer, Gone, Judge, Place
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.rows import PhaseRow
from runtime.verify import hooks
from runtime.verify.gates.tests import Tests
from runtime.verify.verifier import GATES
from runtime.workspace.proposal import CannotLand, Proposal, draft, propose

MOST_IN_BATCH = 16
_MOST_MOVES = 6
_PHASES = [gate.phase or gate.stage for gate in GATES]
_LAST_CHECKS = set(_PHASES) - set(_PHASES[: _PHASES.index(Tests.phase)])  # the suite, and what follows it


class _Red(Exception):
    """The batch cannot land as it is, and a smaller one may."""


class Patience:
    """One suite from when the queue last grew, since a second batch would cost that. Two at most."""

    def __init__(self, suite: float, began: float) -> None:
        self._suite, self._began, self._grew, self._waiting = suite, began, began, 0

    def holds(self, now: float, waiting: int) -> bool:
        if waiting > self._waiting:
            self._grew = now
        self._waiting = waiting
        return now < min(self._grew + self._suite, self._began + 2 * self._suite)


async def lead(own: Member, place: Place) -> str | None:
    """A red batch is halved until it is green or this run is alone. The next leader halves the rest."""
    if place.folder not in own.queue.suspects():
        await _await_stragglers(own, place)
    try:
        return await _lead(own, place)
    except CannotLand:
        if place.folder in own.queue.suspects():
            own.queue.suspect([])
        raise


async def _lead(own: Member, place: Place) -> str | None:
    repo, work, moves = own.repo, own.work, 0
    while moves < _MOST_MOVES:
        own.turn.check()
        check_mail(own.delivery)
        head = own.head()
        proposal = propose(repo, work.start, work.tree, head)
        if own.delivery.verifier.team.job.task is None and head and proposal.tree == repo.trees.of(head):
            work.log.remark("commit", "The branch already holds the whole change.")
            return own.record(None)
        suspects = own.queue.suspects()
        most = (len(suspects) + 1) // 2 if place.folder in suspects else MOST_IN_BATCH
        others, tip = _gather(own, place, proposal, most - 1)
        try:
            if others:
                names = [each.ticket.name for each in (place, *others)]
                await _judge(own, others, Judge(head=head, tip=tip, names=names))
            else:
                await own.judge_alone(head)
            async with locks.holding(repo.home / "checkout.lock"):
                own.turn.check()
                if own.head() != head:
                    work.log.note("commit", "The branch moved during those checks, so they run again.")
                    moves += 1
                    continue
                await _land(own, others, head, tip)
                sha = own.record(own.delivery.state.commit)
        except Gone:
            continue
        except _Red:
            own.queue.suspect([place, *others])
            continue
        await hooks.after_commit(repo)
        return sha
    raise CannotLand("The branch kept moving.")


async def _await_stragglers(own: Member, place: Place) -> None:
    """A run that is in its last checks would miss this batch by a little, and then wait a whole suite."""
    verifier, work, db = own.delivery.verifier, own.work, own.repo.project.db
    is_tested_again = verifier.borrowed or work.tree in verifier.record.postponed
    if (own.repo.head() == work.start.head and not is_tested_again) or not place.ticket.may_share:
        return
    suite = verifier.checks.memory.usual_seconds(verifier.checks.commands.get("test", ""))
    patience, is_told = Patience(suite, time.monotonic()), False
    while patience.holds(time.monotonic(), len([*own.queue.places()])):
        latest = (
            each for row in read(db, queries.live_runs()) for each in read(db, queries.phases(row))[-1:]
        )
        if not any(is_near(phase, suite, time.time()) for phase in latest):
            return
        if not is_told:
            work.log.note(
                "commit", "The work waits for runs in their last checks, to share a batch with them."
            )
            is_told = True
        check_mail(own.delivery)
        await asyncio.sleep(0.2)


def is_near(phase: PhaseRow, suite: float, now: float) -> bool:
    """Whether its run is at least half through the suite, and in no review."""
    name = phase["name"].rstrip("_0123456789")
    is_early = name == Tests.phase and now < clock.epoch(phase["started_at"]) + suite / 2
    return phase["kind"] == "code" and name in _LAST_CHECKS and not is_early


def _gather(own: Member, place: Place, proposal: Proposal, most: int) -> tuple[list[Place], str]:
    """The others in the order of their coming, and the tree with all of it. One that does not fit waits."""
    repo, others, parent, tip = own.repo, list[Place](), proposal.head, proposal.tree
    for other in own.queue.places() if place.ticket.may_share else ():
        if len(others) == most:
            break
        if other.folder != place.folder and other.ticket.may_share:
            commit = repo.trees.commit(tip, parent, "The batch so far")
            added = draft(repo, other.ticket.start, other.ticket.tree, commit)
            if not added.conflicts and added.tree != tip:
                others.append(other)
                parent, tip = commit, added.tree
    return others, tip


async def _judge(own: Member, others: Sequence[Place], batch: Judge) -> None:
    """Each run holds the tree to its own gates. A check that several need is run once."""

    async def ask_others() -> list[Answer | BaseException]:
        return await asyncio.gather(*(each.ask(batch, own.turn) for each in others), return_exceptions=True)

    asked = asyncio.create_task(ask_others())  # a bare `gather` that is cancelled prints a traceback
    try:
        is_green, answers = await own.judge_together(batch), await asked
    finally:
        asked.cancel()
    for answer in answers:
        if isinstance(answer, BaseException):
            raise answer
        is_green &= answer.is_green
    if not is_green:
        raise _Red


async def _land(own: Member, others: Sequence[Place], head: str | None, tip: str) -> None:
    """The branch goes from `head` to the last commit at once, so it never points at one in between."""
    repo, tickets = own.repo, [own.ticket(), *(other.ticket for other in others)]
    changes = [(each.start.tree, each.tree) for each in tickets]
    stamped = [path for each in tickets for path in each.paths]
    with apply.explaining(repo), repo.checkout() as checkout:
        first = apply.begin(repo, checkout, head, tip, changes, stamped)
        link = own.draft(first)
        if not others:
            return apply.finish(repo, checkout, first, link)
        try:
            for other in others:
                if not (drafted := (await other.ask(link, own.turn)).link):
                    raise _Red
                link = drafted
            with apply.explaining(repo):
                apply.finish(repo, checkout, first, link)
        except (_Red, Gone, CannotLand) as error:
            own.withdraw()
            raise _Red if isinstance(error, CannotLand) else error from None  # whose obstacle is it?
    for other in others:
        other.clear()
