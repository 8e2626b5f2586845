"""A report as one HTML page that loads nothing else."""

from importlib.resources import files
from pathlib import Path

from runtime.audits.findings import Report
from runtime.base import clock, text
from runtime.base.errors import ImpError
from runtime.base.files import write_whole
from runtime.git.checkout_lock import checkout_holder
from runtime.project import Project

REPORTS = "imp/reports"

_MARK = b'<meta name="generator" content="imp">'


def save_page(project: Project, report: Report, target: Path | None = None) -> Path:
    """To `target`, or else among the project's reports, which git ignores."""
    path = (target or project.root / REPORTS / f"{report.name}.html").resolve()
    if path.is_relative_to(project.root) and (holder := checkout_holder(project)):
        raise ImpError(
            f"The run {holder} is working in the checkout. Wait for it, or name a file outside it."
        )
    if path.exists() and not _is_replaceable(path):
        raise ImpError(f"{target or path} is not a report of imp's, so it was left alone. Name another file.")
    write_whole(path, render_page(report, project.root.name).encode())
    if not target and not (ignore := project.root / REPORTS / ".gitignore").exists():
        write_whole(ignore, b"*\n")
    return path


def render_page(report: Report, project: str) -> str:
    from jinja2 import Environment, StrictUndefined  # slow to load

    pages = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: text.printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = pages.from_string(files("runtime.audits").joinpath("page.html").read_text(encoding="utf-8"))
    return template.render(report=report, project=project, made=clock.local(clock.stamp(), "%Y-%m-%d %H:%M"))


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(500)
    return not start or _MARK in start or path.parent.match(REPORTS)
