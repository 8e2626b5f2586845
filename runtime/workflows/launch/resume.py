"""Going on with a run that has ended: resume, verdict, land and discard."""

from collections.abc import Sequence

from runtime.base import clock, text
from runtime.base.errors import ImpError, UsageError
from runtime.base.files import remove, write_private
from runtime.base.secrets import Masker
from runtime.config.commands import check_commands
from runtime.config.roster.llm import apply_llm
from runtime.config.roster.load import load_roster
from runtime.git.repo import Repo
from runtime.landing import parking
from runtime.landing.pulls.remote import Remote
from runtime.landing.target import Parked
from runtime.project import Project
from runtime.run import hand_edits
from runtime.run.attempt import Attempt
from runtime.run.review import Marks, apply_drops
from runtime.run.state import RunState
from runtime.trace import events, mailbox, queries
from runtime.trace.race import race_of, refuse_race
from runtime.trace.reader import read
from runtime.trace.rows import RunRow, is_race
from runtime.trace.writer import Writer
from runtime.verify.verifier import GUARDED
from runtime.workflows.launch.pulls import with_request
from runtime.workflows.launch.start import check_can_run
from runtime.workspace.carried import snapshot

MOST_VERDICTS = 4
MOST_RECOVERIES = 8
MOST_MISSING = 20

# Outcomes that the same files would bring about again. The others are pauses, or trouble from outside.
_STUCK = {"verification_failed", "attempt_cap", "no_progress", "blocked_by_gate", "blocked"}


class NothingNew(ImpError):
    """A resume would end as the run did: it brings no answer, no verdict and no change."""


def unfinished(project: Project, run_id: str) -> tuple[RunRow, RunState]:
    row = read(project.db, queries.run(run_id))
    if row["status"] == "running":
        raise ImpError(f"The run {row['fda_id']} is still running. `imp stop {row['fda_id']}` stops it.")
    if row["status"] == "success":
        raise ImpError(f"The run {row['fda_id']} was accepted, so nothing of it is left to do.")
    if row["outcome"] == "discarded":
        raise ImpError(f"The run {row['fda_id']} was discarded. Start a new one.")
    state = RunState.load(project.sessions / row["fda_id"])
    if state is None:
        raise ImpError(
            f"The run {row['fda_id']} has no checkpoints: impactus made it, or its folder was deleted. "
            "Start a new one."
        )
    return row, state


def prepare_resume(
    project: Project,
    run_id: str,
    *,
    answer: str = "",
    llm: Sequence[str] = (),
    retry_unchanged: bool = False,
    rounds: int | None = None,
) -> Attempt:
    """`rounds` is how many more an `improve` run gets."""
    row, state = unfinished(project, run_id)
    if rounds is not None:
        if not state.spec.objective:
            raise UsageError("--rounds belongs to the `improve` workflow.")
        state.steps.rounds.last = state.steps.rounds.played + rounds
    if answer.strip() or llm:
        refuse_race(row)
    folder, repo, team, parked = (
        project.sessions / state.spec.id,
        Repo(project),
        state.team,
        state.landing.parked,
    )
    state.spec, state.asking = state.spec.model_copy(update={"llm": list(llm) or state.spec.llm}), {}
    check_can_run(project, state.spec, has_commit=bool(state.landing.commit))
    if parked and (parked.by_user or parking.tip(repo, parked.branch) not in (parked.sha, None)):
        raise ImpError(
            f"You have committed to {parked.branch}. `imp land {state.spec.id}` lands it as it is."
        )
    verdict = mailbox.read_verdict(folder)
    if row["outcome"] in _STUCK and not answer.strip():
        is_steered = len(mailbox.read_steering(folder)) > team.steered
        is_edited = len(hand_edits.collect(repo, state.spec.id)) > state.edits_tried
        has_drops = Marks.load(folder).are_due(state.work.tree)
        is_new = verdict or is_steered or is_edited or has_drops or rounds is not None
        if not (is_new or retry_unchanged) and _is_unchanged(repo, state):
            raise NothingNew(_why_not(row))
        state.recoveries += 1
        if state.recoveries > MOST_RECOVERIES:
            raise ImpError(
                f"The run has been resumed {MOST_RECOVERIES} times, the limit. Put what is left in a new run."
            )
    if answer.strip():
        question = f"Question: {row['outcome_reason']}\n" if row["outcome"] == "blocked" else ""
        team.answers.append(Masker(project.root).text(f"{question}Answer: {answer.strip()}"))
    apply_drops(state, folder)
    if verdict:
        team.owed += [*verdict.missing, *filter(None, [verdict.note])]
        team.finished = {name: done for name, done in team.finished.items() if name not in verdict.redo}
        _forget_decisions(state, verdict.redo)
        state.save(
            folder, state.spec.brief.text
        )  # before the verdict goes, so that a crash here loses nothing
        remove(mailbox.verdict_file(folder))
    remove(mailbox.stop_file(project, state.spec.id))
    state.attempts += 1
    return Attempt(root=project.root, state=state)


