"""Showing what a run changed."""

import json
import re
from dataclasses import dataclass

from runtime.agents.state import READ_ONLY, THROWAWAY
from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.secrets import MASK, Masker
from runtime.git.repo import Repo
from runtime.project import Project
from runtime.run.review import Marks
from runtime.run.state import RunState
from runtime.trace import queries
from runtime.trace.race import refuse_race
from runtime.trace.reader import read
from runtime.trace.rows import RunRow
from runtime.verify import secrets
from runtime.workspace.unsaved import unsaved_tree

_PRIVATE_KEY = re.compile(r"(?m)(-----BEGIN [A-Z ]*PRIVATE KEY-----.*)((?:\n[-+ ][A-Za-z0-9+/= \t\r]*$)*)")
_KEY_LINE = re.compile(r"(?m)^([-+ ][ \t]*)\S[^\r\n]*")


@dataclass(frozen=True)
class FileChange:
    path: str
    added: int | None  # lines; None for a binary file
    deleted: int | None


@dataclass(frozen=True)
class Flaw:
    path: str
    line: int  # in the new file; 0 for all of it
    problem: str


@dataclass(frozen=True)
class Diff:
    fda_id: str
    files: list[FileChange]
    patch: str  # a line that starts with `!` names a problem of the line above
    problems: list[Flaw]


def run_diff(project: Project, run_id: str, phase: str | None = None) -> Diff:
    """What the run changed, landed or not; or what one of its phases did (by name or `phase_id`).

    It has an agent's edits so far, and lacks what the user has dropped.
    """
    repo, row = Repo(project), read(project.db, queries.run(run_id))
    folder = project.sessions / row["fda_id"]
    if not (trees := compared(repo, row, state := RunState.load(folder), phase)):
        return Diff(row["fda_id"], [], "", [])
    marks = Marks.load(folder)
    is_due = not phase and row["status"] != "success" and marks.are_due(trees[1])
    return diff_of(repo, row, trees[0], marks.rest if is_due else trees[1], committed_tree(repo, state))


def compared(repo: Repo, row: RunRow, state: RunState | None, phase: str | None) -> tuple[str, str] | None:
    """The trees before and after. None for a run that has not got that far."""
    refuse_race(row)
    pair: tuple[str | None, str | None] = None, None
    if phase:
        phases = read(repo.project.db, queries.phases(row))
        found = next((item for item in reversed(phases) if phase in (item["name"], item["phase_id"])), None)
        if not found:
            names = ", ".join(dict.fromkeys(item["name"] for item in phases))
            raise ImpError(f"The run has no phase `{phase}`. It has {names}.")
        after = found["tree_after"] or (_so_far(repo, row, state) if state and found is phases[-1] else None)
        pair = (found["tree_before"] or after, after or found["tree_before"])
    elif state and state.work.start:
        pair = state.work.start.tree, _so_far(repo, row, state) or state.work.tree
    if pair[0] and pair[1] and repo.trees.has(pair[0]) and repo.trees.has(pair[1]):
        return pair[0], pair[1]
    if not phase and (commits := commits_of(repo, row)):
        return parent_tree(repo, commits[0]), repo.trees.of(commits[-1])
    if state and pair == (None, None):
        return None
    raise ImpError(f"This repository has no checkpoint or commit of the run {row['fda_id']} to show.")


def committed_tree(repo: Repo, state: RunState | None) -> str | None:
    """A secret that this holds is no news."""
    return repo.trees.of(state.work.start.head) if state and state.work.start else None


def _so_far(repo: Repo, row: RunRow, state: RunState) -> str | None:
    """The files of an agent whose turn has not ended."""
    if not state.team.writing or state.team.writing.scope in (READ_ONLY, THROWAWAY):
        return None
    if not state.spec.in_place:
        return unsaved_tree(repo, state.work.slot, row["fda_id"]) if state.work.slot else None
    if row["status"] != "running":  # the checkout is the user's again
        return None
    with repo.checkout() as checkout:
        return repo.capture(checkout)


def commits_of(repo: Repo, row: RunRow) -> list[str]:
    """Oldest first. impactus logs a run's commits as events, some of which hold prose for a sha."""
    named = [row["commit_sha"]]
    if not row["commit_sha"]:
        logs = (
            event for event in read(repo.project.db, queries.events(row["fda_id"])) if event["type"] == "log"
        )
        named = [event["payload"].get(key) for event in logs for key in ("sha", "logCommit")]
    shas = [sha for sha in named if isinstance(sha, str) and re.fullmatch(r"[0-9a-f]{7,64}", sha)]
    return [sha for sha in dict.fromkeys(shas) if repo.trees.has(f"{sha}^{{commit}}")]


def parent_tree(repo: Repo, commit: str) -> str:
    return repo.trees.of(repo.git.maybe("rev-parse", "--quiet", "--verify", f"{commit}^"))


def diff_of(repo: Repo, row: RunRow, old: str, new: str, committed: str | None = None) -> Diff:
    records = (
        record.split("\t", 2)
        for record in repo.trees.patch(old, new, "--numstat", "--no-renames", "-z").split("\0")[:-1]
    )
    files = [
        FileChange(
            repo.in_project(path), *(None if count == "-" else int(count) for count in (added, deleted))
        )
        for added, deleted, path in records
    ]
    leaks = leaks_between(repo, old, new, committed)
    problems = [Flaw(repo.in_project(leak.path), leak.line, leak.what) for leak in leaks]
    patch = masked(repo.trees.patch(old, new), masker(repo))
    return Diff(row["fda_id"], files, marked(patch, leaks), problems)


def masker(repo: Repo) -> Masker:
    mask = Masker(repo.project.root)
    mask.add_files(secrets.files_of(repo))
    return mask


def leaks_between(repo: Repo, old: str, new: str, committed: str | None) -> list[secrets.Leak]:
    return secrets.find_leaks(repo.trees, old, new, "", secrets.UserSecrets.of(repo), committed)


def masked_lines(repo: Repo, mask: Masker, tree: str, path: str) -> list[str]:
    """A whole file, each line as a patch has one that is unchanged."""
    content = repo.trees.read(repo.trees.entry(tree, path)).decode(errors="replace")
    lines = content.removesuffix("\n").split("\n") if content else []
    return masked("".join(f"\n {line}" for line in lines), mask).split("\n")[1:]


def marked(patch: str, leaks: list[secrets.Leak]) -> str:
    marks = {(leak.path, leak.line): f"! Problem: this holds {text.headline(leak.what)}" for leak in leaks}
    lines, paths, path, number = [], {leak.path for leak in leaks}, "", None
    for line in patch.split("\n") if leaks else [patch]:
        lines.append(line)
        if line.startswith("diff --git "):
            ends = ((each, (f" b/{each}", json.dumps(f"b/{each}", ensure_ascii=False))) for each in paths)
            path, number, at = next((each for each, end in ends if line.endswith(end)), ""), None, 0
        elif hunk := re.match(r"@@ \S+ \+(\d+)", line):
            number = int(hunk[1]) - 1
            continue
        elif number is not None and line.startswith(("+", " ")):
            at = number = number + 1
        else:
            continue
        lines += filter(None, [marks.get((path, at))])
    return "\n".join(lines)


def masked(patch: str, mask: Masker) -> str:
    """A private key is masked line by line. The masker would stop at a `-` sign, and join lines at a `+`."""
    pieces = _PRIVATE_KEY.split(patch)  # text, a key's first line, its other lines, text…
    return "".join(
        _KEY_LINE.sub(rf"\1{MASK}", piece) if index % 3 == 2 else mask.text(piece)
        for index, piece in enumerate(pieces)
    )
