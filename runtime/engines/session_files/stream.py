"""An agent's `raw_output.jsonl` in a run: the streams of every engine that played it, one after another."""

import json
import re
from pathlib import Path

from runtime.base.processes.executor import Executor
from runtime.engines.adapter import Adapter
from runtime.engines.claude_code import session_file as claude
from runtime.engines.codex import items
from runtime.engines.cursor.adapter import Cursor
from runtime.engines.events import EngineChoice, Notice, Request, ToolEnd, ToolStart
from runtime.engines.fields import Json
from runtime.engines.grok.adapter import Grok
from runtime.engines.pi import session_file as pi
from runtime.engines.pi.rpc import tool_call as pi_call
from runtime.engines.session_files.model import Entry
from runtime.engines.session_files.record import Record, answered, prose, said, started

_NO_REQUEST = Request(
    EngineChoice("command"), "", "", Executor(Path(), {}), Path()
)  # the adapters only read here


def read(row: Json) -> list[Record]:
    """It gives no usage: the run's own log has that, as the ledger does."""
    match row["type"].text:
        case "" if row["params"]:
            record = Record(_codex(row["method"].text, row["params"]))
            record.is_echo = row["params"]["item"]["type"].text == "userMessage"
        case "message_end":
            record = pi.message(row["message"])
            record.entries = [entry for entry in record.entries if entry.kind != "tool"]
            record.is_echo = row["message"]["role"].text == "user"
        case "assistant" | "user" | "system":
            (record,) = claude.read(row)
            record.is_echo = bool(row["isReplay"])
        case "result":
            record = Record(
                said("error" if row["is_error"] else "assistant", row["result"].text), is_echo=True
            )
        case _:
            record = Record(_event(row))
    record.usage = None
    return [record]


def _event(row: Json) -> list[Entry]:
    call, item = row["toolCallId"].text, row["item"]
    match row["type"].text:
        case "tool_execution_start":
            return [started(pi_call(call, row["toolName"].text, row["args"]))]
        case "tool_execution_end":
            return [answered(call, prose(row["result"]["content"]), bool(row["isError"]))]
        case "compaction_end" if row["result"]:
            return [pi.compacted(row["result"]["summary"].text, row["result"]["tokensBefore"].count)]
        case "auto_retry_start":
            return said("notice", f"Retrying after: {row['errorMessage'].text}")
        case "item.completed" if item["type"].text in ("agent_message", "reasoning"):
            return said("thinking" if item["type"].text == "reasoning" else "assistant", item["text"].text)
        case "item.started" | "item.completed":
            return _codex_exec(item, row["type"].text == "item.completed")
        case "tool_call" | "tool_call_update":
            return _through(Grok(_NO_REQUEST) if call else Cursor(_NO_REQUEST), row)
        case "error":
            return said("error", row["message"].text)
    return []


def _codex(method: str, params: Json) -> list[Entry]:
    item = params["item"]
    if method == "error":
        return said("notice" if params["willRetry"] else "error", params["error"]["message"].text)
    if item["type"].text == "userMessage":
        return said("user", prose(item["content"])) * (method == "item/completed")
    if call := items.tool_call(item):
        entry, end = started(call), items.tool_end(item)
        return [entry._replace(result=end.result, failed=not end.ok) if method == "item/completed" else entry]
    thought = "\n\n".join(part.text for part in item["summary"])
    return (said("assistant", item["text"].text) or said("thinking", thought)) * (method == "item/completed")


def _codex_exec(item: Json, is_done: bool) -> list[Entry]:
    """Earlier versions of imp ran `codex exec`, which spells the same items with underscores."""

    def camel(name: str) -> str:
        return re.sub("_(.)", lambda found: found[1].upper(), name)

    fields = {camel(name): value.value for name, value in item.items()} | {"type": camel(item["type"].text)}
    notice = said("notice", item["message"].text)
    return notice or _codex("item/completed" if is_done else "item/started", Json({"item": fields}))


def _through(adapter: Adapter, row: Json) -> list[Entry]:
    entries: list[Entry] = []
    for event in adapter.read(json.dumps(row.value)):
        match event:
            case ToolStart():
                entries = [started(event)]
            case ToolEnd():
                start = entries[0] if entries else Entry("tool", call=event.id)
                entries = [start._replace(result=event.result, failed=not event.ok)]
            case Notice():
                entries = said("notice", event.text)
    return entries
