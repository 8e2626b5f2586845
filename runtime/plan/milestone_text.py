"""Writing milestones' fields into milestones.md."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from runtime.plan import rewrite
from runtime.plan.milestones import Block, blocks
from runtime.plan.page import Page


def edited_milestones(text: str, edits: Mapping[str, Mapping[str, Any]]) -> str:
    """Each milestone is edited as a page of its own, so that the file is parsed only once."""
    page = Page(text)
    known = {block.id for block in blocks(page)}
    if new := [line for name in edits if name not in known for line in ("", f"## {name}")]:
        page = Page(page.appended(new[1:] if text.strip() else ["# Milestones", *new]))
    starts = {block.name.line: block for block in reversed(blocks(page))}
    cuts = sorted({0, len(page.lines), *starts, *(block.lines.stop for block in starts.values())})
    pieces, due = [], dict(edits)
    for start, stop in pairwise(cuts):
        piece = page.raw(range(start, stop))
        values = due.pop(starts[start].id, {}) if start in starts else {}
        for name in ("name", "goal", "done_when", "tasks", "status"):
            if name in values:
                piece = _with_field(Page(piece), name, values[name])
        pieces.append(piece)
    return "".join(pieces)


def _with_field(page: Page, name: str, value: Any) -> str:
    block = blocks(page)[0]
    if name == "name":
        return rewrite.with_title(page, block.name, "", value)
    if name == "tasks":
        return rewrite.with_numbers(page, block.fields, name, value, block.name.last)
    if name == "done_when":
        return _with_conditions(page, block, value)
    return rewrite.with_label(page, block.fields, name, value, block.name.last)


def _with_conditions(page: Page, block: Block, conditions: Sequence[str]) -> str:
    field = block.fields.get("done_when")
    if field is None and conditions:
        return _with_field(
            Page(rewrite.with_new_label(page, block.fields, "done_when", "", block.name.last)),
            "done_when",
            conditions,
        )
    if field is None:
        return page.edited({})
    if field.inline:
        before = page.lines[field.line][: field.start].rstrip()
        line = before + page.lines[field.line][field.end :]
        listed = {number: () for item in field.items for number in item.lines}
        return page.edited(
            {**listed, field.line: [*[line] * bool(line.strip()), *_bullets(before, conditions)]}
        )
    if not field.items:
        return page.edited(
            {field.line: [page.lines[field.line], *_bullets(page.lines[field.line], conditions)]}
        )
    ticks = {item.text: item.ticked for item in field.items}
    unticked = None if field.items[0].ticked is None else False
    return rewrite.with_items(
        page, field.items, [(each, ticks.get(each, unticked)) for each in conditions], 0
    )


def _bullets(label: str, conditions: Sequence[str]) -> list[str]:
    indent = label[: len(label) - len(label.lstrip())] + "  " * label.lstrip().startswith(("- ", "* "))
    return [f"{indent}- {each}" for each in conditions]
