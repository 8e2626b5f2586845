"""All that there is to review of a run, as it is now."""

import re
from dataclasses import replace
from functools import lru_cache

from runtime.actions.history import committed_tree, compared, masked_lines, masker
from runtime.actions.review import evidence
from runtime.actions.review.findings import findings
from runtime.actions.review.values import File, Note, Place, Review, quote, read_comment
from runtime.base import text
from runtime.base.errors import ImpError, UsageError
from runtime.git.repo import Repo
from runtime.git.trees import Trees
from runtime.landing import parking
from runtime.landing.target import Parked
from runtime.run.review import Marks
from runtime.run.state import RunState
from runtime.trace import queries
from runtime.trace.mailbox import comments
from runtime.trace.reader import read


def read_review(repo: Repo, run_id: str, phase: str | None = None) -> Review:
    """Dropped changes are still in it, marked, for as long as they can be taken back."""
    project = repo.project
    row = read(project.db, queries.run(run_id))
    folder, phases = project.sessions / row["fda_id"], read(project.db, queries.phases(row))
    state, marks = RunState.load(folder), Marks.load(folder)
    trees = compared(repo, row, state, phase)
    is_over = row["status"] == "success" or row["outcome"] == "discarded"
    drops, is_verified = {}, True
    if trees and not (phase or is_over) and marks.are_of(trees[1]):
        drops, is_verified, trees = marks.drops, not marks.are_due(trees[1]), (trees[0], marks.whole)
    files = [
        replace(
            file,
            is_seen=marks.seen.get(file.path) == file.version,
            is_dropped=drops.get(file.path) == [],
            dropped_hunks=drops.get(file.path, ()),
        )
        for file in (changed_files(repo.trees, *trees) if trees else ())
    ]
    paths = [file.path for file in files]
    parked = state.landing.parked if state and not is_over else None
    is_held = bool(parked and parked.is_asked_for and row["outcome"] == "not_landed")
    notes = list(findings(repo, phases, trees[1], paths, is_held or is_over)) if trees else []
    found = (
        evidence.of_run(repo, row["fda_id"], trees[1], marks.rest if drops else trees[1]) if trees else None
    )
    files, notes = evidence.marked(repo, files, found), notes + evidence.notes(repo, found)
    for reply in read(project.db, queries.events_of_type([row["fda_id"]], "reply")):
        place, words = read_comment(str(reply["payload"].get("text", "")), paths)
        notes += [Note("sent", "you, sent", words, place)] * bool(place.path)
    for stored in () if is_over else comments(project, row["fda_id"]):
        place, words = read_comment(stored, paths)
        notes.append(Note("comment", "you", words, place, stored))
    return Review(
        run=row,
        trees=trees,
        files=files,
        notes=notes,
        message=(state.work.message or text.headline(row["request"], 72)) if state else "",
        target=target_of(repo, state),
        phases=[each for each in phases if len({each["tree_before"], each["tree_after"]} - {None, ""}) == 2],
        committed=committed_tree(repo, state),
        is_held=is_held and not (parked and parked.withheld),
        is_verified=is_verified,
        lands_other_work=bool(parked and trees and not phase and _is_other(repo, parked, marks, trees[1])),
    )


def _is_other(repo: Repo, parked: Parked, marks: Marks, shown: str) -> bool:
    """The user has committed to the branch, or a resume has failed since the work was left there."""
    waiting = marks.whole if marks.are_of(parked.tree) else parked.tree
    return parked.by_user or parking.tip(repo, parked.branch) not in (parked.sha, None) or waiting != shown


def file_of(review: Review, path: str) -> File:
    if found := next((file for file in review.files if file.path == path), None):
        return found
    raise ImpError(f"The run has not changed {path}. `imp review {review.run['fda_id']}` lists its files.")


def find_place(repo: Repo, review: Review, words: str) -> Place:
    """From `FILE`, `FILE:12`, `FILE:12-20` or, for a removed line, `FILE:-12`."""
    lines = re.fullmatch(r"(.+):(-?)(\d+)(?:-(\d+))?", words)
    file = file_of(review, repo.tree_path(lines[1] if lines else words))
    if not (lines and review.trees):
        return Place(file.path)
    tree, path = (review.trees[0], file.old_path) if lines[2] else (review.trees[1], file.path)
    code, first = masked_lines(repo, masker(repo), tree, path), int(lines[3])
    if not 0 < first <= int(lines[4] or first) <= len(code):
        raise UsageError(f"{words} names no lines of that file, which has {len(code)}.")
    return Place(file.path, first, int(lines[4] or 0), bool(lines[2]), quote(code[first - 1][1:]))


def target_of(repo: Repo, state: RunState | None) -> str:
    if state and state.spec.pull:
        return f"a pull request to {state.spec.pull.base}"
    return repo.branch() or "the detached HEAD"


@lru_cache(4)
def changed_files(trees: Trees, old: str, new: str) -> list[File]:
    """In the order of the patch."""
    fields, heads, counts = iter(trees.patch(old, new, "--raw", "--numstat", "-z").split("\0")[:-1]), [], []
    for field in fields:
        if field.startswith(":"):
            *version, letter = field[1:].split()
            old_path = next(fields)
            heads.append((letter[0], old_path, next(fields) if letter[0] == "R" else old_path, version))
        else:
            added, deleted, path = field.split("\t", 2)
            counts.append([None if count == "-" else int(count) for count in (added, deleted)])
            if not path:  # a rename's two names follow
                next(fields), next(fields)
    return [
        File(
            path,
            "added"
            if letter == "A"
            else "deleted"
            if letter == "D"
            else "renamed"
            if letter == "R"
            else "changed",
            added,
            deleted,
            old_path,
            " ".join(version),
        )
        for (letter, old_path, path, version), (added, deleted) in zip(heads, counts, strict=True)
    ]
