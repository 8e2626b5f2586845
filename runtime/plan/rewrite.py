"""Changing one title, label or list of a page. Each function returns the text with all other bytes kept."""

import re
from collections.abc import Sequence

from runtime.base.markdown import Heading, Item
from runtime.base.patterns import lazy
from runtime.plan import words
from runtime.plan.page import Field, Page
from runtime.plan.values import numbers

Entry = tuple[str, bool | None]  # a list's text, and its tick if it has a box

_STYLE = lazy(r"(\s*(?:[-*]\s+)?[*_]*)[^:*#]+?([*_]*\s*:[*_]*)")
_PART = lazy(r"(?:\([^()]*\)|\[[^][]*\]|[^,])+")  # up to a comma that is in no remark or link


def with_title(page: Page, heading: Heading, lead: str, title: str) -> str:
    """`lead`, such as `Task 07 — `, goes first unless the heading has one of its own."""
    line = page.lines[heading.line]
    before, after = line[: heading.start], line[heading.start + len(heading.text) :]
    before += lead if not before.strip("# \t") else " — " if before[-1].isdigit() else ""
    if heading.last == heading.line and not title.split(" ")[-1].strip("#") and "#" not in after:
        after = f" #{after}"  # or the title's own last `#` would close the heading
    return page.edited({heading.line: [before + title + after]})


def with_label(page: Page, fields: dict[str, Field], name: str, value: str, below: int) -> str:
    """Set a label or, with no value, remove it. A new one joins those below the heading on line `below`."""
    if not (field := fields.get(name)):
        return with_new_label(page, fields, name, value, below) if value else page.edited({})
    if field.items:
        return with_items(page, field.items, [(value or "—", None)], field.line)
    line = page.lines[field.line]
    before, after = line[: field.start], line[field.end :]
    if (
        not value
        and not after.strip()
        and (style := _STYLE.match(before))
        and not before[style.end() :].strip()
    ):
        return page.edited({field.line: []})
    before += " " if before and not before[-1].isspace() and not field.inline else ""
    after = f" {after}" if after[:1].strip(" \t\xa0,;") else after
    return page.edited({field.line: [before + (value or "—") + after]})


def with_numbers(page: Page, fields: dict[str, Field], name: str, wanted: Sequence[int], below: int) -> str:
    """Like `with_label`. The entries that still hold stay as they are, with their links and remarks."""
    field = fields.get(name)
    if field and field.items:
        entries = _still_listed([(item.text, item.ticked) for item in field.items], wanted)
        return with_items(page, field.items, entries, field.line)
    inline = field.inline if field else ""
    remark = re.fullmatch(r"[^()]*( \([^()]*\))", inline) if name == "tasks" else None
    if remark or not re.search(r"[^\W\d]", inline) or not (wanted and words.task_numbers(inline)):
        value = (numbers(wanted) or "None") + (remark[1] if remark else "")
    else:
        parts: list[Entry] = [(part.strip(), None) for part in _PART.findall(inline)]
        value = ", ".join(text for text, _ in _still_listed(parts, wanted))
    return with_label(page, fields, name, value, below)


def _still_listed(entries: Sequence[Entry], wanted: Sequence[int]) -> list[Entry]:
    """An entry that is only words, such as `legal sign-off`, stays too."""
    listed = [(entry, words.task_numbers(entry[0])) for entry in entries]
    kept = [(entry, own) for entry, own in listed if own is None or (own and set(own) <= set(wanted))]
    known = {number for _, own in kept for number in own or ()}
    none: list[Entry] = [] if wanted else [("None", None)]
    return [*none, *(entry for entry, _ in kept), *((f"{n:02}", None) for n in wanted if n not in known)]


def with_items(page: Page, old: Sequence[Item], new: Sequence[Entry], after: int, gap: bool = False) -> str:
    """Make a list read as `new`. If it has no entries yet, they go below line `after`."""
    if not old:
        lines = [_item("- ", *entry) for entry in new]
        return page.edited({after: [page.lines[after], *[""] * (gap and bool(new)), *lines]})
    from difflib import SequenceMatcher  # slow to load

    changed: dict[int, list[str]] = {}
    texts = [" ".join(item.text.split()) for item in old], [" ".join(text.split()) for text, _ in new]
    matcher = SequenceMatcher(None, *texts, autojunk=False)
    # Insertions come last, as they build on a line whose tick may change.
    for kind, start, stop, first, last in sorted(matcher.get_opcodes(), key=lambda step: step[0] == "insert"):
        if kind == "equal":
            for item, (_, ticked) in zip(old[start:stop], new[first:last], strict=True):
                if ticked is not None and ticked != item.ticked:
                    changed[item.lines.start] = [ticked_line(page.lines[item.lines.start], ticked)]
        elif kind == "insert":
            near = old[min(start, len(old) - 1)]
            lines = [_item(_bullet(page, near), *entry) for entry in new[first:last]]
            at = near.lines.start if start < len(old) else near.lines[-1]
            there = changed.get(at, [page.lines[at]])
            changed[at] = [*lines, *there] if start < len(old) else [*there, *lines]
        else:
            changed |= {line: [] for item in old[start:stop] for line in item.lines}
            # Each reworded entry keeps its own place, depth and number.
            for place, entry in enumerate(new[first:last], start):
                item = old[min(place, stop - 1)]
                comment = comment_after(page, item) if place < stop else ""
                changed[item.lines.start].append(_item(_bullet(page, item), *entry) + comment)
    return page.edited(changed)


def comment_after(page: Page, item: Item) -> str:
    last = item.lines[-1]
    return page.lines[last][len(page.prose[last].rstrip()) :].rstrip()


def _bullet(page: Page, item: Item) -> str:
    return re.sub(r"\[[ xX]?\]\s*$", "", page.lines[item.lines.start][: item.start])


def ticked_line(line: str, ticked: bool) -> str:
    return re.sub(r"\[[ xX]?\]", "[x]" if ticked else "[ ]", line, count=1)


def _item(bullet: str, text: str, ticked: bool | None) -> str:
    return bullet + {True: "[x] ", False: "[ ] ", None: ""}[ticked] + text


def with_new_label(page: Page, fields: dict[str, Field], name: str, value: str, below: int) -> str:
    top = next((heading.line for heading in page.headings if heading.line > below), len(page.lines))
    styled = [(field, _STYLE.match(page.prose[field.line])) for field in fields.values()]
    others = sorted((field, style.groups()) for field, style in styled if style and below < field.line < top)
    # impactus reads `Spec:` only when it is plain.
    opening, closing = ("", ":") if name == "spec" else others[0][1] if others else ("**", ":**")
    line = f"{opening}{words.LABELS[name][0]}{closing} {value}".rstrip()
    if others:
        field = others[-1][0]
        end = field.items[-1].lines[-1] if field.items else field.line
        return page.edited({end: [page.lines[end], *[""] * bool(field.items), line]})
    gap = [""] * any(each.strip() for each in page.lines[below + 1 : below + 2])
    if below < 0:
        return page.edited({0: [line, *gap, page.lines[0]]})
    return page.edited({below: [page.lines[below], "", line, *gap]})
