"""Committing what an install wrote, and nothing of the user's."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.processes.child import capture
from runtime.git.command import Git, nul_joined, outside_git
from runtime.setup.install.actions import Job, Move, Run, Step, Write
from runtime.setup.install.ignoring import ignored_by_git

MESSAGE = "chore: set up imp"

_LOCKFILES = ("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock")


@dataclass(frozen=True)
class Commit(Run):
    """With the user's own hooks. Whatever they had staged stays staged."""

    async def do(self, job: Job) -> None:
        root, git = job.project.root, Git(job.project.root)
        paths = [path for path, is_ours in job.touched.items() if is_ours]
        # Where a folder has taken a link's place, its files replace the link.
        paths = [path for path in paths if (root / path).is_symlink() or not (root / path).is_dir()]
        if "package.json" in paths:  # a template's, whose packages have since been installed
            paths += [name for name in _LOCKFILES if (root / name).exists()]
        ignored = ignored_by_git(root, paths)
        if not (paths := [path for path in paths if path not in ignored]):
            return
        listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
        git.run("add", *listed, stdin=nul_joined(path for path in paths if os.path.lexists(root / path)))
        argv = [*self.argv, "--quiet", "--only", "--", *(f":(literal){path}" for path in paths)]
        if (done := await capture(argv, cwd=root, env=outside_git(), timeout=self.seconds)).code:
            git.run("reset", "--quiet", *listed, stdin=nul_joined(paths))
            job.todo.append(f"Nothing was committed: {self.failure(job, done)} Commit the files yourself.")
        elif left := [
            path for path, is_ours in job.touched.items() if not is_ours and (root / path).exists()
        ]:
            job.notes.append(
                f"You had uncommitted work in {text.listing(left, 3)}, so that stays uncommitted."
            )


def commit_action() -> Commit:
    argv = ["git", "commit", "-m", MESSAGE]
    return Commit("git commit", "only what imp wrote", argv)


def can_commit(root: Path) -> bool:
    """Whether git knows who the user is."""
    with suppress(ImpError):
        nearest = next(folder for folder in (root, *root.parents) if folder.is_dir())
        return Git(nearest).maybe("var", "GIT_COMMITTER_IDENT") is not None
    return False


def touched_by(root: Path, steps: Sequence[Step]) -> dict[str, bool]:
    """Each file that the steps will change, and whether it holds no uncommitted work. Ask before they do."""
    paths: dict[str, bool] = {}  # and whether it is there now
    for action in (action for step in steps for action in step.work if isinstance(action, Write | Move)):
        file = root / action.subject
        is_replaced = any(Path(action.subject).is_relative_to(path) for path in paths)  # a link that moves
        if isinstance(action, Write) and not is_replaced:
            file = Path(os.path.realpath(file))
        paths.setdefault(os.path.relpath(file, root), not is_replaced and os.path.lexists(file))
    clean: set[str] = set()
    if there := [path for path in paths if paths[path]]:
        with suppress(ImpError):  # there may be no repository, or no commit yet
            git = Git(root)
            changed = git.fields(
                "diff", "--name-only", "--no-renames", "--relative", "-z", "HEAD", "--", *there
            )
            clean = set(git.fields("ls-tree", "--name-only", "-z", "HEAD", "--", *there)) - set(changed)
    return {path: not is_there or path in clean for path, is_there in paths.items()}
