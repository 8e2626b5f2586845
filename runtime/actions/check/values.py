"""What a check has found. `imp check --json` prints it as it is."""

from pydantic import BaseModel

from runtime.base import text
from runtime.trace.describe import Tone
from runtime.trace.evidence import Evidence


class Base(BaseModel):
    name: str
    commit: str | None
    about: str  # what is checked, as a phrase


class Finding(BaseModel):
    message: str
    path: str = ""  # from the project's root
    line: int = 0

    @property
    def where(self) -> str:
        return self.path + f":{self.line}" * bool(self.line)

    def __str__(self) -> str:
        return self.message if self.where in self.message else f"{self.where}: {self.message}"


class GateResult(BaseModel):
    name: str
    ok: bool
    warns: bool = False  # it lets the work pass, and someone should look
    summary: str
    findings: list[Finding] = []
    output: str = ""  # of the command that failed

    @property
    def tone(self) -> Tone:
        return "bad" if not self.ok else "warn" if self.warns else "good"


class Report(BaseModel):
    ok: bool = True
    base: Base
    branch: str | None
    trees: tuple[str, str]  # before and after, in imp's own store
    prefix: str  # the project's folder in the repository, with its slash
    files: list[str]
    gates: list[GateResult] = []
    not_run: dict[str, str] = {}  # gates, each with the reason
    evidence: Evidence = Evidence(verdict="not_needed")
    warnings: list[str] = []

    def allow(self, name: str) -> None:
        """That gate's failure is only a warning."""
        for gate in self.gates:
            if gate.name == name and not gate.ok:
                gate.ok = gate.warns = True
        self.ok = all(gate.ok for gate in self.gates)

    @property
    def title(self) -> str:
        return f"Checked {self.base.about}: {text.count(len(self.files), 'file')}."

    @property
    def verdict(self) -> tuple[Tone, str]:
        if not self.files:
            return (
                "plain",
                "Nothing has changed, so nothing was checked. `imp check BASE` takes another base.",
            )
        if failed := [gate.name for gate in self.gates if not gate.ok]:
            return "bad", f"Failed: {', '.join(failed)}."
        if self.evidence.verdict == "unproven":
            return "warn", "No gate failed, but the change is unproven."
        if warned := [gate.name for gate in self.gates if gate.warns]:
            return "warn", f"No gate failed, but look at {', '.join(warned)}."
        return "good", "Every gate passed."
