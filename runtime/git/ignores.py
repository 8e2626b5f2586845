"""What a change to `.gitignore` files would do to the files that the checkout ignores."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from runtime.base.globs import is_within
from runtime.git.command import Git, GitError, nul_joined
from runtime.git.repo import Repo


def no_longer_ignored(repo: Repo, old: str, new: str) -> list[str]:
    if not any(map(_is_rules, repo.trees.changes(old, new))):
        return []
    files, own = repo.git.fields("ls-files", "-z", "--others"), {*repo.own_paths}
    # Whoever clones the project makes a `.env`, so its rule counts even where there is none.
    paths = {repo.tree_path(".env"), *(path for path in files if not is_within(path, own))}
    before = _ignored(repo, old, paths)
    return sorted(before - _ignored(repo, new, before))


def _is_rules(path: str) -> bool:
    return os.path.basename(path) == ".gitignore"


def _ignored(repo: Repo, tree: str, paths: Iterable[str]) -> set[str]:
    """git answers for a folder that holds only the tree's rules."""
    rules = repo.trees.pick(tree, _is_rules)
    with tempfile.TemporaryDirectory() as folder:
        for path, content in repo.trees.contents(rules).items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(content)
        git = Git(Path(folder)).using(GIT_DIR=repo.git_dir, GIT_WORK_TREE=folder)
        asked = nul_joined(f"./{path}" for path in paths)  # so that no name reads as pathspec magic
        done = git.run("--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin", stdin=asked)
    if done.returncode > 1:
        raise GitError(f"git check-ignore failed: {done.stderr.decode(errors='replace').strip()}")
    return {path.removeprefix("./") for path in os.fsdecode(done.stdout).split("\0")[:-1]}
