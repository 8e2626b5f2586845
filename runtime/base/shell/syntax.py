"""The parts of a shell script. Offsets count characters."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import dropwhile, pairwise
from typing import NamedTuple

from runtime.base.patterns import lazy

# What may stand before a program's name: wrappers with their options, assignments, and the keywords that
# are plain words in a loose reading.
_LEAD = lazy(
    r"time|timeout|env|sudo|command|exec|nice|nohup|stdbuf|-.*|\d+[sm]?|\w+=.*"
    r"|[!{}]|if|then|elif|else|fi|while|until|do|done",
    re.DOTALL,
)
_SHELL = lazy(r"(?:ba|da|k|z)?sh")


class Word(NamedTuple):
    text: str  # without its quotes; variables and substitutions stay as they are written
    start: int
    end: int
    is_literal: bool = True  # it has no variable and no substitution


class Redirect(NamedTuple):
    operator: str  # without the descriptor before it
    target: Word

    @property
    def is_to_file(self) -> bool:
        is_descriptor = self.operator == ">&" and re.fullmatch(r"\d+-?|-", self.target.text)
        return ">" in self.operator and not is_descriptor


class Block(NamedTuple):
    opener: str  # such as `(`, `{`, `if`, `then`, `do` or `$(`
    pipelines: "list[Pipeline]"


@dataclass
class Command:
    """A program with its arguments, or a compound command, which has blocks in place of words."""

    start: int
    end: int  # a here-document's lines come after it
    words: list[Word] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    substitutions: list[Block] = field(default_factory=list)
    uses_output: bool = False  # of another command, which the grammar may have left out of `substitutions`

    @property
    def argv(self) -> list[str]:
        """From the program on, so `sudo tee x` gives `tee x`."""
        return list(dropwhile(_LEAD.fullmatch, (word.text for word in self.words)))

    @property
    def program(self) -> str:
        return os.path.basename("".join(self.argv[:1]))

    @property
    def stops_on_error(self) -> bool:
        """Whether `set` or a shell is given `-e`."""
        return any(re.fullmatch(r"-[a-z]*e[a-z]*|errexit", word) for word in self.argv[1:])

    @property
    def inline_script(self) -> Word | None:
        """The script of `sh -c SCRIPT`."""
        if _SHELL.fullmatch(self.program):
            words = self.words[-len(self.argv) :]
            for option, word in pairwise(words):
                if re.fullmatch(r"-[a-z]*c[a-z]*", option.text):
                    return word
        return None


@dataclass
class Pipeline:
    stages: list[Command] = field(default_factory=list)
    is_negated: bool = False
    then: str = ";"  # what follows it: `;`, `&`, `&&` or `||`


class Script(NamedTuple):
    pipelines: list[Pipeline]
    is_exact: bool  # otherwise the text is broken or beyond the grammar, and the pipelines are a guess


def every_command(pipelines: Iterable[Pipeline]) -> Iterator[Command]:
    for pipeline in pipelines:
        for command in pipeline.stages:
            yield command
            for block in (*command.substitutions, *command.blocks):
                yield from every_command(block.pipelines)
