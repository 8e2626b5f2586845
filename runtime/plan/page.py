"""A file of the plan: its sections by title, and its labels."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from runtime.base.markdown import Document, Heading, Item, label_pattern
from runtime.base.patterns import lazy
from runtime.plan import words

_LABEL = label_pattern(r"_{0,2}[^\W\d_][^:*`|]{0,24}?")
_NEXT_LABEL = lazy(r" (?:· +|\| +(?=\*\*))(?=[\w *]{1,24}:)")
_SHORT = ("status", "blocked_by", "priority", "complexity", "milestone")  # their values are no prose
_AFTER_SHORT = lazy(r"(?: ?([|,;]) +| (?=\*\*))(?=\**([^\W\d][^\d:*|,;]{0,23})\**:)")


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


class Page(Document):
    @cached_property
    def top(self) -> range:
        """The lines above the first section."""
        return range(next((heading.line for heading in self.headings if heading.level > 1), len(self.lines)))

    def section(self, *titles: str) -> range | None:
        """The first section whose title starts with one of these."""
        keys = tuple(map(words.key, titles))
        sections = [heading for heading in self.headings if heading.level > 1]
        found = (each for each in sections if words.key(each.text).lstrip("0123456789").startswith(keys))
        return next(map(self.body, found), None)

    def is_label(self, number: int) -> bool:
        return any(self._labels(number))

    @cached_property
    def _heading_at(self) -> dict[int, Heading]:
        return {heading.line: heading for heading in self.headings}

    def fields(self, lines: range) -> dict[str, Field]:
        """By the names in `words.LABELS`. The first label wins; failing that, one in a heading or a quote."""
        found: dict[str, Field] = {}
        fallback: dict[str, Field] = {}
        is_top = True  # further down, a quote is somebody else's words
        for number in lines:
            line = self.prose[number]
            if heading := self._heading_at.get(number):
                is_top = is_top and heading.level == 1
                fallback = self._in_heading(heading, lines.stop) | fallback
            elif is_top and number in self.quoted:
                for name, field in self._labels(number, line.find(">") + 1):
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
        bullet = next(self.items(range(number, number + 1)), None)
        found: list[Item] = []
        for below in range(number + 1, stop):
            if self.prose[below].strip() and not (found and below in found[-1].lines):
                item = next(self.items(range(below, below + 1)), None)
                if not item or self.is_label(below) or (bullet and item.indent <= bullet.indent):
                    break
                found.append(item)
        return found

    def _in_heading(self, heading: Heading, stop: int) -> dict[str, Field]:
        """`## Status` with its value below it, or `## Status: done`."""
        name = words.FIELDS.get(words.key(heading.text), "")
        is_read = name in ("status", "blocked_by", "goal", "done_when")
        found = self._titled(name, heading, stop) if is_read else {}
        for name, field in self._labels(heading.line, heading.start) if heading.level > 1 else ():
            if name in ("status", "blocked_by") and field.inline:
                found.setdefault(name, field)
        return found

    def _titled(self, name: str, heading: Heading, stop: int) -> dict[str, Field]:
        if items := self._list_below(heading.last, stop):
            return {name: Field(heading.last, 0, 0, "", items)}
        first = next((each for each in range(heading.last + 1, stop) if self.prose[each].strip()), None)
        if first is None or self.is_label(first):
            return {}
        # Below `## Status`, a line with `---` under it is the value and a rule.
        if (other := self._heading_at.get(first)) and (other.last == first or heading.last > heading.line):
            return {}
        line = self.prose[first].rstrip()
        return {name: Field(first, len(line) - len(line.lstrip()), len(line), line.strip())}


def _next_label(line: str, start: int, is_short: bool) -> re.Match[str] | None:
    """What stands between the value at `start` and the label after it."""
    plain = _NEXT_LABEL.search(line, start)
    others = _AFTER_SHORT.finditer(line, start, plain.start() if plain else len(line)) if is_short else ()
    return next((each for each in others if each[1] == "|" or words.key(each[2]) in words.FIELDS), plain)
