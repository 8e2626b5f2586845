"""Markdown's structure as markdown-it reads it, by line and column, so that an edit can keep all else.

It is CommonMark, but for slips that would lose a task or a blocker: a list, fence or table may start at any
depth below a line of text, tags other than comments hide nothing, and tables may be ragged or have gaps.
"""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from runtime.base.patterns import lazy

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

_OPENING = lazy(r"\s*(?:(?:[-*+]|\d{1,9}[.)])\s|```|~~~)")
_BOX = lazy(r"\s*(?:\[([ xX]?)\](?:\s+|$))?")
_PIPE = lazy(r"(?<!\\)\|")
_RULE = lazy(r"(?=.*\|)(?=.*[-–—])[\s|:–—-]+$")


class Heading(NamedTuple):
    line: int
    level: int
    start: int  # the column of its text
    text: str
    last: int  # the line of its underline, or its own


class Item(NamedTuple):
    """An entry of a list, with the indented lines that it wraps onto."""

    lines: range
    indent: int
    start: int
    text: str
    ticked: bool | None  # None if it has no box


class Link(NamedTuple):
    start: int  # of its `[`
    end: int
    text: str
    target: str


class Document:
    """Lines count from 0. `prose` is `lines` with code and comments blanked, and every column in place."""

    def __init__(self, text: str) -> None:
        self._bom = "\ufeff" if text.startswith("\ufeff") else ""
        parts = re.split(r"(\r\n|\n|\r)", text[len(self._bom) :])
        self.lines, self._ends = parts[::2], [*parts[1::2], ""]
        self.whole = range(len(self.lines))
        self.prose = [line.replace("\xa0", " ") for line in self.lines]
        self.code: dict[int, str | None] = {}  # by line: its fence's language, or None if it is indented
        self.quoted: set[int] = set()  # a quote is somebody else's words: it has no headings, items or tables
        self._headings: list[tuple[int, Token, Token]] = []
        self._markers: dict[int, str] = {}  # of items
        self._wrapped: set[int] = set()
        self._headers: dict[int, None] = {}
        # A file that is not there reads as empty, which needs no parser loaded.
        tokens = _blocks(_with_even_rules(self.prose) if "|" in text else self.prose) if text else []
        for (token, lines), (following, _) in pairwise([*tokens, *tokens[:1]]):
            self._take(token, lines, following)

    def _take(self, token: "Token", lines: range, following: "Token") -> None:
        if token.type in ("fence", "code_block"):
            for number in lines:
                self.prose[number] = ""
                self.code[number] = token.info.strip().partition(" ")[0] if token.markup else None
        elif token.type in ("inline", "tr_open", "html_block"):
            self._wrapped.update(lines[1:])
            if "<!--" in (text := "\n".join(self.prose[lines.start : lines.stop])):
                self.prose[lines.start : lines.stop] = _uncommented(text, token.type).split("\n")
        elif token.type == "blockquote_open":
            self.quoted.update(number for number in lines if self.prose[number].lstrip().startswith(">"))
        elif lines.start in self.quoted or lines.start in self._markers:
            return  # all that follows an item's marker is its text, as in `- 02. Log in`
        elif token.type == "list_item_open":
            self._markers[lines.start] = token.info + token.markup
        elif token.type == "heading_open":
            self._headings.append((lines.start, token, following))
        elif token.type == "table_open":
            self._headers[lines.start] = None

    def is_label(self, number: int) -> bool:
        """Whether the line stands alone: it is then no underlined heading, and no item wraps onto it."""
        return False

    @cached_property
    def front(self) -> range:
        """The lines between the two `---` of the front matter. Without any, it starts and stops at 0."""
        marks = [number for number, line in enumerate(self.lines) if line.strip() == "---"]
        is_there = len(marks) > 1 and marks[0] == self.trimmed(self.whole).start
        return range(marks[0] + 1, marks[1]) if is_there else range(0)

    @cached_property
    def headings(self) -> list[Heading]:
        found = []
        for number, token, inline in self._headings:
            line, last = self.prose[number], number + (token.markup in ("-", "="))
            # A rule or an empty bullet right below a paragraph is not meant as its underline.
            is_underlined = re.fullmatch(r"\s*(?:-{3,}|=+)\s*", self.prose[last]) and number not in self.front
            if last == number or (is_underlined and not self.is_label(number)):
                start = line.index(token.markup) + len(token.markup) if last == number else 0
                text = line[start:].lstrip(" \t")
                if words := text[: len(inline.content)].rstrip():
                    found.append(Heading(number, int(token.tag[1]), len(line) - len(text), words, last))
        return found

    @property
    def without_headings(self) -> list[str]:
        lines = {number for heading in self.headings for number in (heading.line, heading.last)}
        return ["" if number in lines else line for number, line in enumerate(self.prose)]

    @cached_property
    def tables(self) -> list[list[int]]:
        """The lines of each table: its header, its rule, then its rows, which go on after a gap."""
        found = []
        for header, stop in pairwise([*self._headers, len(self.lines)]):
            found.append(lines := [header])
            for number in (each for each in range(header + 1, stop) if self.prose[each].strip()):
                line = self.prose[number].lstrip()
                is_next = number == lines[-1] + 1 or number == lines[0] + 2
                if not (line.startswith("|") or (is_next and "|" in line and not line.startswith("# "))):
                    break
                lines.append(number)
        return found

    def body(self, heading: Heading) -> range:
        """The lines below a heading, up to the next one that is no deeper."""
        at = bisect(self.headings, heading.line, key=lambda each: each.line)
        later = map(self.headings.__getitem__, range(at, len(self.headings)))
        stop = next((each.line for each in later if each.level <= heading.level), len(self.lines))
        return range(heading.last + 1, stop)

    def items(self, lines: range | None = None) -> Iterator[Item]:
        for number in filter(self._markers.__contains__, self.whole if lines is None else lines):
            line, stop = self.prose[number], number + 1
            indent = len(line) - len(line.lstrip())
            box = _BOX.match(line, indent + len(self._markers[number]))
            if box and line[box.end() :].strip():
                while stop in self._wrapped and self._wraps(stop):
                    stop += 1
                text = " ".join(map(str.strip, [line[box.end() :], *self.prose[number + 1 : stop]]))
                ticked = None if box[1] is None else box[1] in ("x", "X")
                yield Item(range(number, stop), indent, box.end(), text, ticked)

    def _wraps(self, number: int) -> bool:
        line = self.prose[number]
        return line[:1].isspace() and bool(line.strip()) and not self.is_label(number)

    def trimmed(self, lines: range) -> range:
        """Without the blank lines at either end."""
        used = [number for number in lines if self.lines[number].strip()]
        return range(used[0], used[-1] + 1) if used else range(lines.start, lines.start)

    def raw(self, lines: range) -> str:
        """These lines as the file has them."""
        return self._bom * (0 in lines) + "".join(self.lines[number] + self._ends[number] for number in lines)

    def edited(self, replacements: Mapping[int, Sequence[str]]) -> str:
        """The text with each of these lines replaced by any number of lines. All other bytes stay."""
        usual, pieces = self._ends[0] or "\n", [self._bom]
        for number, (line, end) in enumerate(zip(self.lines, self._ends, strict=True)):
            if new := replacements.get(number, (line,)):
                pieces.append((end or usual).join(new) + end)
        return "".join(pieces)

    def appended(self, new: Sequence[str], gap: bool = True) -> str:
        """The text with lines at its end, after a blank one if there is to be a `gap`."""
        used = self.trimmed(self.whole)
        last = len(self.lines) - 1
        kept = [self.lines[last]] if self.lines[last] else []
        blank = [""] if gap and used and used.stop >= last + len(kept) else []
        return self.edited({last: [*kept, *blank, *new, ""]})


