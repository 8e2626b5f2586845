"""An ACP tool call in the form that every engine's calls have."""

import re
from collections.abc import Sequence

from runtime.engines.edits import Edit, diff
from runtime.engines.events import ToolStart
from runtime.engines.fields import Json

_PATH_KEYS = ("path", "file_path", "filePath", "filepath", "fileName", "absolute_path")
_TARGET_KEYS = ("pattern", "url", "query")


def tool_call(call: Json, servers: Sequence[str] = ()) -> ToolStart:
    """A call that does not say which command or files it is about has no kind, so that no rule passes it."""
    name, kind, args, title = call["toolCallId"].text, call["kind"].text, call["rawInput"], call["title"].text
    own = call["name"].text or call["_meta"]["toolName"].text
    if kind == "execute" and (command := args["command"].text):
        return ToolStart(name, own or kind, command, args.value, "command")
    for server in servers:
        if found := re.fullmatch(rf"(?:mcp_+)?{re.escape(server)}[-_/]+(\w+)", own or title):
            return ToolStart(name, f"mcp__{server}__{found[1]}", "", args.value)
    tool = own or (title if kind in ("", "other") else kind)
    places = [*(args[key] for key in _PATH_KEYS), *(each["path"] for each in call["locations"])]
    paths = tuple(dict.fromkeys(place.text for place in places if place.text))
    if kind in ("edit", "delete", "move"):
        edits = {path: Edit(path) for path in paths}
        edits |= {part["path"].text: _edit(part) for part in call["content"] if part["type"].text == "diff"}
        if edits:
            return ToolStart(name, tool, next(iter(edits)), args.value, "write", edits=(*edits.values(),))
    target = next((args[key].text for key in _TARGET_KEYS if args[key].text), "")
    if kind in ("read", "search") and (paths or args["pattern"].text):
        return ToolStart(name, tool, target or paths[0], args.value, "read", paths or (".",))
    return ToolStart(name, tool, target or title, args.value)


def output_of(call: Json) -> str:
    return "\n".join(filter(None, (part["content"]["text"].text for part in call["content"])))


def is_ok(call: Json) -> bool:
    """Some agents count a command as completed whatever its exit code."""
    output = call["rawOutput"]
    codes = [
        output["exitCode"],
        output["metadata"]["exit"],
        *(each["exitCode"] for each in output["contents"]),
    ]
    return call["status"].text == "completed" and not any(codes)


def _edit(part: Json) -> Edit:
    """The texts may be the whole file or only the piece that changes."""
    return Edit(part["path"].text, diff(part["oldText"].text, part["newText"].text, 3))