def give_verdict(
    project: Project, run_id: str, missing: Sequence[str], redo: Sequence[str], note: str = ""
) -> mailbox.Verdict:
    row, state = unfinished(project, run_id)
    refuse_race(row)
    folder, mask = project.sessions / state.spec.id, Masker(project.root)
    if len(missing) > MOST_MISSING:
        raise UsageError(f"A verdict takes at most {MOST_MISSING} missing items. Put the rest in a new run.")
    if unknown := [name for name in redo if name not in state.team.finished]:
        known = ", ".join(state.team.finished) or "none"
        raise ImpError(
            f"{text.listing(unknown)} is not a finished agent phase of this run. Those are: {known}."
        )
    history = mailbox.read_history(folder)
    if len(history) >= MOST_VERDICTS:
        raise ImpError(f"The run has had {MOST_VERDICTS} verdicts, the limit. Put what is left in a new run.")
    verdict = mailbox.read_verdict(folder) or mailbox.Verdict(fda_id=state.spec.id, outcome=row["outcome"])
    verdict.missing += mask(list(missing))
    verdict.redo += [name for name in redo if name not in verdict.redo]
    verdict.note, verdict.at = mask(note) or verdict.note, clock.stamp()
    write_private(mailbox.verdict_file(folder), verdict.model_dump_json(indent=2))
    mailbox.write_history(folder, [*history, verdict.model_dump(include={"at", "missing", "redo"})])
    return verdict


def prepare_land(project: Project, run_id: str, pr: bool | None = None) -> Attempt:
    """Only for a user who asks: it is their consent to what the run has said that it waits for.

    `pr` says whether it goes to a pull request, if not as the run was first told.
    """
    row, state = unfinished(project, run_id)
    if is_race(row) and (best := read(project.db, race_of(run_id)).best):
        return prepare_land(project, best.id, pr)
    repo = Repo(project)
    if not (state.landing.parked or state.landing.is_accepted or state.landing.commit):
        raise ImpError(
            f"The run {state.spec.id} has no accepted work waiting. `imp resume {state.spec.id}` goes on "
            "with it."
        )
    check_can_run(project, state.spec, needs_agents=False, has_commit=bool(state.landing.commit))
    if pr is not None and not state.landing.commit:
        local = state.spec.model_copy(update={"target": "checkout", "pull": None})
        state.spec = with_request(project, state.spec, is_late=not state.spec.remote_start) if pr else local
    marks = Marks.load(folder := project.sessions / state.spec.id)
    has_drops = marks.drops and marks.are_of(state.work.tree)
    if parked := state.landing.parked:
        _take_parked(repo, state, parked)
        if has_drops and not state.landing.commit and not marks.are_of(state.work.tree):
            raise ImpError(
                f"{parked.branch} holds other work than you dropped parts of. Take the drops back first: "
                f"`imp review {state.spec.id}` lists them."
            )
    if not state.landing.commit:
        apply_drops(state, folder)
    remove(mailbox.stop_file(project, state.spec.id))
    state.spec, state.team.writing = state.spec.model_copy(update={"in_place": False}), None
    state.attempts += 1
    return Attempt(root=project.root, state=state, land_only=True)


