"""Markdown with boxes: spec-kit's tasks.md, and a plain checklist."""

import re
import textwrap
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby

from runtime.base import markdown, text
from runtime.base.markdown import Heading
from runtime.plan import words
from runtime.plan.importing.items import Item, Listing, Phase, Unreadable
from runtime.plan.page import Page
from runtime.plan.values import Criterion, Status

_MARKS: dict[str, Status] = {
    **dict.fromkeys(("", "☐"), "pending"),
    **dict.fromkeys(("x", "X", "✓", "✔", "☑", "☒"), "done"),
    **dict.fromkeys(("/", "~"), "in-progress"),
    "-": "deferred",
}
_BOX = re.compile(
    r"([ \t]*)(?:(?:[-*+•–]|\d{1,9}[.)])[ \t]*)?(?:\[ ?([xX✓✔/~-]?) {0,2}\](?![(\[:])|([☐☑☒]))[ \t]*(?=\S)"
)
_ID = r"T-?\d{1,5}(?:\.\d{1,3})?[a-z]?\b"
_LEAD = re.compile(rf"(?i)(\**)\[?({_ID}|TXXX)\]?:?(\**)[:.]?(?:\s+[—–-](?=\s))?\s*")
_TAG = re.compile(r"(?i)[*`]*\[(P|US-?\d+[a-z]?)\](?!\()(?:\*\*|`)?\s*")
_SPAN = re.compile(rf"(?i)\b({_ID})(?:\s*(?:[-–]|\.\.+|to|through)\s*({_ID}))?")
_NEEDS = re.compile(
    r"(?i)(?:(?<!not )(?<!n't )\b(?:depends? on|blocked by)|\((?:after|requires|needs|depends|deps))[:*]*\s*"
    rf"({_ID}(?:(?:[\s,&+–.-]|and|to|through){{1,9}}{_ID})*)"
)
_RELATION = re.compile(r"(?i)(?<!not )\b(?:(blocks?|before)|depends? on|requires?|after)\b")
_PHASE = re.compile(r"(?i)\W*(?:phase|fase|milestone|stage)\s*(?:[\d.]+[a-z]?|[a-z])\b[\s:.—–-]*")
_COLUMNS = ("todo", "tasks", "doing", "inprogress", "done", "completed", "backlog")  # of a board: no phases
_FACT = re.compile(r"(?i)\*\*(goal|purpose|independent test[a-z ]*|checkpoint)(?:\*\*:|:\*\*)")


def read_checklist(document: str) -> Listing:
    lines = textwrap.dedent(document).split("\n")
    page, boxes, statuses = _with_plain_boxes(lines)
    tops = list(_outermost(page, boxes))
    named = [(box, body) for box, body in tops if _LEAD.match(box.text)]
    is_spec_kit = bool(named) and (2 * len(named) >= len(tops) or len(named) > 2)
    listing = Listing("spec-kit" if is_spec_kit else "checklist", [])
    if is_spec_kit and (others := [str(box.lines.start + 1) for box, _ in tops if not _LEAD.match(box.text)]):
        listing.notes.append(f"Boxes with no task id were left out: line {text.listing(others)}.")
    nested = {line for _, body in tops for line in body}
    if hidden := [str(at + 1) for at in statuses if page.code.get(at, "") is None and at not in nested]:
        listing.notes.append(f"Boxes that are indented as code were left out: line {text.listing(hidden)}.")
    tops = named if is_spec_kit else tops
    ids = [_id(lead[2]) for box, _ in named if (lead := _LEAD.match(box.text))]
    places = _places(page, [box.lines.start for box, _ in tops])
    wave, last = 0, None
    for (box, body), (heading, phase) in zip(tops, places, strict=True):
        item, is_parallel = _item(box, statuses[box.lines.start], lines[body.start : body.stop], is_spec_kit)
        wave += not (is_parallel and last == (heading, True))
        item.wave, item.phase, last = wave, phase, (heading, is_parallel)
        if is_spec_kit:
            said = " ".join([box.text, *page.prose[body.start : body.stop]])
            item.needs = [each for found in _NEEDS.findall(said) for each in _named(found, ids)]
        if heading and heading.level > 1:
            item.details.append(f"Listed under “{heading.text}”.")
        listing.items.append(item)
    if is_spec_kit:
        _follow_prose(page, listing.items, ids)
        if re.search(r"(?i)(?:must|they) fail\b|fail before", document):
            listing.notes.append(
                "imp lands only a green suite. Join each failing test to the task that passes it."
            )
    return listing


def _with_plain_boxes(lines: list[str]) -> tuple[Page, list[markdown.Item], dict[int, Status]]:
    """With every box written as `- [ ]`; the boxes; and the status that each stood for, by its line."""
    plain, statuses = lines[:], {}
    for number, line in enumerate(lines):
        if box := _BOX.match(line):
            plain[number] = f"{box[1].expandtabs(4)}- [ ] {line[box.end() :]}"
            statuses[number] = _MARKS[box[2] or box[3] or ""]
    page = Page("\n".join(plain))
    return page, [item for item in page.items() if item.lines.start in statuses], statuses


