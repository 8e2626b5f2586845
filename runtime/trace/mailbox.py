"""Files through which the user speaks to a run: stop requests, steering, edits, signals and verdicts."""

import json
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from runtime.base import clock
from runtime.base.errors import ImpError
from runtime.base.files import append_private, write_private
from runtime.project import Project


class StopRequest(NamedTuple):
    reason: str
    now: bool


def stop_file(project: Project, run_id: str | None) -> Path:
    return project.sessions / run_id / "stop" if run_id else project.data / "fia-stop"


def request_stop(path: Path, reason: str, now: bool) -> None:
    write_private(path, json.dumps({"requested_at": clock.stamp(), "reason": reason, "now": now}))


def read_stop(path: Path) -> StopRequest | None:
    """Only a file that is certainly absent lets a run go on."""
    try:
        path.lstat()
    except FileNotFoundError:
        return None
    except OSError:
        return StopRequest("", now=False)
    try:
        content = json.loads(path.read_bytes() if path.is_file() else b"")
        return StopRequest(str(content.get("reason") or ""), content.get("now") is True)
    except (OSError, ValueError, AttributeError):
        return StopRequest("", now=False)


def add_steering(folder: Path, text: str) -> None:
    with append_private(folder / "steering.jsonl") as file:
        file.write(json.dumps({"at": clock.stamp(), "text": text}).encode() + b"\n")


def read_steering(folder: Path) -> list[str]:
    path = folder / "steering.jsonl"
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return [json.loads(line)["text"] for line in lines]


class HandEdit(NamedTuple):
    """What the user changed in a run's files, as two trees."""

    before: str
    after: str
    by_agent: bool = False  # in a take-over


def add_edit(folder: Path, edit: HandEdit) -> None:
    if edit.before != edit.after:
        with append_private(folder / "edits.jsonl") as file:
            file.write(json.dumps(edit).encode() + b"\n")


def read_edits(folder: Path) -> list[HandEdit]:
    path = folder / "edits.jsonl"
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return [HandEdit(*json.loads(line)) for line in lines]


class Signal(BaseModel):
    """An event, or a person's answer to a request for approval."""

    value: str = ""
    approved: bool = True


def signal_file(folder: Path, name: str) -> Path:
    return folder / "signals" / f"{quote(name, safe='')}.json"


class Verdict(BaseModel):
    """What the user finds missing in a run. The next resume uses it up."""

    fda_id: str
    outcome: str | None = None
    missing: list[str] = []
    redo: list[str] = []
    note: str = ""
    at: str = ""


def verdict_file(folder: Path) -> Path:
    return folder / "run_verdict.json"


def read_verdict(folder: Path) -> Verdict | None:
    try:
        return Verdict.model_validate_json(verdict_file(folder).read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError as error:
        raise ImpError(f"{verdict_file(folder)} is damaged. `imp verdict ID --clear` drops it.") from error


def read_history(folder: Path) -> list[dict[str, object]]:
    """The verdicts that count towards the run's limit."""
    path = folder / "verdict_history.json"
    return json.loads(path.read_bytes()) if path.exists() else []


def write_history(folder: Path, history: list[dict[str, object]]) -> None:
    write_private(folder / "verdict_history.json", json.dumps(history))


def comments(project: Project, run_id: str) -> list[str]:
    """The user's, which the next resume will hand to the agent."""
    verdict = read_verdict(project.sessions / run_id)
    return verdict.missing if verdict else []
