"""Adding to a user's file: a marked block, JSON settings or ignore entries. Each returns the new text."""

import json
import re
from collections.abc import Sequence
from typing import Any

from runtime.base.markdown import prose_lines
from runtime.base.yamlfile import BOM
from runtime.setup.install.preview import Unusable

Settings = dict[str, Any]


def plain(text: str) -> str:
    """Without what git and editors change on their own."""
    return text.removeprefix(BOM).replace("\r\n", "\n").strip()


def block_in(text: str, name: str) -> str | None:
    span = _span(text, name)
    return span and "\n".join(text.split("\n")[span[0] + 1 : span[1]])


def with_block(text: str, name: str, body: str | None) -> str:
    """None takes the block out."""
    block = "" if body is None else f"<!-- {name}-start -->\n\n{body.strip()}\n\n<!-- {name}-end -->\n"
    if span := _span(text, name):
        lines = re.findall(r"[^\n]*\n|[^\n]+", text.removeprefix(BOM))
        above, below = "".join(lines[: span[0]]), "".join(lines[span[1] + 1 :])
        return BOM * text.startswith(BOM) + above + _like(text, block) + below
    text = appended(text, block)
    if not _span(text, name):
        raise Unusable("It ends inside a code fence. Close the fence.")
    return text


def aligned(markdown: str) -> str:
    """With the columns of imp's own tables padded, as formatters have them."""

    def padded(table: re.Match[str]) -> str:
        rows = [[cell.strip() for cell in line[1:-1].split("|")] for line in table[0].splitlines()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows[1] = ["-" * width for width in widths]
        return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in rows)

    return re.sub(r"(?m)(?:^\|.*\|\n){2,}", padded, markdown)


def with_ignored(text: str, comment: str, entries: Sequence[str]) -> str:
    present = {line.strip().strip("/") for line in plain(text).split("\n")}
    missing = "".join(f"{entry}\n" for entry in entries if entry.strip("/") not in present)
    return appended(text, f"{comment}\n{missing}") if missing else text


def settings_in(text: str | None) -> Settings:
    def unique(pairs: list[tuple[str, Any]]) -> Settings:
        if len(found := dict(pairs)) < len(pairs):
            raise Unusable("It has a key twice. Remove one of the two.")
        return found

    try:
        settings = json.loads((text or "").removeprefix(BOM).rstrip() or "{}", object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise Unusable(f"Line {error.lineno} has a comment or a syntax error. Make it plain JSON.") from None
    if not isinstance(settings, dict):
        raise Unusable("It is no JSON object. Make it one.")
    return settings


def with_settings(text: str | None, settings: Settings) -> str:
    """In the file's own indentation, line endings and way with short lists."""
    old = text or ""
    if text is not None and settings == settings_in(old):
        return old
    indent = re.search(r"^[ \t]+(?=\S)", old, re.M)
    new = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    if _closed_up(kept := plain(old)) == kept:
        new = _closed_up(new)
    return BOM * old.startswith(BOM) + _like(old, new)


def lacking(have: Settings, wanted: Settings) -> Settings:
    """The keys and list items of `wanted` that `have` lacks. Another value for a key is no lack."""
    found = {}
    for key, value in wanted.items():
        if key not in have:
            found[key] = value
        elif isinstance(value, dict) and isinstance(have[key], dict) and (part := lacking(have[key], value)):
            found[key] = part
        elif isinstance(value, list) and isinstance(have[key], list):
            found |= {key: items} if (items := [item for item in value if item not in have[key]]) else {}
    return found


def merged(have: Settings, wanted: Settings) -> Settings:
    """`have` with all that it lacks."""
    found = dict(have)
    for key, value in lacking(have, wanted).items():
        if key not in have:
            found[key] = value
        else:
            found[key] = merged(have[key], value) if isinstance(value, dict) else have[key] + value
    return found


def without(have: Settings, unwanted: Settings) -> Settings:
    """`have` less these very values and list items. A list or object that this empties goes too."""
    found = dict(have)
    for key in have.keys() & unwanted.keys():
        own, other = have[key], unwanted[key]
        if isinstance(own, dict) and isinstance(other, dict):
            found[key] = without(own, other)
        elif isinstance(own, list) and isinstance(other, list):
            found[key] = [item for item in own if item not in other]
        if own == other or (own and not found[key]):
            del found[key]
    return found


def _closed_up(text: str) -> str:
    """JSON with each list of plain values on one line, where that fits. So formatters have it."""

    def joined(found: re.Match[str]) -> str:
        line = found[1] + " ".join(item.strip() for item in found[2].split("\n")).strip() + found[3]
        return line if len(line.expandtabs(2)) <= 80 else found[0]

    return re.sub(r"(?m)^(.*\[)\n((?:[ \t]+[^\s\[\]{}].*\n)+)[ \t]*(\],?)$", joined, text)


def _span(text: str, name: str) -> tuple[int, int] | None:
    """The lines of a block's two markers. One that is quoted in a code fence is no marker."""
    pattern = re.compile(rf"\s*<!--\s*{re.escape(name)}-(start|end)\s*-->\s*", re.I)
    lines = enumerate(prose_lines(text.removeprefix(BOM)))
    marks = [(number, found[1].lower()) for number, line in lines if (found := pattern.fullmatch(line))]
    if marks and [end for _, end in marks] != ["start", "end"]:
        raise Unusable(f"From line {marks[0][0] + 1}, its `{name}` markers are not one pair. Make them one.")
    return (marks[0][0], marks[1][0]) if marks else None


def appended(text: str, more: str) -> str:
    ends = len(text) - len(text.rstrip("\r\n"))
    gap = max(2 - text[len(text) - ends :].count("\n"), 0) if text.removeprefix(BOM) else 0
    return text + _like(text, "\n" * gap + more)


def _like(old: str, new: str) -> str:
    return new.replace("\n", "\r\n") if "\r\n" in old else new
