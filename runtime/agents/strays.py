"""Noticing what changes in the checkout while an agent works that no sandbox keeps out of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from runtime.base.files import write_private
from runtime.git import litter
from runtime.git.merge import carry
from runtime.workspace.mirror import digest
from runtime.workspace.work import Work


class _Checkout(NamedTuple):
    committed: str
    files: str
    ignored: dict[str, str]


@contextmanager
def watching(work: Work, agent: str) -> Iterator[None]:
    """imp cannot tell who made a change, so it undoes none. It keeps what the files held before."""
    if not work.workspace.exposes_checkout():
        yield
        return
    trees, before = work.trees, _look(work)
    try:
        yield
    finally:
        after = _look(work)
        expected = carry(trees, before.committed, after.committed, before.files).tree  # after other landings
        changes = trees.changes(expected, after.files)
        ignored = [path for path, was in before.ignored.items() if after.ignored.get(path, was) != was]
        old = trees.contents({path: change.old for path, change in changes.items() if change.old})
        saved = work.scratch / "saved" / f"{work.log.seq:02}"
        for path, content in old.items():
            if not (saved / path).exists():
                write_private(saved / path, content)
        if names := work.repo.listing([*changes, *ignored]):
            kept = f" The earlier text is in {saved}." if old else ""
            work.log.remark(
                "stray",
                f"While the {agent} worked with no sandbox around your checkout, {names} changed there. "
                f"If that was not you, it was the agent.{kept}",
            )


def _look(work: Work) -> _Checkout:
    repo = work.repo
    with repo.checkout() as checkout:
        committed, files = repo.trees.of(repo.head()), repo.capture(checkout)
    files = repo.trees.edit(files, dict.fromkeys(repo.trees.entries(files, repo.probes)))
    committed = repo.trees.edit(committed, dict.fromkeys(repo.trees.entries(committed, repo.probes)))
    small = [path for path in work.workspace.ignored_paths() if not litter.is_dependencies(repo.top / path)]
    return _Checkout(committed, files, {path: digest(repo.top / path) for path in small})
