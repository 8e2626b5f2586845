"""Applying the rules to a project's files."""

import os
import stat
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from runtime.audits.findings import Evidence
from runtime.audits.listing import is_product
from runtime.audits.scan import keys
from runtime.audits.scan.rules import KEYS, PUBLIC_SECRETS, RULES, Rule
from runtime.audits.scan.source import LANGUAGES, Source
from runtime.base.key_shapes import find_keys
from runtime.base.patterns import lazy
from runtime.suite.paths import is_test_code

LARGEST_SOURCE = 2_000_000  # a longer file is read in pieces, and searched only for keys
MOST_IN_A_FILE = 1000  # findings of one rule
_MINIFIED = 500  # characters a line, on average
_OTHER_LANGUAGES = {"go", "rs", "rb", "php", "java", "kt", "cs", "swift", "c", "cpp", "ex", "scala", "dart"}
_WAIVER = lazy(r"imp-scan: ?ignore\b|# ?(?:nosec\b|noqa:[\w, ]*\bS\d{3}\b)")
_ONLY_A_COMMENT = lazy(r"\s*(?:#|//|\{?/\*|<!--)")
_ASSIGNED = lazy(r"(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=")


class Hit(NamedTuple):
    file: str
    line: int
    rule: Rule
    message: str

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.message, self.file, self.line)


class Scan:
    def __init__(self) -> None:
        self.hits: list[Hit] = []
        self.files = 0  # of text; each was searched for keys
        self.sources = 0  # those that every rule was applied to
        self.waived = 0
        self.foreign: list[str] = []  # sources in a language that no rule knows
        self.unread: list[Evidence] = []


def scan(root: Path, paths: Iterable[str]) -> Scan:
    result = Scan()
    for path in paths:
        try:
            _scan_file(result, f"{root}/{path}", path)
        except (FileNotFoundError, NotADirectoryError):
            continue  # deleted, and not yet committed
        except OSError as error:
            result.unread.append(Evidence(f"It cannot be read: {error.strerror}", path))
    result.hits.sort(key=lambda hit: (RULES.index(hit.rule), hit.file, hit.line))
    return result


def _scan_file(result: Scan, place: str, path: str) -> None:
    if not stat.S_ISREG((status := os.lstat(place)).st_mode):  # a link may lead out of the project
        return
    suffix = path.rpartition(".")[2].lower()
    language = LANGUAGES.get(suffix, "")
    with open(place, "rb") as file:
        is_whole = status.st_size < LARGEST_SOURCE
        piece, lines_before = file.read(-1 if is_whole else LARGEST_SOURCE), 0
        if b"\0" in piece[:8000] and (not language or piece.count(b"\0") > len(piece) // 10):
            if language and is_product(path):
                result.unread.append(Evidence("It is not UTF-8 text. Save it as UTF-8.", path))
            return
        result.files += 1
        is_own = bool(language or suffix in _OTHER_LANGUAGES) and is_product(path)
        if is_own and not language:
            result.foreign.append(path)
        is_source = (
            is_own
            and bool(language)
            and is_whole
            and len(piece) < 2000 + _MINIFIED * (piece.count(b"\n") or piece.count(b"\r"))
        )
        result.sources += is_source
        while piece:
            piece += b"" if is_whole else file.readline(10_000)  # so that no key is cut in two
            text = piece.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
            source = Source(path, text, language if is_source else "")
            if found := list(_places(source)):
                _record(result, source, found, lines_before)
            if is_whole:
                break
            piece, lines_before = file.read(LARGEST_SOURCE), lines_before + piece.count(b"\n")


def _places(source: Source) -> Iterator[tuple[int, Rule, str]]:
    for offset, _, (kind, *_) in find_keys(source.text, is_test_code(source.path)):
        yield offset, KEYS, kind
    if source.language:
        for rule in RULES:
            for offset, message in islice(rule.find(source), MOST_IN_A_FILE) if rule.find else ():
                yield offset, rule, message
    elif source.path.rpartition("/")[2].startswith(".env") and is_product(source.path):
        for name in _ASSIGNED.finditer(source.text):
            if keys.names_a_public_secret(name[1]):
                yield name.start(1), PUBLIC_SECRETS, f"{name[1]} is sent to every browser"


def _record(result: Scan, source: Source, found: list[tuple[int, Rule, str]], lines_before: int) -> None:
    """One hit for a rule and a line, unless a comment there or just above waives it."""
    lines, seen = ["", *source.text.split("\n")], set()
    number, counted = 1, 0
    for offset, rule, message in sorted(found, key=lambda each: each[0]):
        number, counted = number + source.text.count("\n", counted, offset), offset
        if (number, rule.id) not in seen:
            seen.add((number, rule.id))
            above = lines[number - 1]
            if _WAIVER.search(lines[number]) or (_ONLY_A_COMMENT.match(above) and _WAIVER.search(above)):
                result.waived += 1
            else:
                result.hits.append(Hit(source.path, lines_before + number, rule, message))
