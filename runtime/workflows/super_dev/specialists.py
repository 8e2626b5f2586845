"""Asking a specialist, and keeping its document as code has accepted it."""

import os
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from pydantic import StrictBool

from runtime.agents.prompts import asset, bullets
from runtime.agents.reports import R
from runtime.base.files import write_private
from runtime.config.roster.models import Word
from runtime.run.state import THROWAWAY
from runtime.workflows import api as flow
from runtime.workflows import roles
from runtime.workflows.super_dev import documents

LARGEST_DOCUMENT = 200_000  # bytes

Kind = Literal["feature", "bug", "refactor"]


class Classified(flow.GenericOutput):
    kind: Word[Kind] = "feature"

    asks = {"kind": "feature, bug or refactor"}


class Design(flow.GenericOutput):
    needs_prototype: StrictBool = False

    asks = {"needs_prototype": "true or false, as a JSON boolean"}


class Briefing(NamedTuple):
    description: str
    role: str
    job: str


def kept(run: flow.Run) -> dict[str, str]:
    """The accepted documents. These copies are outside the workspace, where no later agent edits them."""
    files = (run.folder / "documents" / f"{name}.md" for name in documents.SECTIONS)
    return {file.stem: file.read_text("utf-8") for file in files if file.exists()}


def briefing(run: flow.Run, name: str, *more: str) -> Briefing:
    """Also lays the documents out for the specialist to read."""
    description, role, job = asset(f"prompts/specialists/{name}").split("\n---\n")
    paths = []
    for each, content in kept(run).items():
        write_private(path := run.handoff / f"{each}.md", content)
        paths.append(f"`{path}`")
    reading = f"Read the documents so far first:\n\n{bullets(paths)}" if paths else ""
    return Briefing(description, role, "\n\n".join(filter(None, [reading, job.strip(), *more])))


async def consult(run: flow.Run, name: str, agent: str, kind: type[R], *more: str, **options: Any) -> R:
    description, role, job = briefing(run, name, *more)
    options = {"scope": flow.READ_ONLY, **options}
    return await flow.ask(run, name, agent, kind, description, job, role=role, **options)


async def write(run: flow.Run, name: str, agent: str, kind: type[R], objections: Sequence[str] = ()) -> R:
    file = run.handoff / f"{name}.md"

    def sound(_: R) -> list[str]:
        if not file.is_file() or file.stat().st_size > LARGEST_DOCUMENT:
            return [f"`{file}` must be a file of at most {LARGEST_DOCUMENT // 1000} KB"]
        content, root = run.mask.text(file.read_text("utf-8-sig", "replace")), run.workspace.root
        if not (
            faults := documents.faults(name, content, kept(run), lambda path: os.path.exists(root / path))
        ):
            write_private(run.folder / "documents" / file.name, content)
        return faults

    more = [f"Write the document as `{file}`. Code checks its form."]
    more += (
        [f"The review refused it. Deal with each of these:\n\n{bullets(objections)}"] if objections else []
    )
    scope = THROWAWAY if name in ("debug", "prototype") else flow.READ_ONLY  # these two experiment
    report = await consult(run, name, agent, kind, *more, scope=scope, gates={"documentSound": sound})
    if name == "spec":
        roles.name_commit(run, report)
    return report
