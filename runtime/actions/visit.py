"""Working on a run's files by hand: in a shell, in the editor, or in the agent's own program."""

import asyncio
import os
import shutil
import signal
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from runtime.actions import control
from runtime.actions.launch import launch
from runtime.agents import relay
from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.files import private_dir
from runtime.base.globs import is_within
from runtime.base.locks import Lock
from runtime.base.processes.executor import Executor
from runtime.base.processes.sandbox import Rule
from runtime.base.secrets import Masker
from runtime.base.waiting import wait_for
from runtime.config.commands import check_commands
from runtime.config.roster.llm import apply_llm
from runtime.config.roster.load import load_roster
from runtime.config.roster.models import RosterFile
from runtime.config.settings import project_settings
from runtime.engines import billing
from runtime.engines.catalog import HISTORIES, install_hint, locate
from runtime.engines.events import EngineChoice, EngineName
from runtime.engines.state import sandbox_rules
from runtime.git.command import GitError
from runtime.git.repo import Repo
from runtime.plan.editor import editor_command
from runtime.project import Project
from runtime.run import hand_edits
from runtime.run.review import Marks
from runtime.run.state import RunState
from runtime.trace import events, mailbox, queries
from runtime.trace.race import refuse_race
from runtime.trace.reader import read
from runtime.trace.writer import emit_once
from runtime.workflows.launch.resume import NothingNew, prepare_resume
from runtime.workspace import isolation
from runtime.workspace.carried import snapshot
from runtime.workspace.environment import environment
from runtime.workspace.pool import Slot, take_slot
from runtime.workspace.private import PrivateWorkspace, rescue_file

MOST_OPENED = 20  # files that the editor is given
_LOCK_SECONDS = 3  # a run that has just ended may not have let go yet


class Left(NamedTuple):
    code: int  # of the user's program
    said: str  # what becomes of their changes; empty if there are none


@dataclass
class Copy:
    """The run's files as they are now, in a workspace that no agent uses."""

    state: RunState
    workspace: PrivateWorkspace
    tree: str
    settings: RosterFile
    said: str = ""

    def as_user(self) -> Executor:
        """Outside the sandbox, with the run's ports and the workspace's own tools."""
        space, confined = self.workspace, self.workspace.executor().env
        space.stop_sharing()
        ports = {name: confined[name] for name in ("IMP_PORT", "IMP_PORT_RANGE")}
        return Executor(space.root, environment(space.repo.top, space.top, space.root) | ports)


@contextmanager
def outliving() -> Iterator[None]:
    """For the main thread, around a visit. Ctrl+C is meant for the user's program alone."""
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def shell(project: Project, run_id: str, command: Sequence[str] = ()) -> Left:
    with _editing(project, run_id) as copy:
        code = copy.as_user().attach(command or [os.environ.get("SHELL") or "/bin/sh"])
    return Left(code, copy.said)


def edit(project: Project, run_id: str) -> Left:
    """The editor gets the files that the run has changed, or else the folder."""
    with _editing(project, run_id) as copy:
        repo, start = copy.workspace.repo, copy.state.work.start
        changes = repo.trees.changes(start.tree if start else copy.tree, copy.tree)
        files = [f"./{repo.in_project(path)}" for path, change in changes.items() if change.new]
        code = copy.as_user().attach(editor_command(*files[:MOST_OPENED] or ["."]))
    return Left(code, copy.said)


def take_over(project: Project, run_id: str) -> Left:
    """Go on with the agent's session in its own program. A live run stops for that, and then resumes."""
    row = read(project.db, queries.run(run_id))
    run_id, was_live = row["fda_id"], row["status"] == "running"
    if row["status"] == "success":
        raise ImpError(f'The run {run_id} is over. `imp reply {run_id} "…"` goes on with its session.')
    _session_command(_state(project, run_id))  # refuse before anything is stopped
    if was_live:
        control.stop(project, run_id, now=True, reason="You took over.")
        if control.await_stopped(project, [run_id], 30):
            raise ImpError(f"The run {run_id} has not stopped yet. Try again once it has.")
    with _editing(project, run_id, by_agent=True) as copy:
        engine, argv, folder = _session_command(copy.state)
        own = private_dir(copy.workspace.repo.home / "runs" / run_id / "engines")
        executor = copy.workspace.executor(for_agent=True)
        executor = replace(
            executor, env=billing.environment(_paid_by(project, copy.state, engine), executor.env)
        )
        executor = executor.with_rules([Rule(own, "write"), *sandbox_rules(engine, executor.env)])
        if str(executor.seen_cwd) != folder:
            raise ImpError(
                "Another run has the workspace that this session belongs to. "
                f"Try again later, or go on with `imp resume {run_id}`."
            )
        code = executor.attach(argv)
    if was_live:
        with suppress(NothingNew):  # it had ended by itself meanwhile
            return Left(code, f"Handed back: the run {launch(prepare_resume(project, run_id))} goes on.")
    return Left(code, copy.said)


