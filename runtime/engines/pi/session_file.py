"""Pi's session files: a header, then a tree of entries."""

import re
from dataclasses import replace

from runtime.base import text
from runtime.engines.adapter import usage_of
from runtime.engines.events import Usage
from runtime.engines.fields import Json
from runtime.engines.pi.rpc import tool_call
from runtime.engines.session_files.model import Entry
from runtime.engines.session_files.record import ROOT, Record, answered, called, moment, prose, said, started

_COUNTS = ("input", "output", "cacheRead", "cacheWrite")
_SUBAGENT_NAME = re.compile(r"^subagent-(.{1,80})-[0-9a-f-]{36}(-\d+)$")  # as pi-subagents makes them up
_SKILL = re.compile(r'<skill name="([^"]+)" location="[^"]+">\n(.*?)\n</skill>(?:\n\n(.+))?', re.S)


def read(row: Json) -> list[Record]:
    kind, at = row["type"].text, moment(row["timestamp"])
    if kind == "session":
        return [Record(at=at, session=row["id"].text, cwd=row["cwd"].text)]
    record, helpers = Record(usage=_usage(row["usage"])), []
    match kind:
        case "message":
            record, helpers = message(row["message"]), _subagents(row["message"])
            record.entries = [part for entry in record.entries for part in _as_typed(entry)]
            if helpers or any(result["sessionFile"] for result in row["message"]["details"]["results"]):
                record.usage = None  # it is counted in their own lanes
        case "compaction":
            record.entries = [compacted(row["summary"].text, row["tokensBefore"].count)]
        case "branch_summary":
            record.entries = [Entry("summary", row["summary"].text, "Summary of the branch that was left")]
        case "custom_message" if row["display"]:
            record.entries = said("summary", prose(row["content"]), row["customType"].text)
        case "model_change" if row["parentId"]:
            record.entries = said("notice", f"Model: {row['provider'].text}/{row['modelId'].text}")
        case "session_info":
            record.name = _SUBAGENT_NAME.sub(r"\1\2", row["name"].text)
    record.at = at
    if row["id"].text:  # version 1 has none, and no branches
        record.id, record.parent = row["id"].text, row["parentId"].text or ROOT
        record.request = f"{record.id} {at}"  # a subagent that is forked starts with a copy of these rows
    return [record, *helpers]


def compacted(summary: str, tokens: int) -> Entry:
    return Entry("summary", summary, f"Compacted {text.tokens(tokens)} tokens" if tokens else "Compacted")


def message(source: Json) -> Record:
    """One of Pi's messages, from a file or from its events. It may be half streamed."""
    record, content = Record(at=moment(source["timestamp"]), usage=_usage(source["usage"])), source["content"]
    match source["role"].text:
        case "user":
            record.entries = said("user", prose(content))
        case "assistant":
            record.entries = [entry for block in content for entry in _block(block)]
            if (reason := source["stopReason"].text) in ("error", "aborted"):
                record.entries.append(Entry("error", source["errorMessage"].text or reason))
            record.model, record.context = source["model"].text, source["usage"]["totalTokens"].count
        case "toolResult":
            call, tool = source["toolCallId"].text, source["toolName"].text
            record.entries = [answered(call, prose(content), bool(source["isError"]), tool)]
        case "bashExecution":
            failed = bool(source["exitCode"] or source["cancelled"])
            entry = called("", "!", Json({"command": source["command"].text}))
            record.entries = [entry._replace(result=source["output"].text, failed=failed)]
        case "custom" | "hookMessage" if source["display"]:
            record.entries = said("summary", prose(content), source["customType"].text)
    return record


def as_typed(words: str) -> str:
    return _as_typed(Entry("user", words))[0].text


def _as_typed(entry: Entry) -> list[Entry]:
    """Pi stores `/skill:name words` with the skill's text in place of its name."""
    if entry.kind != "user" or not (skill := _SKILL.fullmatch(entry.text)):
        return [entry]
    name, body, words = skill.groups("")
    return [Entry("user", f"/skill:{name} {words}".strip()), Entry("summary", body, f"Skill {name}")]


def _block(block: Json) -> list[Entry]:
    match block["type"].text:
        case "thinking":
            return said("thinking", block["thinking"].text)
        case "toolCall":
            return [started(tool_call(block["id"].text, block["name"].text, block["arguments"]))]
    return said("assistant", block["text"].text)


def _subagents(source: Json) -> list[Record]:
    """Pi's own subagent extension keeps their messages in the tool's result, and writes no file."""
    return [
        replace(message(inner), lane=f"{source['toolCallId'].text} {number}", name=result["agent"].text)
        for number, result in enumerate(source["details"]["results"])
        if not result["sessionFile"]
        for inner in result["messages"]
    ]


def _usage(counts: Json) -> Usage | None:
    return usage_of(counts, _COUNTS, counts["cost"]["total"].number) if counts else None