def _outermost(page: Page, boxes: list[markdown.Item]) -> Iterator[tuple[markdown.Item, range]]:
    """Each with the lines that are indented below it. A box with an id is a task at any depth."""
    own = {box.lines.start for box in boxes if _LEAD.match(box.text)}
    stop = 0
    for box in boxes:
        if box.lines.start >= stop:
            stop, deeper = box.lines.stop, " " * (box.indent + 2)
            while stop < len(page.lines) and stop not in own:
                line = page.lines[stop].expandtabs(4)
                if line.strip() and not line.startswith(deeper):
                    break
                stop += 1
            yield box, range(box.lines.stop, stop)


def _item(box: markdown.Item, status: Status, below: list[str], has_id: bool) -> tuple[Item, bool]:
    title, name, tags = box.text, "", []
    if has_id and (lead := _LEAD.match(title)):
        name, title = _id(lead[2]), title[lead.end() :]
        title = title.replace("**", "", 1) if lead[1] and not lead[3] else title
    while tag := _TAG.match(title):
        tags.append(tag[1].upper())
        title = title[tag.end() :]
    item = Item(name, f"line {box.lines.start + 1}", title, status)
    # Read apart, so that lines which stand below the box's text are not taken for code.
    below = textwrap.dedent("\n".join(below)).split("\n")
    page, boxes, statuses = _with_plain_boxes(below)
    item.criteria = [Criterion(each.text, statuses[each.lines.start] == "done") for each in boxes]
    used = {line for each in boxes for line in each.lines}
    if proof := page.fields(page.whole).get("proof"):
        if not (command := words.command(proof.value)):
            place = f"line {box.lines.stop + proof.line + 1}"
            raise Unreadable(place, "Write the proof as one command, in backticks.")
        item.proof = command
        used.add(proof.line)
    item.details = [textwrap.dedent("\n".join(line for at, line in enumerate(below) if at not in used))]
    item.details += [f"It belongs to the story {tag}." for tag in tags if tag != "P"]
    return item, "P" in tags


def _id(written: str) -> str:
    return "" if written.upper() == "TXXX" else "T" + written[1:].lower()


def _named(said: str, ids: list[str]) -> list[str]:
    """`T003-T006` are all that the file has between the two."""
    found = []
    for first, last in ((_id(a), _id(b or a)) for a, b in _SPAN.findall(said)):
        is_range = first != last and first in ids and last in ids
        found += (is_range and ids[ids.index(first) : ids.index(last) + 1]) or [first, last]
    return list(dict.fromkeys(filter(None, found)))


def _places(page: Page, lines: list[int]) -> list[tuple[Heading | None, Phase | None]]:
    """For each line, the heading just above it and its phase."""
    title = [each for each in page.headings if each.level == 1]
    paths: list[list[Heading]] = [[]]
    for heading in page.headings:
        paths.append([*(each for each in paths[-1] if each.level < heading.level), heading])
    starts = [heading.line for heading in page.headings]
    above = [paths[bisect_left(starts, line)] for line in lines]
    owners = [
        next((each for each in reversed(path) if _PHASE.match(each.text)), None)
        or next((each for each in path if [each] != title and words.key(each.text) not in _COLUMNS), None)
        for path in above
    ]
    distinct = set(owners)
    phases = {
        each: _phase(page, each)
        for each in distinct
        if each and (len(distinct) > 1 or _PHASE.match(each.text))
    }
    return [
        (path[-1] if path else None, phases.get(owner) if owner else None)
        for path, owner in zip(above, owners, strict=True)
    ]


def _phase(page: Page, heading: Heading) -> Phase:
    lead = _PHASE.match(name := words.plain(heading.text))
    phase = Phase((lead and name[lead.end() :]) or name)
    for line in page.body(heading):
        _, *facts = _FACT.split(page.prose[line])
        for label, value in zip(facts[::2], facts[1::2], strict=True):
            if label.lower() in ("goal", "purpose"):
                phase.goal = phase.goal or value.strip()
            else:
                phase.done_when.append(value.strip())
    return phase


def _follow_prose(page: Page, items: list[Item], ids: list[str]) -> None:
    """`T008 blocks T009`, in a section on dependencies. It only matters among tasks that run side by side."""
    waves = {wave: list(group) for wave, group in groupby(items, key=lambda item: item.wave)}
    by_id = {item.id: item for item in items}
    for line in page.section("Dependencies", "Task dependencies", "Critical dependencies") or ():
        for sentence in re.split(r"[.;]\s", page.prose[line]):
            if len(sides := _RELATION.split(sentence)) == 3:
                first, then = (_named(sides[at], ids) for at in ((0, 2) if sides[1] else (2, 0)))
                for item in (by_id[name] for name in then if name in by_id):
                    wave = waves[item.wave]
                    item.needs += [each.id for each in wave[: wave.index(item)] if each.id in first]
