"""What a project declares as its dependencies, stack by stack. No file is read and nothing is run."""

import hashlib
import json
import posixpath
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache, reduce
from operator import getitem
from typing import Any, NamedTuple


class Stack(NamedTuple):
    name: str
    manifests: str  # a pattern for the paths that can begin a set of dependencies
    locks: tuple[str, ...]
    settings: str  # a pattern for other paths that decide what is installed
    packages: str  # a pattern for where the installed ones lie


NODE = Stack(
    "node",
    r"package\.json",
    ("pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "package-lock.json", "npm-shrinkwrap.json"),
    r"pnpm-workspace\.yaml|\.npmrc|\.yarnrc\.yml|patches/.*\.patch",
    r"node_modules|\.pnp\..*|\.yarn(/.*)?",
)
PYTHON = Stack(
    "python",
    r"pyproject\.toml|setup\.(py|cfg)|([\w-]+[-_.])?requirements[\w.-]*\.txt|requirements/[\w.-]+\.txt",
    ("uv.lock", "poetry.lock"),
    r"constraints[\w.-]*\.txt",
    r"\.?v?env[\w.-]*",
)
RUBY = Stack("ruby", "Gemfile", ("Gemfile.lock",), r"[\w-]+\.gemspec", r"\.gems|vendor(/bundle)?")
RUST = Stack("rust", r"Cargo\.toml", ("Cargo.lock",), "", "")
GO = Stack("go", r"go\.mod", ("go.sum",), "", "")
# imp has no command for these, but `checks.setup` runs again when they change.
OTHER = Stack("other", r"composer\.json|Pipfile|mix\.exs|pubspec\.yaml", (), r".*\.lock", "")
STACKS = (NODE, PYTHON, RUBY, RUST, GO, OTHER)

_PATHS = {
    stack: re.compile(
        rf"(?:(?P<folder>.*?)/)??(?:(?P<manifest>{stack.manifests})"
        rf"|(?P<lock>{'|'.join(map(re.escape, stack.locks))})|{stack.settings})"
    )
    for stack in STACKS
}
# How the paths of `STACKS` end, but for `.txt`. Every path of a repository is put to this.
_LIKELY = (
    *("package.json", "-lock.json", "shrinkwrap.json", "composer.json", ".toml", ".yaml", "rc.yml", ".lock"),
    *(".lockb", "setup.py", "setup.cfg", ".patch", ".gemspec", "mix.exs", "go.mod", "go.sum", "file", "rc"),
)
_SAMPLES = re.compile(r"(^|/)(_*fixtures?_*|_*tests?_*|testdata|examples?|templates?|node_modules)(/|$)")
_NODE_KEYS = re.compile(r"ependencies(Meta)?$|^(workspaces|overrides|resolutions|pnpm|packageManager)$")
_PROJECT_KEYS = ("name", "version", "dependencies", "optional-dependencies", "scripts", "entry-points")


class Dependencies(NamedTuple):
    """Those of one stack in one folder, which one command installs."""

    stack: Stack
    folder: str  # from the repository's top, which is ""
    files: Mapping[str, str]  # from that folder: a manifest's text, or the id of another file's content

    @property
    def name(self) -> str:
        return posixpath.join(self.folder, self.stack.name)

    @property
    def lock(self) -> str:
        return next((name for name in self.stack.locks if name in self.files), "")

    @property
    def key(self) -> str:
        """The same for as long as an install would give the same."""
        declared = {path: what for path, text in self.files.items() if (what := _declared(path, text))}
        return hashlib.sha256(json.dumps(declared, sort_keys=True, default=str).encode()).hexdigest()[:16]

    @property
    def is_empty(self) -> bool:
        return not any(_declared(path, text) for path, text in self.files.items() if is_manifest(path))

    def names(self, package: str) -> bool:
        wanted = package.lower().replace("_", "-")
        return any(wanted in text.lower().replace("_", "-") for text in self.files.values())

    def may_own(self, path: str) -> bool:
        """Whether `path`, from the repository's top, is where its stack installs, in or below its folder."""
        start = f"{re.escape(self.folder)}/" if self.folder else ""
        below = "(.*/)?" if self.stack is NODE else ""
        return bool(re.fullmatch(f"{start}{below}({self.stack.packages})", path))


def declares(path: str) -> bool:
    is_likely = path.endswith(_LIKELY) or "requirements" in path or "constraints" in path
    return is_likely and any(pattern.fullmatch(path) for pattern in _PATHS.values())


def is_manifest(path: str) -> bool:
    return any((found := pattern.fullmatch(path)) and found["manifest"] for pattern in _PATHS.values())


def npm_lock_id(content: bytes) -> str:
    """npm repeats the project's own version at the top of its lockfile, and a release installs nothing."""
    top, *rest = re.split(rb'(ependencies"|"node_modules/)', content, maxsplit=1)
    return hashlib.sha256(b"".join([re.sub(rb'"version": "[^"]*"', b"", top), *rest])).hexdigest()


def declared_in(files: Mapping[str, str]) -> Iterator[Dependencies]:
    """A folder has its own if it has a lockfile, or no folder above it has a manifest of that stack."""
    unclaimed = dict(files)
    for stack, pattern in _PATHS.items():
        found = {path: match for path in unclaimed if (match := pattern.fullmatch(path))}
        folders = {match["folder"] or "" for match in found.values() if match["manifest"]}
        locked = {match["folder"] or "" for match in found.values() if match["lock"]}
        own: dict[str, dict[str, str]] = {}
        for folder in sorted(folders):
            if folder in locked or _nearest(folder, own) is None:
                own[folder] = {}
        for path, match in found.items():
            text, place = unclaimed.pop(path), match["folder"] or ""
            if (owner := _nearest(place, own)) is not None:
                name = posixpath.relpath(path, owner or ".")
                if name.endswith(".txt") or not _SAMPLES.search(posixpath.dirname(name)):
                    own[owner][name] = text
        yield from (Dependencies(stack, folder, texts) for folder, texts in own.items())


def table(text: str, *keys: str) -> dict[str, Any]:
    """Of a TOML file. Empty if that is broken, which its own tools will say."""
    found: Any = None
    with suppress(tomllib.TOMLDecodeError, KeyError, TypeError):
        found = reduce(getitem, keys, tomllib.loads(text))
    return found if isinstance(found, dict) else {}


def requirement_lines(text: str) -> list[str]:
    return [line for raw in text.splitlines() if (line := re.sub(r"(^|\s)#.*", "", raw).strip())]


def _nearest(folder: str, folders: Mapping[str, object]) -> str | None:
    above = (each for each in folders if not each or f"{folder}/".startswith(f"{each}/"))
    return max(above, key=len, default=None)


@lru_cache(1024)
def _declared(path: str, text: str) -> object:
    """A file without what does not bear on an install, such as scripts and a linter's settings."""
    name = posixpath.basename(path)
    if name == "package.json":
        try:
            return {key: value for key, value in json.loads(text).items() if value and _NODE_KEYS.search(key)}
        except (ValueError, AttributeError):
            return None
    if name == "pyproject.toml":
        project, tools = table(text, "project"), table(text, "tool")
        parts = [table(text, "dependency-groups"), tools.get("uv"), tools.get("poetry")]
        if any(parts) or project.get("dependencies") or project.get("optional-dependencies"):
            return [*parts, *map(project.get, _PROJECT_KEYS)]
        return None
    if name in ("setup.py", "setup.cfg"):
        return text if re.search(r"_requires?\b", text) else None
    return requirement_lines(text) if name.endswith(".txt") else text
