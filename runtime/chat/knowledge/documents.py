"""Which files are the project's knowledge, and their passages."""

import os
from typing import NamedTuple

from runtime.base.errors import ImpError
from runtime.base.markdown import Document
from runtime.config.settings import project_settings
from runtime.git.command import Git, nul_joined
from runtime.plan.sources import Source, Stamp, stamps
from runtime.plan.values import DOCS
from runtime.project import Project

_PASSAGE = 1500  # characters, about


class Passage(NamedTuple):
    line: int
    heading: str
    text: str


def listed(project: Project) -> dict[str, Stamp]:
    """Never a file that really lies outside the project or among imp's data, nor a hidden one."""
    chosen = [os.path.normpath(folder) for folder in project_settings(project).knowledge.folders]
    found = {os.path.normpath(path): stamp for path, stamp in stamps(project.root, DOCS, *chosen).items()}
    # A plan may be kept out of git. Elsewhere, what git ignores is often a key file.
    asked = nul_joined(path for path in found if not path.startswith((f"{DOCS}/", "../", "/")))
    ignored = (
        Git(project.root).run("--no-literal-pathspecs", "check-ignore", "-z", "--stdin", stdin=asked).stdout
    )
    hidden = set(os.fsdecode(ignored).split("\0"))
    return {path: stamp for path, stamp in found.items() if path not in hidden and _is_open(project, path)}


def text_of(project: Project, path: str) -> str:
    source = Source.read(project.root, path)
    if source.fault:
        raise ImpError(f"{path}: {source.fault}")
    return source.text.removeprefix("\ufeff").replace("\r\n", "\n")


def passages(document: str) -> list[Passage]:
    """Cut at each heading, and within a long section at a line's end."""
    found: list[Passage] = []
    heading = ""
    titles = {each.line + 1: each.text for each in Document(document.replace("\r", " ")).headings}
    for number, line in enumerate(document.split("\n"), 1):
        if title := titles.get(number):
            heading = title[:200]
        line += "\n"
        for start in range(0, len(line), _PASSAGE):
            if not found or (title and not start) or len(found[-1].text) >= _PASSAGE:
                found.append(Passage(number, heading, ""))
            found[-1] = found[-1]._replace(text=found[-1].text + line[start : start + _PASSAGE])
    return [passage for passage in found if passage.text.strip()]


def _is_open(project: Project, path: str) -> bool:
    real = (project.root / path).resolve()
    if not real.is_relative_to(project.root) or real.is_relative_to(project.data) or real == project.roster:
        return False
    return not any(part.startswith(".") for part in real.relative_to(project.root).parts)
