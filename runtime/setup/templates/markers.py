"""The blocks of a template's files that belong to an addon. It works on bytes, so all else stays as it is."""

import re
from codecs import BOM_UTF8
from collections.abc import Collection

from runtime.base.errors import ImpError

LARGEST = 1 << 20

_MARKER = re.compile(rb"\b(?:imp|live1):addon(!?):([\w.-]+):(start|end)\b")  # live1 is impactus's word
_UNSEARCHED = {"node_modules", ".git", ".next", "_generated", "public"}


def is_searched(path: str) -> bool:
    return _UNSEARCHED.isdisjoint(path.split("/")[:-1])


def markers_in(content: bytes) -> list[tuple[int, str]]:
    """The line and the addon of each. A large or binary file has none."""
    if len(content) > LARGEST or b"\0" in content or b":addon" not in content:
        return []
    lines = enumerate(content.splitlines(), 1)
    return [(number, found[2].decode()) for number, line in lines for found in _MARKER.finditer(line)]


def cut(path: str, content: bytes, kept: Collection[str]) -> bytes:
    """Without the markers, the blocks of other addons, and the inverse blocks of these."""
    if not (is_searched(path) and markers_in(content)):
        return content
    lines = [BOM_UTF8] * content.startswith(BOM_UTF8)
    opened: list[tuple[tuple[bool, str], int]] = []  # whether it is inverse, its addon, and its line
    for number, line in enumerate(content.removeprefix(BOM_UTF8).splitlines(keepends=True), 1):
        if len(found := _MARKER.findall(line)) > 1:
            raise ImpError(
                f"{path}:{number}: the template has two markers here. Give each a line of its own."
            )
        if not found:
            lines += [line] * all((addon in kept) != is_inverse for (is_inverse, addon), _ in opened)
            continue
        block = (bool(found[0][0]), found[0][1].decode())
        if found[0][2] == b"start":
            opened.append((block, number))
        elif own := [each for each in opened if each[0] == block]:  # a stray end is only dropped
            opened.remove(own[-1])
    if opened:
        (is_inverse, addon), number = opened[0]
        end = f"addon{'!' * is_inverse}:{addon}:end"
        raise ImpError(
            f"{path}:{number}: the template's `{addon}` block is never closed. Add its `{end}` line."
        )
    return b"".join(lines)
