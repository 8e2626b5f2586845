"""Choosing a run's pull request, before anything is spent."""

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.config.settings import project_settings
from runtime.git.repo import Repo
from runtime.landing.pulls import records
from runtime.landing.pulls.remote import Remote
from runtime.landing.pulls.request import Pull
from runtime.project import Project
from runtime.run.spec import RunSpec


def remote_of(project: Project) -> Remote:
    return Remote(Repo(project), project_settings(project).forge)


def with_request(project: Project, spec: RunSpec, is_late: bool = False) -> RunSpec:
    """The one that it has, unless that is over; else a new one."""
    remote = remote_of(project)
    if spec.pull and (record := records.load(project, spec.pull.branch)) and record.is_open:
        remote.look([record])
    record = records.load(project, spec.pull.branch) if spec.pull else None
    if spec.pull and not (record and record.shown.state != "open"):
        return spec.model_copy(update={"target": "pr"})
    base = remote.choose_base()
    check_has_plan(remote, base, [spec.job.file] if spec.job.file else [])
    title = spec.brief.issue.title if spec.brief.issue else text.headline(spec.brief.text)
    pull = Pull(branch=remote.new_branch(f"{spec.closes or ''} {title}", spec.id), base=base, is_late=is_late)
    return spec.model_copy(update={"target": "pr", "pull": pull})


def check_has_plan(remote: Remote, base: str, files: list[str]) -> None:
    """A task's commit marks it done, so the base must have its file."""
    repo = remote.repo
    paths = {repo.tree_path(file) for file in files}
    if missing := paths and paths - repo.trees.entries(repo.trees.of(remote.tip(base)), *paths).keys():
        raise ImpError(
            f"{base} on {remote.name} lacks {repo.listing(missing)}. Get the plan there first: push it, or "
            "open a pull request for a plan that waits with `imp land ID --pr`."
        )


def check_not_built(project: Project, task: int) -> None:
    if shown := records.by_task(project).get(task):
        if shown.state == "open":
            raise ImpError(f"Task {task:02} is in review: {shown.url}. `imp pr` shows how that stands.")
        raise ImpError(f"Task {task:02} is merged: {shown.url}. Pull {shown.base} to have it here.")