@contextmanager
def files_of(project: Project, run_id: str) -> Iterator[Copy]:
    refuse_race(row := read(project.db, queries.run(run_id)))
    run_id = row["fda_id"]
    repo, settings, state = Repo(project), project_settings(project), _state(project, run_id)
    assert state.work.start
    (_, tree), commands = first_and_last(repo, run_id), check_commands(project, settings.checks)
    confined = asyncio.run(isolation.choose(repo, settings, commands.values()))
    slot = asyncio.run(take_slot(repo.home, state.work.slot))
    with ExitStack() as on_close:
        on_close.callback(slot.release)
        workspace = PrivateWorkspace(repo, slot, confined)
        also = settings.checks.copy_ignored
        _, carried = snapshot(repo, in_place=False, has_setup="setup" in commands, also=also)
        workspace.fill(state.work.start, tree, carried)
        yield Copy(state, workspace, tree, settings)


def first_and_last(repo: Repo, run_id: str) -> tuple[str, str]:
    """The tree that the run stands on, and its files as they are now."""
    state, edits = _state(repo.project, run_id), hand_edits.collect(repo, run_id)
    assert state.work.start
    if not (repo.trees.has(tree := _latest(repo, state)) and repo.trees.has(state.work.start.tree)):
        raise ImpError(f"The files of the run {run_id} are gone: `imp gc` has freed them.")
    return state.work.start.tree, hand_edits.applied(repo, tree, edits[state.edits_taken :])


def replace_files(repo: Repo, run_id: str, before: str, after: str) -> str:
    """As if by hand, so that the verifier judges it. Says how to go on."""
    mailbox.add_edit(repo.project.sessions / run_id, mailbox.HandEdit(before, after))
    return _hand_in(repo, run_id, by_agent=False)


@contextmanager
def _editing(project: Project, run_id: str, by_agent: bool = False) -> Iterator[Copy]:
    run_id = read(project.db, queries.run(run_id))["fda_id"]
    repo = Repo(project)
    lock = hand_edits.visit_lock(repo, run_id)
    try:
        asyncio.run(wait_for(lock.wait(), _LOCK_SECONDS))
    except TimeoutError:
        raise ImpError(
            f"The run {run_id} is landing, or you have its files open elsewhere. Try again after that."
        ) from None
    try:
        with files_of(project, run_id) as copy:
            copy.workspace.agent_began(hand_edits.owner(run_id, copy.tree, by_agent))
            try:
                yield copy
            finally:
                copy.said = _keep(repo, copy, by_agent)
    finally:
        lock.release()


def _keep(repo: Repo, copy: Copy, by_agent: bool) -> str:
    run_id, workspace, said = copy.state.spec.id, copy.workspace, []
    folder, after = repo.project.sessions / run_id, workspace.checkpoint()
    if changes := repo.trees.changes(copy.tree, after):
        mailbox.add_edit(folder, mailbox.HandEdit(copy.tree, after, by_agent))
        names = repo.listing(changes)
        note = events.Note(name="hand_edit", note=f"You changed {names}.")
        emit_once(repo.project.db, folder, Masker(repo.project.root), note)
        said.append(f"Your changes to {names} are kept. {_hand_in(repo, run_id, by_agent)}")
    if stranded := [path for path in workspace.stranded() if (workspace.top / path).is_file()]:
        kept = Path(tempfile.mkdtemp(prefix="ignored-", dir=repo.home / "runs" / run_id))
        for path in stranded:
            shutil.copy2(workspace.top / path, private_dir((kept / path).parent))
        said.append(f"No commit can hold {repo.listing(stranded)}. A copy is in {kept}.")
    workspace.agent_began(hand_edits.owner(run_id, after, by_agent))  # an editor with a window may save later
    return " ".join(said)


