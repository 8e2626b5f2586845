"""A source file with its comments and strings told from its code. It is lexed only if a rule asks."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from runtime.base.patterns import lazy

Language = Literal["js", "py", ""]

LANGUAGES: dict[str, Language] = {"py": "py", "pyw": "py"}
LANGUAGES |= dict.fromkeys(
    ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro"), "js"
)

_REACH = 4000  # how far a bracket's partner is looked for


def _template(depth: int) -> str:
    inner = f"|{_template(depth - 1)}" if depth else ""
    return rf"`(?:[^`\\$]++|\\.|\$\{{(?:[^`}}]++{inner})*+\}}?|\$)*+`?"


# No closing mark is required, so a pattern never fails late, and lexing stays linear.
_QUOTED = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
_TRIPLE = "|".join(rf"{q * 3}(?:[^{q}\\]++|\\.|{q}(?!{q * 2}))*+(?:{q * 3})?" for q in "\"'")
_REGEX = (
    r"/(?:(?<=[(,=:!&|?\[]/)|(?<=[(,=:!&|?\[ n] /))(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,400}+/"
)
_TOKENS = {
    "py": lazy(rf"#[^\n]*|{_TRIPLE}|{_QUOTED}", re.DOTALL),
    "js": lazy(rf"//[^\n]*|/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|$)|{_QUOTED}|{_template(3)}|{_REGEX}", re.DOTALL),
}
_BRACKET = lazy(r"[][(){}]")
_PREFIX = lazy(r"[\w$]*\Z")


class String(NamedTuple):
    start: int  # of its first quote
    end: int
    quote: str
    prefix: str  # Python's `f`, or a template's tag
    body: str


class Source:
    def __init__(self, path: str, text: str, language: Language) -> None:
        self.path, self.text, self.language = path, text, language

    @property
    def code(self) -> str:
        """The text at the same offsets, with comments and the insides of strings blanked."""
        return self._lexed[0]

    @property
    def strings(self) -> dict[int, int]:
        """Where each string starts and ends."""
        return self._lexed[1]

    def string(self, start: int) -> String:
        end, text = self.strings[start], self.text
        is_triple = self.language == "py" and text[start : start + 3] == text[start] * 3
        quote = text[start] * (3 if is_triple else 1)
        prefix = _PREFIX.search(text[max(start - 30, 0) : start])
        body = text[start + len(quote) : end].removesuffix(quote)
        return String(start, end, quote, prefix[0] if prefix else "", body)

    def find(self, pattern: re.Pattern[str], *needles: str) -> Iterator[re.Match[str]]:
        """Matches in the code. Most files have none of the `needles`, and are never lexed."""
        if any(needle in self.text for needle in needles):
            yield from pattern.finditer(self.code)

    def closing(self, opening: int) -> int:
        """Where the bracket at `opening` is closed."""
        depth = 0
        for bracket in _BRACKET.finditer(self.code, opening, opening + _REACH):
            depth += 1 if bracket[0] in "([{" else -1
            if not depth:
                return bracket.start()
        return min(opening + _REACH, len(self.code))

    def arguments(self, opening: int) -> list[str]:
        """The text between the commas of the bracket at `opening`."""
        found, start, depth, end = [], opening + 1, 0, self.closing(opening)
        for offset in range(start, end):
            mark = self.code[offset]
            depth += (mark in "([{") - (mark in ")]}")
            if mark == "," and not depth:
                found.append(self.text[start:offset])
                start = offset + 1
        return [*found, self.text[start:end]]

    def before(self, offset: int, length: int = 80) -> str:
        return self.code[max(offset - length, 0) : offset]

    @cached_property
    def _lexed(self) -> tuple[str, dict[int, int]]:
        strings = {}

        def blank(token: re.Match[str]) -> str:
            start, end = token.span()
            mark = self.text[start]
            if mark in "#/<":
                return " " * (end - start)
            strings[start] = end
            return (mark + "·" * (end - start - 2) + mark)[: end - start]

        return _TOKENS[self.language].sub(blank, self.text), strings
