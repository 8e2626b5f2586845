"""Codex's session files. Most things are in them twice: as the model's items, and as events."""

import re
from dataclasses import replace

from runtime.engines.adapter import usage_of
from runtime.engines.edits import Edit, joined
from runtime.engines.events import Usage
from runtime.engines.fields import Json
from runtime.engines.session_files.model import Entry
from runtime.engines.session_files.record import Record, answered, called, moment, prose, said

_COUNTS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.M)
_PATCHED = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.*)\n?", re.M)
_IN_SCRIPT = re.compile(r'\s*(?:text\()?await tools\.apply_patch\((".*")\)\)?;?\s*')
_IN_SHELL = re.compile(r"""apply_patch <<['"]?(\w+)['"]?\n(.*)\n\1\s*""", re.S)
_PATCH_END = re.compile(r"^\*\*\* End (?:Patch(?s:.*)|of File\n?)", re.M)


def read(row: Json) -> list[Record]:
    record, payload = Record(at=moment(row["timestamp"])), row["payload"]
    match row["type"].text:
        case "session_meta":
            record.session, record.cwd = payload["id"].text, payload["cwd"].text
            if subagent := payload["source"]["subagent"]:
                top = payload["session_id"].text.removeprefix(record.session)
                record.owner = top or subagent["thread_spawn"]["parent_thread_id"].text
                record.name = payload["agent_nickname"].text
        case "turn_context":
            record.model = payload["model"].text
        case "response_item":
            record.entries = _item(payload)
        case "compacted":
            record.entries = [Entry("summary", payload["message"].text, "Compacted")]
        case "token_usage_record":
            record.usage, record.request = _usage(payload["usage"]), payload["response_id"].text
        case "event_msg":
            _event(payload, record)
    return [record]


def _event(event: Json, record: Record) -> None:
    match event["type"].text:
        # Among the model's items, what the user typed is mixed with the context that codex adds.
        case "item_completed" if event["item"]["type"].text == "UserMessage":
            record.entries = said("user", prose(event["item"]["content"]))
        case "user_message":
            record.entries = said("user", event["message"].text)
        case "token_count" if info := event["info"]:
            record.total = _usage(info["total_token_usage"])
            record.context = info["last_token_usage"]["total_tokens"].count
            record.window = info["model_context_window"].count
        case "task_complete":
            record.entries = said("error", event["error"]["message"].text)
        case "turn_aborted":
            record.entries = said("notice", f"The turn was {event['reason'].text or 'aborted'}.")


def _item(item: Json) -> list[Entry]:
    call = item["call_id"].text
    match item["type"].text:
        case "message" if item["role"].text == "assistant":
            return said("assistant", prose(item["content"]))
        case "reasoning":
            return said("thinking", prose(item["summary"]) or prose(item["content"]))
        case "function_call":
            args = Json.parse(item["arguments"].text)
            return [
                _patching(called(call, item["name"].text, args), args["cmd"].text or args["command"].text)
            ]
        case "custom_tool_call":
            return [_patching(called(call, item["name"].text, item["input"]), item["input"].text)]
        case "web_search_call":
            return [called("", "web_search", item["action"])._replace(result="")]
        case "function_call_output" | "custom_tool_call_output":
            output = prose(item["output"])
            preamble, _, printed = output.partition("\nOutput:\n")
            if code := _EXIT.search(preamble[:300]):
                failed = code[1] != "0"
                result = f"{printed.rstrip()}\nExit code {code[1]}" if failed else printed
                return [answered(call, result, failed)]
            return [answered(call, output, False)]
    return []


def _patching(entry: Entry, source: str) -> Entry:
    """With a diff, if the call is a patch and nothing more. Below each file's heading, a patch is a diff."""
    if script := _IN_SCRIPT.fullmatch(source):
        source = Json.parse(script[1]).text
    elif shell := _IN_SHELL.fullmatch(source):
        source = shell[2]
    parts = _PATCHED.split(_PATCH_END.sub("", source)) if source.startswith("*** ") else []
    edits = [
        Edit(path, "@@ the file is deleted" if verb == "Delete" else body.removesuffix("\n"))
        for verb, path, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
    ]
    return entry._replace(target=", ".join(edit.path for edit in edits) or entry.target, diff=joined(edits))


def _usage(counts: Json) -> Usage:
    usage = usage_of(counts, _COUNTS)  # its input includes the cache
    return replace(usage, input=max(0, usage.input - usage.cache_read - usage.cache_write))
