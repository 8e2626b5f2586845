"""What a check came to."""

import re
from collections.abc import Set
from dataclasses import dataclass, field
from typing import Literal

from runtime.verify.runners.launch import Launch

CheckName = Literal["setup", "lint", "typecheck", "build", "test"]

# `broken` stands for a file or package that could not be loaded, so its tests have no names.
Status = Literal["passed", "failed", "skipped", "broken"]

# Any other cause of a failure is an error's name, such as `TypeError`, or `set-up`.
ASSERTION = "assertion"


@dataclass(frozen=True)
class CheckResult:
    name: str
    command: str
    code: int
    seconds: float
    stdout: str
    stderr: str
    timed_out: bool = False
    runner: str | None = None  # None: an unknown runner, so there is only the exit code
    cases: dict[str, Status] | None = None  # by an id that is the same in every run and folder
    causes: dict[str, str] = field(default_factory=dict)  # of the failed cases, where the runner tells
    order: list[str] = field(default_factory=list)  # the groups of the cases, if they ran in turn
    refused: list[str] = field(default_factory=list)  # paths that the sandbox did not let it write
    launches: list[Launch] = field(default_factory=list)  # never stored, since they hold the environment

    def having(self, *statuses: Status) -> set[str]:
        return {case for case, status in (self.cases or {}).items() if status in statuses}

    @property
    def failures(self) -> set[str]:
        return self.having("failed", "broken")

    @property
    def passed(self) -> bool:
        """An exit code of 0 counts for nothing against a failed test."""
        return self.code == 0 and not self.timed_out and not self.failures


def is_among(case: str, names: Set[str]) -> bool:
    return not names.isdisjoint(names_in(case))


def names_in(case: str) -> list[str]:
    return [re.sub(r"(?s)(?<=\w)\[.*\]$| #\d+$", "", part) for part in case.split("::")[1:]]
