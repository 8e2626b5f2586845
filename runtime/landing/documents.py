"""A commit of documents alone. It is made as a landing is, so all other work stays as it was."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from runtime.base import text
from runtime.base.errors import ImpError, UsageError
from runtime.base.globs import is_within
from runtime.base.locks import Lock
from runtime.base.processes.executor import Executor
from runtime.base.secret_files import is_secret_file
from runtime.base.waiting import wait_for
from runtime.config.settings import project_settings
from runtime.git.repo import Repo
from runtime.git.trees import Change, Entry
from runtime.landing import apply as landing
from runtime.landing.apply import Sides
from runtime.plan.records import store
from runtime.plan.records.leaks import Secrets
from runtime.plan.values import DOCS
from runtime.project import Project
from runtime.verify import hooks
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import run_check
from runtime.workspace import isolation
from runtime.workspace.base import Start
from runtime.workspace.carried import snapshot
from runtime.workspace.pool import take_slot
from runtime.workspace.private import PrivateWorkspace
from runtime.workspace.proposal import CannotLand, Proposal

WAIT_SECONDS = 60

Entries = dict[str, Entry | None]


class Committed(NamedTuple):
    sha: str | None  # None if nothing had changed
    files: list[str]


def commit_docs(
    project: Project, message: str, paths: Sequence[str] = (), on_wait: Callable[[], None] = lambda: None
) -> Committed:
    """These files or folders of `ai-docs/` as they are on disk; by default all of it."""
    if not (message := "\n".join(text.printable(message).strip().splitlines())):
        raise UsageError("The message is empty. Say what the documents decide.")
    if Secrets(project.root).are_in(message):
        raise ImpError("The message holds a secret, so nothing was committed. Name its variable instead.")
    names = [store.located(project, path) for path in paths]
    if outside := [name for name in names if not is_within(name, {DOCS})]:
        raise UsageError(f"{outside[0]} is outside {DOCS}/, so nothing was committed. Leave it out.")
    try:
        return asyncio.run(_commit(Repo(project), f"{message}\n", names, on_wait))
    except CannotLand as obstacle:
        raise ImpError(f"{obstacle} Nothing was committed; try again once that is over.") from None


async def _commit(repo: Repo, message: str, names: list[str], on_wait: Callable[[], None]) -> Committed:
    repo.check_identity()
    landing.check_ready(repo)
    with ExitStack() as held:
        # A run that has tested its work on this head must still find it there.
        await _take(repo, "landing.lock", held, on_wait)
        head = repo.head()
        start = Start(head, repo.branch(), repo.trees.of(head))
        if not (seen := _chosen(repo, start.tree, names)):
            return Committed(None, [])
        final = seen
        if hooks.present(repo, *hooks.ON_FILES, *hooks.ON_MESSAGE):
            final, message = await _hooked(repo, start, seen, message, held)
        await _take(repo, "checkout.lock", held, on_wait)
        landing.check_ready(repo)
        proposal, stamp = Proposal(head, start.tree, {}), _Documents(repo, seen, final)
        with landing.explaining(repo), repo.checkout() as checkout:
            first = landing.begin(repo, checkout, head, start.tree, [], stamp.paths)
            last = landing.draft(repo, start, start.tree, proposal, message, [stamp], first)
            landing.finish(repo, checkout, first, last)
    await hooks.after_commit(repo)
    return Committed(last.commit, [repo.in_project(path) for path in seen])


async def _take(repo: Repo, name: str, held: ExitStack, on_wait: Callable[[], None]) -> None:
    lock = Lock(repo.home / name)
    held.callback(lock.release)
    if not lock.take():
        on_wait()
        try:
            await wait_for(lock.wait(), WAIT_SECONDS)
        except TimeoutError:
            raise CannotLand("A run is landing.") from None


def _chosen(repo: Repo, head: str, names: list[str]) -> Entries:
    trees = repo.trees
    paths = {repo.path_of(repo.project.root / name): name for name in names or [DOCS]}
    with repo.checkout() as checkout:
        staged, files = checkout.tree(), repo.capture(checkout)
    changes = {
        path: each for path, each in trees.changes(head, files).items() if is_within(path, paths.keys())
    }
    _check_secrets(repo, changes, [path for path in checkout.left_out if is_within(path, paths.keys())])
    for path, name in paths.items():
        if not (trees.entries(files, path) or trees.entries(head, path)):
            if (repo.top / path).exists() and repo.ignores(path):
                raise ImpError(
                    f"git ignores {name}, so nothing was committed. Leave it out, or mend .gitignore."
                )
            if names:
                raise ImpError(f"There is no document {name}, so nothing was committed. Check the name.")
    for path, change in trees.changes(head, staged).items():
        if path in changes and change.new not in (changes[path].new, None):
            raise ImpError(
                f"You have staged another version of {repo.in_project(path)}, which this commit would lose. "
                "Commit or unstage it first, or leave the file out."
            )
    return {path: change.new for path, change in changes.items()}


def _check_secrets(repo: Repo, changes: dict[str, Change], untaken: list[str]) -> None:
    written = {path: change for path, change in changes.items() if change.new}
    if files := [repo.in_project(path) for path in (*written, *untaken) if is_secret_file(path)]:
        raise ImpError(f"{files[0]} is a file of secrets, so nothing was committed. Add it to .gitignore.")
    if untaken:
        name = repo.in_project(untaken[0])
        raise ImpError(
            f"{name} is a repository or over 100 MB, so nothing was committed. Add it to .gitignore."
        )
    secrets = Secrets(repo.project.root)
    for path, content in repo.trees.contents({p: c.new for p, c in written.items() if c.new}).items():
        if secrets.are_in(new := content.decode(errors="replace")):
            known = set(repo.trees.text(written[path].old).split("\n"))
            for number, line in enumerate(new.split("\n"), 1):
                if line not in known and secrets.are_in(line):
                    raise ImpError(
                        f"{repo.in_project(path)}:{number} holds what looks like a secret, so nothing was "
                        "committed. Name its variable instead."
                    )


async def _hooked(
    repo: Repo, start: Start, seen: Entries, message: str, held: ExitStack
) -> tuple[Entries, str]:
    """The hooks run in a workspace. A formatter's changes to these files are kept, and no others."""
    slot = await take_slot(repo.home)
    held.callback(slot.release)
    workspace = PrivateWorkspace(repo, slot, await isolation.choose(repo, project_settings(repo.project)))
    now, needed = snapshot(repo, in_place=False, has_setup=False, also=[])
    workspace.fill(now, now.tree, needed)

    async def run(name: str, command: str, executor: Executor) -> CheckResult:
        return await run_check(name, command, executor, timeout=hooks.TIMEOUT_SECONDS)

    result, tree = await hooks.fix_files(workspace, start.head, repo.trees.edit(start.tree, seen), run)
    refusal = None if result.passed else result
    if not refusal:
        refusal, message = await hooks.check_message(workspace, start.head, tree, message, run)
    if refusal:
        raise ImpError(text.sentence(hooks.refusal(refusal)))
    entries = repo.trees.entries(tree, *seen)
    return {path: entries.get(path) for path in seen}, message


class _Documents:
    """Puts the documents in the commit and the index. A file that was edited meanwhile stays as it is."""

    def __init__(self, repo: Repo, seen: Entries, final: Entries) -> None:
        self._trees, self._seen, self._final = repo.trees, seen, final
        self.paths: Sequence[str] = list(seen)

    def __call__(self, sides: Sides) -> Sides:
        trees, final = self._trees, self._final
        on_disk = trees.entries(sides.files, *self.paths)
        formatted = {
            path: final[path] for path, old in self._seen.items() if on_disk.get(path) == old != final[path]
        }
        return Sides(
            trees.edit(sides.commit, final),
            trees.edit(sides.staged, final),
            trees.edit(sides.files, formatted),
        )
