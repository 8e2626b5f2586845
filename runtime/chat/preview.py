"""A tool call as the user must see it to approve it: whole, and with nothing hidden."""

import json
import os
import re
from pathlib import Path

from runtime.base import text
from runtime.base.secrets import Masker
from runtime.engines.edits import Edit, diff
from runtime.engines.events import ToolStart

_LARGEST_COMPARED = 200_000  # bytes; difflib is slow past that
_SYNTAX = re.compile(r"[\s$`;&|<>()]")


def preview(call: ToolStart, paths: list[str], root: Path, mask: Masker) -> tuple[str, str]:
    """A title, and the command, the diffs or the arguments. `paths` are the real ones of its files."""
    names = [os.path.relpath(path, root) for path in paths if path]
    arguments = json.dumps(call.args, indent=2, ensure_ascii=False)
    if call.kind == "command":
        title, detail = "Run a command", call.target
    elif len(call.edits) == 1:
        verb, detail = _edit(call.edits[0], Path(paths[0]))
        title, detail = f"{verb} {names[0]}", detail or arguments
    elif call.edits:
        changes = zip(names, map(_edit, call.edits, map(Path, paths)), strict=True)
        title = f"Change {len(names)} files"
        detail = "\n".join(f"@@ {verb} {name}\n{lines}" for name, (verb, lines) in changes)
    else:
        title, detail = " ".join(["Use", call.tool, *names]), arguments
    masked = mask.text(detail)
    # A mask must not cover a part of a command that would run.
    is_faithful = call.kind != "command" or _SYNTAX.findall(masked) == _SYNTAX.findall(detail)
    return _spelled_out(title).replace("\n", "\\n"), _spelled_out(masked if is_faithful else detail)


def _edit(edit: Edit, path: Path) -> tuple[str, str]:
    if not path.is_file():
        return "Create", edit.diff
    if edit.content is None:
        return "Edit", edit.diff
    if (size := path.stat().st_size) > _LARGEST_COMPARED:
        return "Overwrite", f"@@ all {size:,} bytes that it holds now are lost\n{edit.diff}"
    old = path.read_bytes().decode(errors="replace")
    return "Overwrite", diff(old, edit.content, 3) or "@@ no line changes"


def _spelled_out(words: str) -> str:
    """Control characters as escapes. Dropping them would drop what they enclose."""
    return re.sub(r"[^\t\n -~]", lambda found: text.printable(found[0]) or ascii(found[0])[1:-1], words)
