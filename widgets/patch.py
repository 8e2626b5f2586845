"""A patch as lines, each with its place in its file and its syntax."""

import re
from collections.abc import Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING, Literal, NamedTuple

from runtime.base import text
from widgets.spans import Row, Span, plain

if TYPE_CHECKING:
    from runtime.actions.review.values import Note

LONGEST_LINE = 2000
MOST_LEXED = 2000  # lines at a time; more would hold up the cockpit
CODE = frozenset("+- ")
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_BARE_END = re.compile(r"\n[-+ ].*(?<!\r)\n(?!\\)")
_LONG_QUOTE = re.compile("\"{3}|'{3}")
_BEFORE_STRING = re.compile(r"(?:[=(\[{,:+]|\breturn)\s*[bfru]{0,2}$|^\s*[bfru]{1,2}$")
_FACTS = ("new file", "deleted file", "new mode", "rename from", "Binary files")

Kind = Literal["file", "note", "gap", "remark", "!", "+", "-", " "]


class DiffLine(NamedTuple):
    kind: Kind
    text: str
    path: str = ""
    number: int = 0  # in the new file, or in the old one for a line that was removed
    other: int = 0  # where the other file has got to; for what is no code, the new one
    syntax: Row = ()  # the text, toned
    mark: Span = (" ", "plain")  # for the gutter's first cell
    is_dropped: bool = False
    note: "Note | None" = None
    hidden: range = range(0)  # the lines that a gap stands for

    @property
    def position(self) -> int:
        """In the new file."""
        return self.number if self.kind in ("+", " ") else self.other


def parse(patch: str) -> list[DiffLine]:
    lines: list[DiffLine] = []
    for section in re.split(r"(?m)^diff --git ", patch)[1:]:
        head, _, body = section.partition("\n@@")
        names, *facts = head.split("\n")
        renamed = (fact.removeprefix("rename to ") for fact in facts if fact.startswith("rename to "))
        # Without a rename, the two names are the same.
        path = next(renamed, None) or re.sub(r'^("?)b/', r"\1", names[len(names) // 2 + 1 :])
        lines += [DiffLine("note", ""), DiffLine("file", path, path)]
        lines += [DiffLine("note", fact, path) for fact in facts if fact.startswith(_FACTS)]
        lines += [DiffLine("!", text.printable(fact[2:]), path) for fact in facts if fact.startswith("! ")]
        old = new = 0
        if "\r" in body and not _BARE_END.search(body):  # a CR is worth showing only where line ends differ
            body = body.replace("\r\n", "\n")
        for raw in f"@@{body}".removesuffix("\n").split("\n") if body else ():
            sign, code = raw[:1], _shown(raw)
            if sign == "-":
                lines.append(DiffLine("-", code, path, old, new))
            elif sign == "!":
                lines.append(DiffLine("!", code.strip(), path))
            elif sign in ("+", " "):
                lines.append(DiffLine("+" if sign == "+" else " ", code, path, new, old))
            else:
                lines.append(DiffLine("note", text.printable(sign) + code, path))
                if hunk := _HUNK.match(raw):
                    old, new = int(hunk[1]), int(hunk[2])
            old, new = old + (sign in ("-", " ")), new + (sign in ("+", " "))
    return lines[1:]


def shown_lines(unchanged: Sequence[str]) -> list[str]:
    """A whole file's lines, from how a patch would have them."""
    is_crlf = all(line.endswith("\r") for line in unchanged[:-1])
    return [_shown(line.removesuffix("\r") if is_crlf else line) for line in unchanged]


def _shown(raw: str) -> str:
    code = raw[1:LONGEST_LINE].expandtabs(4)
    code = code if code.isprintable() else _visible(code)
    return f"{code} … {len(raw) - LONGEST_LINE} more characters" if len(raw) > LONGEST_LINE else code


def _visible(code: str) -> str:
    """What a terminal would obey is spelled out. Dropped, it could hide code from whoever reviews it."""
    return "".join(text.printable(letter) or letter.encode("unicode_escape").decode() for letter in code)


def with_syntax(lines: Sequence[DiffLine]) -> list[DiffLine]:
    """A hunk's old and new side are lexed apart and whole, since a string or a comment may span lines."""
    from widgets.code import toned  # slow to load

    shown, budget = list(lines), MOST_LEXED
    of_patch = (index for index, line in enumerate(lines) if line.kind not in ("remark", "!"))
    for is_code, places in groupby(of_patch, lambda index: bool(lines[index].number)):
        hunk = list(places)[:budget] if is_code else []
        budget -= len(hunk)
        for other in "+-" if hunk else "":
            side = [index for index in hunk if lines[index].kind != other]
            language = re.split("[./]", lines[hunk[0]].path)[-1]
            code = [lines[at].text for at in side]
            opened = _left_open(code) if side and lines[side[0]].number > 1 else []
            rows = islice(toned([*opened, *code], language), len(opened), None)
            for index, row in zip(side, rows, strict=False):
                if plain(row) == lines[index].text:  # a lexer may drop or change characters
                    shown[index] = lines[index]._replace(syntax=row)
    return shown


def _left_open(code: Sequence[str]) -> list[str]:
    """The quotes of a long string that began above these lines. Without them, code and string would swap."""
    for at, line in enumerate(code):
        if found := _LONG_QUOTE.search(line):
            before = "\n".join([*code[:at], line[: found.start()]]).strip()
            if line[found.end() :].strip(" ),"):
                return []
            is_start = _BEFORE_STRING.search(before) if before else "".join(code[at + 1 : at + 2]).strip()
            return [] if is_start else [found[0]]
    return []
