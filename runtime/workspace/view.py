"""What the programs in one workspace can see and write."""

import os
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from runtime.base.files import private_dir, remove, write_private
from runtime.base.processes.executor import Executor
from runtime.base.processes.sandbox import Rule
from runtime.git.command import Git
from runtime.git.repo import Repo
from runtime.workspace.isolation import Isolation
from runtime.workspace.pool import Slot

_MOST_SIBLINGS = 500


class View:
    def __init__(self, repo: Repo, slot: Slot, top: Path, isolation: Isolation) -> None:
        self._repo, self._slot, self.top, self._isolation = repo, slot, top, isolation
        self.seen_top = repo.top if isolation.at_checkout else top
        self._data: list[str] = []
        # A link outside the sandbox and a mount inside it, so that one path serves in both.
        self._checkout = slot.folder / "outside" / "checkout"
        # The same for LFS. git-lfs copies the objects that it lacks from `../lfs` of each alternate.
        self._lfs = self._checkout.with_name("lfs")
        self._hides_history = False

    @property
    def guards_checkout(self) -> bool:
        sandbox = self._isolation.sandbox
        return self._isolation.at_checkout or (sandbox is not None and not sandbox.may_write(self._repo.top))

    def open(self, has_history: bool, data: list[str]) -> None:
        """`data` are paths of the checkout that links lead to."""
        self._data = data
        self._link_siblings()
        probes, sandbox = self._repo.top / self._repo.probes, self._isolation.sandbox
        can_hide = sandbox is not None and sandbox.kind == "bubblewrap"
        self._hides_history = not has_history or (can_hide and any(probes.glob("[!.]*")))
        remove(self._checkout)
        (private_dir(self._checkout.parent) / self._checkout.name).symlink_to(self._repo.top)
        remove(self._lfs)
        store = self._repo.common_dir / (self._repo.git.maybe("config", "lfs.storage") or "lfs")
        if (store / "objects").is_dir():
            self._lfs.symlink_to(store)

    def _link_siblings(self) -> None:
        """So that `../shared` is what it is for the checkout."""
        for link in self.top.parent.iterdir():
            if link != self.top:
                remove(link)
        with suppress(PermissionError):
            for sibling in islice(self._repo.top.parent.glob("[!.]*"), _MOST_SIBLINGS):
                if not self._isolation.at_checkout and sibling.name != self.top.name:
                    self.top.with_name(sibling.name).symlink_to(sibling)

    def real(self, path: Path) -> Path:
        """Where programs find a path of the checkout, even while the workspace stands in its place."""
        is_covered = self._isolation.at_checkout and path.is_relative_to(self._repo.top)
        return self._checkout / path.relative_to(self._repo.top) if is_covered else path

    def borrow_objects(self, git: Git, *stores: Path) -> None:
        places = [*map(self.real, stores), *[self._lfs] * self._lfs.exists()]
        lines = (os.fsencode(place) + b"\n" for place in places)
        write_private(git.cwd / ".git/objects/info/alternates", b"".join(lines))

    def lend_objects(self, git: Git, commit: str | None, history: str | None) -> None:
        """An agent's git gets a copy of what it needs from imp's store, which holds the probes too."""
        borrowed = None if self._hides_history else history
        self.borrow_objects(git, *[self._repo.common_dir / "objects"] * bool(borrowed))
        if self._hides_history:
            write_private(git.cwd / ".git/shallow", f"{commit}\n" if commit else "")
            remove(git.cwd / ".git/packed-refs")
        if commit and commit != borrowed:
            wanted = f"{commit}\n^{borrowed}\n" if borrowed else f"--shallow {commit}\n{commit}\n"
            pack = self._repo.trees.git.raw("pack-objects", "--revs", "--stdout", "-q", stdin=wanted.encode())
            git("index-pack", "--stdin", stdin=pack)

    def confine(self, executor: Executor, for_agent: bool) -> Executor:
        repo, isolation = self._repo, self._isolation
        if not isolation.sandbox:
            return executor
        rules, shown = [Rule(self.top.parent, "read"), Rule(self.top, "write")], repo.top
        if for_agent:  # all the places that hold a probe, or what one printed
            shown = repo.common_dir / "objects"
            hidden = [repo.home, self._slot.place.parent, repo.project.data]
            hidden += [repo.common_dir] * self._hides_history
            rules += [
                Rule(path.resolve(), "none") for path in hidden if self.real(path.resolve()) == path.resolve()
            ]
        if isolation.at_checkout:
            rules += [Rule(repo.top, "write", self.top), Rule(self._checkout.parent, "none")]
            if not (for_agent and self._hides_history):
                rules.append(Rule(self.real(shown), "read", shown))
            if for_agent:
                rules += [Rule(self.real(repo.top / path), "read", repo.top / path) for path in self._data]
        if self._lfs.exists() and (for_agent or isolation.at_checkout):
            rules.append(Rule(self._lfs, "read", self._lfs.resolve()))
        moved = (self.top, repo.top) if isolation.at_checkout else None
        return replace(executor, sandbox=isolation.sandbox.with_rules(rules), moved=moved)
