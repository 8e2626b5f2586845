"""An item as a task of ours. Its text stays text: nothing in it may read as a label or hide a section."""

import re
import textwrap

from runtime.base import text
from runtime.base.markdown import label
from runtime.plan import tasks, words
from runtime.plan.edit import LONGEST_LINE
from runtime.plan.importing.items import Item, Phase, Unreadable
from runtime.plan.page import Page
from runtime.plan.values import Criterion, MilestoneEdit, TaskEdit

LONGEST_TITLE = 100


def task_edit(item: Item) -> TaskEdit:
    if not (title := words.plain(_line(item.title, LONGEST_TITLE))):
        raise Unreadable(item.place, "It has no title. Give it one.")
    whole = item.title if len(item.title) > LONGEST_TITLE or "\n" in item.title else ""
    long_ones = [each.text for each in item.criteria if len(each.text) > LONGEST_LINE]
    paragraphs = filter(None, map(_quoted_if_need_be, [whole, *item.details, *long_ones]))
    return {
        "title": title,
        "status": item.status,
        "priority": _word(item.priority),
        "complexity": _word(item.complexity),
        "proof": item.proof,
        "budget": item.budget,
        "retries": item.retries,
        "delivers": "\n\n".join(paragraphs),
        "criteria": [
            Criterion(_line(each.text), each.done or item.status == "done") for each in item.criteria
        ],
    }


def milestone_edit(phase: Phase) -> MilestoneEdit:
    return {
        "name": _line(phase.name, LONGEST_TITLE).lstrip("*—–:.- ") or "Phase",
        "goal": _line(phase.goal).replace(" · ", ", "),
        "done_when": [
            _line(each).replace(":", " —") if _has_label(each) else _line(each) for each in phase.done_when
        ],
    }


def _line(given: str, width: int = LONGEST_LINE) -> str:
    line = " ".join(text.printable(re.sub(r"\s", " ", given)).split()).replace("<!--", "&lt;!--")
    return line if len(line) <= width else textwrap.wrap(line[: width + 1], width - 1)[0] + "…"


def _word(given: str) -> str:
    return _line(re.sub(r"[·|]", " ", given), 40)


def _has_label(given: str) -> bool:
    page = Page(given)
    return bool(page.fields(page.whole))


def _quoted_if_need_be(given: str) -> str:
    given = text.printable(re.sub(r"\r\n?", "\n", given).replace("\ufeff", "")).strip()
    page = Page(f"#\n{given}\n## End")
    is_open = not page.prose[-1].strip()  # a code fence or a comment
    has_labels = _has_label(given) or label(given, "Mode", "Issue") is not None
    has_sections = page.section(*tasks.CRITERIA) is not None or any(each.level == 1 for each in page.headings)
    if is_open or has_labels or has_sections or "<<<<<<< " in given:
        return "\n".join(f"> {line}".rstrip() for line in given.split("\n"))
    return given
