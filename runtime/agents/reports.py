"""The JSON report that ends an agent's phase: its kinds, and the words that ask for it."""

from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, StrictBool, model_validator

from runtime.config.roster.models import Word, Words


def _or_text(field: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {field: value} if isinstance(value, str) else value)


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
    untested: str = ""

    asks = {
        "changed_files": ["each file that you added, changed or deleted"],
        "untested": "empty; or, if no test can or need show a part of the change, which part and why",
        **PlanOutput.asks,
    }

    @property
    def claimed(self) -> list[str]:
        return self.changed_files


class ProveOutput(BuildOutput):
    """The work is green already, so a builder that gives up or asks only says why it stays unproven."""

    @model_validator(mode="after")
    def _declining_is_an_answer(self) -> "ProveOutput":
        if self.status != "success":
            self.status, self.untested = "success", self.untested or self.question or self.summary
        return self


class Sighting(Part):
    file: str = ""
    note: str = ""


class ScoutOutput(GenericOutput):
    findings: list[Annotated[Sighting, _or_text("note")]] = []

    asks = {"findings": [{"file": "a path, and :line if it helps", "note": "what is there"}]}


class Finding(Part):
    """A fault at a place, or how a requirement stands."""

    severity: Word[str] = ""
    file: str = ""
    line: str = ""
    problem: str = ""
    requirement: str = ""
    met: bool = True  # false for whatever blocks
    evidence: str = ""

    @model_validator(mode="after")
    def _a_blocker_is_unmet(self) -> "Finding":
        self.met = self.met and self.severity not in ("blocker", "blocking", "critical")
        return self

    def __str__(self) -> str:
        place = ":".join(filter(None, [self.file, self.file and self.line]))
        return ": ".join(filter(None, [place, self.problem, self.requirement, self.evidence]))


class ReviewOutput(GenericOutput):
    approved: StrictBool = False  # silence is no approval
    findings: list[Annotated[Finding, _or_text("problem")]] = []
    blocking: Words = []
    asks = {
        "approved": "true or false, as a JSON boolean; false if any finding is a blocker",
        "findings": [
            {
                "severity": "blocker (must be mended first), concern or nit",
                "file": "its path",
                "line": "its number in the new file",
                "problem": "what is wrong, and what would be right",
            }
        ],
    }

    @property
    def accepts(self) -> bool:
        return self.approved and self.status == "success"

    @property
    def blockers(self) -> list[str]:
        return [*self.blocking, *(str(finding) for finding in self.findings if not finding.met)]

    @property
    def objections(self) -> list[str]:
        return self.blockers or [*map(str, self.findings)] or [self.summary or "The reviewer gave no reason."]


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
    sure: StrictBool = True
    failures: list[Annotated[Failure, _or_text("what")]] = []
    how_to_try: str = ""

    asks = {
        "passed": "true or false, as a JSON boolean",
        "sure": "true if you saw each condition hold or fail; false if any is left in doubt",
        "failures": [
            {
                "what": "a one-line title; then the steps, what you expected and what you saw",
                "proof": "one shell command that fails now and will pass once this is mended",
            }
        ],
        "how_to_try": "the commands with which the user can start the product and see the result",
    }


R = TypeVar("R", bound=GenericOutput)


def shape(kind: type[GenericOutput]) -> dict[str, Any]:
    return {
        "status": "success, fail or blocked",
        "summary": "what you did or found; if blocked, your question to the user",
        "artifacts": ["each file that you produced"],
        "notes_for_next_agent": "what the next agent should know",
        **kind.asks,
    }


def schema(kind: type[GenericOutput]) -> dict[str, Any] | None:
    """What is asked for, in the strict JSON Schema that engines take. None if that cannot express it."""
    whole = kind.model_json_schema()

    def strict(node: dict[str, Any], asked: Any) -> dict[str, Any]:
        node = whole["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        if node["type"] == "array":
            return {"type": "array", "items": strict(node["items"], asked[0])}
        if node["type"] != "object":
            return {key: node[key] for key in ("type", "enum") if key in node}
        fields = {name: strict(node["properties"][name], each) for name, each in dict(asked).items()}
        return {"type": "object", "properties": fields, "required": [*fields], "additionalProperties": False}

    try:
        return strict(whole, shape(kind))
    except (LookupError, TypeError, ValueError):  # a workflow's own class, with a union or a free mapping
        return None
