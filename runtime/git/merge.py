"""Carrying a change from one tree over to another."""

import os
from collections import defaultdict
from typing import NamedTuple

from runtime.git import hunks
from runtime.git.command import GitError
from runtime.git.trees import Entry, Trees


class Merged(NamedTuple):
    tree: str  # at a conflict it holds the file as `onto` has it
    conflicts: list[str]


class Join(NamedTuple):
    """Two commits that are to be merged."""

    ancestor: str
    ours: str
    theirs: str
    start: str  # a commit of both, which at each conflict holds their file
    conflicts: list[str]


def carry(trees: Trees, before: str, after: str, onto: str) -> Merged:
    """Make the change `before` → `after` in the tree `onto`. Renames on either side are followed."""
    if onto in (before, after):
        return Merged(after, [])
    if before == after:
        return Merged(onto, [])
    base = trees.commit(before, None, "base")
    sides = [trees.commit(tree, base, "side") for tree in (onto, after)]
    git = trees.git.using("merge.directoryRenames=false", "merge.renames=true")
    done = git.run("merge-tree", "--write-tree", "--no-messages", "-z", *sides)
    if done.returncode not in (0, 1) or not done.stdout:
        raise GitError(f"git merge-tree failed: {done.stderr.decode(errors='replace').strip()}")
    tree, *records = filter(None, os.fsdecode(done.stdout).split("\0"))

    stages: dict[str, dict[str, Entry]] = defaultdict(dict)
    for info, path in (record.split("\t", 1) for record in records):
        mode, oid, stage = info.split()
        stages[path][stage] = Entry(mode, oid)
    settled = {path: combine(trees, *map(found.get, "123")) for path, found in stages.items()}
    conflicts = [path for path, entry in settled.items() if entry is None]
    if done.returncode and not stages:
        return Merged(onto, sorted(trees.changes(before, after)))
    settled.update({path: stages[path].get("2") for path in conflicts})
    return Merged(trees.edit(tree, settled), conflicts)


def combine(trees: Trees, base: Entry | None, ours: Entry | None, theirs: Entry | None) -> Entry | None:
    """git gives up on edits to neighbouring lines, such as two new imports. These can be told apart."""
    if not (base and ours and theirs):
        return None
    mine, other = hunks.edits(trees, base, ours), hunks.edits(trees, base, theirs)
    content = None if mine is None or other is None else hunks.apply(trees.read(base), mine | other)
    mode = theirs.mode if ours.mode == base.mode else ours.mode
    return None if content is None else trees.write(content, mode)
