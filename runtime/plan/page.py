"""A Markdown file as lines: its headings, labels and lists, and its text with some lines changed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from runtime.base.markdown import label_pattern, prose_lines
from runtime.plan import words

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(?=\S)")
_ITEM = re.compile(r"([ \t]*)(?:[-*+]|\d{1,9}[.)])[ \t]+(?:\[([ xX]?)\](?:[ \t]+|$))?")
_QUOTE = re.compile(r" {0,3}>")
_LABEL = label_pattern(r"_{0,2}[^\W\d_][^:*`|]{0,24}?")
_NEXT_LABEL = re.compile(r" (?:· +|\| +(?=\*\*))(?=[\w *]{1,24}:)")
_SHORT = ("status", "blocked_by", "priority", "complexity", "milestone")  # their values are no prose
_AFTER_SHORT = re.compile(r"(?: ?([|,;]) +| (?=\*\*))(?=\**([^\W\d][^\d:*|,;]{0,23})\**:)")
_CODE_OR_COMMENT = re.compile(r"(?<!`)(`++)[^`\n]*\1|(?ms:^ {0,3}<!--.*?(?:-->|\Z))|<!--(?:(?!<!--).)*?-->")


class Heading(NamedTuple):
    line: int
    level: int
    start: int  # the column of its text
    text: str


class Item(NamedTuple):
    """An entry of a list, with the lines that it wraps onto."""

    lines: range
    indent: int
    start: int
    text: str
    ticked: bool | None  # None if it has no box


class Field(NamedTuple):
    """A label's value: on its own line between two columns, or as the list below it."""

    line: int
    start: int
    end: int
    inline: str
    items: Sequence[Item] = ()

    @property
    def value(self) -> str:
        return self.inline or ", ".join(item.text for item in self.items)


