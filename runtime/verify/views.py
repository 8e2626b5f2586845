"""The trees that the gates compare: the commit that would land, and the same beside uncommitted work."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from runtime.base.globs import is_within
from runtime.git.merge import carry
from runtime.verify.checks import Checks
from runtime.verify.runners.results import CheckResult
from runtime.workspace.proposal import CannotLand, Proposal, propose

UNREAD_BY_TESTS = (
    "imp",
    "ai-docs",
    ".gitignore",
    "AGENTS.md",
    "CLAUDE.md",
    ".agents",
    ".claude",
    ".cursor",
    ".pi",
)


@dataclass(frozen=True)
class View:
    """The project before the run's change, and after it."""

    checks: Checks
    before: str
    after: str
    about: str = ""  # how the run's output names it
    is_aside: bool = False  # what fails in it is no verdict yet

    async def now(self, name: str, command: str | None = None, about: str = "") -> CheckResult:
        return await self.checks.on(
            self.after, name, command, about or self.about, is_aside=self.is_aside or bool(about)
        )

    async def then(self, name: str, command: str | None = None) -> CheckResult:
        return await self.checks.known(self.before, name, command)


class Views(NamedTuple):
    main: View  # what the builder can see for itself
    commit: View | None  # the commit alone, where it differs from that
    uncommitted: list[str]  # the paths in which it does
    proposal: Proposal | None  # None: the change cannot be told apart from the user's uncommitted work

    @property
    def key(self) -> str:
        return "+".join(view.after for view in (self.main, self.commit) if view)


def views(checks: Checks, head: str | None, tip: str | None = None) -> Views:
    """For a landing on `head`, which may have moved since the run began. `tip` is the tree of its batch."""
    found = _views(checks, head, tip)
    if not tip:
        return found

    def shared(view: View) -> View:
        return replace(view, about=", ".join(filter(None, ["for the batch", view.about])), is_aside=True)

    return found._replace(main=shared(found.main), commit=found.commit and shared(found.commit))


def _views(checks: Checks, head: str | None, tip: str | None) -> Views:
    work = checks.work
    repo, trees, start = work.repo, work.trees, work.start
    moved = [carry(trees, trees.of(start.head), trees.of(head), tree) for tree in (start.tree, work.tree)]
    working = View(checks, moved[0].tree, moved[1].tree)
    try:
        proposal = propose(repo, start, work.tree, head)
    except CannotLand:
        return Views(working, None, [], None)
    if tip:
        moved.append(carry(trees, proposal.tree, tip, working.after))
        working = replace(working, after=moved[-1].tree)
    if not head:  # with no commit yet, everything counts as committed
        return Views(working, None, [], proposal)

    def bare(tree: str) -> str:
        return trees.edit(tree, dict.fromkeys(trees.entries(tree, repo.probes, *repo.own_paths)))

    before, after = bare(trees.edit(trees.of(head), proposal.adopted)), bare(tip or proposal.tree)
    unread = {repo.probes, *repo.own_paths, *map(repo.tree_path, UNREAD_BY_TESTS)}
    uncommitted = [path for path in trees.changes(after, working.after) if not is_within(path, unread)]
    if any(each.conflicts for each in moved[1:]) or not (uncommitted or checks.private is not checks):
        return Views(View(checks.private, before, after), None, [], proposal)
    about = "without your uncommitted work" if uncommitted else "in a fresh checkout"
    return Views(working, View(checks.private, before, after, about), uncommitted, proposal)
