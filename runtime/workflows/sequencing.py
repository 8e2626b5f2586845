"""Having the sequencer write a task's holdout probes, and sealing them where no agent sees them."""

import os
import re
import tempfile
from pathlib import Path

from runtime.agents.ask import ask
from runtime.agents.reports import GenericOutput
from runtime.agents.state import THROWAWAY
from runtime.base.files import remove, write_private
from runtime.config.templates import Prompt
from runtime.run import setup
from runtime.run.run import Run
from runtime.verify import holdout
from runtime.verify.runners.run import output, run_check
from runtime.workflows.baseline import baseline

MOST_PROBES = 3

_SYNTAX = {".py": "python3 -m py_compile", ".mjs": "node --check"}


async def seal_probes(run: Run) -> None:
    task, project = run.spec.job.task, run.work.repo.project
    is_sealed = any(holdout.task_of(probe.name) == task for probe in holdout.probes(project))
    if is_sealed or "sequencer" not in run.team.roster.agents or run.work.repo.probes.startswith("../"):
        return
    await baseline(run)  # no token is spent on a project whose tests cannot run
    drafts, shown = run.work.scratch / "probes", run.work.repo.in_project(run.work.repo.probes)

    def harvest() -> None:
        written = run.work.workspace.top / run.work.repo.probes
        for file in (file for file in written.glob("[!_.]*") if file.is_file()):
            write_private(drafts / file.name, file.read_bytes())
            os.chmod(drafts / file.name, file.stat().st_mode & 0o755)
            run.team.state.touched.setdefault("sequencer", set()).add(f"{run.work.repo.probes}/{file.name}")
        remove(written)

    async def sound(_: GenericOutput) -> list[str]:
        if faults := await _faults(run, sorted(drafts.glob("*")), shown):
            remove(drafts)
            faults.append("none of your probes was kept, so write them all again")
        return faults

    job, gates = Prompt("jobs/probes", folder=shown), {"probesSound": sound}
    await ask(
        run.team,
        "probes",
        "sequencer",
        GenericOutput,
        "Write the hidden probes",
        job,
        gates=gates,
        scope=THROWAWAY,
        harvest=harvest,
    )
    holdout.folder(project).mkdir(parents=True, exist_ok=True)
    for draft in sorted(drafts.glob("*")):
        sealed = holdout.folder(project) / f"{task:02}-{re.sub(r'^[0-9]+[-_]', '', draft.name)}"
        write_private(sealed, draft.read_bytes())
        sealed.chmod(draft.stat().st_mode)
        run.log.note("probes", f"Sealed {sealed.name}.")
    remove(drafts)
    run.work.state.probes = [
        *run.work.state.probes,
        *(n for n in setup.probes_due(run) if holdout.task_of(n) == task),
    ]


async def _faults(run: Run, drafts: list[Path], folder: str) -> list[str]:
    if not 1 <= len(drafts) <= MOST_PROBES:
        return [f"{folder}/ must hold one to three probes, and holds {len(drafts)}"]
    faults = []
    for draft in drafts:
        if draft.suffix in _SYNTAX:  # one that cannot even be parsed would fail any build
            with tempfile.TemporaryDirectory() as cache:
                executor = run.work.workspace.executor().with_env(
                    {"PROBE": str(draft), "PYTHONPYCACHEPREFIX": cache}
                )
                command = f'{_SYNTAX[draft.suffix]} "$PROBE"'
                result = await run_check("syntax", command, executor, timeout=60)
            if not result.passed:
                faults.append(f"{draft.name} cannot run: {output(result, 1000)}")
        elif not os.access(draft, os.X_OK):
            faults.append(f"{draft.name} is not a .py, .mjs or executable file")
    return faults
