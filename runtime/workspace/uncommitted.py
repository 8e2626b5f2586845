"""Keeping an agent from undoing or publishing the work that the user had not committed.

That work is part of the snapshot, so `git clean` or a careless rewrite in the workspace would look
like the run's own change, and landing would carry it out in the checkout.
"""

import re
from collections import Counter
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path

from runtime.base.secret_files import is_secret_file
from runtime.git import hunks, litter
from runtime.git.repo import Repo
from runtime.git.trees import Change, Entry, Trees
from runtime.workspace.base import Start
from runtime.workspace.mirror import files_under

_SMALLEST_COPY = 16  # bytes; smaller files are alike by chance
_MOST_LINES = 2000  # that are searched for


def repairs(trees: Trees, start: Start, tree: str, meant: Container[str]) -> dict[str, Entry | None]:
    """The entries that put the user's work back into `tree`. `meant`: paths the agent says it changed."""
    by_run = trees.changes(start.tree, tree)
    by_user = trees.changes(trees.of(start.head), start.tree) if by_run else {}
    found: dict[str, Entry | None] = {}
    for path in by_run.keys() & by_user.keys():
        committed, (users, runs) = by_user[path].old, by_run[path]
        if runs == committed if committed else (path not in meant and not _is_edit(trees, by_run[path])):
            found[path] = users
            continue
        made, reverting = hunks.edits(trees, users, runs), hunks.edits(trees, users, committed)
        if runs and made and reverting and made & reverting:
            content = hunks.apply(trees.read(users), made - reverting)
            found[path] = users if content is None else trees.write(content, runs.mode)
    return found


def _is_edit(trees: Trees, change: Change) -> bool:
    """Whether most of the old file's words are still in the new one, as against a replacement."""
    old, new = (Counter(re.findall(rb"\w+", trees.read(entry))) for entry in change)
    return change.new is not None and 3 * (old & new).total() >= 2 * old.total()


def never_committed(trees: Trees, start: Start, head: str | None) -> dict[str, Entry]:
    """The snapshot's files that are neither in its commit nor, by now, in `head`."""
    then, now = (trees.changes(trees.of(commit), start.tree) for commit in (start.head, head))
    return {
        path: new
        for path, (old, new) in then.items()
        if new and not old and path in now and not now[path].old
    }


def copies(repo: Repo, start: Start, head: str | None, tree: str, ignored: Iterable[str]) -> dict[str, str]:
    """The files that a commit of `tree` would add and that are copies of the user's, each with its source.

    An untracked or edited file is known even where its copy was touched up, an ignored one only as it is.
    """
    trees = repo.trees
    untracked, changes = never_committed(trees, start, head), trees.changes(trees.of(head), tree)
    written = {path: each.new for path, each in changes.items() if each.new and path not in untracked}
    sizes = {path: size for path, size in trees.sizes(written).items() if size >= _SMALLEST_COPY}
    edited = trees.changes(trees.of(start.head), start.tree)
    # One that the commit itself changes or moves has been merged, which leaves the user's part out.
    sources = untracked | {path: new for path, (_, new) in edited.items() if new and path not in changes}
    found = {}
    if sources and sizes:
        old, new = (
            trees.edit(trees.empty, each) for each in (sources, {path: written[path] for path in sizes})
        )
        fields = trees.patch(old, new, "-C90%", "--diff-filter=CR", "--name-status", "-z").split("\0")
        pairs = zip(fields[2::3], fields[1::3], strict=True)
        found = {
            path: source for path, source in pairs if _tells(trees, head, sources[source], written[path])
        }
    for file in _own_files(repo, ignored, set(sizes.values())):
        oid = repo.git.maybe("hash-object", "--", file)
        found |= {path: repo.path_of(Path(file)) for path in sizes if written[path].oid == oid}
    committed = {entry.oid for entry in trees.entries(trees.of(head)).values()} if found else set()
    return {
        path: source
        for path, source in found.items()
        if path in written and written[path].oid not in committed
    }


def _tells(trees: Trees, head: str | None, source: Entry, copy: Entry) -> bool:
    """Whether the copy has a line of its source that no committed file has."""
    theirs, ours = ({line.strip() for line in trees.read(each).split(b"\n")} for each in (source, copy))
    shared = theirs & ours - {b""}
    if len(shared) > _MOST_LINES or any(b"\0" in line for line in shared):
        return True
    return bool(trees.lacking(trees.of(head), sorted(line for line in shared if len(line) > 3)))


def _own_files(repo: Repo, ignored: Iterable[str], sizes: set[int]) -> list[str]:
    """Those of these sizes. What tools have made is nobody's work, and secrets have a gate of their own."""
    found = []
    for path in ignored if sizes else ():
        place = repo.top / path
        if not (litter.is_dependencies(place) or litter.is_build_output(path) or (place / ".git").exists()):
            with suppress(OSError):
                found += [file for file, info in files_under(str(place)) if info.st_size in sizes]
    return [file for file in found if not is_secret_file(file)]
