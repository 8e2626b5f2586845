"""The user's commit hooks. They judge the commit in a workspace, where they cannot disturb the checkout."""

import os
from pathlib import Path
from typing import NamedTuple

from runtime.base import text
from runtime.base.processes.child import Finished, capture
from runtime.git.command import Git, outside_git
from runtime.git.repo import Repo
from runtime.landing.apply import CannotLand, Proposal
from runtime.workspace.private import PrivateWorkspace

_BEFORE = ("pre-commit", "prepare-commit-msg", "commit-msg")
_TIMEOUT_SECONDS = 600


class Approved(NamedTuple):
    tree: str  # a formatter may have changed it
    message: str


def folder(repo: Repo) -> Path:
    return Path(Git(repo.top, config=())("rev-parse", "--path-format=absolute", "--git-path", "hooks"))


def any_before_commit(repo: Repo) -> bool:
    hooks = folder(repo)
    return any(os.access(hooks / name, os.X_OK) for name in _BEFORE)


async def before_commit(workspace: PrivateWorkspace, proposal: Proposal, message: str) -> Approved:
    repo = workspace.repo
    workspace.restore(proposal.tree)
    git = workspace.make_git(proposal.head, repo.branch())
    draft = workspace.top / ".git/COMMIT_EDITMSG"
    draft.write_bytes(message.encode(errors="replace"))
    env = {**workspace.env(), "GIT_EDITOR": ":", "PWD": str(workspace.top)}
    for name, arguments in zip(_BEFORE, ([], [str(draft), "message"], [str(draft)]), strict=True):
        done = await _run(repo, workspace.top, env, name, *arguments)
        if done.code:
            said = text.shorten((done.stdout + done.stderr).strip(), 1500) or "it gave no reason"
            raise CannotLand(f"Your {name} hook refused the commit: {said.rstrip('.')}.")
    # What the hook staged is in the private repository's objects, which the store cannot see.
    staged = git("write-tree")
    if staged != proposal.tree:
        wanted = f"{staged}\n^{proposal.tree}\n".encode()
        repo.trees.git(
            "unpack-objects", "-q", stdin=git.raw("pack-objects", "--revs", "--stdout", stdin=wanted)
        )
    return Approved(staged, draft.read_bytes().decode(errors="replace"))


async def after_commit(repo: Repo) -> None:
    if os.access(folder(repo) / "post-commit", os.X_OK):
        await _run(repo, repo.top, outside_git(), "post-commit")


async def _run(repo: Repo, cwd: Path, env: dict[str, str], name: str, *arguments: str) -> Finished:
    settings = ["-c", f"include.path={repo.common_dir / 'config'}", "-c", f"core.hooksPath={folder(repo)}"]
    argv = ["git", *settings, "hook", "run", "--ignore-missing", name, "--", *arguments]
    return await capture(argv, cwd=cwd, env=env, timeout=_TIMEOUT_SECONDS)
