"""The throwaway repository that an agent finds in its workspace."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from runtime.base.files import remove, write_private
from runtime.git.command import Git
from runtime.git.repo import Repo


def make_private_git(
    repo: Repo, top: Path, index: Path, commit: str | None, branch: str | None, ignored: list[str]
) -> Git:
    """It shares objects with the project, but no ref, stash, hook, setting or remote."""
    git, folder = Git(top), top / ".git"
    remove(folder)
    git("init", "--quiet", "--template=", f"--object-format={repo.object_format}")
    write_private(folder / "HEAD", os.fsencode(f"ref: refs/heads/{branch or 'detached'}\n"))
    (folder / "hooks").mkdir()
    for name in ("shallow", "info/exclude", "info/attributes"):
        with suppress(FileNotFoundError):
            write_private(folder / name, (repo.common_dir / name).read_bytes())
    with suppress(FileNotFoundError):
        shutil.copy2(index, folder / "index")
    (folder / "info").mkdir(exist_ok=True)
    with (folder / "info/exclude").open("ab") as rules:
        rules.write(os.fsencode("\n" + "\n".join(ignored) + "\n"))
    if commit:
        # Builds that take their version from `git describe` need the tags.
        tags = repo.git.raw("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        write_private(folder / "packed-refs", tags)
        write_private(folder / "refs/heads" / (branch or "detached"), f"{commit}\n")
    return git
