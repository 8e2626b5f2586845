"""What of a run may leave this machine, and how the work that comes back fits in again.

No history travels, since it holds the probes of finished tasks. A worker gets the snapshot as one commit,
without the files that are withheld, and each tree that it returns gets those back.
"""

import glob
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from runtime.base.globs import Globs, is_within
from runtime.base.secret_files import is_secret_file
from runtime.base.secrets import is_env_file
from runtime.cluster import objects
from runtime.cluster.folders import Folder, is_output
from runtime.cluster.messages import File, Order, Report
from runtime.config import templates
from runtime.git.trees import Entry
from runtime.project import OWN_WORKFLOWS, ROSTER
from runtime.run.run import Run
from runtime.run.state import Progress, RunState
from runtime.verify.gates.commit_hooks import RETIRES
from runtime.verify.gates.proof import retired
from runtime.workspace.work import WorkState

T = TypeVar("T")

_SEQUENCER, _ITS_PHASE = "sequencer", "probes"


class Customs:
    def __init__(self, run: Run) -> None:
        self._run, self._repo, self._trees = run, run.work.repo, run.work.trees
        self._named = Globs(run.team.settings.cluster.send)
        self._own = {path for path, change in run.work.changes().items() if not change.old}
        self._withheld = self._private_in(run.tree)
        self._at_home: dict[str, str] = {}  # by the id that a tree or commit has on the worker

    @property
    def secrets_withheld(self) -> list[str]:
        """Of the snapshot."""
        return [path for path in self._withheld if not is_within(path, {self._repo.probes})]

    def order(self, had: list[str]) -> Order:
        """For a worker that has those trees."""
        run, git, start = self._run, self._trees.git, self._run.work.start
        state = json.dumps(self._state_to_send().model_dump(), default=sorted)
        stripped = {
            tree: self._trees.edit(tree, dict.fromkeys(self._private_in(tree)))
            for tree in objects.trees_among(git, objects.ids_in(state))
        }
        trailers = "".join(f"\n{RETIRES}: {task:02}" for task in sorted(retired(self._repo, start.head)))
        commit = self._trees.commit(stripped[start.tree], None, f"The project as this run has it\n{trailers}")
        abroad = stripped | ({start.head: commit} if start.head else {})
        self._at_home = {abroad[each]: each for each in (*abroad, start.tree, run.tree)}
        return Order(
            pack=objects.pack(git, [commit, *stripped.values()], objects.trees_among(git, had)),
            commit=commit,
            prefix=str(self._repo.prefix),
            state=objects.renamed(state, abroad),
            phases=run.log.phases,
            is_resumed=run.team.shared.resumed,
            ignored=list(self._ignored_files(stripped[start.tree])),
            session=Folder(run.log.folder, _is_for_agents).changes(),
        )

    def take_trees(self, report: Report) -> None:
        objects.unpack(self._trees.git, report.pack)
        for tree in report.trees:
            self._at_home[tree] = self._trees.edit(tree, self._withheld)
            if self._withheld and (unseen := self._trees.entries(tree, *self._withheld)):
                names = self._repo.listing(unseen)
                self._run.log.remark(
                    "cluster", f"The worker did not get your {names}, so its own was dropped."
                )

    def at_home(self, json_text: str) -> str:
        return objects.renamed(json_text, self._at_home)

    def take_state(self, sent: str) -> None:
        """As far as the worker has come. The run's parts hold these objects, so they change in place."""
        theirs, ours = RunState.model_validate(json.loads(self.at_home(sent))), self._run.state
        mask, team = self._run.log.mask, theirs.team
        _leave_machine(theirs)
        team.finished = mask(team.finished) | _only(ours.team.finished, _ITS_PHASE)
        team.sessions |= _only(ours.team.sessions, _SEQUENCER)
        theirs.verdicts.last_failure = mask(theirs.verdicts.last_failure)
        _assign(ours.team, team)
        _assign(ours.verdicts, theirs.verdicts, "required", "passed")
        ours.work.tree, ours.work.stranded = theirs.work.tree, theirs.work.stranded
        self._run.work.name_commit(theirs.work.message)
        ours.steps, ours.branches = theirs.steps, theirs.branches
        ours.findings, ours.asking = theirs.findings, theirs.asking
        self._run.save()

    def _state_to_send(self) -> RunState:
        state = self._run.state.model_copy(deep=True)
        _leave_machine(state)
        team, work, state.verdicts.passed = state.team, state.work, {}
        team.finished |= {name: {} for name in _only(team.finished, _ITS_PHASE)}
        team.sessions.pop(_SEQUENCER, None)
        team.touched.pop(_SEQUENCER, None)
        return RunState(
            spec=state.spec.model_copy(update={"target": "home", "pull": None}),
            work=WorkState(start=work.start, tree=work.tree, message=work.message, stranded=work.stranded),
            team=team,
            verdicts=state.verdicts,
            steps=state.steps,
            branches=state.branches,
        )

    def _private_in(self, tree: str) -> dict[str, Entry]:
        found = self._trees.pick(tree, _is_secret).items()
        secrets = {path: entry for path, entry in found if not (path in self._own or self._is_named(path))}
        is_inside = not self._repo.probes.startswith("../")
        return secrets | (self._trees.entries(tree, self._repo.probes) if is_inside else {})

    def _is_named(self, path: str) -> bool:
        return self._repo.in_project(path) in self._named

    def _ignored_files(self, snapshot: str) -> Iterator[File]:
        """Those that the roster names, and imp's own settings where git ignores them."""
        repo, settings = self._repo, self._run.team.settings
        prompts = [path for each in settings.agents for _, path in each.prompt_engineering if path]
        patterns = (*settings.cluster.send, ROSTER, OWN_WORKFLOWS, templates.OWN, *prompts)
        found = {repo.path_of(file) for each in patterns for file in _files(repo.project.root, each)}
        never = {repo.probes, *repo.own_paths, ".git", ".."}
        paths = [
            path
            for path in sorted(found)
            if not is_within(path, never)
            if self._is_named(path) or not _is_secret(path)
        ]
        held = self._trees.entries(snapshot) if paths else {}
        for path in (path for path in paths if path not in held):
            file = repo.top / path
            yield File(path=path, content=file.read_bytes(), is_program=os.access(file, os.X_OK))


