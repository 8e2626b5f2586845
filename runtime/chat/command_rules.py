"""Matching a shell command to the rules: widely for a deny or an ask, and narrowly for an allow."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import chain

from runtime.base import shell

# These can run or write what the words do not show. Quotes are no excuse: `ssh` and `sh -c` drop them.
_NOT_PLAIN = re.compile(r"[$`<>(){};&|\n]")
_HARMLESS = {(">&", "1"), (">", "/dev/null")}


class CommandLine:
    def __init__(self, text: str) -> None:
        self._text, self._script = text, shell.parse(text)
        parsed = _words(shell.every_command(self._script.pipelines))
        self._readings = [parsed, _loose_words(text)]  # so that `sh -c '…'` hides nothing

    def words(self) -> set[str]:
        return {word for reading in self._readings for words in reading for word in words}

    def mentions(self, pattern: str) -> bool:
        """Whether one of its commands has the pattern's words in order, with anything between them."""
        wanted = _loose_words(pattern)
        for reading in self._readings:
            for words in [list(chain(*reading))] if len(wanted) > 1 else reading:  # as in `curl | sh`
                rest = iter(words)
                if all(any(_is(word, one) for word in rest) for one in chain(*wanted)):
                    return True
        return False

    def is_covered(self, patterns: list[str]) -> bool:
        """Whether it is plain, and each of its commands starts with one of the patterns."""
        if not self._script.is_exact or "\\" in self._text:
            return False
        at = 0
        for command in shell.every_command(self._script.pipelines):
            written = [self._text[word.start : word.end] for word in command.words]
            if (
                self._text[at : command.start].strip(" \t\n;&|")  # a comment, or `!`
                or any(map(_NOT_PLAIN.search, written))
                or any((each.operator, each.target.text) not in _HARMLESS for each in command.redirects)
                or not (written and any(_starts(written, pattern.split()) for pattern in patterns))
            ):
                return False
            at = command.end
        return at > 0 and not self._text[at:].strip(" \t\n;&")


def _loose_words(text: str) -> list[list[str]]:
    return _words(shell.loose_commands(_with_home(text), through_quotes=True))


def _words(commands: Iterable[shell.Command]) -> list[list[str]]:
    found = ([*command.words, *(each.target for each in command.redirects)] for command in commands)
    return [[_with_home(word.text) for word in sorted(words, key=lambda word: word.start)] for words in found]


def _with_home(text: str) -> str:
    return text.replace("${HOME}", "~").replace("$HOME", "~")


def _is(word: str, pattern: str) -> bool:
    return fnmatchcase(word, pattern) or fnmatchcase(os.path.basename(word), pattern)


def _starts(words: list[str], pattern: list[str]) -> bool:
    pattern = pattern[:-1] if pattern[-1] == "*" else pattern
    return len(words) >= len(pattern) and all(map(fnmatchcase, words, pattern))
