"""The project's `.env.local`: private, out of git, and changed only in the lines that are named."""

import io
import re
from collections.abc import Mapping
from pathlib import Path

from dotenv.parser import parse_stream

from runtime.base.errors import ImpError
from runtime.base.files import write_private, write_whole
from runtime.config.detect.manifests import package_json
from runtime.git.command import Git
from runtime.plan.records.env import is_real, public_prefix
from runtime.plan.stack.catalog import Stack

NAME, EXAMPLE = ".env.local", ".env.example"

_PERSONAL = re.compile(r"KEY|SECRET|TOKEN|DSN|DATABASE_URL|CONVEX|ISSUER|_ID$|BUCKET")
_EXPANDERS = {"next", "vite", "astro", "expo"}  # they read `$x` as a variable, even in single quotes


def parse(content: str) -> dict[str, str]:
    lines = parse_stream(io.StringIO(content.removeprefix("\ufeff"), None))
    return {line.key: line.value.replace("\\$", "$") for line in lines if line.key and line.value is not None}


def read(root: Path, name: str = NAME) -> dict[str, str]:
    """Without empty values and stand-ins."""
    return {name: value for name, value in parse(_text(root / name)).items() if is_real(value)}


def in_force(root: Path) -> dict[str, str]:
    """What the app reads, less the keys that are still the example's."""
    found, example = read(root, ".env") | read(root), read(root, EXAMPLE)
    return {
        name: value
        for name, value in found.items()
        if example.get(name) != value or not _PERSONAL.search(name)
    }


def prefix(root: Path, stack: Stack) -> str:
    """Of the variables that the browser may read."""
    return public_prefix(" ".join([*stack.values(), *_dependencies(root) & {"vite"}]))


def keep_out_of_git(root: Path) -> None:
    git = Git(root)
    if not (root / NAME).resolve().is_relative_to(root):
        raise ImpError(f"{NAME} is a link that leads out of the project. Replace it with a real file.")
    real = (root / NAME).resolve().relative_to(root).as_posix()
    if git.maybe("ls-files", "--", real):
        raise ImpError(f"git tracks {real}, so keys would be committed. Run `git rm --cached {real}`.")
    rules = _text(root / ".gitignore")
    ignored = git.run("--no-literal-pathspecs", "check-ignore", "-q", real)
    if ignored.returncode and rules.splitlines()[-1:] != [f"/{real}"]:
        write_whole(root / ".gitignore", _encoded(_appended(rules, f"/{real}")))


def write(root: Path, values: Mapping[str, str]) -> None:
    """A value that is replaced stays as a comment, since a vendor shows most secrets only once."""
    have = read(root)
    if not (changes := {name: value for name, value in values.items() if have.get(name) != value}):
        return
    keep_out_of_git(root)
    content, kept = _text(root / NAME), ""
    for line in parse_stream(io.StringIO(content.removeprefix("\ufeff"), "")):
        words = line.original.string
        if line.key in changes:
            blank, own = words[: len(words) - len(words.lstrip())], words.lstrip().splitlines(keepends=True)
            words = blank + "".join(f"# {each}" for each in own if is_real(line.value or ""))
        kept += words
    expands = bool(_EXPANDERS & _dependencies(root))
    for name, value in changes.items():
        value = value.replace("$", "\\$") if expands else value
        is_plain = value.isascii() and all(letter.isalnum() or letter in "_-./:@+=" for letter in value)
        kept = _appended(kept, f"{name}={value}" if is_plain else f"{name}='{value}'", like=content)
    write_private((root / NAME).resolve(), _encoded("\ufeff" * content.startswith("\ufeff") + kept))


def _dependencies(root: Path) -> set[str]:
    package = package_json(root)
    return {*(package.get("dependencies") or ()), *(package.get("devDependencies") or ())}


def _appended(content: str, line: str, like: str = "") -> str:
    end = "\r\n" if "\r\n" in content + like else "\n"
    return content + end * (content[-1:] not in ("", "\n")) + line + end


def _text(file: Path) -> str:
    content = file.read_bytes() if file.is_file() else b""
    if b"\0" in content:
        raise ImpError(f"{file.name} is not UTF-8. Save it as such.")
    return content.decode(errors="surrogateescape")


def _encoded(content: str) -> bytes:
    return content.encode(errors="surrogateescape")
