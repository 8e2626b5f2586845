"""Which of the user's ignored files a change's new lines name, and so may need."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from runtime.base.globs import Globs
from runtime.base.secrets import is_env_file
from runtime.git import litter
from runtime.git.repo import Repo
from runtime.suite.paths import is_source
from runtime.workspace.base import Workspace
from runtime.workspace.mirror import files_under

_READS_NOTHING = re.compile(r"\.(?:md|rst)$|(?:^|/)\.\w+ignore$")
# Also a line that holds only names, as within an import's brackets.
_IMPORTS = re.compile(
    r"^.*(?:\b|_)(?:import|require|from|use|mod|include|load|source)(?:\b|_).*|^[ \t]*\w+(?: as \w+)?,?\r?$",
    re.MULTILINE,
)
_PATH_PART = re.compile(r"""(?<=["'`/])[\w.-]+(?=["'`])|[\w.-]+(?=/)""")
_STANDS_FOR_FOLDER = ("index", "__init__", "mod")
_SEE_THEIR_FOLDER = (".go", ".java", ".kt", ".scala", ".cs", ".swift")  # with no import


def ignored_files(workspace: Workspace, before: str, after: str, declared: Globs) -> list[str]:
    """Not packages, `.env` files, submodules, what a build has made, or what the roster has `declared`."""
    repo = workspace.repo
    roots = [
        path
        for path in sorted(workspace.ignored_paths())
        if not (litter.is_dependencies(repo.top / path) or _is_env(path))
    ]
    if not roots:
        return []
    names, found = _Names(repo, before, after), []
    for root in roots:
        files = list(_users_files(workspace, root))
        is_named = bool(files) and (repo.top / root).is_dir() and names.has_folder(root)
        found += [path for path in files if names.has_file(path)] or [root] * is_named
    submodules = repo.trees.entries(after, *roots) if found else {}
    found = [path for path in found if repo.in_project(path) not in declared]
    return [path for path in found if not any(f"{path}/".startswith(f"{each}/") for each in submodules)]


class _Names:
    def __init__(self, repo: Repo, before: str, after: str) -> None:
        changes = repo.trees.changes(before, after)
        paths = [path for path, each in changes.items() if each.new and not _READS_NOTHING.search(path)]
        olds = dict(repo.trees.each_content({path: old for path in paths if (old := changes[path].old)}))
        lines: set[bytes] = set()
        for path, content in repo.trees.each_content({p: new for p in paths if (new := changes[p].new)}):
            if b"\0" not in content:
                lines |= set(content.split(b"\n")) - set(olds.get(path, b"").split(b"\n"))
        self._text = os.fsdecode(b"\n".join(lines))
        self._words = {word.rstrip(".") for word in re.findall(r"[\w.-]+", self._text)}
        imports = "\n".join(_IMPORTS.findall(self._text))
        self._imported = {*re.findall(r"[\w-]+", imports), *re.findall(r"[\w.-]+", imports)}
        self._parts = set(_PATH_PART.findall(self._text))
        self._packages = {_package(path) for path in paths if path.endswith(_SEE_THEIR_FOLDER)}

    def has_file(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        stem = posixpath.splitext(name)[0]
        if stem in _STANDS_FOR_FOLDER and folder:
            return self.has_folder(folder)
        is_module = is_source(path) or litter.is_code(path) or path.endswith(".json")
        is_named = name in self._words if re.fullmatch(r"[\w.-]+", name) else name in self._text
        return is_named or (is_module and stem in self._imported) or _package(path) in self._packages

    def has_folder(self, path: str) -> bool:
        return (name := posixpath.basename(path)) in self._imported or name in self._parts


def _package(path: str) -> tuple[str, str]:
    return posixpath.dirname(path), posixpath.splitext(path)[1]


def _is_env(path: str) -> bool:
    return is_env_file(path) or path.endswith((".env", ".dev.vars"))


def _users_files(workspace: Workspace, root: str) -> Iterator[str]:
    """A copy keeps its file's time, which one that a build has written does not."""
    for file, info in files_under(str(workspace.top / root)):
        path = root + file[len(str(workspace.top / root)) :]
        with suppress(OSError):
            is_copy = info.st_mtime_ns == os.stat(f"{workspace.repo.top}/{path}").st_mtime_ns
            if (is_copy or Path(file).is_symlink()) and not _is_env(path):
                yield path
