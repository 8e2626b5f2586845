"""Asking a specialist, and keeping its document as code has accepted it."""

import os
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from pydantic import StrictBool

from runtime.agents.ask import ask
from runtime.agents.reports import GenericOutput, R
from runtime.agents.state import READ_ONLY, THROWAWAY
from runtime.base.assets import asset
from runtime.base.files import write_private
from runtime.base.text import bullets
from runtime.config.roster.models import Word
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
    job: str


def kept(run: Run) -> dict[str, str]:
    """The accepted documents. These copies are outside the workspace, where no later agent edits them."""
    files = (run.log.folder / "documents" / f"{name}.md" for name in documents.SECTIONS)
    return {file.stem: file.read_text("utf-8") for file in files if file.exists()}


def briefing(run: Run, name: str, *more: str) -> Briefing:
    """Also lays the documents out for the specialist to read."""
    description, role, job = asset(f"prompts/specialists/{name}").split("\n---\n")
    paths = []
    for each, content in kept(run).items():
        write_private(path := run.work.handoff / f"{each}.md", content)
        paths.append(f"`{path}`")
    reading = f"Read the documents so far first:\n\n{bullets(paths)}" if paths else ""
    return Briefing(description, role, "\n\n".join(filter(None, [reading, job.strip(), *more])))


async def consult(run: Run, name: str, agent: str, kind: type[R], *more: str, **options: Any) -> R:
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

    more = [f"Write the document as `{file}`. Code checks its form."]
    more += (
        [f"The review refused it. Deal with each of these:\n\n{bullets(objections)}"] if objections else []
    )
    scope = THROWAWAY if name in ("debug", "prototype") else READ_ONLY  # these two experiment
    report = await consult(run, name, agent, kind, *more, scope=scope, gates={"documentSound": sound})
    if name == "spec":
        run.work.name_commit(report.commit_message)
    return report
