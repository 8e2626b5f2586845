"""The items of codex's app server as tool calls."""

import shlex
from contextlib import suppress

from runtime.engines.adapter import tool_start
from runtime.engines.edits import Edit, diff
from runtime.engines.events import ToolEnd, ToolStart
from runtime.engines.fields import Json


def tool_call(item: Json) -> ToolStart | None:
    call = item["id"].text
    match item["type"].text:
        case "commandExecution":
            return tool_start(call, "bash", Json({"command": script(item["command"].text)}), "command")
        case "fileChange":
            edits = tuple(edit for change in item["changes"] for edit in _edits(change))
            paths = ", ".join(edit.path for edit in edits)
            return ToolStart(call, "edit", paths, {"changes": item["changes"].value}, "write", edits=edits)
        case "mcpToolCall":
            return tool_start(call, f"mcp__{item['server'].text}__{item['tool'].text}", item["arguments"])
        case "webSearch":
            return tool_start(call, "web_search", Json({"query": item["query"].text}))
        case "subAgentActivity" if item["kind"].text == "started":
            return tool_start(call, "subagent", Json({"description": item["agentPath"].text}))
    return None


def tool_end(item: Json) -> ToolEnd:
    ok = item["status"].text not in ("failed", "declined") and not item["exitCode"]
    output = item["aggregatedOutput"].text or item["result"]["content"].prose
    return ToolEnd(item["id"].text, ok, output or item["error"]["message"].text)


def script(command: str) -> str:
    """codex shows a command inside the shell that runs it. The model may name another program as that."""
    with suppress(ValueError):
        shell, flag, line = shlex.split(command)
        folder, _, name = shell.rpartition("/")
        is_systems = folder in ("/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
        if is_systems and name in ("sh", "bash", "zsh") and flag in ("-c", "-lc"):
            return line
    return command


def _edits(change: Json) -> list[Edit]:
    """For a file that is added or deleted, codex's `diff` is its content."""
    path, text, kind = change["path"].text, change["diff"].text, change["kind"]
    if kind["type"].text == "add":
        return [Edit.writing(path, text)]
    if kind["type"].text == "delete":
        return [Edit(path, f"@@ the file is deleted\n{diff(text, '')}")]
    moved = [Edit(target, f"@@ moved here from {path}")] if (target := kind["move_path"].text) else []
    return [Edit(path, text.removesuffix("\n")), *moved]
