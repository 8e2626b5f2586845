"""Notifications about runs. None can fail a run."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.config.machine import machine_file
from runtime.config.roster.models import NotifyEvent
from runtime.config.settings import notify_settings, project_settings
from runtime.project import Project
from runtime.run.run import Run
from runtime.trace.words import of_outcome

if TYPE_CHECKING:
    from runtime.config.notify import Delivery

_ALSO: dict[str, NotifyEvent] = {
    "blocked_by_gate": "gate_blocked",
    "blocked": "decision_needed",
    "not_landed": "decision_needed",
    "waiting": "decision_needed",  # not an outcome: the run is alive
}


async def announce(run: Run, outcome: str, reason: str) -> None:
    with suppress(ImpError, OSError):
        try:
            problems = await _send(run, outcome, reason)
        except ImpError as error:
            problems = [str(error)]
        for problem in problems:
            run.log.note("notify", f"Not notified: {problem}", warning=True)


async def _send(run: Run, outcome: str, reason: str) -> list[str]:
    settings = notify_settings(run.team.settings)
    if not settings.enabled or (run.spec.entered_in and outcome == "not_landed"):  # its race tells of that
        return []
    if run.spec.target == "home":  # which tells of it
        return []
    from runtime.config.notify import deliver

    request, name = text.headline(run.log.mask.text(run.spec.brief.text)), run.work.repo.project.root.name
    reason = text.shorten(text.printable(reason), 1000)
    said = "waits for you" if outcome == "waiting" else f"ended: {of_outcome(outcome, reason)}"
    sentence = f"{name}: run {run.spec.id} ({request}) {said}. {reason}".strip()
    facts = {
        "project": name,
        "fda_id": run.spec.id,
        "workflow": run.spec.workflow,
        "request": request,
        "outcome": outcome,
        "reason": reason,
        "tokens": run.state.team.usage.tokens,
        "cost": run.state.team.usage.cost,
        "estimated_cost": run.state.team.usage.estimated_cost,
    }
    events = [
        event
        for event in settings.events
        if event == _ALSO.get(outcome) or (event == "run_end" and outcome != "waiting")
    ]
    results = await asyncio.gather(*(deliver(settings, event, sentence, facts) for event in events))
    return [f"{sent.target}: {sent.error}" for result in results for sent in result if sent.error]


def send_test(project: Project, event: NotifyEvent) -> "list[Delivery]":
    from runtime.config.notify import deliver

    settings = notify_settings(project_settings(project))
    if not (settings.enabled and settings.targets):
        raise ImpError(
            f"Notifications are off. Set `notify.enabled` and `notify.targets` in {machine_file()}."
        )
    sentence = f"{project.root.name}: a test notification from imp."
    return asyncio.run(deliver(settings, event, sentence, {"project": project.root.name, "test": True}))
