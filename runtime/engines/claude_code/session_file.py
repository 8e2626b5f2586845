"""Claude Code's session files. The messages in its stream have the same shape."""

import re
from dataclasses import replace

from runtime.engines.adapter import usage_of
from runtime.engines.claude_code.control import tool_call
from runtime.engines.events import Usage
from runtime.engines.fields import Json
from runtime.engines.session_files.model import Entry
from runtime.engines.session_files.record import ROOT, Record, answered, moment, prose, said, started

_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_MODEL_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_COMMAND = re.compile(r"<(command-name|command-args|bash-input)>(.*?)(?:</\1>|$)", re.S)
_ADDED = re.compile(r"<(ide_[a-z_]+|system-reminder)>.*</\1>\s*", re.S)  # a block beside what was typed
_TAG = re.compile(r"</?[a-z-]{1,40}>")
_NOT_TYPED = ("<local-command-", "<bash-std", "<task-notification>", "[Request interrupted")


def read(row: Json) -> list[Record]:
    record = Record(at=moment(row["timestamp"]), id=row["uuid"].text, lane=row["parent_tool_use_id"].text)
    record.session, record.cwd = row["sessionId"].text, row["cwd"].text
    if row["isSidechain"]:
        record.lane, record.owner = row["agentId"].text or "subagent", record.session
    match row["type"].text:
        case "user":
            record.entries = _user(row)
            record.name = row["task_description"].text
        case "assistant":
            _assistant(row, record)
        case "attachment" if row["attachment"]["type"].text == "queued_command":  # typed while it worked
            record.entries = _typed(prose(row["attachment"]["prompt"]))
        case "system":
            record.entries = _system(row)
        case "custom-title":
            record.name = row["customTitle"].text
        case "cost-state":
            spent = sum((usage_of(model, _MODEL_COUNTS) for _, model in row["modelUsage"].items()), Usage())
            record.total = replace(spent, cost=row["totalCostUSD"].number)
    # Tool calls that run side by side fork the tree too, but only a prompt starts a branch.
    if "parentUuid" in (row.value or ()) and all(entry.kind == "user" for entry in record.entries):
        record.parent = row["parentUuid"].text or row["logicalParentUuid"].text or ROOT
    return [record]


def _user(row: Json) -> list[Entry]:
    content = row["message"]["content"]
    if row["isMeta"]:
        return []
    if row["isCompactSummary"]:
        return [Entry("summary", prose(content), "Compacted")]
    results = [
        answered(block["tool_use_id"].text, prose(block["content"]), bool(block["is_error"]))
        for block in content
        if block["type"].text == "tool_result"
    ]
    own = Json([block.value for block in content if not _ADDED.fullmatch(block["text"].text)])
    return results or _typed(content.text or prose(own))


def _typed(words: str) -> list[Entry]:
    if words.startswith(("<command-", "<bash-input>")):
        line = " ".join(part for _, part in _COMMAND.findall(words))
        return said("user", "! " * words.startswith("<bash") + line.strip())
    if words.startswith(_NOT_TYPED):
        return said("notice", _TAG.sub("", words).strip())
    return said("user", words)


def _assistant(row: Json, record: Record) -> None:
    message = row["message"]
    if row["isApiErrorMessage"] or row["error"]:
        record.entries = said("error", prose(message["content"]))
        return
    record.entries = said("assistant", message["content"].text)
    for block in message["content"]:
        if block["type"].text.endswith("tool_use"):
            record.entries.append(started(tool_call(block["id"].text, block["name"].text, block["input"])))
        else:
            record.entries += said("thinking", block["thinking"].text) or said(
                "assistant", block["text"].text
            )
    if (usage := usage_of(message["usage"], _COUNTS)).tokens:
        record.usage, record.request = usage, message["id"].text
        record.context, record.model = usage.tokens, message["model"].text


def _system(row: Json) -> list[Entry]:
    match row["subtype"].text:
        case "api_retry":
            return said("notice", f"Retrying after: {row['error'].text}")
        case "compact_boundary":  # in a file, the summary follows and says as much
            return [] if row["compactMetadata"] else said("notice", "Compacted")
    return said("notice", _TAG.sub("", row["content"].text).strip())
