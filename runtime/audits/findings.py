"""What every audit reports: findings in sections."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from runtime.base.secrets import Masker
from runtime.chat.transcripts.shown import headline
from runtime.trace.describe import Tone

Status = Literal["pass", "fail", "unknown", "skip"]
Level = Literal["blocker", "warn", "info"]

MOST_EVIDENCE = 200
_LONGEST = 400


class Evidence(NamedTuple):
    """A line of a file, a run, or only words."""

    text: str = ""
    file: str = ""  # from the project's root
    line: int = 0
    run: str = ""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file or (self.run and f"run {self.run}")


class Look(NamedTuple):
    mark: str
    word: str
    tone: Tone


_LOOKS: dict[str, Look] = {
    "pass": Look("✓", "passed", "good"),
    "blocker": Look("✗", "blocker", "bad"),
    "warn": Look("!", "warning", "warn"),
    "info": Look("•", "note", "plain"),
    "unknown": Look("?", "unknown", "plain"),
    "skip": Look("–", "skipped", "quiet"),
}
LEGEND = "  ".join(f"{look.mark} {look.word}" for look in _LOOKS.values())


class Finding(NamedTuple):
    status: Status
    summary: str
    fix: str = ""  # what to do, in words
    command: str = ""  # for a shell, or a /command for an agent
    evidence: Sequence[Evidence] = ()
    id: str = ""
    level: Level = "warn"  # how much a failure weighs
    more: int = 0  # pieces of evidence that were left out
    words: str = ""  # for people, where the id is one of the trace's names

    @property
    def title(self) -> str:
        return self.words or self.id

    @property
    def look(self) -> Look:
        return _LOOKS[self.level if self.status == "fail" else self.status]

    @property
    def is_for_an_agent(self) -> bool:
        return self.command.startswith("/")

    def named(self, id: str, level: Level, mask: Masker, most: int = MOST_EVIDENCE) -> "Finding":
        """Ready to be shown: bounded, and with no secret or control sequence in its words."""
        kept = [each._replace(text=headline(each.text, mask, _LONGEST)) for each in self.evidence[:most]]
        summary, more = headline(self.summary, mask, _LONGEST), len(self.evidence) - len(kept)
        return self._replace(id=id, level=level, summary=summary, evidence=kept, more=more)

    def as_json(self) -> dict[str, Any]:
        fields = {
            name: getattr(self, name) for name in ("id", "level", "status", "summary", "fix", "command")
        }
        return {**fields, "evidence": [each._asdict() for each in self.evidence], "more": self.more}


def passed(summary: str) -> Finding:
    return Finding("pass", summary)


def failed(summary: str, fix: str, command: str = "", evidence: Iterable[Evidence] = ()) -> Finding:
    return Finding("fail", summary, fix, command, tuple(evidence))


def unknown(summary: str, fix: str = "", command: str = "", evidence: Iterable[Evidence] = ()) -> Finding:
    return Finding("unknown", summary, fix, command, tuple(evidence))


def skipped(summary: str) -> Finding:
    return Finding("skip", summary)


class Section(NamedTuple):
    title: str
    findings: Sequence[Finding]
    note: str = ""


class Table(NamedTuple):
    title: str
    header: Sequence[str]  # a `>` before a name aligns its column to the right
    rows: Sequence[Sequence[str]]
    note: str = ""

    def aligned(self) -> list[str]:
        """The header and the rows, as lines of equal columns."""
        rows = [[name.lstrip(">") for name in self.header], *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return [
            "  ".join(
                cell.rjust(width) if name[0] == ">" else cell.ljust(width)
                for name, cell, width in zip(self.header, row, widths, strict=True)
            ).rstrip()
            for row in rows
        ]


class Report(NamedTuple):
    name: str  # of its page among the project's reports
    title: str
    verdict: str
    ok: bool  # what `--strict` asks
    sections: Sequence[Section]
    data: Mapping[str, Any]  # what `--json` prints
    tables: Sequence[Table] = ()

    @property
    def findings(self) -> list[Finding]:
        return [finding for section in self.sections for finding in section.findings]
