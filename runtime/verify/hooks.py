"""The user's commit hooks. They judge a commit in a workspace, where they cannot disturb the checkout."""

import os
import shlex
from collections.abc import Awaitable, Callable
from pathlib import Path

from runtime.base.processes.executor import Executor
from runtime.git.command import Git, outside_git
from runtime.git.repo import Repo
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import output
from runtime.workspace.private import PrivateWorkspace

ON_FILES = ("pre-commit",)
ON_MESSAGE = ("prepare-commit-msg", "commit-msg")
TIMEOUT_SECONDS = 600
_MOST_FIXES = 3

RunHook = Callable[[str, str, Executor], Awaitable[CheckResult]]  # takes its name, and a command


def folder(repo: Repo) -> Path:
    return Path(Git(repo.top, config=())("rev-parse", "--path-format=absolute", "--git-path", "hooks"))


def present(repo: Repo, *names: str) -> list[str]:
    """Files in the hooks folder, and from git 2.54 on, hooks in its settings."""
    hooks, git = folder(repo), Git(repo.top, config=())
    has_settings = git.maybe("config", "--get-regexp", r"^hook\..+\.event$")
    # husky installs a stub for every hook, which does nothing unless the project has a script of that name.
    scripts = hooks.parent if hooks.name == "_" and (hooks / "h").is_file() else hooks
    return [
        name
        for name in names
        if (os.access(hooks / name, os.X_OK) and (scripts / name).exists())
        or (has_settings and git.maybe("hook", "list", name))
    ]


async def fix_files(
    workspace: PrivateWorkspace, head: str | None, tree: str, run: RunHook
) -> tuple[CheckResult, str]:
    """Run pre-commit with `tree` staged on `head`. Returns its result, and the tree as it left it.

    Fixers change a file and fail, for the user to stage that and commit again. So does this.
    """
    trees = workspace.repo.trees
    for _ in range(_MOST_FIXES):
        git = _stage(workspace, head, tree)
        result = await run("pre-commit", _command(workspace, "pre-commit"), _executor(workspace))
        staged, files = git("write-tree"), workspace.checkpoint()
        if staged != tree:  # its objects are in the workspace's repository, which the store cannot see
            pack = git.raw("pack-objects", "--revs", "--stdout", stdin=f"{staged}\n^{tree}\n".encode())
            trees.git("unpack-objects", "-q", stdin=pack)
        committed = trees.changes(trees.of(head), tree)
        fixes = {path: each.new for path, each in trees.changes(tree, files).items() if path in committed}
        before, tree = tree, trees.edit(staged, fixes)
        if result.passed or tree == before:
            break
    return result, tree


async def check_message(
    workspace: PrivateWorkspace, head: str | None, tree: str, message: str, run: RunHook
) -> tuple[CheckResult | None, str]:
    """The result of the hook that refuses it, if one does, and the message as the hooks left it."""
    repo, draft = workspace.repo, workspace.top / ".git/COMMIT_EDITMSG"
    _stage(workspace, head, tree)
    draft.write_bytes(message.encode(errors="replace"))
    for name in present(repo, *ON_MESSAGE):
        source = ["message"] if name == "prepare-commit-msg" else []
        result = await run(name, _command(workspace, name, str(draft), *source), _executor(workspace))
        if not result.passed:
            return result, message
    return None, draft.read_bytes().decode(errors="replace")


def refusal(result: CheckResult) -> str:
    return f"your {result.name} hook refused the commit: {output(result, 1500) or 'it gave no reason'}"


async def after_commit(repo: Repo) -> None:
    """This hook is about the real repository, so it runs there and in no sandbox."""
    if present(repo, "post-commit"):
        argv = ["git", "hook", "run", "post-commit"]
        await Executor(repo.top, outside_git()).capture(argv, TIMEOUT_SECONDS)


def _stage(workspace: PrivateWorkspace, head: str | None, tree: str) -> Git:
    workspace.restore(tree)
    return workspace.make_git(head, workspace.commits_to or workspace.repo.branch())


def _executor(workspace: PrivateWorkspace) -> Executor:
    return workspace.executor().within(workspace.top).with_env({"GIT_EDITOR": ":"})


def _command(workspace: PrivateWorkspace, name: str, *arguments: str) -> str:
    repo, real = workspace.repo, workspace.view.real
    settings = ["-c", f"include.path={real(repo.common_dir / 'config')}"]
    settings += ["-c", f"core.hooksPath={real(folder(repo))}"]
    return shlex.join(["git", *settings, "hook", "run", "--ignore-missing", name, "--", *arguments])