def _hand_in(repo: Repo, run_id: str, by_agent: bool) -> str:
    """A run that has ended takes them at once, so that its diff shows them."""
    lock, folder = Lock(repo.home / "runs" / run_id / "lock"), repo.project.sessions / run_id
    is_idle = lock.take()
    try:
        row, state = read(repo.project.db, queries.run(run_id)), _state(repo.project, run_id)
        if row["status"] == "running":
            return "The run verifies them before it lands."
        if row["status"] == "success" or state.landing.commit:
            return f'`imp reply {run_id} "…"` starts a follow-up that has them.'
        marks = Marks.load(folder)
        has_drops = marks.drops and marks.are_of(state.work.tree)  # they hold only for that very tree
        if is_idle and not (state.team.writing or has_drops):
            hand_edits.take(repo, state, mailbox.read_edits(folder))
            state.save(folder, state.spec.brief.text)
        verb = "land" if row["waiting_branch"] and not by_agent else "resume"  # which has the reviewer
        return f"`imp {verb} {run_id}` verifies them with the rest."
    finally:
        lock.release()


def _state(project: Project, run_id: str) -> RunState:
    state = RunState.load(project.sessions / run_id)
    if read(project.db, queries.run(run_id))["outcome"] == "discarded":
        raise ImpError(f"The run {run_id} was discarded. Start a new one.")
    if not (state and state.work.start):
        raise ImpError(f"The run {run_id} has no files of its own{' yet' * bool(state)}.")
    if state.spec.in_place:
        raise ImpError(f"The run {run_id} works in your checkout, so its files are in {project.root}.")
    return state


def _latest(repo: Repo, state: RunState) -> str:
    """With what an agent has written since the last checkpoint."""
    run_id, slot = state.spec.id, Slot(repo.home, state.work.slot or 1)
    if state.team.writing and slot.load().unsaved_by == run_id:
        with suppress(OSError, GitError), tempfile.TemporaryDirectory(dir=repo.home) as scratch:
            top = next(path for path in slot.place.glob("tree/*/") if not path.is_symlink())
            index = repo.index(top, Path(shutil.copy2(slot.folder / "index", scratch)))
            given = {*slot.contents.carried, *slot.contents.made}
            tree = index.capture(lambda path: not (path.endswith("/") or is_within(path, given)))
            if slot.load().unsaved_by == run_id:  # or the checks have the folder by now
                return tree
    rescued = rescue_file(repo.home, run_id)
    if state.team.writing and rescued.exists():
        return rescued.read_text()
    return _state(repo.project, run_id).work.tree


def _paid_by(project: Project, state: RunState, engine: EngineName) -> EngineChoice:
    """The roster's choice that had the session, so that a key beats the plan only where it did in the run."""
    used = {
        (name, session.target) for name, session in state.team.sessions.items() if session.engine == engine
    }
    agents = apply_llm(load_roster(project), state.spec.llm).agents.items()
    choices = (each for name, agent in agents for each in agent.chain if (name, relay.key(each)) in used)
    return next(choices, EngineChoice(engine))


def _session_command(state: RunState) -> tuple[EngineName, list[str], str]:
    """For the agent that was at work last: its engine, the command, and its session's folder."""
    team = state.team
    last = team.writing or team.author
    session = team.sessions.get(last.agent if last else "") or next(reversed(team.sessions.values()), None)
    if session and session.engine not in HISTORIES:
        known = text.listing(list(HISTORIES))
        raise ImpError(f"Only a session of {known} can be taken over, and this is one of {session.engine}.")
    if not (session and session.session):
        raise ImpError(f"No agent of the run {state.spec.id} has a session yet.")
    if not (program := locate(EngineChoice(session.engine), os.environ)):
        raise ImpError(f"{session.engine} was not found. {install_hint(session.engine)}")
    arguments = HISTORIES[session.engine].resume(Path(session.session), session.session)
    return session.engine, [program, *arguments], session.folder
