"""Wiki pages, and the digest by which each says which code it describes. The digest is impactus's."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from runtime.base.errors import ImpError
from runtime.base.patterns import lazy
from runtime.plan.page import Page
from runtime.plan.sources import Source, stamps
from runtime.plan.values import DOCS

WIKI = f"{DOCS}/wiki"
MOST_FILES, MOST_LEVELS = 2000, 8  # below one source

_CACHES = ("__pycache__", "node_modules")  # impactus hashes the first, which differs between checkouts
_BUILT = ("dist", "build", "coverage", "_generated")
_KEY = lazy(r"([A-Za-z_][\w-]*)[ \t]*:(?:[ \t]*(.*?))?[ \t]*$")
_ITEM = lazy(r"[ \t]*-[ \t]+(.*)")


class WikiPage(NamedTuple):
    file: str
    status: Literal["fresh", "stale", "unverifiable"]
    reason: str = ""
    sources: Sequence[str] = ()
    updated: str = ""
    digest: str = ""  # as the page records it
    current: str = ""


class FrontMatter:
    """Read by lines and not as YAML, in which a digest could be a number and `app/[id]` a list."""

    def __init__(self, text: str) -> None:
        self.page = Page(text)
        self.lines = self.page.front
        self.keys: dict[str, tuple[int, str]] = {}
        for number in self.lines:
            if found := _KEY.match(self.page.lines[number]):
                self.keys.setdefault(found[1].lower(), (number, found[2] or ""))

    def value(self, key: str) -> str:
        return _bare(self.keys.get(key, (0, ""))[1])

    @property
    def sources(self) -> list[str]:
        if "sources" not in self.keys:
            return []
        number, inline = self.keys["sources"]
        inline = re.sub(r"(?:^|\s)#.*", "", inline).strip()
        names = re.sub(r"^\[(.*)\]$", r"\1", inline).split(",")
        for line in self.page.lines[number + 1 : self.lines.stop]:
            if _KEY.match(line):
                break
            names += [item[1]] if (item := _ITEM.match(line)) else []
        return list(dict.fromkeys(filter(None, map(_bare, names))))

    def stamped(self, digest: str, date: str) -> str:
        """The page with these two lines set or added. Every other byte stays."""
        changes: dict[int, list[str]] = {self.lines.stop: []}
        for key, value in (("updated", date), ("digest", digest)):
            if key in self.keys:
                changes[self.keys[key][0]] = [f"{key}: {value}"]
            else:
                changes[self.lines.stop].append(f"{key}: {value}")
        changes[self.lines.stop].append(self.page.lines[self.lines.stop])
        return self.page.edited(changes)


def read_pages(root: Path) -> list[WikiPage]:
    paths = sorted(path for path in stamps(root, WIKI) if path.lower().endswith(".md") or path == WIKI)
    return [_judge(root, Source.read(root, path)) for path in paths if path.lower() != f"{WIKI}/readme.md"]


def _judge(root: Path, page: Source) -> WikiPage:
    if page.fault:
        return WikiPage(page.path, "unverifiable", page.fault)
    front = FrontMatter(page.text)
    read = WikiPage(
        page.path, "unverifiable", "", front.sources, front.value("updated"), front.value("digest")
    )
    if not read.sources:
        return read._replace(reason="It does not open with front matter that has `sources:`.")
    try:
        current = digest(root, read.sources)
    except (ImpError, OSError) as error:
        return read._replace(reason=str(error).replace(f"{root}/", ""))
    gone = [source for source in read.sources if not (root / _cleaned(source)).exists()]
    if current != read.digest.lower() and not _is_stamp_of_0_2(root, read):
        reason = f"{', '.join(gone)} is gone." if gone else "Its sources have changed since it was stamped."
        return read._replace(
            status="stale", reason=reason if read.digest else "It has no digest yet.", current=current
        )
    if gone == read.sources:  # it would stay fresh for ever
        return read._replace(reason="None of its sources exists. Name files or folders, with no wildcards.")
    return read._replace(status="fresh", current=current)


def _is_stamp_of_0_2(root: Path, page: WikiPage) -> bool:
    with suppress(ImpError, OSError):
        return bool(page.digest) and page.digest.lower() == digest(root, page.sources, as_0_2=True)
    return False


def digest(root: Path, sources: Sequence[str], as_0_2: bool = False) -> str:
    """`as_0_2`: imp up to 0.2.0 took in built files, sorted by whole paths, and decoded nothing."""
    skipped = _CACHES if as_0_2 else (*_CACHES, *_BUILT)
    whole = []
    for source in sorted(set(map(_cleaned, sources))):
        if not (root / source).resolve().is_relative_to(root):
            raise ImpError(f"{source} is outside the project. Name sources from the project's root.")
        if len(paths := list(islice(_files(root, source, skipped), MOST_FILES + 1))) > MOST_FILES:
            raise ImpError(f"{source} holds more than {MOST_FILES} files. Name smaller folders.")
        for path in sorted(paths) if as_0_2 else paths:
            whole.append(f"{path}\n{_fingerprint(root / path, as_0_2)}\n")
    return _sha1(os.fsencode("".join(whole)))


def _files(root: Path, path: str, skipped: Sequence[str], level: int = 0) -> Iterator[str]:
    if not (root / path).is_dir():
        yield path
        return
    if level > MOST_LEVELS:
        raise ImpError(f"{path} is more than {MOST_LEVELS} folders below its source. Name a deeper folder.")
    for name in sorted(os.listdir(root / path)):
        inner = posixpath.normpath(f"{path}/{name}")
        # Stamping a page must not change what it describes.
        if name[0] != "." and name not in skipped and inner != WIKI and not (root / inner).is_symlink():
            yield from _files(root, inner, skipped, level + 1)


def _fingerprint(file: Path, is_raw: bool) -> str:
    if not file.is_file():
        return "missing"
    content = file.read_bytes()
    if b"\0" not in content:
        content = content.replace(b"\r\n", b"\n")
        content = content if is_raw else content.decode(errors="replace").encode()
    return f"{len(content)},{_sha1(content)}"


def _sha1(content: bytes) -> str:
    import hashlib  # it loads OpenSSL, and many projects have no wiki

    return hashlib.sha1(content, usedforsecurity=False).hexdigest()


def _cleaned(source: str) -> str:
    return posixpath.normpath(source.replace("\\", "/").removesuffix("/**"))


def _bare(value: str) -> str:
    return re.sub(r"\s#.*", "", value).strip().strip("\"'`")
