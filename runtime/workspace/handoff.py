"""Agents' notes live in the workspace. A masked copy stays with the run, and comes back on a resume."""

import shutil

from runtime.base.files import write_private
from runtime.run.run import Run

_LARGEST_NOTE = 5_000_000


def collect(run: Run) -> None:
    for file in run.handoff.rglob("*"):
        name = file.relative_to(run.handoff)
        is_note = file.is_file() and not file.is_symlink() and name.parts[0] != "quality"
        if is_note and file.stat().st_size <= _LARGEST_NOTE:
            content = run.mask.text(file.read_bytes().decode(errors="surrogateescape"))
            write_private(run.folder / "context_handoff" / name, content.encode(errors="surrogateescape"))


def lay_out(run: Run) -> None:
    kept = run.folder / "context_handoff"
    run.handoff.mkdir(mode=0o700, parents=True, exist_ok=True)
    if kept.is_dir() and kept != run.handoff:
        # The checks' logs stay behind: a holdout probe's output is not for agents.
        shutil.copytree(kept, run.handoff, ignore=shutil.ignore_patterns("quality"), dirs_exist_ok=True)
