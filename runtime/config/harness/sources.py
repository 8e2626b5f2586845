"""The harness's source files. They are found by listing, so a new command is only a new file."""

import re
from pathlib import Path
from typing import NamedTuple

_ASSETS = Path(__file__).parents[2] / "assets/harness"
_PART = re.compile(r"^(?:<!--|//) part: (\S+)(?: -->)?\n", re.MULTILINE)


class Command(NamedTuple):
    name: str
    front: dict[str, str]  # one `key: value` a line
    body: str

    @property
    def names(self) -> list[str]:
        """`alias` is for a name that Pi's terminal keeps for itself."""
        return [self.name, *self.front.get("alias", "").split()]


def sources(folder: str) -> dict[str, str]:
    """By path within the folder, with each `part:` line replaced by that file of `parts/`."""
    top = _ASSETS / folder
    paths = sorted(path for path in top.rglob("[!.]*") if path.is_file())
    return {path.relative_to(top).as_posix(): _whole(path) for path in paths}


def commands(folder: str = "commands") -> list[Command]:
    """The specialists in `agents` have the same form."""
    found = []
    for name, text in sources(folder).items():
        front, _, body = text.removeprefix("---\n").partition("\n---\n\n")
        pairs = (line.partition(": ") for line in front.splitlines())
        found.append(Command(name.removesuffix(".md"), {key: value for key, _, value in pairs}, body))
    return found


def _whole(path: Path) -> str:
    return _PART.sub(lambda part: _whole(_ASSETS / "parts" / part[1]), path.read_text("utf-8"))
