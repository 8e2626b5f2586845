"""Keeping an agent from undoing the work that the user had not committed.

That work is part of the snapshot, so `git clean` or a careless rewrite in the workspace would look
like the run's own change, and landing would carry it out in the checkout.
"""

import re
from collections import Counter
from collections.abc import Container

from runtime.git import hunks
from runtime.git.trees import Change, Entry, Trees
from runtime.workspace.base import Start


def repairs(trees: Trees, start: Start, tree: str, meant: Container[str]) -> dict[str, Entry | None]:
    """The entries that put the user's work back into `tree`. `meant`: paths the agent says it changed."""
    by_run = trees.changes(start.tree, tree)
    by_user = trees.changes(trees.of(start.head), start.tree) if by_run else {}
    found: dict[str, Entry | None] = {}
    for path in by_run.keys() & by_user.keys():
        committed, (users, runs) = by_user[path].old, by_run[path]
        if runs == committed or (not committed and path not in meant and not is_edit(trees, by_run[path])):
            found[path] = users
            continue
        made, reverting = hunks.edits(trees, users, runs), hunks.edits(trees, users, committed)
        if runs and made and reverting and made & reverting:
            content = hunks.apply(trees.read(users), made - reverting)
            found[path] = users if content is None else trees.write(content, runs.mode)
    return found


def is_edit(trees: Trees, change: Change) -> bool:
    """Whether most of the old file's words are still in the new one, as against a replacement."""
    old, new = (Counter(re.findall(rb"\w+", trees.read(entry))) for entry in change)
    return change.new is not None and 3 * (old & new).total() >= 2 * old.total()
