"""The little Markdown that imp reads in briefs and plans."""

import re

_FENCE = re.compile(r"\s*(`{3,}+(?!.*`)|~{3,})")  # with more backticks on its line, it is inline code


def prose_lines(document: str) -> list[str]:
    """The document's lines, with those in code fences blanked so that numbering holds."""
    lines, fence = [], ""
    for line in re.split(r"\r?\n", document):
        mark = _FENCE.match(line)
        lines.append("" if fence or mark else line)
        if mark and not fence:
            fence = mark[1]
        elif mark and mark[1].startswith(fence) and not line[mark.end() :].strip():
            fence = ""
    return lines


def label_pattern(*names: str) -> re.Pattern[str]:
    """Matches `Name: value`, bold or as a bullet. Group 1 is all before the value, group 2 the value."""
    return re.compile(
        rf"^([ \t]*(?:[-*][ \t]+)?\**(?:{'|'.join(names)})\**[ \t]*:\**[ \t]*)([^\r\n]*)",
        re.IGNORECASE | re.MULTILINE,
    )


def label(document: str, *names: str) -> str | None:
    match = label_pattern(*names).search("\n".join(prose_lines(document)))
    return match[2].strip() if match else None
