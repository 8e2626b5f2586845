"""What a reviewer does to a run's work: mark it as seen, drop part of it, reword its commit, land it."""

import io
from collections.abc import Mapping, Sequence

from runtime.actions.launch import launch
from runtime.actions.review.reading import changed_files, file_of, read_review, target_of
from runtime.actions.review.values import Place, Review
from runtime.base import text
from runtime.base.errors import ImpError, UsageError
from runtime.base.secrets import Masker
from runtime.git import hunks
from runtime.git.hunks import Hunk
from runtime.git.repo import Repo
from runtime.git.trees import Entry, Trees
from runtime.project import Project
from runtime.run.review import Marks
from runtime.run.state import RunState
from runtime.workflows.launch.resume import prepare_land, unfinished


def mark_seen(project: Project, review: Review, paths: Sequence[str], is_seen: bool) -> None:
    """As `review` has them, so that the mark falls when a file changes again."""
    folder = project.sessions / review.run["fda_id"]
    marks = Marks.load(folder)
    marks.seen |= {path: file_of(review, path).version if is_seen else "" for path in paths}
    marks.save(folder)


def drop(project: Project, review: Review, place: Place, is_dropped: bool = True) -> None:
    """Mark a file, or the hunks at these lines, to be left out when the run goes on. Or unmark it."""
    repo, (row, state) = Repo(project), unfinished(project, review.run["fda_id"])
    if state.spec.in_place:
        raise ImpError("This run worked in your checkout, so undo the change there.")
    if state.team.writing or state.landing.commit:
        raise ImpError(f"The run was cut short. `imp resume {row['fda_id']}` comes first.")
    if not review.trees or read_review(repo, row["fda_id"]).trees != review.trees:
        raise ImpError("The work has changed since it was shown. Look again.")
    (old, whole), file, folder = review.trees, file_of(review, place.path), project.sessions / row["fda_id"]
    marks = Marks.load(folder)
    if marks.whole != whole:
        marks = Marks(seen=marks.seen, whole=whole)
    was = marks.drops.pop(file.path, None)
    if place.line and file.status in ("changed", "renamed"):
        every = set(hunks.of_patch(repo.trees.patch(old, whole, paths=[file.old_path, file.path])))
        last = max(place.line, place.last)
        if not (meant := {hunk for hunk in every if hunk.touches(place.line, last, place.is_removed)}):
            raise ImpError(f"The run has not changed {place}. Name a line that it added or removed.")
        held = every if was == [] else set(was or ())
        if now := held | meant if is_dropped else held - meant:
            marks.drops[file.path] = sorted(now)
    elif is_dropped:
        marks.drops[file.path] = []
    marks.rest = _without(repo.trees, old, whole, marks.drops)
    if marks.rest == old:
        raise ImpError(f"That would leave nothing. `imp discard {row['fda_id']}` drops all of the work.")
    marks.save(folder)


def _without(trees: Trees, old: str, new: str, drops: Mapping[str, Sequence[Hunk]]) -> str:
    entries: dict[str, Entry | None] = {}
    changes = trees.changes(old, new)
    for file in (file for file in changed_files(trees, old, new) if file.path in drops):
        before, after = changes[file.old_path].old, changes[file.path].new
        if not drops[file.path]:
            entries |= {file.path: None} | {file.old_path: before}
            continue
        lines = io.BytesIO(trees.read(before)).readlines()
        undone = [hunks.Edit(c, d, tuple(lines[a:b])) for a, b, c, d in drops[file.path]]
        content = hunks.apply(trees.read(after), undone)
        if content is None or not (before and after and before.is_file and after.is_file):
            raise ImpError(f"That change to {file.path} cannot be taken apart. Drop the whole file.")
        entries[file.path] = trees.write(content, after.mode)
    return trees.edit(new, entries)


def reword(project: Project, run_id: str, message: str) -> None:
    """The commit's message. Hooks see it, and imp adds its trailers, when the work lands."""
    row, state = unfinished(project, run_id)
    if not (message := text.printable(Masker(project.root).text(message)).strip()):
        raise UsageError("A commit needs a message.")
    if not row["waiting_branch"]:
        raise ImpError("The run has no accepted work waiting, so its agent has yet to word the commit.")
    state.work.message = message
    state.save(project.sessions / state.spec.id, state.spec.brief.text)


def land(project: Project, run_id: str, target: str) -> str:
    """Detached, and only on the `target` that the user was shown."""
    if (now := target_of(Repo(project), RunState.load(project.sessions / run_id))) != target:
        raise ImpError(f"Your checkout is on {now} now, not on {target}. Nothing was landed.")
    return launch(prepare_land(project, run_id))
