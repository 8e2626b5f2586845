"""What the trace does not hold of a run: its diff and its prompts. Read only for the view that is open."""

import asyncio

from textual.reactive import var

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.project import Project
from runtime.trace.feed import Feed
from runtime.trace.rows import PhaseRow
from screens.part import Part
from screens.sources.detail import read_log
from screens.sources.pulse import Change
from widgets.patch import DiffLine, parse
from widgets.spans import Line, paragraphs
from widgets.values import Sought, Texts

LONGEST_PROMPT = 200_000
LARGEST_PATCH = 5_000_000


class RunFiles(Part):
    texts: var[Texts | None] = var(None)

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.sought: Sought | None = None
        self._read: Sought | None = None

    @property
    def wanted(self) -> object:
        return self.sought

    async def read(self, trace: tuple[Feed, Change] | None) -> None:
        if (sought := self.sought) != self._read:
            self._read = sought
            self.texts = await asyncio.to_thread(_read, self.project, sought) if sought else None


def _read(project: Project, sought: Sought) -> Texts:
    try:
        if sought.view == "Diff":
            return _diff(project, sought)
        return Texts(sought, prompts=_prompts(project, sought.phase) if sought.phase else [])
    except (ImpError, OSError) as error:
        return Texts(sought, diff=[DiffLine("note", problem := f"✗ {error}")], prompts=[Line(problem, "bad")])


def _diff(project: Project, sought: Sought) -> Texts:
    from runtime.actions.history import run_diff

    found = run_diff(project, sought.run_id, sought.phase["phase_id"] if sought.phase else None)
    if len(found.patch) > LARGEST_PATCH:
        raise ImpError(f"This diff is over 5 MB, the limit here. `imp diff {sought.run_id}` prints it.")
    added, deleted = (sum(getattr(file, key) or 0 for file in found.files) for key in ("added", "deleted"))
    return Texts(
        sought,
        diff=parse(found.patch),
        patch=found.patch,
        note=f"{text.count(len(found.files), 'file')} +{added} -{deleted}",
    )


def _prompts(project: Project, phase: PhaseRow) -> list[Line]:
    """impactus kept only each agent's last prompt."""
    folder = project.sessions / phase["fda_id"] / (phase["owner"] or "") / "prompts"
    sent = sorted(folder.glob(f"{phase['seq']:02}_*.md"), key=lambda path: (len(path.name), path.name))
    titled = [(f"Prompt {number} of {len(sent)}", path) for number, path in enumerate(sent, 1)]
    if not any(folder.glob("[0-9]*.md")):
        titled = [("The last prompt", folder / "user.md")]
    lines = []
    for title, path in [*titled, ("System prompt", folder / "system.md")]:
        if path.exists():
            body = read_log(project, str(path), LONGEST_PROMPT)
            lines += [Line(f"{title} to the {phase['owner']}", "phase"), *paragraphs(body), Line()]
    return lines[:-1]
