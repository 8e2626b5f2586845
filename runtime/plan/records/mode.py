"""How far a project has come, by its documents. Code does not count, since a starter has plenty."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from runtime.plan.page import Page
from runtime.plan.read import PlanReader
from runtime.plan.records.store import text_of
from runtime.plan.values import DOCS, MAP, TASK_PLACES

PRDS = (f"{DOCS}/PRD.md", f"{DOCS}/prd.md", "PRD.md", "prd.md")
_AS_BUILT = f"{DOCS}/PRD-as-built.md"


class Mode(NamedTuple):
    mode: Literal["greenfield", "ideation", "brownfield"]
    reason: str
    prd: str | None


def find_prd(root: Path) -> str | None:
    return next((path for path in PRDS if (root / path).is_file()), None)


def project_mode(root: Path) -> Mode:
    prd = find_prd(root)
    if PlanReader(root, *TASK_PLACES).read().tasks:
        return Mode("brownfield", "The plan has tasks.", prd)
    for path in (MAP, _AS_BUILT):
        if (root / path).is_file():
            return Mode("brownfield", f"There is {path}.", prd)
    if not prd:
        return Mode("greenfield", "There is no PRD.", prd)
    page = Page(text_of(root, prd))
    start = page.front.stop and page.front.stop + 1
    body = page.prose[start:]
    if slot := re.search(r"\{\{[^{}\n]*\}\}", re.sub(r"`[^`\n]*`", "", "\n".join(body))):
        return Mode("greenfield", f"{prd} is still a template: it has {slot[0][:60]}.", prd)
    if not any(map(str.strip, page.without_headings[start:])):
        return Mode("greenfield", f"{prd} has no text yet.", prd)
    return Mode("ideation", f"{prd} is written, and nothing is planned.", prd)
