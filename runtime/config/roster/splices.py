"""The smallest changes to a YAML text that replace a value, or add, remove or swap a part of a collection."""

import re
from typing import Any, NamedTuple

from runtime.base.yamlfile import Node, YamlFile
from runtime.config.roster import spelling

_GAP = re.compile(r"(?:\s|#[^\r\n]*)*")
_PROPERTIES = re.compile(r"(?:(?:\s|#[^\r\n]*)*[&!][^\s,\[\]{}]*)*")  # an anchor and a tag
_BREAK = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"[^\r\n]*")
_TRAILER = re.compile(r"[ \t]*,?[ \t]*(?:#[^\r\n]*)?(?![^\r\n])")  # nothing else follows on the line


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


class Part(NamedTuple):
    """A map's entry or a list's item."""

    start: int  # of its key or dash
    after: int  # its colon or dash
    end: int
    value: Node


class Splicer:
    def __init__(self, file: YamlFile) -> None:
        self.text, self._root = file.text, file.root
        self._newline = found[0] if (found := _BREAK.search(self.text)) else "\n"
        root = self._root
        self._json = bool(root and root.style == "[" and all(key.style == '"' for key, _ in root.pairs))

    def apply(self, splices: list[Splice]) -> str:
        text = self.text
        for start, end, new in sorted(splices, reverse=True):
            text = text[:start] + new + text[end:]
        return text

    def parts(self, node: Node) -> list[Part]:
        parts: list[Part] = []
        position = self._skip(_PROPERTIES, node.start)
        for key, value in node.pairs or [(item, item) for item in node.children]:
            if node.kind == "map":
                start, after = key.start, self._skip(_GAP, key.end) + 1
            elif node.style:
                start = after = value.start
            else:
                start = self._skip(_GAP, position)
                after = start + 1
            position = self._span(value, after)[1]
            parts.append(Part(start, after, position, value))
        return parts

    def first_entry(self, key: str, value: Any) -> list[Splice]:
        """For a file that has nothing but comments."""
        end = len(self.text)
        opening = [""] if self._line_start(end) != end else []
        return [Splice(end, end, self._newline.join([*opening, *spelling.entry(key, value, 0), ""]))]

    def replace(self, parent: Node, part: Part, value: Any, depth: int) -> list[Splice]:
        node = part.value
        if parent.kind == "map" and not parent.style and spelling.is_tall(value):
            lines = self._lines(spelling.below(value, depth), self._column(part.start))
            end = self._line_end(part.end)
            return [Splice(self._opening(part), part.end), Splice(end, end, lines)]
        return self.respell(part, spelling.inline(value, node.style, self._json))

    def respell(self, part: Part, spelled: str) -> list[Splice]:
        node, opening = part.value, self._opening(part)
        start, end = self._span(node, part.after)
        if node.kind in ("map", "list") and not node.style:
            key_line = self._line_end(opening)
            if key_line < start:  # a comment beside the key stays there
                return [Splice(opening, opening, f" {spelled}"), Splice(key_line, self._line_end(end))]
        return [Splice(start, end, spelled if start < end else f" {spelled}")]

    def add(self, node: Node, index: int, key: str | None, value: Any, depth: int) -> list[Splice]:
        """A map's entry, or with no `key` a list's item, before the part that is now at `index`."""
        parts = self.parts(node)
        like = parts[max(index - 1, 0)].value if parts and key is None else None
        quote = like.style if like else ""
        if node.style:
            name = "" if key is None else f"{spelling.inline(key, '', self._json)}: "
            return self._add_in_flow(node, parts, index, name + spelling.inline(value, quote, self._json))
        if key is None:
            lines = spelling.item(value, depth, bool(like and like.kind == "map" and not like.style), quote)
        else:
            lines = spelling.entry(key, value, depth)
        column = self._column(parts[0].start)
        is_block = key is None or len(lines) > 1
        spaced = is_block and any(self._blank_above(self._with_notes(part)) for part in parts[1:])
        added = self._lines(lines, column)
        if not index:
            start = parts[0].start
            return [Splice(start, start, added.lstrip() + self._newline * (spaced + 1) + " " * column)]
        end = self._line_end(parts[index - 1].end)
        # Comments that are indented further belong to the part above.
        while note := re.compile(rf"(?:\r\n|\r|\n) {{{column + 1},}}#[^\r\n]*").match(self.text, end):
            end = note.end()
        return [Splice(end, end, self._newline * spaced + added)]

    def remove(self, node: Node, index: int) -> list[Splice]:
        """A block collection must keep a part. Only comments within the part, or beside an item, go."""
        parts = self.parts(node)
        part, is_last = parts[index], index == len(parts) - 1
        comma = self._comma(part) if node.style else None
        splices = []
        if node.style and index and comma is None and (before := self._comma(parts[index - 1])):
            splices.append(Splice(before, before + 1))  # JSON allows no comma at the end
        if self._has_own_lines(part):
            start, end = self._line_start(part.start), self._line_end(part.end)
            if comma and comma > end:
                splices.append(Splice(comma, comma + 1))
            elif node.kind == "map" and (note := self.text.find("#", part.end, end)) > 0:
                return [*splices, Splice(part.start, note)]
            if self._blank_above(start) and index and (is_last or self._blank_below(end)):
                start = self._line_start(self._above(start))
            if start:
                return [*splices, Splice(self._above(start), end)]
            return [*splices, Splice(start, self._skip(_BREAK, end))]
        end = comma + 1 if comma else part.end
        if not is_last and not self.text[end : parts[index + 1].start].strip():
            return [Splice(part.start, parts[index + 1].start)]
        return [*splices, Splice(len(self.text[: part.start].rstrip(" ")), end)]

    def swap(self, node: Node, index: int) -> list[Splice]:
        """An item and the next. In a block list, the comments above and beside each go with it."""
        parts = self.parts(node)[index : index + 2]
        spans = [(part.start, part.end) for part in parts]
        if not node.style and all(map(self._has_own_lines, parts)):
            spans = [(self._with_notes(part), self._line_end(part.end)) for part in parts]
        return [
            Splice(*span, self.text[slice(*other)]) for span, other in zip(spans, spans[::-1], strict=True)
        ]

    def _add_in_flow(self, node: Node, parts: list[Part], index: int, spelled: str) -> list[Splice]:
        if not parts:
            start = self._skip(_GAP, self._skip(_PROPERTIES, node.start)) + 1
            padding = " " * (node.kind == "map" and start + 1 == node.end)
            return [Splice(start, start, f"{padding}{spelled}{padding}")]
        near = parts[max(index - 1, 0)]
        gap = self._lines([""], self._column(near.start)) if self._has_own_lines(near) else " "
        if not index:
            return [Splice(near.start, near.start, f"{spelled},{gap}")]
        end, comma = self._line_end(near.end), self._comma(near)
        if gap == " " or (comma and comma > end):
            return [Splice(near.end, near.end, f",{gap}{spelled}")]
        if comma:
            return [Splice(end, end, f"{gap}{spelled},")]
        return [Splice(near.end, end, f",{self.text[near.end : end]}{gap}{spelled}")]

    def _span(self, node: Node, after: int) -> tuple[int, int]:
        """Of the value alone, without its anchor."""
        if node.kind == "scalar" and not node.style and not node.value:
            end = node.end if node.anchor else after  # ruamel may place an empty value at the next token
            return end, end
        start = self._skip(_GAP, self._skip(_PROPERTIES, node.start))
        if node.kind in ("map", "list") and not node.style:
            parts = self.parts(node)
            return parts[0].start, parts[-1].end
        return start, len(self.text[: node.end].rstrip(" \t\r\n"))

    def _opening(self, part: Part) -> int:
        """Past the colon and any anchor."""
        node = part.value
        return self._skip(_PROPERTIES, node.start) if node.anchor and node.kind != "alias" else part.after

    def _comma(self, part: Part) -> int | None:
        position = self._skip(_GAP, part.end)
        return position if self.text.startswith(",", position) else None

    def _has_own_lines(self, part: Part) -> bool:
        indent = self.text[self._line_start(part.start) : part.start]
        return not indent.strip() and _TRAILER.match(self.text, part.end) is not None

    def _with_notes(self, part: Part) -> int:
        """The start of the part's first line, or of the comments right above it."""
        start, lead = self._line_start(part.start), " " * self._column(part.start) + "#"
        while start and self.text.startswith(lead, above := self._line_start(self._above(start))):
            start = above
        return start

    def _lines(self, lines: list[str], column: int) -> str:
        return "".join(f"{self._newline}{' ' * column}{line}" for line in lines)

    def _skip(self, pattern: re.Pattern[str], position: int) -> int:
        return found.end() if (found := pattern.match(self.text, position)) else position

    def _line_start(self, position: int) -> int:
        return max(self.text.rfind(end, 0, position) for end in "\r\n") + 1

    def _line_end(self, position: int) -> int:
        return self._skip(_LINE, position)

    def _column(self, position: int) -> int:
        return position - self._line_start(position)

    def _above(self, line_start: int) -> int:
        """The end of the line before."""
        return line_start - (2 if self.text.endswith("\r\n", 0, line_start) else 1)

    def _blank_above(self, line_start: int) -> bool:
        end = self._above(line_start)
        return end > 0 and not self.text[self._line_start(end) : end].strip()

    def _blank_below(self, line_end: int) -> bool:
        start = self._skip(_BREAK, line_end)
        return not self.text[start : self._line_end(start)].strip()
