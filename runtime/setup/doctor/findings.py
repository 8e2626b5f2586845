"""What a check of the doctor's comes to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from runtime.trace.describe import MARKS, Tone

Status = Literal["ok", "info", "warn", "fail"]

_TONES: dict[Status, Tone] = {"ok": "good", "info": "plain", "warn": "warn", "fail": "bad"}


@dataclass(frozen=True)
class Finding:
    name: str
    status: Status
    detail: str  # unless all is well, it ends in the fix

    @property
    def tone(self) -> Tone:
        return _TONES[self.status]

    @property
    def mark(self) -> str:
        return MARKS[self.tone]


@dataclass(frozen=True)
class Section:
    title: str
    findings: list[Finding]


def having(sections: Iterable[Section], status: Status) -> list[Finding]:
    return [finding for section in sections for finding in section.findings if finding.status == status]
