"""The services that were consented to, as steps of the install. They are those of `imp services`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from runtime.base.errors import UsageError
from runtime.plan.stack.catalog import Stack
from runtime.project import Project
from runtime.setup.install.actions import Job, Run
from runtime.setup.install.answers import Answers
from runtime.setup.install.preview import Preview
from runtime.setup.services.keys import read_keys
from runtime.setup.services.offer import Offer
from runtime.setup.services.steps import SERVICES


@dataclass(frozen=True)
class SetUp(Run):
    offer: Offer = field(repr=False)
    is_announced = True

    async def do(self, job: Job) -> None:
        for outcome in (await self.offer.set_up()).values():
            job.todo += [outcome.todo] * bool(outcome.todo)
            job.notes += outcome.notes


def offer_of(answers: Answers, stack: Stack, uses: Sequence[str]) -> Offer:
    """Without those that send the code away: an install never commits, pushes or deploys."""
    offer = Offer(Project(answers.root), stack, uses, [*answers.services], {**answers.keys})
    offer.names = [name for name in offer.names if not SERVICES[name].sends_code]
    return offer


def actions(preview: Preview, answers: Answers, stack: Stack, uses: Sequence[str]) -> dict[str, SetUp]:
    offer = offer_of(answers, stack, uses)
    if later := [name for name in answers.services if name not in offer.names]:
        raise UsageError(
            f"An install never pushes or deploys. Run `imp services {' '.join(later)}` after it."
        )
    if answers.keys_file:
        keys, notes = read_keys(answers.keys_file)
        offer.keys = keys | offer.keys
        preview.notes += notes
    if unused := offer.unused_keys():
        preview.notes.append(f"The keys for {', '.join(unused)} were left out, since it was not chosen.")
    each = replace(offer, uses=[*uses, *offer.chosen])
    return {
        name: SetUp(f"imp services {name}", offer.does(name), (), replace(each, chosen=[name]))
        for name in offer.names
        if name in offer.chosen
    }
