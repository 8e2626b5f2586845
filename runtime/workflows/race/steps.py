"""The race's own run: it starts the entrants, waits for them, ranks them and has the best land."""

import asyncio
import subprocess
from collections.abc import Iterable
from contextlib import suppress

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.landing.pulls import records
from runtime.project import Project
from runtime.run import setup
from runtime.run.attempt import Attempt
from runtime.run.run import Run
from runtime.run.state import RunState
from runtime.trace import events, mailbox, queries, times, words
from runtime.trace.race import Entrant, Race, race_of
from runtime.trace.reader import read
from runtime.trace.recorder import RunEnded
from runtime.trace.standing import Standing
from runtime.workflows.launch.detach import detach
from runtime.workflows.launch.resume import prepare_land, prepare_resume
from runtime.workflows.launch.start import first_attempt
from runtime.workflows.race.closing import set_aside
from runtime.workflows.race.cross import Survivor, cross_test
from runtime.workflows.race.ranking import ranked
from runtime.workspace.private import PrivateWorkspace

_CUT_SHORT = ("aborted", "stopped_by_request")
_POLL_SECONDS = 0.2


async def race(run: Run) -> None:
    project = run.work.repo.project
    if not _look(run).landed:
        _free_workspace(run)
        async with run.log.phase("race", f"Give the request to {text.listing(run.spec.race, 8)}", "race"):
            await _see_through(run, _attempts(run, project))
            await _see_through(run, _steered_too_late(run, project))
    if not _look(run).landed:
        await _rank(run)
    if not _look(run).landed:
        await _land_best(run, project)
    winner = _look(run).landed
    assert winner
    where = f"is in review: {url}" if (url := winner.run["pr_url"]) else "has landed"
    run.log.remarks[:] = [f"{winner.name} {where}.", await set_aside(project, run.spec.id)]
    if run.spec.pull and (record := records.load(project, run.spec.pull.branch)):
        run.log.emit(records.event(record))
    run.has_landed = True


def _look(run: Run) -> Race:
    return read(run.work.repo.project.db, race_of(run.spec.id))


def _free_workspace(run: Run) -> None:
    """Races that held theirs while they wait could leave none for their entrants."""
    assert isinstance(run.work.workspace, PrivateWorkspace)
    run.work.workspace.close()


def _attempts(run: Run, project: Project) -> Iterable[Attempt]:
    """On a resume, only for those that never began or were cut short."""
    specs, begun = run.spec.entrants(), {each.id: each.run for each in _look(run).entrants}
    field = [Standing(fda_id=spec.id, model=model) for spec, model in zip(specs, run.spec.race, strict=True)]
    run.log.emit(events.Standings(name="race", standings=field))
    for spec in specs:
        if spec.id not in begun:
            yield first_attempt(project, spec)
        elif begun[spec.id]["outcome"] in _CUT_SHORT:
            yield from _resumed(run, spec.id)


def _steered_too_late(run: Run, project: Project) -> Iterable[Attempt]:
    """Those that were done before a steer came."""
    for each in (each for each in _look(run).entrants if each.run["outcome"] == "not_landed"):
        state = RunState.load(folder := project.sessions / each.id)
        if state and len(mailbox.read_steering(folder)) > state.team.steered:
            yield from _resumed(run, each.id)


def _resumed(run: Run, run_id: str) -> Iterable[Attempt]:
    try:
        yield prepare_resume(run.work.repo.project, run_id)
    except ImpError as refusal:
        run.log.note("race", f"{run_id} does not go on. {refusal}", warning=True)


async def _see_through(run: Run, attempts: Iterable[Attempt]) -> None:
    """Until no entrant is at work. Whatever ends the race ends them too, except a kill."""
    children: list[subprocess.Popen[bytes]] = []
    told = {each.id: _news(run, each) for each in _look(run).entrants}

    def at_work() -> list[str]:
        for child in children:
            child.poll()  # or a killed one stays a zombie
        entrants = _look(run).entrants
        for each in entrants:
            if (news := _news(run, each)) and news != told.get(each.id):
                told[each.id] = news
                run.log.note("race", f"{each.name}: {news}")
        return [each.id for each in entrants if each.run["status"] == "running"]

    try:
        children.extend(map(detach, attempts))
        while at_work():
            await run.team.limits.idle(_POLL_SECONDS)
    except BaseException:
        while live := at_work():
            request = run.team.limits.stop_request()
            now = bool(run.interruption or not request)
            for run_id in live:
                mailbox.request_stop(
                    mailbox.stop_file(run.work.repo.project, run_id), "Its race has ended.", now
                )
            with suppress(asyncio.CancelledError):  # a stop has become a stop now
                await asyncio.sleep(_POLL_SECONDS)
        raise


def _news(run: Run, entrant: Entrant) -> str:
    if entrant.run["status"] != "running":
        return entrant.verdict
    if question := entrant.run["waits_for"]:
        return f"asks: {question}"
    phases = read(run.work.repo.project.db, queries.phases(entrant.run))
    return next((each["name"] for each in phases[-1:] if each["kind"] == "agent"), "")


async def _rank(run: Run) -> None:
    repo, command = run.work.repo, run.checks.at_start.get("test", "")
    survivors, losers = [], []
    for standing, row, _ in _look(run).entrants:
        standing.seconds = times.between(row["started_at"], row["ended_at"])
        if row["outcome"] == "not_landed" and (
            state := RunState.load(repo.project.sessions / standing.fda_id)
        ):
            survivors.append(survivor := Survivor(repo, standing, state, command))
            standing.lines = survivor.size()
        else:
            reason = "It changed nothing." if row["status"] == "success" else row["outcome_reason"] or ""
            standing.why = f"Out ({words.of_run(row)}). {text.headline(reason, 400)}"
            losers.append(standing)
    can_cross = command and "test" not in run.spec.skip and any(each.files.tests for each in survivors)
    if can_cross and len(survivors) > 1:
        await setup.open_workspace(run)
        async with run.log.phase("cross_test", "Try each one's new tests on the others"):
            await cross_test(run.checks, survivors)
        _free_workspace(run)
    run.log.emit(events.Standings(name="race", standings=[*ranked(survivors), *losers]))


async def _land_best(run: Run, project: Project) -> None:
    """Ends the run unless one has landed."""
    if not (best := _look(run).best):
        asking = [each.id for each in _look(run).entrants if each.run["outcome"] == "blocked"]
        asks = f" {text.listing(asking)} has a question." * bool(asking)
        raise RunEnded("failed", f"No entrant's work was accepted.{asks}")
    if run.spec.target == "branch":
        raise RunEnded("not_landed", f"{words.LEFT_FOR_REVIEW} {best.standing.model} ranks first.")
    state = RunState.load(project.sessions / best.id)
    # Landing is consent to whatever the work waits for, and that is not the race's to give.
    if state and state.landing.parked and state.landing.parked.is_asked_for:
        async with run.log.phase("land", f"Land {best.name}", "git"):
            await _see_through(run, [prepare_land(project, best.id).model_copy(update={"is_asked": False})])
    if not (after := _look(run)).landed:
        why = next(each.run["outcome_reason"] for each in after.entrants if each.id == best.id)
        raise RunEnded("not_landed", f"{best.name} ranks first, but has not landed. {why}")
