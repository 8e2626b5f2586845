"""milestones.md."""

import re
from typing import NamedTuple

from runtime.base.markdown import Heading
from runtime.base.patterns import lazy
from runtime.base.text import headline
from runtime.plan import words
from runtime.plan.page import Field, Page
from runtime.plan.values import MILESTONES, Milestone, Problem

_HEADING = lazy(
    r"\W*(?:m|(?:milestone|marco)\s*m?)\s*(\d{1,4})(?!\w|\.\d)\.?(?:[\s*—–:-]|\.(?!\w))*", re.IGNORECASE
)


class Block(NamedTuple):
    id: str
    name: Heading  # cut down to the name
    lines: range
    fields: dict[str, Field]


def blocks(page: Page) -> list[Block]:
    found = []
    for heading in page.headings:
        if heading.level in (2, 3) and (lead := _HEADING.match(heading.text)):
            text = heading.text[lead.end() :].removesuffix("**" * (lead[0].count("**") == 1))
            name = heading._replace(start=heading.start + lead.end(), text=text)
            lines = page.body(heading)
            found.append(Block(f"M{int(lead[1])}", name, lines, page.fields(lines)))
    return found


def read_milestones(text: str) -> tuple[dict[str, Milestone], list[Problem]]:
    page = Page(text)
    found: dict[str, Milestone] = {}
    problems = []
    every = blocks(page)
    for name, heading, _, fields in every:
        if heading.text and not words.plain(heading.text):
            continue  # a template
        if name in found:
            problems.append(Problem(MILESTONES, heading.line + 1, f"{name} is here twice. Renumber one."))
            continue
        values = {label: field.value for label, field in fields.items()}
        status, tasks = words.status(values.get("status", "")), words.task_numbers(values.get("tasks", ""))
        for label, value in (("status", status), ("tasks", tasks)):
            if value is None:
                message = f"{label.title()} “{headline(values[label], 40)}” of {name} cannot be read."
                problems.append(Problem(MILESTONES, fields[label].line + 1, message))
        when = fields.get("done_when")
        conditions = [when.inline, *(item.text for item in when.items)] if when else []
        found[name] = Milestone(
            name,
            words.plain(heading.text),
            words.plain(values.get("goal", "")),
            status or "pending",
            tuple(filter(words.plain, conditions)),
            tasks or (),
            heading.line + 1,
        )
    inside = {line for block in every for line in (block.name.line, *block.lines)}
    for heading in page.headings:
        if heading.level == 2 and heading.line not in inside:
            lines = page.body(heading)
            if inside.isdisjoint(lines) and page.fields(lines).keys() & {"tasks", "done_when"}:
                message = "This milestone has no number. Head it like `## M1 — Name`."
                problems.append(Problem(MILESTONES, heading.line + 1, message))
    return found, problems
