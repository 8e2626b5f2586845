"""`imp doctor --trial`: a run of the `quality` workflow, which starts no agent."""

from runtime.project import Project
from runtime.setup.doctor.findings import Finding, Section
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.workflows.launch.detach import detach
from runtime.workflows.launch.start import prepare_run


def try_checks(project: Project) -> Section:
    prepared = prepare_run(project, "quality", "Try the checks in a workspace")
    detach(prepared).wait()
    run = read(project.db, queries.run(prepared.spec.id))
    said = run["outcome_reason"] or ""
    if run["outcome"] == "verification_failed":
        said = f"{said}. That is the code's fault; `imp phases {prepared.spec.id}` has the logs."
    return Section("Trial", [Finding("checks", "ok" if run["outcome"] == "goal_met" else "fail", said)])
