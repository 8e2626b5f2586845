"""Checking all that can be checked before a run spends anything."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from runtime.agents.relay import not_found
from runtime.base import text
from runtime.base.errors import ImpError, UsageError
from runtime.config.commands import check_commands
from runtime.config.roster.found import ask_logins
from runtime.config.roster.llm import apply_llm
from runtime.config.roster.load import Roster, load_roster
from runtime.config.settings import project_settings
from runtime.engines.catalog import locate
from runtime.git.checkout_lock import checkout_holder
from runtime.git.command import Git
from runtime.git.repo import Repo
from runtime.plan.brief import Brief
from runtime.plan.read import PlanReader
from runtime.plan.values import INDEX
from runtime.project import ROSTER, Project
from runtime.run.attempt import Attempt
from runtime.run.spec import Objective, RunSpec
from runtime.run.state import RunState
from runtime.trace import mailbox, queries
from runtime.trace.reader import read
from runtime.workflows.catalog import check_skips, find_workflow
from runtime.workflows.launch.issues import brief_for_issue
from runtime.workflows.launch.pulls import check_not_built, with_request
from runtime.workflows.registry import Listing
from runtime.workspace.environment import environment

LARGEST_BRIEF = 1_000_000
MOST_ENTRANTS = 6

_ONE_WORD_PATH = re.compile(r"(?!\w+://)(?:\S*/\S*|\S+\.[A-Za-z]\w{0,4})")
_SPACED_PATH = re.compile(r"(?:[\w.~-]*/).*\.(?:md|markdown|txt)", re.IGNORECASE)


def prepare_run(
    project: Project,
    workflow: str,
    prompt: str,
    *,
    run_id: str | None = None,
    llm: Sequence[str] = (),
    agent: str | None = None,
    in_place: bool = False,
    land: bool | None = None,
    pr: bool = False,
    skip: Sequence[str] = (),
    dry_run: bool = False,
    race: Sequence[str] = (),
    objective: Objective | None = None,
) -> Attempt:
    """`prompt` is the request itself, the path of a file that holds it, or an issue."""
    chosen = find_workflow(project, workflow)
    skipped = check_skips(chosen, skip)
    if agent and not chosen.traits.takes_agent:
        raise UsageError("--agent belongs to the `prompt` workflow. The others name their own agents.")
    if objective and not chosen.traits.takes_objective:
        raise UsageError("--minimize and --maximize belong to the `improve` workflow.")
    if in_place and land is False:
        raise UsageError("--in-place changes the checkout, so it cannot go with --no-land.")
    if pr and (in_place or land is not None):
        raise UsageError(
            "--pr says where the work goes, so it cannot go with --in-place, --land or --no-land."
        )
    if run_id is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", run_id):
        raise UsageError("--fda-id takes up to 64 letters, digits, `_` and `-`.")
    if race:
        _check_race(chosen, race, in_place)
    request, file = read_request(project, prompt)
    if objective and not request.strip():
        verb = "Lower" if objective.better == "lower" else "Raise"
        request = f"{verb} the number that `{objective.command}` prints"
    if not request.strip() and chosen.agents:
        raise UsageError(
            f'The request is empty. Say what to do, as in `imp run {chosen.name} "add CSV export"`.'
        )
    request = request if request.strip() else chosen.description
    brief = (None if file else brief_for_issue(project, request)) or brief_from(project, request, file)
    spec = RunSpec(
        id=run_id or new_id()[: 6 if race else None],  # an entrant's id adds two letters to its race's
        workflow=chosen.name,
        brief=brief,
        closes=brief.issue.number if brief.issue else None,
        target="pr" if pr else target_for(project, in_place or land),
        in_place=in_place,
        skip=skipped,
        agent=agent and agent.lower(),
        llm=list(llm),
        race=[model.strip() for model in race],
        objective=objective,
    )
    if chosen.agents and not dry_run:
        begin_repository(project, file)
    return first_attempt(project, spec)


def _check_race(workflow: Listing, models: Sequence[str], in_place: bool) -> None:
    if not 2 <= len(models) <= MOST_ENTRANTS:
        raise UsageError(f"A race takes 2 to {MOST_ENTRANTS} models, as in `--race opus --race sonnet`.")
    if in_place:
        raise UsageError("Each entrant needs a workspace of its own, so --race cannot go with --in-place.")
    if not (workflow.traits.commits and "builder" in workflow.agents):
        raise UsageError(f"`{workflow.name}` has no builder whose work could be raced. Try `build_test`.")


def target_for(project: Project, land: bool | None) -> Literal["checkout", "branch", "pr"]:
    """Where the user has not said whether to `land`, the roster does."""
    if land is None:
        if (mode := project_settings(project).landing.mode) == "pr":
            return "pr"
        land = mode == "commit"
    return "checkout" if land else "branch"


def begin_repository(project: Project, brief: Path | None) -> None:
    """Only in an empty folder. What else belongs in a first commit is the user's to say."""
    if not (project.in_git or project.holds_all_others) and all(
        path == brief or path.name == ".DS_Store" for path in project.root.iterdir()
    ):
        Git(project.root)("init", "--quiet")


def new_id() -> str:
    return os.urandom(4).hex()


