"""A brief's checkboxes must all be ticked, and still be the same boxes."""

import re
from collections import Counter
from typing import NamedTuple

from runtime.base.markdown import Document

_WAIVER = re.compile(r"\s*[—–-]+\s*N/A\b\s*(?:\((.*)\))?\.?$", re.IGNORECASE)


class Box(NamedTuple):
    text: str
    ticked: bool
    waiver: str | None  # the reason given; empty if it was waived without one


def boxes(brief: str) -> list[Box]:
    """Each by its first line, so that a remark below a box does not reword it."""
    page, found = Document(brief), []
    for item in page.items():
        if item.ticked is not None:
            waiver = _WAIVER.search(line := page.prose[item.lines.start][item.start :].rstrip())
            label = " ".join(_WAIVER.sub("", line).split())
            found.append(Box(label, item.ticked, (waiver[1] or "").strip() if waiver else None))
    return found


def violations(before: str, after: str) -> list[str]:
    now = boxes(after)
    gone = Counter(box.text for box in boxes(before)) - Counter(box.text for box in now)
    return [
        *(f"the box “{label}” was reworded or removed" for label in gone),
        *(f"the box “{box.text}” is not ticked" for box in now if not box.ticked),
        *(f"the box “{box.text}” is waived without a reason" for box in now if box.waiver == ""),
    ]