def _take_parked(repo: Repo, state: RunState, parked: Parked) -> None:
    if repo.branch() == parked.branch:
        raise ImpError(f"You are on {parked.branch} itself. Switch to the branch that should get the work.")
    tip = parking.tip(repo, parked.branch) or parked.sha
    if (
        not state.spec.pull and repo.contains(tip) and not (parked.withheld and repo.trees.has(parked.tree))
    ):  # merged by hand
        state.landing.commit = tip
    else:
        parked.start, parked.tree = parking.change_of(repo, parked)
        parked.by_user |= tip != parked.sha
    state.work.start, state.work.tree, parked.sha = parked.start, parked.tree, tip
    state.verdicts.required, state.verdicts.consent = set(parked.gates), parked.asks
    # The user's secrets and ignored files may have changed, which no tree shows.
    for passed in state.verdicts.passed.values():
        for gate in GUARDED:
            passed.pop(gate, None)


def discard(project: Project, run_id: str) -> str:
    """Returns a sentence that says what was dropped."""
    row, state = unfinished(project, run_id)
    repo, sentence = Repo(project), f"Discarded the {'race' if is_race(row) else 'run'} {state.spec.id}."
    for entrant in read(project.db, race_of(run_id)).entrants if is_race(row) else ():
        sentence += f" {discard(project, entrant.id)}" if entrant.is_open else ""
    if state.landing.parked and (tip := parking.tip(repo, branch := state.landing.parked.branch)):
        if (
            tip != state.landing.parked.sha
            or state.landing.parked.by_user
            or parking.is_checked_out(repo, branch)
        ):
            raise ImpError(f"You are on {branch} or have committed to it. Delete that branch yourself first.")
        parking.drop(repo, branch, tip)
        sentence += f" Deleted the branch {branch} (was {tip[:12]})."
    if state.spec.in_place:
        sentence += " Its changes in the checkout were left as they are."
    remove(repo.home / "runs" / state.spec.id / "engines")
    trace = Writer(project.db, project.sessions / state.spec.id, Masker(project.root))
    trace.emit(events.Discarded(name="discard", note=sentence))
    trace.emit(events.RunEnd(name="discarded", outcome="discarded", reason=sentence, accepted=False))
    trace.close()
    return sentence


def _forget_decisions(state: RunState, phases: Sequence[str]) -> None:
    """A review that is to be redone must not stand."""
    decisions = state.verdicts.decisions
    state.verdicts.decisions = {gate: each for gate, each in decisions.items() if each.phase not in phases}


def _is_unchanged(repo: Repo, state: RunState) -> bool:
    roster = apply_llm(load_roster(repo.project), state.spec.llm)
    checks = roster.settings.checks
    has_setup = "setup" in check_commands(repo.project, checks)
    now, ignored = snapshot(repo, in_place=state.spec.in_place, has_setup=has_setup, also=checks.copy_ignored)
    if pull := state.spec.remote_start:
        now = Remote(repo, roster.settings.forge).start(pull)
    then = state.work.tree if state.spec.in_place else state.work.start and state.work.start.tree
    return (now.tree, ignored.digest(repo.top), roster.digest()) == (
        then,
        state.work.ignored_digest,
        state.roster_digest,
    )


def _why_not(row: RunRow) -> str:
    run_id = row["fda_id"]
    if row["outcome"] == "blocked":
        return f'The run asks: {row["outcome_reason"]}\nReply with `imp resume {run_id} --answer "…"`.'
    return (
        "The project is unchanged since this run failed, so it would fail the same way. Mend something, "
        f'say what is wrong with `imp verdict {run_id} --missing "…"`, or add --retry-unchanged.'
    )