def prose_lines(document: str) -> list[str]:
    """The document's lines, with those of code blanked so that numbering holds. Comments stay."""
    lines = re.split(r"\r?\n", document)
    code = Document("\n".join(lines).replace("\r", " ")).code
    return ["" if number in code else line for number, line in enumerate(lines)]


def label_pattern(*names: str) -> re.Pattern[str]:
    """Matches `Name: value`, bold or as a bullet. Group 1 is all before the value, group 2 the value."""
    return re.compile(
        rf"^([ \t]*(?:[-*][ \t]+)?\**(?:{'|'.join(names)})\**[ \t]*:\**[ \t]*)([^\r\n]*)",
        re.IGNORECASE | re.MULTILINE,
    )


def label(document: str, *names: str) -> str | None:
    is_named = re.search("|".join(names), document, re.IGNORECASE)  # if not, there is no need to parse
    match = label_pattern(*names).search("\n".join(Document(document).prose)) if is_named else None
    return match[2].strip() if match else None


def cell_spans(row: str) -> list[tuple[int, int]]:
    """Where each cell starts and ends, with its padding. markdown-it gives no columns."""
    pipes = [found.start() for found in _PIPE.finditer(row)]
    found = list(zip([0, *(pipe + 1 for pipe in pipes)], [*pipes, len(row)], strict=True))
    first, last = (row[start:end].strip() for start, end in (found[0], found[-1]))
    return found[0 if first else 1 : None if last else -1]


