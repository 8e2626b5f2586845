"""Where each engine keeps its sessions."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from runtime.engines.catalog import HISTORIES
from runtime.engines.session_files.model import Program


def session_files(root: Path, env: Mapping[str, str], everywhere: bool) -> Iterator[tuple[Path, Program]]:
    """The files that may be of the project at `root`. Only the folder named inside one settles it."""
    for program, history in HISTORIES.items():
        yield from ((path, program) for path in history.files(root, env, everywhere))
