"""Going on with a run that has ended: resume, verdict, land and discard."""

from collections.abc import Sequence
from dataclasses import replace

from runtime.agents import mailbox
from runtime.base import clock, text
from runtime.base.errors import ImpError, UsageError
from runtime.base.files import remove, write_private
from runtime.base.secrets import Masker
from runtime.config.roster.llm import apply_llm
from runtime.config.roster.load import load_roster
from runtime.config.settings import check_commands
from runtime.git.repo import Repo
from runtime.landing import parking
from runtime.project import Project
from runtime.run import setup
from runtime.run.attempt import Attempt
from runtime.run.state import RunState
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.rows import RunRow
from runtime.trace.writer import Writer
from runtime.workflows.launch.start import check_can_run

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
    project: Project, run_id: str, *, answer: str = "", llm: Sequence[str] = (), retry_unchanged: bool = False
) -> Attempt:
    row, state = unfinished(project, run_id)
    folder, repo = project.sessions / state.id, Repo(project)
    state.llm, state.asking = list(llm) or state.llm, {}
    check_can_run(project, state)
    if state.parked and (
        state.parked.by_user or parking.tip(repo, state.parked.branch) not in (state.parked.sha, None)
    ):
        raise ImpError(
            f"You have committed to {state.parked.branch}. `imp land {state.id}` lands it as it is."
        )
    verdict = mailbox.read_verdict(folder)
    if row["outcome"] in _STUCK and not answer.strip():
        is_steered = len(mailbox.read_steering(folder)) > state.steered
        if not (verdict or is_steered or retry_unchanged) and _is_unchanged(repo, state):
            raise NothingNew(_why_not(row))
        state.recoveries += 1
        if state.recoveries > MOST_RECOVERIES:
            raise ImpError(
                f"The run has been resumed {MOST_RECOVERIES} times, the limit. Put what is left in a new run."
            )
    if answer.strip():
        question = f"Question: {row['outcome_reason']}\n" if row["outcome"] == "blocked" else ""
        state.answers.append(Masker(project.root).text(f"{question}Answer: {answer.strip()}"))
    if verdict:
        state.owed += [*verdict.missing, *filter(None, [verdict.note])]
        state.finished = {name: done for name, done in state.finished.items() if name not in verdict.redo}
        state.approved = (
            set() if any(name.startswith("test_review") for name in verdict.redo) else state.approved
        )
        state.save(folder, state.request)  # before the verdict goes, so that a crash here loses nothing
        remove(mailbox.verdict_file(folder))
    remove(mailbox.stop_file(project, state.id))
    state.attempts += 1
    return Attempt(root=project.root, state=state)


def give_verdict(
    project: Project, run_id: str, missing: Sequence[str], redo: Sequence[str], note: str = ""
) -> mailbox.Verdict:
    row, state = unfinished(project, run_id)
    folder, mask = project.sessions / state.id, Masker(project.root)
    if len(missing) > MOST_MISSING:
        raise UsageError(f"A verdict takes at most {MOST_MISSING} missing items. Put the rest in a new run.")
    if unknown := [name for name in redo if name not in state.finished]:
        known = ", ".join(state.finished) or "none"
        raise ImpError(
            f"{text.listing(unknown)} is not a finished agent phase of this run. Those are: {known}."
        )
    history = mailbox.read_history(folder)
    if len(history) >= MOST_VERDICTS:
        raise ImpError(f"The run has had {MOST_VERDICTS} verdicts, the limit. Put what is left in a new run.")
    verdict = mailbox.read_verdict(folder) or mailbox.Verdict(fda_id=state.id, outcome=row["outcome"])
    verdict.missing += mask(list(missing))
    verdict.redo += [name for name in redo if name not in verdict.redo]
    verdict.note, verdict.at = mask(note) or verdict.note, clock.stamp()
    write_private(mailbox.verdict_file(folder), verdict.model_dump_json(indent=2))
    mailbox.write_history(folder, [*history, verdict.model_dump(include={"at", "missing", "redo"})])
    return verdict


def prepare_land(project: Project, run_id: str) -> Attempt:
    _, state = unfinished(project, run_id)
    repo = Repo(project)
    if not state.parked:
        raise ImpError(
            f"The run {state.id} has no accepted work waiting. `imp resume {state.id}` goes on with it."
        )
    check_can_run(project, state, needs_agents=False)
    parked = state.parked
    if repo.branch() == parked.branch:
        raise ImpError(f"You are on {parked.branch} itself. Switch to the branch that should get the work.")
    tip = parking.tip(repo, parked.branch) or parked.sha
    if repo.contains(tip):  # merged by hand
        state.commit = tip
    elif tip != parked.sha or not repo.trees.has(parked.tree):
        # The user has worked on the branch, or the checkpoints are gone: what the branch adds is the change.
        base = repo.git.maybe("merge-base", "HEAD", tip)
        parked.start = replace(parked.start, head=base, tree=repo.trees.of(base))
        parked.tree, parked.by_user = repo.trees.of(tip), tip != parked.sha
    state.start, state.tree, state.tested, parked.sha = parked.start, parked.tree, parked.tested, tip
    remove(mailbox.stop_file(project, state.id))
    state.attempts, state.in_place, state.writing = state.attempts + 1, False, None
    return Attempt(root=project.root, state=state, land_only=True)


def discard(project: Project, run_id: str) -> str:
    """Returns a sentence that says what was dropped."""
    _, state = unfinished(project, run_id)
    repo, sentence = Repo(project), f"Discarded the run {state.id}."
    if state.parked and (tip := parking.tip(repo, branch := state.parked.branch)):
        if tip != state.parked.sha or state.parked.by_user or parking.is_checked_out(repo, branch):
            raise ImpError(f"You are on {branch} or have committed to it. Delete that branch yourself first.")
        parking.drop(repo, branch, tip)
        sentence += f" Deleted the branch {branch} (was {tip[:12]})."
    if state.in_place:
        sentence += " Its changes in the checkout were left as they are."
    remove(repo.home / "runs" / state.id / "engines")
    trace = Writer(project.db, project.sessions / state.id, Masker(project.root))
    trace.emit("discarded", "discard", note=sentence)
    trace.emit("run_end", "discarded", outcome="discarded", reason=sentence, accepted=False)
    trace.close()
    return sentence


def _is_unchanged(repo: Repo, state: RunState) -> bool:
    roster = apply_llm(load_roster(repo.project), state.llm)
    checks = roster.settings.checks
    has_setup = "setup" in check_commands(repo.project, checks)
    now, ignored = setup.snapshot(
        repo, in_place=state.in_place, has_setup=has_setup, also=checks.copy_ignored
    )
    then = state.tree if state.in_place else state.start and state.start.tree
    return (now.tree, ignored.digest(repo.top), roster.digest()) == (
        then,
        state.ignored_digest,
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
