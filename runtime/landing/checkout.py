"""The usual target: one commit on the branch that the user is on, by way of the merge queue."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from runtime.base import locks
from runtime.base.waiting import wait_for
from runtime.landing import batch
from runtime.landing.member import Member, check_mail
from runtime.landing.queue import POLL_SECONDS, Answer, Judge, Place, Request
from runtime.landing.target import Delivery
from runtime.landing.turn import TurnLost
from runtime.workspace.proposal import MergeConflict

_QUIET_SECONDS = 2
_MOST_STOP_SECONDS = 20


@dataclass(frozen=True)
class Checkout:
    any_branch: bool = False  # the user has asked for this landing, so not only the one that the run began on

    async def deliver(self, delivery: Delivery) -> str | None:
        member, state = Member(delivery, self.any_branch), delivery.state
        if member.has_landed():  # the runner was killed just after landing
            return member.record(state.commit)
        state.is_accepted = True
        delivery.work.log.save()
        turn, news = member.turn, _News(member)
        with member.queue.joined(member.ticket()) as place:
            try:
                while True:
                    check_mail(delivery)  # at once, or its batch would be tested in vain
                    turn.take_from_suspended()
                    if request := place.request(turn):
                        if await _serve(member, place, request):
                            return member.record(state.commit)
                        news.put_off()  # it is in a batch, which is about to land or to be split
                    elif member.queue.is_first(place) and turn.take():
                        with suppress(TurnLost):
                            return await batch.lead(member, place)
                        turn.release()
                        member.work.log.note(
                            "commit", "While the run was suspended, others went ahead of it."
                        )
                    else:
                        news.tell(place)
                    await asyncio.sleep(POLL_SECONDS)
            finally:
                place.clear()  # first, so that the next leader does not ask it
                turn.release()


class _News:
    """Why the run waits, said once for each cause that lasts."""

    def __init__(self, member: Member) -> None:
        self._member, self._told = member, set[str]()
        self.put_off()

    def put_off(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS

    def tell(self, place: Place) -> None:
        if time.monotonic() < self._due:
            return
        self.put_off()
        first = next(self._member.queue.places(), place)
        if pid := self._member.turn.suspended_holder():
            said = f"Process {pid} is suspended in its landing. The work waits until it goes on or ends."
        elif first.folder != place.folder:
            said = f"The work waits in the merge queue, behind {first.ticket.name}."
        else:
            return
        if said not in self._told:
            self._told.add(said)
            self._member.work.log.note("commit", said, warning=bool(pid))


async def _serve(member: Member, place: Place, request: Request) -> bool:
    """Do what the leader asks. Returns whether the work has landed."""
    if isinstance(request.job, Judge):
        place.answer(Answer(token=request.token, is_green=await member.judge_together(request.job)))
        return False
    try:
        link = member.draft(request.job)
    except MergeConflict:
        place.answer(Answer(token=request.token, is_green=False))
        return False
    place.answer(Answer(token=request.token, is_green=True, link=link))
    try:
        return await _lands(member)
    except asyncio.CancelledError:  # too late for a stop: the leader has the commit, and may land it
        with suppress(TimeoutError):
            if await wait_for(_lands(member), _MOST_STOP_SECONDS):
                return True
        raise


async def _lands(member: Member) -> bool:
    async with locks.holding(member.repo.home / "checkout.lock"):  # the leader has it until the end
        if member.has_landed():
            return True
    member.withdraw()
    return False
