"""What one row of a file says, and the parts of reading it that the formats share."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from runtime.base import clock
from runtime.engines.adapter import tool_start
from runtime.engines.edits import joined
from runtime.engines.events import ToolStart, Usage
from runtime.engines.fields import Json
from runtime.engines.session_files.model import Entry, Kind

ROOT = ""
_FAR_FUTURE = 1e11  # epoch seconds; a later time could not be printed


@dataclass(slots=True)
class Record:
    entries: list[Entry] = field(default_factory=list)
    at: float = 0
    id: str = ""
    parent: str | None = None  # an id, or ROOT; None if the row simply follows the last
    is_echo: bool = False  # its entry may repeat the last answer, or a prompt

    usage: Usage | None = None
    request: str = ""  # rows with the same one repeat, or complete, one usage
    total: Usage | None = None  # the engine's own running total
    context: int = 0
    window: int = 0
    model: str = ""

    lane: str = ""  # set if it is a subagent's, in its caller's file
    name: str = ""  # of that lane, or of the session

    session: str = ""
    cwd: str = ""
    owner: str = ""  # the session that this whole file is a subagent of


Reader = Callable[[Json], list[Record]]


def moment(stamp: Json) -> float:
    """From ISO text, or from milliseconds."""
    try:
        epoch = clock.epoch(stamp.text) if stamp.text else stamp.number / 1000
    except (ValueError, OverflowError, OSError):
        return 0
    return epoch if 0 < epoch < _FAR_FUTURE else 0


def said(kind: Kind, text: str, title: str = "") -> list[Entry]:
    return [Entry(kind, text, title)] if text.strip() else []


def prose(content: Json) -> str:
    """One string, or blocks of text and images."""
    blocks = ("[image]" if "image" in block["type"].text else block["text"].text for block in content)
    return content.text or "\n".join(filter(None, blocks))


def called(call: str, tool: str, args: Json) -> Entry:
    target = tool_start(call, tool, args).target or args["task"].text or args["message"].text
    lines = [_argument(name, value) for name, value in args.items()]
    return Entry("tool", args.text or "\n".join(lines), tool, target, call)


def started(call: ToolStart) -> Entry:
    """Of a call that its engine has made sense of, so that an edit is a diff."""
    entry = called(call.id, call.tool, Json(call.args))
    return entry._replace(target=call.target or entry.target, diff=joined(call.edits))


def answered(call: str, result: str, failed: bool, tool: str = "") -> Entry:
    return Entry("tool", title=tool, call=call, result=result, failed=failed)


def _argument(name: str, value: Json) -> str:
    """Text is written out, not escaped: an edit should read as the code that it is."""
    if value.items() or any(item.items() for item in value):
        parts = [part for item in (list(value) or [value]) for part in item.items()]
        shown = "\n".join(_argument(*part) for part in parts)
        return f"{name}:\n  " + shown.replace("\n", "\n  ")
    shown = value.text or json.dumps(value.value, ensure_ascii=False)
    return f"{name}:\n  " + shown.replace("\n", "\n  ") if "\n" in shown else f"{name}: {shown}"
