"""The last stage before landing: leftovers go, and the documents are filed in the project."""

import re
from pathlib import Path

from runtime.base import text
from runtime.base.files import remove
from runtime.plan.words import unaccented
from runtime.run.run import Run
from runtime.suite.files import is_test_code
from runtime.workflows.checking import code
from runtime.workflows.super_dev.phases import phases_of
from runtime.workflows.super_dev.specialists import kept

FOLDER = "ai-docs/features"

_LEFTOVER = re.compile(r"(?:\.(?:orig|rej|bak|tmp)|~|(?:^|/)nohup\.out)$")


async def clean_up(run: Run, name: str) -> None:
    def tidy(root: Path) -> None:
        promised = {path for phase in phases_of(run) for path, _ in phase.deliverables}
        added = (
            run.work.repo.in_project(path) for path, change in run.work.changes().items() if not change.old
        )
        leftovers = [p for p in added if _LEFTOVER.search(p) and p not in promised and not is_test_code(p)]
        for path in leftovers:
            remove(root / path)
        if leftovers:
            run.log.note(name, f"Removed {text.listing(leftovers)}.")
        title = unaccented(
            text.headline(run.work.state.message or run.log.mask.text(run.spec.brief.text))
        ).lower()
        folder = f"{FOLDER}/{'-'.join([*re.findall('[a-z0-9]{1,20}', title)[:5], run.spec.id])}"
        if run.work.repo.ignores(run.work.repo.path_of(run.work.repo.project.root / folder / "spec.md")):
            run.log.remark(
                name,
                f"git ignores {FOLDER}/, so the documents stay in {run.log.shown(run.log.folder)}/documents.",
            )
            return
        for each, content in kept(run).items():
            (root / folder).mkdir(parents=True, exist_ok=True)
            (root / folder / f"{each}.md").write_text(content, "utf-8")

    await code(run, name, tidy)
