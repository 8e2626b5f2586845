"""What of a run may leave this machine, and how the work that comes back fits in again.

No history travels, since it holds the probes of finished tasks. A worker gets the snapshot as one commit,
without the files that are withheld and with imp's settings as they are here. Each tree that it returns gets
the snapshot's own files back.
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
from runtime.run.hand_edits import redo_prompt
from runtime.run.run import Run
from runtime.run.state import Progress, RunState
from runtime.verify.gates.commit_hooks import RETIRES
from runtime.verify.gates.proof import retired
from runtime.workspace.state import WorkState

T = TypeVar("T")

_SEQUENCER, _ITS_PHASE = "sequencer", "probes"
_USUAL_PROBES = "/imp/data/holdout/"


class Customs:
    def __init__(self, run: Run) -> None:
        self._run, self._repo, self._trees = run, run.work.repo, run.work.trees
        self._named = Globs(run.team.settings.cluster.send)
        self._own = {path for path, change in run.work.changes().items() if not change.old}
        self._withheld = self._private_in(run.tree)
        self._settings = self._newer_settings()
        self._put_back = self._withheld | {
            path: entry for path in self._settings if (entry := self._trees.entry(run.tree, path))
        }
        self._sent = self._latest = ""  # the worker's snapshot and checkpoint
        self._at_home: dict[str, str] = {}  # by the id that a tree or commit has on the worker

    @property
    def secrets_withheld(self) -> list[str]:
        """Of the snapshot."""
        return [path for path in self._withheld if not self._is_probe(path)]

    def order(self, had: list[str]) -> Order:
        """For a worker that has those trees."""
        run, git, start = self._run, self._trees.git, self._run.work.start
        state = json.dumps(self._state_to_send().model_dump(), default=sorted)
        stripped = {
            tree: self._trees.edit(tree, {**dict.fromkeys(self._private_in(tree)), **self._settings})
            for tree in objects.trees_among(git, objects.ids_in(state))
        }
        trailers = "".join(f"\n{RETIRES}: {task:02}" for task in sorted(retired(self._repo, start.head)))
        commit = self._trees.commit(stripped[start.tree], None, f"The project as this run has it\n{trailers}")
        abroad = stripped | ({start.head: commit} if start.head else {})
        self._at_home = {abroad[each]: each for each in (*abroad, start.tree, run.tree)}
        self._sent = self._latest = stripped[start.tree]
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
            self._at_home[tree] = self._trees.edit(tree, self._put_back)

    def hand_back(self) -> None:
        """What the worker wrote in place of a file that it did not have is left for the builder to redo."""
        changed = self._trees.changes(self._sent, self._latest).keys() & self._put_back.keys()
        if paths := sorted(path for path in changed if not self._is_probe(path)):
            redo = (
                f"The worker did not have your {self._repo.listing(paths)}; the builder will redo its part."
            )
            self._run.log.note("cluster", redo, warning=True)
            self._run.state.team.owed.append(redo_prompt(self._repo, self._sent, self._latest, paths))
            self._run.save()

    def at_home(self, json_text: str) -> str:
        return objects.renamed(json_text, self._at_home)

    def take_state(self, sent: str) -> None:
        """As far as the worker has come. The run's parts hold these objects, so they change in place."""
        theirs, ours = RunState.model_validate(json.loads(self.at_home(sent))), self._run.state
        mask, team = self._run.log.mask, theirs.team
        self._latest = json.loads(sent)["work"]["tree"]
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
        return secrets | self._trees.pick(tree, self._is_probe)

    def _is_probe(self, path: str) -> bool:
        """Also of another project in the same repository."""
        return is_within(path, {self._repo.probes}) or _USUAL_PROBES in f"/{path}"

    def _is_named(self, path: str) -> bool:
        return self._repo.in_project(path) in self._named

    def _newer_settings(self) -> dict[str, Entry]:
        """A run for a pull request starts from the remote's files, but goes by the checkout's settings."""
        run, found = self._run, dict[str, Entry]()
        for path in self._sendable(self._settings_patterns()) if run.spec.remote_start else ():
            if (old := self._trees.entry(run.work.start.tree, path)) and path not in run.work.changes():
                oid = self._trees.git("hash-object", "-w", "--", str(self._repo.top / path))
                found |= {path: Entry(old.mode, oid)} if old.is_file and oid != old.oid else {}
        return found

    def _settings_patterns(self) -> list[str]:
        prompts = (path for each in self._run.team.settings.agents for _, path in each.prompt_engineering)
        return [ROSTER, OWN_WORKFLOWS, templates.OWN, *filter(None, prompts)]

    def _sendable(self, patterns: list[str]) -> list[str]:
        repo = self._repo
        found = {repo.path_of(file) for each in patterns for file in _files(repo.project.root, each)}
        return [
            path
            for path in sorted(found)
            if not (is_within(path, {*repo.own_paths, ".."}) or ".git" in path.split("/"))
            if not self._is_probe(path) and (self._is_named(path) or not _is_secret(path))
        ]

    def _ignored_files(self, snapshot: str) -> Iterator[File]:
        """Those that the roster names, and imp's own settings where git ignores them."""
        repo = self._repo
        paths = self._sendable([*self._run.team.settings.cluster.send, *self._settings_patterns()])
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
