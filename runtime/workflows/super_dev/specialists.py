"""Asking a specialist, and keeping its document as code has accepted it."""

import os
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from pydantic import StrictBool

from runtime.agents.ask import ask
from runtime.agents.reports import GenericOutput, R
from runtime.agents.state import READ_ONLY, THROWAWAY
from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.config.roster.models import Word
from runtime.config.templates import Prompt
from runtime.run.run import Run
from runtime.workflows.super_dev import documents

LARGEST_DOCUMENT = 200_000  # bytes

Kind = Literal["feature", "bug", "refactor"]


class Classified(GenericOutput):
    kind: Word[Kind] = "feature"

    asks = {"kind": "feature, bug or refactor"}


class Design(GenericOutput):
    needs_prototype: StrictBool = False

    asks = {"needs_prototype": "true or false, as a JSON boolean"}


class Briefing(NamedTuple):
    description: str
    role: str
    job: Prompt


def kept(run: Run) -> dict[str, str]:
    """The accepted documents. These copies are outside the workspace, where no later agent edits them."""
    files = (run.log.folder / "documents" / f"{name}.md" for name in documents.SECTIONS)
    return {file.stem: file.read_text("utf-8") for file in files if file.exists()}


def briefing(run: Run, name: str, *more: Prompt | str) -> Briefing:
    """Also lays the documents out for the specialist to read."""
    parts = run.team.words(Prompt(f"specialists/{name}")).split("\n---\n", 2)
    if len(parts) != 3:
        raise ImpError(
            f"The template specialists/{name} needs a title, a role and a job, with `---` between."
        )
    paths = []
    for each, content in kept(run).items():
        write_private(path := run.work.handoff / f"{each}.md", content)
        paths.append(str(path))
    return Briefing(
        parts[0], parts[1], Prompt("specialists/job", documents=paths, job=parts[2], more=[*more])
    )


async def consult(run: Run, name: str, agent: str, kind: type[R], *more: Prompt | str, **options: Any) -> R:
    description, role, job = briefing(run, name, *more)
    options = {"scope": READ_ONLY, **options}
    return await ask(run.team, name, agent, kind, description, job, role=role, **options)


async def write(run: Run, name: str, agent: str, kind: type[R], objections: Sequence[str] = ()) -> R:
    file = run.work.handoff / f"{name}.md"

    def sound(_: R) -> list[str]:
        if not file.is_file() or file.stat().st_size > LARGEST_DOCUMENT:
            return [f"`{file}` must be a file of at most {LARGEST_DOCUMENT // 1000} KB"]
        content, root = run.log.mask.text(file.read_text("utf-8-sig", "replace")), run.work.workspace.root
        if not (
            faults := documents.faults(name, content, kept(run), lambda path: os.path.exists(root / path))
        ):
            write_private(run.log.folder / "documents" / file.name, content)
        return faults

    more = Prompt("specialists/document", file=file, objections=objections)
    scope = THROWAWAY if name in ("debug", "prototype") else READ_ONLY  # these two experiment
    report = await consult(run, name, agent, kind, more, scope=scope, gates={"documentSound": sound})
    if name == "spec":
        run.work.name_commit(report.commit_message)
    return report
