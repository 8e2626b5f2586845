"""The report of a runner that is wrapped from outside."""

import json
import os
import sys
import time
from typing import NamedTuple

REPORTS = "IMP_TEST_REPORTS"


class Outcome(NamedTuple):
    path: str
    names: list[str]
    status: str
    cause: str = ""


class Writer:
    def __init__(self, runner: str, argv: list[str], in_turn: bool = False) -> None:
        self._path = os.path.join(
            os.environ.pop(REPORTS), f"{time.time_ns() // 1_000_000}-{os.getpid()}.jsonl"
        )
        self._write(runner=runner, path=os.getcwd())
        self._write(argv=argv, cwd=os.getcwd(), env=dict(os.environ))
        self._write(in_turn=in_turn)

    def case(self, outcome: Outcome) -> None:
        self._write(**outcome._asdict())

    def finish(self) -> None:
        self._write(finished=True)

    def _write(self, **record: object) -> None:
        with open(self._path, "a") as file:
            file.write(json.dumps(record) + "\n")


def forward(output: bytes) -> None:
    """Hand the runner's output on to whoever started it."""
    sys.stdout.buffer.write(output)
    sys.stdout.buffer.flush()


def exit_code(returncode: int) -> int:
    return returncode if returncode >= 0 else 128 - returncode
