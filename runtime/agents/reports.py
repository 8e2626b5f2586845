"""The JSON report that ends an agent's phase: its kinds, the words that ask for it, and finding it."""

import json
import re
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, StrictBool, ValidationError, model_validator

from runtime.config.roster.models import Word, Words

_SEARCHED_CHARACTERS = 500_000
_MOST_CANDIDATES = 2_000


class Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


class GenericOutput(Part):
    status: Word[Literal["success", "fail", "blocked"]]
    summary: str = ""
    artifacts: Words = []
    notes_for_next_agent: str = ""
    question: str = ""
    commit_message: str = ""

    asks: ClassVar[dict[str, Any]] = {}

    @property
    def claimed(self) -> list[str]:
        """The files that the agent says it has changed."""
        return []


_COMMIT_MESSAGE = "a subject of at most 72 characters in the project's style; a blank line; why"


class PlanOutput(GenericOutput):
    asks = {"commit_message": _COMMIT_MESSAGE}


class BuildOutput(GenericOutput):
    changed_files: Words = []

    asks = {"changed_files": ["each file that you added, changed or deleted"], **PlanOutput.asks}

    @property
    def claimed(self) -> list[str]:
        return self.changed_files


class Sighting(Part):
    file: str = ""
    note: str = ""


class ScoutOutput(GenericOutput):
    findings: list[
        Annotated[Sighting, BeforeValidator(lambda v: {"note": v} if isinstance(v, str) else v)]
    ] = []

    asks = {"findings": [{"file": "a path, and :line if it helps", "note": "what is there"}]}


class Finding(Part):
    requirement: str = ""
    met: bool = True
    evidence: str = ""


class ReviewOutput(GenericOutput):
    approved: StrictBool = False  # silence is no approval
    findings: list[Finding] = []
    blocking: Words = []

    asks = {
        "approved": "true or false, as a JSON boolean",
        "findings": [{"requirement": "one thing asked for", "met": "true or false", "evidence": "where"}],
        "blocking": ["each fault that must be mended first; empty if you approve"],
    }

    @property
    def accepts(self) -> bool:
        return self.approved and self.status == "success"

    @property
    def objections(self) -> list[str]:
        unmet = [f"{item.requirement}: {item.evidence}" for item in self.findings if not item.met]
        return [*self.blocking, *unmet] or [self.summary or "The reviewer gave no reason."]


class DocumentOutput(GenericOutput):
    document_path: str = ""
    documented_files: Words = []

    asks = {
        "document_path": "the main document that you wrote, if any",
        "documented_files": ["the source files that it describes"],
        **PlanOutput.asks,
    }


class Failure(Part):
    what: str
    proof: str = ""


class VerifyOutput(GenericOutput):
    passed: StrictBool = False
    failures: list[
        Annotated[Failure, BeforeValidator(lambda v: {"what": v} if isinstance(v, str) else v)]
    ] = []
    how_to_try: str = ""

    asks = {
        "passed": "true or false, as a JSON boolean",
        "failures": [
            {
                "what": "a one-line title; then the steps, what you expected and what you saw",
                "proof": "one shell command that fails now and will pass once this is mended",
            }
        ],
        "how_to_try": "the commands with which the user can start the product and see the result",
    }


R = TypeVar("R", bound=GenericOutput)


class BadReport(Exception):
    pass


def instructions(kind: type[GenericOutput]) -> str:
    shape = {
        "status": "success, fail or blocked",
        "summary": "what you did or found; if blocked, your question to the user",
        "artifacts": ["each file that you produced"],
        "notes_for_next_agent": "what the next agent should know",
        **kind.asks,
    }
    return (
        "## Your report\n\n"
        "Nobody is watching or can reply, so work until you are done. Stay in the current folder, and leave "
        "git's history alone: imp commits. End your last message with one JSON object of this shape, with "
        "paths from the current folder:\n\n"
        f"```json\n{json.dumps(shape, indent=2)}\n```\n\n"
        "`fail` says that you could not do your job. `blocked` says that you need a decision or a fact that "
        "only the user has."
    )


def parse(answer: str, kind: type[R]) -> R:
    """The last JSON object in the answer that has a `status`."""
    objects = [found for found in _objects(answer) if "status" in found]
    if not objects:
        raise BadReport("the answer holds no JSON object with a `status`")
    try:
        return kind.model_validate(objects[-1])
    except ValidationError as error:
        faults = (f"`{'.'.join(map(str, item['loc']))}`: {item['msg']}" for item in error.errors()[:5])
        raise BadReport("; ".join(faults)) from None


def _objects(answer: str) -> list[dict[str, Any]]:
    decoder = json.JSONDecoder(strict=False)  # models put raw newlines in strings
    tail = max(0, len(answer) - _SEARCHED_CHARACTERS)
    starts = [match.start() for match in re.compile(r'\{\s*"').finditer(answer, tail)][-_MOST_CANDIDATES:]
    found, end = [], 0
    for start in sorted({*starts, answer.find("{")} - {-1}):
        if start >= end:
            offset = min(start, tail)  # a failed decode counts lines from the start of its text
            try:
                value, length = decoder.raw_decode(answer[offset:] if offset else answer, start - offset)
            except (ValueError, RecursionError):
                continue
            found.append(value)
            end = offset + length
    return found
