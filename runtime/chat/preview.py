"""A tool call as the user must see it to approve it: whole, and with nothing hidden."""

import difflib
import json
import os
import re
from pathlib import Path

from runtime.base import text
from runtime.base.secrets import Masker
from runtime.engines.fields import Json

_LARGEST_COMPARED = 200_000  # bytes; difflib is slow past that
_SYNTAX = re.compile(r"[\s$`;&|<>()]")


def preview(tool: str, args: Json, path: str, root: Path, mask: Masker) -> tuple[str, str]:
    """A title, and the command, the diff or the arguments."""
    name = os.path.relpath(path, root) if path else ""
    match tool:
        case "bash":
            title, detail = "Run a command", args["command"].text
        case "write":
            verb, detail = _write(Path(path), args["content"].text)
            title = f"{verb} {name}"
        case "edit":
            diffs = (_diff(edit["oldText"].text, edit["newText"].text, None) for edit in args["edits"])
            title, detail = f"Edit {name}", "\n@@\n".join(diffs)
        case _:
            title, detail = f"Use {tool} {name}".strip(), json.dumps(args.value, indent=2, ensure_ascii=False)
    masked = mask.text(detail)
    # A mask must not cover a part of a command that would run.
    is_faithful = tool != "bash" or _SYNTAX.findall(masked) == _SYNTAX.findall(detail)
    return _spelled_out(title).replace("\n", "\\n"), _spelled_out(masked if is_faithful else detail)


def _write(path: Path, content: str) -> tuple[str, str]:
    if not path.is_file():
        return "Create", _diff("", content, None)
    if (size := path.stat().st_size) > _LARGEST_COMPARED:
        return "Overwrite", f"@@ all {size:,} bytes that it holds now are lost\n{_diff('', content, None)}"
    return "Overwrite", _diff(path.read_bytes().decode(errors="replace"), content, 3) or "@@ no line changes"


def _diff(old: str, new: str, context: int | None) -> str:
    """With no `context`, every line is shown, and no line numbers."""
    before, after = (re.split("\r?\n", words.removesuffix("\n")) if words else [] for words in (old, new))
    lines = list(difflib.unified_diff(before, after, n=context or len(before), lineterm=""))
    return "\n".join(lines[2 if context else 3 :])


def _spelled_out(words: str) -> str:
    """Control characters as escapes. Dropping them would drop what they enclose."""
    return re.sub(r"[^\t\n -~]", lambda found: text.printable(found[0]) or ascii(found[0])[1:-1], words)