class Page:
    """Lines count from 0 here. `prose` is `lines` with code fences and comments blanked."""

    def __init__(self, text: str) -> None:
        self._bom = "\ufeff" if text.startswith("\ufeff") else ""
        parts = re.split(r"(\r\n|\n|\r)", text[len(self._bom) :])
        self.lines, self._ends = parts[::2], [*parts[1::2], ""]
        prose = "\n".join(prose_lines("\n".join(self.lines).replace("\xa0", " ")))
        if "<!--" in prose:
            prose = _CODE_OR_COMMENT.sub(lambda m: m[0] if m[1] else re.sub(".", " ", m[0]), prose)
        self.prose = prose.split("\n")
        self.whole = range(len(self.lines))

    @cached_property
    def headings(self) -> list[Heading]:
        return [
            Heading(number, len(found[1]), found.end(), line[found.end() :].rstrip())
            for number, line in enumerate(self.prose)
            if (found := _HEADING.match(line))
        ]

    @cached_property
    def top(self) -> range:
        """The lines above the first section."""
        return range(next((heading.line for heading in self.headings if heading.level > 1), len(self.lines)))

    def body(self, heading: Heading) -> range:
        """The lines below a heading, up to the next one that is no deeper."""
        for number in range(heading.line + 1, len(self.prose)):
            if (found := _HEADING.match(self.prose[number])) and len(found[1]) <= heading.level:
                return range(heading.line + 1, number)
        return range(heading.line + 1, len(self.prose))

    def section(self, *titles: str) -> range | None:
        """The first section whose title starts with one of these."""
        keys = tuple(map(words.key, titles))
        sections = [heading for heading in self.headings if heading.level > 1]
        found = (each for each in sections if words.key(each.text).lstrip("0123456789").startswith(keys))
        return next(map(self.body, found), None)

    def trimmed(self, lines: range) -> range:
        """Without the blank lines at either end."""
        used = [number for number in lines if self.lines[number].strip()]
        return range(used[0], used[-1] + 1) if used else range(lines.start, lines.start)

    def items(self, lines: range) -> Iterator[Item]:
        for number in lines:
            if (found := _ITEM.match(self.prose[number])) and self.prose[number][found.end() :].strip():
                stop = number + 1
                while stop < lines.stop and self._wraps(stop):
                    stop += 1
                pieces = [self.prose[number][found.end() :], *self.prose[number + 1 : stop]]
                ticked = None if found[2] is None else found[2] in ("x", "X")
                text = " ".join(piece.strip() for piece in pieces)
                yield Item(range(number, stop), len(found[1]), found.end(), text, ticked)

    def fields(self, lines: range) -> dict[str, Field]:
        """By the names in `words.LABELS`. The first label wins; failing that, one in a heading or a quote."""
        found: dict[str, Field] = {}
        fallback: dict[str, Field] = {}
        is_top = True  # further down, a quote is somebody else's words
        for number in lines:
            line = self.prose[number]
            if heading := _HEADING.match(line):
                is_top = is_top and len(heading[1]) == 1
                fallback = self._in_heading(heading, number, lines.stop) | fallback
            elif is_top and (quote := _QUOTE.match(line)):
                for name, field in self._labels(number, quote.end()):
                    if name != "done_when":  # its value is a list, and none is read in a quote
                        fallback.setdefault(name, field)
            elif ":" in line:
                for name, field in self._labels(number):
                    if name not in found:
                        is_list = name == "done_when" or (
                            name in ("blocked_by", "tasks") and not field.inline
                        )
                        below = self._list_below(number, lines.stop) if is_list else ()
                        found[name] = field._replace(items=below)
        return fallback | found

    def edited(self, replacements: Mapping[int, Sequence[str]]) -> str:
        """The text with each of these lines replaced by any number of lines. All other bytes stay."""
        usual, pieces = self._ends[0] or "\n", [self._bom]
        for number, (line, end) in enumerate(zip(self.lines, self._ends, strict=True)):
            if new := replacements.get(number, (line,)):
                pieces.append((end or usual).join(new) + end)
        return "".join(pieces)

    def raw(self, lines: range) -> str:
        """These lines as the file has them."""
        return self._bom * (0 in lines) + "".join(self.lines[number] + self._ends[number] for number in lines)

    def appended(self, new: Sequence[str], gap: bool = True) -> str:
        """The text with lines at its end, after a blank one if there is to be a `gap`."""
        used = self.trimmed(self.whole)
        last = len(self.lines) - 1
        kept = [self.lines[last]] if self.lines[last] else []
        blank = [""] if gap and used and used.stop >= last + len(kept) else []
        return self.edited({last: [*kept, *blank, *new, ""]})

    def _wraps(self, number: int) -> bool:
        line = self.prose[number]
        is_label = any(self._labels(number))
        return line[:1] in (" ", "\t") and bool(line.strip()) and not _ITEM.match(line) and not is_label

    def _labels(self, number: int, start: int = 0) -> Iterator[tuple[str, Field]]:
        """One line may hold several: `Status: done · Priority: high`."""
        line = self.prose[number]
        cut: re.Match[str] | None = None
        while found := _LABEL.match(line[start : start + 200]):
            start += found.end(1)
            if found[1].endswith(":") and "__" in found[1] and line.startswith("__", start):
                start = len(line) - len(line[start + 2 :].lstrip())
            name = words.FIELDS.get(words.key(found[1]), "")
            cut = (
                None
                if line.startswith("`", start)
                else _next_label(line, start, name in _SHORT or (not name and bool(cut)))
            )
            end = start + len(line[start : cut.start() if cut else None].rstrip())
            if end == start and not cut:
                start = end = min(start, len(line.rstrip()) + 1)  # not past a comment
            if name:
                yield name, Field(number, start, end, self.lines[number][start:end].strip())
            if not cut:
                return
            start = cut.end()

    def _list_below(self, number: int, stop: int) -> list[Item]:
        bullet = _ITEM.match(self.prose[number])
        found: list[Item] = []
        number += 1
        while number < stop:
            if not self.prose[number].strip():
                number += 1
                continue
            item = next(self.items(range(number, stop)), None) if _ITEM.match(self.prose[number]) else None
            if not item or any(self._labels(number)) or (bullet and item.indent <= len(bullet[1])):
                break
            found.append(item)
            number = item.lines.stop
        return found

    def _in_heading(self, heading: re.Match[str], number: int, stop: int) -> dict[str, Field]:
        """`## Status` with its value below it, or `## Status: done`."""
        name = words.FIELDS.get(words.key(self.prose[number][heading.end() :]), "")
        found = (
            self._titled(name, number, stop) if name in ("status", "blocked_by", "goal", "done_when") else {}
        )
        for name, field in self._labels(number, heading.end()) if len(heading[1]) > 1 else ():
            if name in ("status", "blocked_by") and field.inline:
                found.setdefault(name, field)
        return found

    def _titled(self, name: str, number: int, stop: int) -> dict[str, Field]:
        if items := self._list_below(number, stop):
            return {name: Field(number, 0, 0, "", items)}
        first = next((each for each in range(number + 1, stop) if self.prose[each].strip()), None)
        if first is None or _HEADING.match(self.prose[first]) or any(self._labels(first)):
            return {}
        line = self.prose[first].rstrip()
        return {name: Field(first, len(line) - len(line.lstrip()), len(line), line.strip())}


def _next_label(line: str, start: int, is_short: bool) -> re.Match[str] | None:
    """What stands between the value at `start` and the label after it."""
    plain = _NEXT_LABEL.search(line, start)
    others = _AFTER_SHORT.finditer(line, start, plain.start() if plain else len(line)) if is_short else ()
    return next((each for each in others if each[1] == "|" or words.key(each[2]) in words.FIELDS), plain)