def brief_from(project: Project, request: str, file: Path | None) -> Brief:
    path = str(file.relative_to(project.root)) if file and file.is_relative_to(project.root) else None
    return Brief(text=request, path=path, from_file=file is not None)


def first_attempt(project: Project, spec: RunSpec) -> Attempt:
    check_can_run(project, spec)
    for run_id in (each.id for each in (spec, *spec.entrants())):
        if read(project.db, queries.exists(run_id)) or (project.sessions / run_id / "events.jsonl").exists():
            raise ImpError(f"There is already a run {run_id}. `imp resume {run_id}` goes on with it.")
    workflow = find_workflow(project, spec.workflow, unlisted=True)
    if spec.target == "pr" and not spec.pull and workflow.traits.commits:
        spec = with_request(project, spec)
    stages = workflow.expected(workflow.traits.skipped(spec, project_settings(project)))
    return Attempt(root=project.root, state=RunState(spec=spec, stages=["race"] if spec.race else stages))


def check_can_run(
    project: Project, spec: RunSpec, needs_agents: bool = True, has_commit: bool = False
) -> None:
    """`has_commit`: its landing was cut short, so its task may read as done."""
    if spec.race:
        for entrant in spec.entrants():
            check_can_run(project, entrant)
        return
    if project.holds_all_others and not project.is_set_up:  # as where a repository keeps the dotfiles
        raise ImpError(f"{project.root} is no place for a run. Run `git init` in the project's own folder.")
    repo, job = Repo(project), spec.job
    if needs_agents:
        ask_logins(project)
    roster = apply_llm(load_roster(project), spec.llm)
    if request := mailbox.read_stop(mailbox.stop_file(project, None)):
        why = f" ({text.headline(request.reason)})" if request.reason else ""
        raise ImpError(f"All runs are stopped{why}. `imp stop --clear` lets them start again.")
    if holder := checkout_holder(project):
        raise ImpError(f"The run {holder} is working in the checkout. Wait for it, or `imp stop {holder}`.")
    if spec.in_place and (under_way := repo.under_way()):
        raise ImpError(f"{under_way.capitalize()} is under way in the checkout. Finish it first.")
    if job.task is not None and not (has_commit or job.background.follows):
        check_not_built(project, job.task)
        task = PlanReader(project.root, job.file or INDEX).read().tasks.get(job.task)
        if task and task.status == "done":
            raise ImpError(f"Task {task.number:02} is done already. `imp discard {spec.id}` drops this run.")
        if task and task.status == "deferred":  # its probes are set aside, so it could not be judged
            raise ImpError(
                f"Task {task.number:02} is deferred. `imp defer resume {task.number}` brings it back."
            )
    workflow = find_workflow(project, spec.workflow, unlisted=True)
    commands = check_commands(project, roster.settings.checks)
    brings_tests = workflow.agents and not project.has_files
    if workflow.tested and "test" not in commands and not (brings_tests or job.proof or "test" in spec.skip):
        writer = "" if project.is_set_up else " `imp init` writes that file."
        raise ImpError(
            f"`{workflow.name}` needs a test command and none was found. "
            f"Set `checks.test` in {ROSTER}, as in `checks: {{test: make test}}`.{writer}"
        )
    if workflow.traits.commits:
        repo.check_identity()
    if needs_agents:
        workflow.traits.check(project, spec, commands)
        skipped = workflow.traits.skipped(spec, roster.settings)
        check_engines(
            project, roster, [spec.agent] if spec.agent else workflow.agents_needed(skipped, roster.agents)
        )


def check_engines(project: Project, roster: Roster, agents: Sequence[str]) -> None:
    env = environment(project.root, project.root, project.root)
    for name in agents:
        chain = roster.agent(name).chain[: 1 if roster.settings.defaults.relay == "off" else None]
        if not any(locate(target, env, project.root) for target in chain):
            raise ImpError(f"The {name} has no engine to run on. {not_found(chain[0], env)}")


def read_request(project: Project, prompt: str) -> tuple[str, Path | None]:
    word = prompt.strip()
    if "\n" not in word and len(word) < 1024:
        places = (Path.cwd() / os.path.expanduser(word), project.root / word)
        if file := next((place for place in places if os.path.isfile(place)), None):
            return read_brief(file), file.resolve()
        if _ONE_WORD_PATH.fullmatch(word) or _SPACED_PATH.fullmatch(word):
            raise ImpError(
                f"`{word}` looks like a brief's path, but names no file. "
                "Fix the path, or describe the task in words."
            )
    if len(prompt) > LARGEST_BRIEF:
        raise ImpError(
            "The request is longer than 1 MB, the limit. Shorten it, and point to files for the rest."
        )
    return os.fsencode(prompt).decode(errors="replace"), None


def read_brief(file: Path) -> str:
    if file.stat().st_size > LARGEST_BRIEF:
        raise ImpError(
            f"{file} is larger than 1 MB, the limit for a brief. Shorten it, and point to other files."
        )
    try:
        brief = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ImpError(f"{file} is not UTF-8 text. Save it as UTF-8.") from error
    if "\0" in brief:
        raise ImpError(f"{file} is not UTF-8 text. Save it as UTF-8.")
    if not brief.strip():
        raise ImpError(f"{file} is empty. Write the request into it.")
    return brief
