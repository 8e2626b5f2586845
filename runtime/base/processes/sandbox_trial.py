"""Finding the best kind of sandbox that really works on this machine."""

import os
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from runtime.base import text
from runtime.base.processes.executor import Executor
from runtime.base.processes.sandbox import Kind, Rule, Sandbox

KINDS: tuple[Kind, ...] = ("Seatbelt",) if sys.platform == "darwin" else ("bubblewrap", "Landlock")
_WRITES = "echo > allowed/file; echo > forbidden; exit 0"


class Trial(NamedTuple):
    kind: Kind | None
    passed_over: dict[Kind, str]  # the better kinds, each with the reason


async def best_kind(env: Mapping[str, str] = os.environ, engines: Sequence[str] = ()) -> Trial:
    """`engines` are the programs that have to start in it."""
    passed_over: dict[Kind, str] = {}
    for kind in KINDS:
        if not (fault := await _fault(kind, env, engines)):
            return Trial(kind, passed_over)
        passed_over[kind] = fault
    return Trial(None, passed_over)


async def _fault(kind: Kind, env: Mapping[str, str], engines: Sequence[str]) -> str:
    with tempfile.TemporaryDirectory(prefix="imp-sandbox-") as name:
        folder = Path(name).resolve()
        (folder / "allowed").mkdir()
        sandbox = Sandbox(kind, (Rule(folder / "allowed", "write"),))
        for program in sandbox.command(folder)[:1]:
            if not shutil.which(program, path=env.get("PATH")):
                return f"`{program}` is not installed"
        inside = Executor(folder, env, sandbox)
        done = await inside.capture(["/bin/sh", "-c", _WRITES], 20)
        if not (folder / "allowed/file").exists():
            return text.headline(done.stderr, 200) or "it refused an allowed write"
        if (folder / "forbidden").exists():
            return "it let a forbidden write through"
        # Nobody has run an engine under this kind, so each has to show that it starts there.
        inside = inside.with_rules([Rule(Path("/"), "write")])
        for engine in engines if kind == "Seatbelt" else ():
            argv = [engine, "--version"]
            if (await inside.capture(argv, 20)).code and not (
                await Executor(folder, env).capture(argv, 20)
            ).code:
                return f"{engine} does not start in it"
    return ""
