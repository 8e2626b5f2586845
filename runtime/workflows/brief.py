"""The request's file, as the agents have it."""

from pathlib import Path

from runtime.base.files import write_private
from runtime.run.run import Run


def tree_path(run: Run) -> str | None:
    """None for a brief that git cannot see: one outside the project, or an ignored one."""
    path = run.state.brief and run.repo.path_of(run.repo.project.root / run.state.brief)
    entry = run.repo.trees.entry(run.start.tree, path) if path else None
    return path if entry and entry.is_file else None


def lay_out(run: Run) -> Path:
    """Where the builder ticks its boxes: in the project's own file, or else in a copy."""
    if path := tree_path(run):
        return run.workspace.top / path
    copy = run.handoff / "brief.md"
    if not copy.exists():
        write_private(copy, run.request)
    return copy


def current(run: Run) -> str:
    file = lay_out(run)
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""


def original(run: Run) -> str:
    """On a resume, the user may have edited it."""
    path = tree_path(run)
    return run.repo.trees.text(run.repo.trees.entry(run.start.tree, path)) if path else run.request
