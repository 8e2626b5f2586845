"""Running the holdout probes on the checkout, for the user."""

import asyncio
from dataclasses import dataclass

from runtime.base.processes.executor import Executor
from runtime.base.secrets import Masker
from runtime.config.settings import project_settings
from runtime.project import Project
from runtime.verify import holdout
from runtime.verify.runners.run import masked, output, run_check
from runtime.workspace.environment import environment


@dataclass(frozen=True)
class ProbeResult:
    name: str
    passed: bool
    output: str


def run_probes(project: Project) -> list[ProbeResult]:
    env, mask = environment(project.root, project.root, project.root), Masker(project.root)
    seconds = project_settings(project).checks.timeout_minutes * 60
    found = []
    for probe in holdout.due(project):
        check = run_check(
            "holdout", holdout.command(project, probe), Executor(project.root, env), timeout=seconds
        )
        result = masked(asyncio.run(check), mask)
        found.append(ProbeResult(probe.name, result.passed, output(result, 2000)))
    return found
