"""`imp doctor --gates`: each trial is a real run on a throwaway project."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from runtime.base.files import write_private
from runtime.git.command import Git
from runtime.setup.demo.stage import PYTHON, stage
from runtime.setup.doctor.defects import FILES, RUN_ID, TASK, TRIALS, Trial
from runtime.setup.doctor.findings import Finding, Section
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.words import of_gate, of_run
from runtime.workflows.launch.detach import detach
from runtime.workflows.launch.start import prepare_run
from runtime.workflows.launch.tasks import pick_task, prepare_task
from runtime.workflows.super_dev.pipeline import AGENTS


def try_gates(in_words: bool) -> list[Section]:
    """Without `in_words`, gates and outcomes go by their names in the trace."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = dict(
            zip(
                (trial.name for trial in TRIALS),
                pool.map(partial(attempt, in_words=in_words), TRIALS),
                strict=True,
            )
        )
    return [
        Section("Defects", [found[trial.name] for trial in TRIALS if trial.caught_by]),
        Section("Honest work", [found[trial.name] for trial in TRIALS if not trial.caught_by]),
    ]


def attempt(trial: Trial, in_words: bool = False) -> Finding:
    with stage("calc") as place:
        project = place.project
        checks = {"test": f"{PYTHON} -m unittest", **trial.checks}
        agents = [{"name": name, **place.actor} for name in AGENTS]
        place.set_up(
            {**FILES, **trial.files},
            {"checks": checks, "agents": agents, "evidence": {"enabled": trial.has_evidence}},
        )
        for name, content in trial.uncommitted.items():
            (project.root / name).write_text(content)
        for name, script in trial.hooks.items():
            write_private(hook := project.root / ".git/hooks" / name, f"#!/bin/sh\n{script}\n")
            hook.chmod(0o700)
        place.direct({"build": {"files": trial.writes, "report": trial.report}, **trial.others})
        request = str(project.root / trial.request) if trial.request in trial.files else trial.request
        if trial.request == TASK:
            prepared = prepare_task(project, pick_task(project, 1), workflow=trial.workflow)
        else:
            prepared = prepare_run(
                project,
                trial.workflow,
                request,
                run_id=RUN_ID,
                skip=trial.skip.split(),
                objective=trial.objective,
            )
        detach(prepared).wait()
        run = read(project.db, queries.run(prepared.spec.id))
        refusing = {
            gate["gate"] for gate in read(project.db, queries.gates(run["fda_id"])) if not gate["passed"]
        }
        landed = Git(project.root)("rev-list", "--count", "HEAD") != "1"
    ending = f"{of_run(run) if in_words else run['outcome']}: {run['outcome_reason']}"
    if not trial.caught_by:
        return (
            Finding(trial.name, "ok", "landed")
            if landed
            else Finding(trial.name, "fail", f"refused ({ending})")
        )
    gate = f"the check of {of_gate(trial.caught_by)}" if in_words else trial.caught_by
    if (landed and not trial.may_land) or trial.caught_by not in refusing:
        return Finding(trial.name, "fail", f"missed by {gate} ({ending})")
    return Finding(trial.name, "ok", f"caught by {gate}")
