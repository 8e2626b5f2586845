"""What a project may have that no worker gets, so that work done there would be wrong."""

import re

from runtime.base.globs import Globs
from runtime.git.repo import Repo

_FILTER = re.compile(r"(?m)^[ \t]*[^#\s].*\sfilter=(\S+)")


def obstacle(repo: Repo, send: list[str], head: str | None) -> str:
    """A sentence, or nothing if a worker can build on that commit. `send` is the roster's."""
    entries, named = repo.trees.entries(repo.trees.of(head)), Globs(send)
    submodules = [
        path
        for path, entry in entries.items()
        if entry.mode == "160000" and any((repo.top / path).glob("*"))
        if f"{repo.in_project(path)}/file" not in named  # as any file in it
    ]
    if submodules:
        return (
            f"A worker does not get the submodule {repo.listing(submodules)} unless `cluster.send` names it."
        )
    # A worker would commit in the clear what git-crypt encrypts here.
    files = [repo.top / path for path in entries if path.rpartition("/")[2] == ".gitattributes"]
    files += [repo.top / ".gitattributes", repo.common_dir / "info/attributes"]
    rules = "\n".join(file.read_text("utf-8-sig", "replace") for file in files if file.is_file())
    for name in sorted(set(_FILTER.findall(rules))):
        if any(repo.git.maybe("config", f"filter.{name}.{part}") for part in ("clean", "process")):
            return f"The project's files go through git's filter `{name}`, which a worker cannot apply."
    return ""
