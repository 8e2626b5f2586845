"""Trying a check's command in the folder, before it goes into the roster."""

from pathlib import Path
from typing import NamedTuple

from runtime.base import text
from runtime.base.processes.executor import Executor
from runtime.base.secrets import Masker
from runtime.config.roster.models import Checks
from runtime.verify.runners.run import run_check, summary
from runtime.workspace.environment import environment


class Trial(NamedTuple):
    passed: bool
    verdict: str
    output: str


async def try_check(root: Path, name: str, command: str) -> Trial:
    env, timeout = environment(root, root, root), Checks().timeout_minutes * 60
    result = await run_check(name, command, Executor(root, env), timeout=timeout)
    output = Masker(root).text(text.printable(result.stdout + result.stderr))
    return Trial(result.passed, summary(result), text.shorten(output, 20_000))
