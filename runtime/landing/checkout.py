"""The usual target: one commit on the branch that the user is on, by way of the merge queue."""

import asyncio
from dataclasses import dataclass

from runtime.base import locks
from runtime.landing import batch
from runtime.landing.member import Member
from runtime.landing.queue import POLL_SECONDS, Answer, Judge, Place, Request
from runtime.landing.target import Delivery
from runtime.workspace.proposal import MergeConflict


@dataclass(frozen=True)
class Checkout:
    any_branch: bool = False  # the user has asked for this landing, so not only the one that the run began on

    async def deliver(self, delivery: Delivery) -> str | None:
        member, state = Member(delivery, self.any_branch), delivery.state
        if member.has_landed():  # the runner was killed just after landing
            return member.record(state.commit)
        state.is_accepted = True
        delivery.work.log.save()
        turn = locks.Lock(member.repo.home / "landing.lock")
        with member.queue.joined(member.ticket()) as place:
            try:
                while True:
                    if request := place.request():
                        if await _serve(member, place, request):
                            return member.record(state.commit)
                    elif member.queue.is_first(place) and turn.take():
                        return await batch.lead(member, place)
                    await asyncio.sleep(POLL_SECONDS)
            finally:
                place.clear()  # first, so that the next leader does not ask it
                turn.release()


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
    async with locks.holding(member.repo.home / "checkout.lock"):  # the leader has it until the end
        if member.has_landed():
            return True
    member.withdraw()
    return False
