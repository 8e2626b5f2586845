"""`imp workflows`, and the stages that `--dry-run` shows."""

import os

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.base.errors import ImpError
from runtime.config.roster.llm import apply_llm
from runtime.config.roster.load import load_roster
from runtime.project import Project
from runtime.run.spec import RunSpec
from runtime.workflows import own
from runtime.workflows.catalog import RESERVED, find_workflow, workflows_of


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def workflows(ctx: click.Context, as_json: bool) -> None:
    """List the workflows that `imp run` takes, the project's own included. None of their code is run."""
    if ctx.invoked_subcommand:
        return
    found, problems = workflows_of(Project.find())
    if as_json:
        print_json(
            [{"name": w.name, "description": w.description, "agents": w.agents} for w in found.values()]
        )
    else:
        print_table("WORKFLOW DESCRIPTION", [(each.name, each.description) for each in found.values()])
    for problem in problems.values():
        say(problem, "warn", err=True)


@workflows.command()
@click.argument("name")
def new(name: str) -> None:
    """Start a workflow of your own in imp/workflows/."""
    project = Project.find()
    if not (project.is_set_up or project.in_git):
        raise ImpError(f"{project.root} is not in a git repository. Run `git init` there first.")
    file = own.scaffold(project, name, RESERVED | workflows_of(project)[0].keys())
    say(f'Wrote {os.path.relpath(file)}. Try `imp run {name} "…" --dry-run`.')


def print_stages(project: Project, spec: RunSpec, as_json: bool) -> None:
    roster = apply_llm(load_roster(project), spec.llm)
    workflow = find_workflow(project, spec.workflow)
    agents, skipped = roster.agents, workflow.traits.skipped(spec, roster.settings)
    rows = []
    for stage in workflow.stages:
        name = stage.agent and (spec.agent or stage.played_by(agents))
        when = "skipped" if stage.name in skipped else "if needed" if stage.is_conditional else "always"
        engine = str(agents[name].chain[0]) if name in agents else None
        rows.append({"stage": stage.name, "runs": when, "agent": name or None, "engine": engine})
    if as_json:
        return print_json({"workflow": spec.workflow, "stages": rows})
    print_table("STAGE RUNS AGENT ENGINE", [list(row.values()) for row in rows])
    say("\nNothing was run.", "quiet")
