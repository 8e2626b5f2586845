"""Running the browser tests from a shell: for their author, and as the proof of a repair."""

import asyncio
import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from runtime.base.errors import ImpError
from runtime.base.processes.executor import Executor
from runtime.git.repo import HANDOFFS
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import run_check
from runtime.workflows.qa.bench import Bench
from runtime.workflows.qa.kit import find_kit
from runtime.workflows.qa.report import failures
from runtime.workflows.qa.suite import read_app

_SECONDS = 3600  # whoever calls it has a limit of their own


def command(folder: str) -> str:
    """To be run from the project's root. -E, since a workspace's PYTHONPATH leads to the project's code."""
    return shlex.join([sys.executable, "-E", "-P", "-m", "runtime.workflows.qa.trial", folder])


async def _try(folder: str) -> str | None:
    """What went wrong, if anything did."""
    root = Path.cwd()
    executor = Executor(root, os.environ)
    keep = root / HANDOFFS / "_qa"  # no commit holds this

    async def check(command: str, env: Mapping[str, str]) -> CheckResult:
        return await run_check("e2e", command, executor.with_env(env), timeout=_SECONDS)

    app, kit = read_app(root, folder), await find_kit(executor, "off", keep)
    results = await Bench(kit, root, folder, os.environ.get("IMP_PORT"), _SECONDS).run(app, check, keep)
    return None if results.passed else f"{results.tally}\n\n{failures(results, root)}"


if __name__ == "__main__":
    try:
        sys.exit(asyncio.run(_try(sys.argv[1])))
    except ImpError as error:
        sys.exit(str(error))
