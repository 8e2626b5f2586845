"""An agent's prose as rows. It goes block by block, since of a streaming answer only the last is new."""

import re
from collections.abc import Iterator
from functools import lru_cache

from widgets.plan.prose import render
from widgets.spans import Row

_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")


def markdown_rows(words: str, width: int) -> list[Row]:
    return [row for block in _blocks(words) for row in ((), *_rendered(block, width))][1:]


def _blocks(words: str) -> Iterator[str]:
    """One ends at a blank line outside code, unless what follows is indented."""
    lines: list[str] = []
    fence = ""
    for line in words.split("\n"):
        if lines and not (fence or lines[-1].strip()) and line[:1].strip():
            yield "\n".join(lines)
            lines = []
        lines.append(line)
        if found := _FENCE.match(line):
            is_closed = found[1].startswith(fence) and not line[found.end() :].strip()
            fence = ("" if is_closed else fence) if fence else found[1]
    yield "\n".join(lines)


@lru_cache(1024)
def _rendered(block: str, width: int) -> tuple[Row, ...]:
    return tuple(row for _, row in render(block, "md", width, keeps_lines=True))
