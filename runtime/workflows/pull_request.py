"""The workflow that `imp pr sync` starts for a red check, a review or a conflict."""

from pydantic import Field

from runtime.agents.ask import ask
from runtime.agents.reports import BuildOutput, Part
from runtime.agents.state import Scope
from runtime.base import text
from runtime.base.globs import Globs
from runtime.config.templates import Prompt
from runtime.plan.values import INDEX
from runtime.run.commit import commit
from runtime.run.run import Run
from runtime.workflows.checking import verify
from runtime.workflows.registry import workflow
from runtime.workflows.roles import duties

# No gate can tell whether a change to these makes the CI ask less.
CI_SETTINGS = (
    *(".github/workflows/**", ".github/actions/**", ".gitea/workflows/**", ".forgejo/workflows/**"),
    *(".gitlab-ci.yml", ".gitlab/ci/**", ".woodpecker.y*ml", ".woodpecker/**", ".drone.yml", ".circleci/**"),
    *(".buildkite/**", ".travis.yml", "Jenkinsfile", "azure-pipelines.yml"),
)


class Answer(Part):
    thread: str
    text: str


class RepairOutput(BuildOutput):
    replies: list[Answer] = Field(default=[])

    asks = {
        **BuildOutput.asks,
        "replies": [{"thread": "a review thread's id", "text": "what you changed for it, or why nothing"}],
    }


@workflow("Repair a pull request", "builder")
async def pr_repair(run: Run) -> None:
    pull, work, trees = run.spec.pull, run.work, run.work.trees
    assert pull
    join = run.verifier.record.join = pull.join
    # A task's row is written again when it is committed.
    stamped = [work.repo.tree_path(INDEX)] * (run.spec.job.task is not None)
    conflicts = [path for path in (join.conflicts if join else ()) if path not in stamped]
    if conflicts or pull.checks or pull.threads or run.team.state.owed:
        patch = ""
        if join and conflicts:
            patch = trees.patch(trees.of(join.ancestor), trees.of(join.ours), paths=conflicts)
        is_locked = bool(pull.checks) and not any(
            work.repo.in_project(path) in Globs(CI_SETTINGS) for path in conflicts
        )
        job = Prompt(
            "jobs/pull_request",
            base=pull.base,
            files=work.repo.listing(conflicts, 50),
            patch=text.shorten(patch, 40_000),
            checks=pull.checks,
            threads=pull.threads,
            duties=duties(run),
        )
        # As on any resume, what is owed gets a phase of its own.
        phase = run.log.next_name("repair", bare=True) if run.team.state.owed else "repair"
        scope = Scope(drops=CI_SETTINGS if is_locked else ())
        report = await ask(run.team, phase, "builder", RepairOutput, "Repair the request", job, scope=scope)
        run.team.state.owed = []
        if not work.state.message:
            work.name_commit(report.commit_message)
    if not work.changes():
        if not join:
            return run.log.remark("unchanged", "The builder changed nothing.")
        run.team.state.touched.pop("builder", None)  # the base's version will do
    if join and not work.state.message:
        work.name_commit(f"Merge {pull.base} into {pull.branch}")
    await verify(run)
    await commit(run)