def _is_secret(path: str) -> bool:
    return is_secret_file(path) or is_env_file(path)


def _is_for_agents(path: str) -> bool:
    """Notes, documents and transcripts. The sequencer's and the checks' logs may show a probe."""
    top, name = path.partition("/")[0], path.rpartition("/")[2]
    if not is_output(path) or top == _SEQUENCER or name.startswith(_SEQUENCER):
        return False
    is_note = top == "context_handoff" and not path.startswith("context_handoff/quality/")
    return is_note or top == "documents" or name == "raw_output.jsonl"


def _files(root: Path, pattern: str) -> Iterator[Path]:
    literal = pattern.strip("/").replace("[", "[[]")
    for name in glob.iglob(literal, root_dir=root, recursive=True, include_hidden=True):
        place = Path(os.path.normpath(root / name))
        yield from filter(Path.is_file, [place, *place.rglob("*")])


def _leave_machine(progress: Progress) -> None:
    """An engine's session stays where it began, so the next agent starts from its transcript."""
    progress.team.writing, progress.team.failed_engines = None, set()
    for session in progress.team.sessions.values():
        session.folder, session.session = "", None
    for branch in progress.branches.values():
        _leave_machine(branch)


def _only(entries: dict[str, T], key: str) -> dict[str, T]:
    return {key: entries[key]} if key in entries else {}


def _assign(ours: BaseModel, theirs: BaseModel, *kept: str) -> None:
    for name, value in theirs:
        if name not in kept:
            setattr(ours, name, value)
