"""The last stage before landing: leftovers go, and the documents are filed in the project."""

import re
from pathlib import Path

from runtime.base import text
from runtime.base.files import remove
from runtime.plan.words import unaccented
from runtime.verify.test_files import is_test_code
from runtime.workflows import api as flow
from runtime.workflows.super_dev.phases import phases_of
from runtime.workflows.super_dev.specialists import kept

FOLDER = "ai-docs/features"

_LEFTOVER = re.compile(r"(?:\.(?:orig|rej|bak|tmp)|~|(?:^|/)nohup\.out)$")


async def clean_up(run: flow.Run, name: str) -> None:
    def tidy(root: Path) -> None:
        promised = {path for phase in phases_of(run) for path, _ in phase.deliverables}
        added = (run.repo.in_project(path) for path, change in run.changes().items() if not change.old)
        leftovers = [p for p in added if _LEFTOVER.search(p) and p not in promised and not is_test_code(p)]
        for path in leftovers:
            remove(root / path)
        if leftovers:
            run.note(name, f"Removed {text.listing(leftovers)}.")
        title = unaccented(text.headline(run.state.message or run.mask.text(run.request))).lower()
        folder = f"{FOLDER}/{'-'.join([*re.findall('[a-z0-9]{1,20}', title)[:5], run.id])}"
        if run.repo.ignores(run.repo.path_of(run.repo.project.root / folder / "spec.md")):
            run.remark(
                name, f"git ignores {FOLDER}/, so the documents stay in {run.shown(run.folder)}/documents."
            )
            return
        for each, content in kept(run).items():
            (root / folder).mkdir(parents=True, exist_ok=True)
            (root / folder / f"{each}.md").write_text(content, "utf-8")

    await flow.code(run, name, tidy)