def is_rule(row: str) -> bool:
    return _RULE.match(row) is not None


def links(text: str) -> Iterator[Link]:
    """A target may hold spaces, as a file's name does."""
    for start, end in _spans(re.sub("(?<!>) ", "_", text), "[") if "](" in text else ():
        words, _, target = text[start + 1 : end - 1].rpartition("](")
        yield Link(start, end, words, target.partition(' "')[0].strip("<> "))


def code_spans(text: str) -> list[str]:
    inline = _parser().inline.parse(text, _parser(), {}, []) if "`" in text else ()
    return [token.content.strip() for token in inline if token.type == "code_inline"]


@cache
def _parser() -> "MarkdownIt":
    # Imported here, so that a command which reads no Markdown does not pay for it.
    from markdown_it import MarkdownIt, rules_block

    def comment(state: "StateBlock", line: int, stop: int, silent: bool) -> bool:
        is_comment = state.src.startswith("<!--", state.bMarks[line] + state.tShift[line])
        return is_comment and rules_block.html_block(state, line, stop, silent)

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable("reference")
    parser.block.ruler.at("html_block", comment, {"alt": ["paragraph", "blockquote"]})
    parser.parse("a")  # it sets itself up on first use, which two threads must not do at once
    return parser


def _blocks(lines: list[str], first: int = 0, depth: int = 0) -> list[tuple["Token", range]]:
    """Each block with its lines. What is inline stays unparsed: that is the slow part."""
    found = []
    for token in _parser().block.parse("\n".join(lines) + "\n", _parser(), {}, []) or ():
        if token.map:
            start, stop = token.map
            below = range(start + 1, stop if token.type == "inline" and depth < 10 else 0)
            opens = (
                at for at in below if _OPENING.match(lines[at]) or (at + 1 < stop and is_rule(lines[at + 1]))
            )
            cut = next(opens, stop)
            found.append((token, range(first + start, first + cut)))
            if rest := [line.expandtabs(4) for line in lines[cut:stop]]:  # CommonMark takes it for more text
                margin = re.compile(f"^ {{,{len(rest[0]) - len(rest[0].lstrip())}}}")
                found += _blocks([margin.sub("", line) for line in rest], first + cut, depth + 1)
    return found


def _with_even_rules(lines: list[str]) -> list[str]:
    """GitHub wants a rule of hyphens right below the header, and with as many cells."""
    even = lines[:]
    for header, rule in pairwise(number for number, line in enumerate(lines) if line.strip()):
        if "|" in (line := lines[header]) and is_rule(lines[rule]) and not is_rule(line):
            even[header + 1] = line[: len(line) - len(line.lstrip())] + "|-" * len(cell_spans(line)) + "|"
    return even


def _spans(text: str, opening: str) -> Iterator[tuple[int, int]]:
    """Where each inline element that opens like this starts and ends. Tokens do not tell."""
    from markdown_it.rules_inline import StateInline

    state, last = StateInline(text, _parser(), {}, []), text.rfind(opening)
    while (start := state.pos) <= last:
        _parser().inline.skipToken(state)
        if state.pos > start + 1 and text.startswith(opening, start):
            yield start, state.pos


def _uncommented(text: str, kind: str) -> str:
    """A comment that starts a block may be left open, and then runs to that block's end."""
    pieces, at = [], 0
    for start, end in _spans(text + " -->" * (kind == "html_block"), "<!--"):
        pieces += [text[at:start], re.sub(".", " ", text[start:end])]
        at = end
    return "".join(pieces) + text[at:]
