"""The rounds of `improve`: one try each, which is kept or undone, and then a line in the ledger."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from statistics import median

from runtime.agents.ask import ask
from runtime.agents.reports import BuildOutput
from runtime.base import text
from runtime.base.errors import ImpError, UsageError
from runtime.base.secrets import Masker
from runtime.config.templates import Prompt
from runtime.git.merge import carry
from runtime.project import Project
from runtime.run import hand_edits
from runtime.run.commit import commit
from runtime.run.run import Run, Traits
from runtime.run.spec import RunSpec
from runtime.run.state import OpenRound
from runtime.trace import events, mailbox
from runtime.trace.recorder import RunEnded
from runtime.trace.rounds import Round, Standing, figure, line
from runtime.verify import facts
from runtime.verify.record import Unsteady
from runtime.verify.reviewer import ask_reviewer
from runtime.workflows import roles
from runtime.workflows.baseline import start_results
from runtime.workflows.checking import verify
from runtime.workflows.improve.measure import Comparison, Measure, StillBetter
from runtime.workflows.improve.reading import Unreadable
from runtime.workflows.registry import workflow

# A stop, a spent budget, a question and a dead engine are not the try's fault, so they end the run.
_REFUSALS = ("verification_failed", "blocked_by_gate", "attempt_cap", "no_progress")


class Try(BuildOutput):
    asks = {
        **BuildOutput.asks,
        "summary": "first one line that names this round's idea; if blocked, your question to the user",
        "untested": "if the code does what it did before, say so: no test can show a rewrite; else empty",
        "commit_message": "for all kept rounds and this one together: "
        + str(BuildOutput.asks["commit_message"]),
    }


class _Undone(Exception):
    def __init__(self, standing: Standing, why: str = "") -> None:
        self.standing, self.why = standing, why


def _needs_a_measure(project: Project, spec: RunSpec, commands: Mapping[str, str]) -> None:
    if not (objective := spec.objective) or not objective.command.strip():
        raise UsageError(
            "`improve` needs a command that prints a number, as in "
            '`imp run improve "speed up the parser" --minimize "python bench.py"`, or --maximize.'
        )
    if spec.in_place or spec.entered_in:
        raise UsageError("`improve` undoes and compares its own tries, so it takes no --in-place or --race.")
    if Masker(project.root).text(objective.command) != objective.command:
        raise UsageError("The measure holds a secret, and would be stored. Have it read a variable instead.")
    for path in (*objective.lock, *objective.unlock):
        if os.path.isabs(path) or not ("*" in path or os.path.lexists(project.root / path)):
            raise ImpError(f"There is no `{path}` to lock or unlock. Give its path from the project's root.")


@workflow(
    "Try changes, and keep those that better a number",
    "builder",
    tested=True,
    traits=Traits(check=_needs_a_measure, takes_objective=True),
)
async def improve(run: Run) -> None:
    assert run.spec.objective
    state, measure = run.progress.steps.rounds, Measure(run, run.spec.objective)
    run.verifier.gates.pop(StillBetter.name, None)  # it is for the end
    await start_results(run)  # now, so that it does not disturb the measure
    if not state.ledger:
        await _measure_start(run, measure)
    if state.last is None:
        state.last = state.played + measure.objective.rounds
    while state.played < state.last:
        await _play(run, measure)
    if state.open:  # the user has cut the rounds short
        _undo(run)
    if not run.work.changes():
        state.last = None  # a resume gets as many rounds again
        best = figure(state.ledger[0].value, state.unit or "")
        raise RunEnded(
            "no_progress",
            f"No try was kept in {text.count(state.played, 'round')}, so the measure stays at {best}.",
        )
    run.verifier.record.repairs = None
    run.verifier.gates = {StillBetter.name: StillBetter(run, measure), **run.verifier.gates}
    run.verifier.require({StillBetter.name})
    await roles.catch_up(run)
    await verify(run)
    await commit(run)
    run.log.remarks.insert(0, state.gain)


async def _measure_start(run: Run, measure: Measure) -> None:
    async with run.log.phase(run.log.next_name("measure", bare=True), "Measure the project as it is"):
        readings = await measure.first(run.tree)
        if measure.locked:
            run.log.note("locked", f"No try may change {text.listing(measure.locked, 10)}.")
        _enter(run, measure, Round(0, "start", median(readings), readings=readings))


async def _play(run: Run, measure: Measure) -> None:
    state, record = run.progress.steps.rounds, run.verifier.record
    if not state.open:
        state.open = OpenRound(
            tree=run.tree,
            start=run.work.start.tree,
            edits=run.state.edits_taken,
            decisions=record.decisions,
            stranded=run.work.state.stranded,
        ).model_copy(deep=True)
    entry, before, remarks = Round(state.played + 1, "kept"), _before(run), len(run.log.remarks)
    record.repairs = 1  # a try that needs more is not worth more than a fresh idea
    try:
        async with _refusable(run):
            report = await _try(run, "build", "builder", measure, before)
        entry = replace(entry, idea=run.log.mask.text(text.headline(report.summary, 200)))
        if run.tree == before:
            raise _Undone("unchanged")
        measured = ""
        while measured != run.tree:  # a repair may cost the gain
            found = await _compare(run, measure, before, measured := run.tree)
            entry = replace(entry, value=median(found.new), against=median(found.old), readings=found.new)
            if not found.is_gain:
                raise _Undone("no_gain")
            async with _refusable(run):
                await verify(run)
        if "reviewer" in run.team.roster.agents:
            await _vouch(run, "review", "reviewer", measure, entry)
    except _Undone as undone:
        entry = replace(entry, standing=undone.standing, why=run.log.mask.text(text.shorten(undone.why, 600)))
        entry = replace(entry, files=_files(run, before))
        del run.log.remarks[remarks:]
        _undo(run)
    else:
        entry = replace(entry, files=_files(run, before))
        state.open, state.message, run.team.state.owed = None, run.log.mask.text(report.commit_message), []
        if before == run.work.start.tree:
            measure.record_gain(found)
    if entry.standing == state.ledger[-1].standing == "unchanged":  # it has run out of ideas
        state.last = entry.number
    _enter(run, measure, entry)
    if entry.standing == "kept" and "reviewer" not in run.team.roster.agents:
        run.log.remark(
            "unreviewed", "The roster has no `reviewer`, so nobody has judged how the gain is made."
        )


@asynccontextmanager
async def _refusable(run: Run) -> AsyncIterator[None]:
    try:
        yield
    except RunEnded as ending:
        has_given_up = ending.outcome == "failed" and run.log.kind == "agent"
        if not (has_given_up or ending.outcome in _REFUSALS):
            raise
        raise _Undone("refused", ending.reason) from None


async def _try(run: Run, stage: str, agent: str, measure: Measure, before: str) -> Try:
    if run.log.skips(stage):
        raise _Undone("unchanged")
    state = run.progress.steps.rounds
    number, unit = state.played + 1, state.unit or ""

    def kept(_: Try) -> list[str]:
        return [f"{path} is part of the measure. Put it back" for path in measure.altered(before, run.tree)]

    job = Prompt(
        "improve/try",
        objective=measure.objective,
        number=number,
        last=state.last,
        best=figure(next(each for each in reversed(state.ledger) if each.is_kept).value, unit),
        earlier=[
            f"{line(each, unit)} (changed: {text.listing(each.files) or 'nothing'})"
            for each in state.ledger[1:]
        ],
        locked=measure.locked,
        duties=roles.duties(run, tested=False),
    )
    phase, description = f"{stage}_{number}", f"Try an idea, round {number} of {state.last}"
    return await ask(run.team, phase, agent, Try, description, job, gates={"measureKept": kept})


async def _compare(run: Run, measure: Measure, before: str, after: str) -> Comparison:
    if altered := measure.altered(before, after):
        raise _Undone("refused", f"A repair changed the measure itself, in {text.listing(altered)}.")
    async with run.log.phase(run.log.next_name("measure", bare=True), "Measure with and without the try"):
        try:
            return await measure.compare(before, after)
        except Unreadable as fault:
            why = text.sentence(f"the measure {fault}")
    raise _Undone("unmeasured", why)


async def _vouch(run: Run, stage: str, agent: str, measure: Measure, entry: Round) -> None:
    """Code cannot tell a faster program from one that recognises its benchmark."""
    if run.log.skips(stage):
        return
    job = Prompt(
        "improve/review",
        objective=measure.objective,
        old=figure(entry.against),
        new=figure(entry.value),
        idea=entry.idea,
        files=_files(run, _before(run)),
        change=facts.change(run.work),
    )
    phase = run.log.next_name(stage)
    verdict = await ask_reviewer(run.team, phase, "Judge whether the gain is real", job, agent=agent)
    if not verdict.accepts:
        raise _Undone("refused", text.sentence(f"the reviewer objects: {text.listing(verdict.objections)}"))


def _files(run: Run, before: str) -> list[str]:
    return [run.work.repo.in_project(path) for path in run.work.trees.changes(before, run.tree)][:50]


def _before(run: Run) -> str:
    """The files without the open round's try, but with all that the user has changed since it began."""
    opened, work = run.progress.steps.rounds.open, run.work
    assert opened
    edits = mailbox.read_edits(run.log.folder)[opened.edits : run.state.edits_taken]
    edited = hand_edits.applied(work.repo, opened.tree, edits)
    return carry(work.trees, opened.start, edited, work.start.tree).tree


def _undo(run: Run) -> None:
    """With all that the gates remember of the try, which would otherwise count against the next."""
    state, record = run.progress.steps.rounds, run.verifier.record
    assert state.open
    run.work.move_to(_before(run))
    record.decisions, record.answers, record.unsteady = state.open.decisions, {}, Unsteady()
    run.work.state.stranded, state.open = state.open.stranded, None


def _enter(run: Run, measure: Measure, entry: Round) -> None:
    state, objective = run.progress.steps.rounds, measure.objective
    state.ledger.append(entry)
    run.log.emit(
        events.RoundEnd(
            name="improve",
            command=objective.command,
            better=objective.better,
            unit=state.unit or "",
            round=entry,
            note=line(entry, state.unit or ""),
        )
    )
    run.save()
