"""`imp goal`."""

import sys
from contextlib import suppress
from dataclasses import asdict

import click

from imp_tui.cli import goal_plan
from imp_tui.cli.output import json_option, print_json, say
from imp_tui.cli.run import llm_option
from runtime.base import clock, text
from runtime.base.errors import ImpError, UsageError
from runtime.goal import control, mapping, report
from runtime.goal.driver import drive
from runtime.goal.journal import PROOFS, Journal, Options, Record, usual_jobs
from runtime.landing.pulls.records import by_task
from runtime.plan.read import read_plan
from runtime.plan.values import numbers
from runtime.project import Project
from runtime.trace.describe import MARKS, Tone
from runtime.trace.reader import read

_DOING = {
    "build": "building",
    "prove": "trying its proof again",
    "rework": "with the planner",
    "validate": "being validated",
    "qa": "in browser QA",
    "write_up": "being documented",
    "recheck": "running on the newest commit",
}
_TONES: dict[str, Tone] = {
    "running": "phase",
    "queued": "plain",
    "done": "good",
    "failed": "bad",
    "held": "warn",
}


@click.command()
@click.argument("prd", required=False)
@click.option("--yes", is_flag=True, help="Approve the plan unseen.")
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Tasks at a time (3, or the cluster's slots)."
)
@click.option("--workflow", default="", metavar="W", help="For tasks that name none (sdlc).")
@click.option("--light", is_flag=True, help="No review: plan_build_test instead of sdlc.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Start no more than N tasks.")
@click.option("--pr", "pr", flag_value="one", help="Put it all into one pull request.")
@click.option("--pr-each", "pr", flag_value="each", help="Open one for each task, stacked on its blockers.")
@click.option("--cluster", is_flag=True, help="Have the workers of `imp cluster` build the tasks.")
@llm_option
@click.option("--detach", "order", flag_value="detach", help="Start it in the background.")
@click.option("--status", "order", flag_value="status", help="Only show how the last goal stands.")
@click.option("--pause", "order", flag_value="pause", help="Let the goal under way start no more runs.")
@click.option("--unpause", "order", flag_value="unpause", help="Let it go on.")
@click.option("--stop", "order", flag_value="stop", help="End it now. The next goal takes up its runs.")
@json_option
def goal(
    prd: str | None,
    yes: bool,
    jobs: int | None,
    workflow: str,
    light: bool,
    limit: int | None,
    pr: str | None,
    cluster: bool,
    llm: tuple[str, ...],
    order: str | None,
    as_json: bool,
) -> int:
    """Build every task of the plan that is or becomes unblocked. Ended at any point, it goes on from there.

    Given a PRD, or a sentence in quotes, it first has the planner make a plan of that, for you to approve.
    The exit code is 0 only if all that was asked for is done.
    """
    if light and workflow:
        raise UsageError("--light chooses a workflow, so it cannot go with --workflow.")
    project = Project.find()
    options = Options(jobs or usual_jobs(cluster), workflow, light, limit or 0, list(llm), pr or "", cluster)
    if prd is not None and not prd.strip():
        raise UsageError("The PRD is empty. Give its path, or describe what to build, in quotes.")
    if order not in (None, "detach") and (prd or yes):
        raise UsageError(f"--{order} speaks to the goal that there is, so it takes no PRD and no --yes.")
    intent = mapping.Intent.load(project)
    if order in (None, "detach"):
        if intent and not prd and (yes or not read_plan(project.root).tasks):
            options = intent.options_with(options)
        if first := mapping.prepare(project, prd or "", options, yes):
            if order:
                return goal_plan.detach(project, first, yes, as_json)
            if code := goal_plan.see_through(project, first, yes, as_json):
                return code
    elif intent and goal_plan.speak_to(project, intent, order, as_json):
        return 0
    if order == "status":
        if not (journal := Journal.load(project)):
            raise ImpError("This project has had no goal. `imp goal` starts one.")
        print_report(journal, as_json)
    elif order:
        _give(project, order, options, as_json)
    else:
        journal, signal = _follow(project, options, as_json)
        is_done = print_report(journal, as_json)
        return 128 + signal if signal else int(not is_done)
    return 0


def _give(project: Project, order: str, options: Options, as_json: bool) -> None:
    if order == "detach":
        control.start_detached(project, options)
    elif order == "stop":
        control.stop(project)
    else:
        control.pause(project, order == "pause")
    state = {"detach": "under way", "stop": "stopping", "pause": "paused", "unpause": "under way"}[order]
    print_json({"goal": state}) if as_json else say(f"The goal is {state}. `imp goal --status` shows it.")


def _follow(project: Project, options: Options, as_json: bool) -> tuple[Journal, int | None]:
    def print_line(journal: Journal, record: Record | None) -> None:
        with suppress(OSError):  # the goal goes on when its terminal or pipe has gone
            if record and (record.standing != "queued" or record.reason):
                say(_sentence(journal, record), _TONES[record.standing], err=as_json)

    if as_json or not sys.stdout.isatty():
        return drive(project, options, print_line)
    from imp_tui.cli.goal_display import live_display

    with live_display(print_line) as listener:
        return drive(project, options, listener)


def _sentence(journal: Journal, record: Record) -> str:
    doing = _DOING[record.step] + " again" * bool(record.reason)
    state = f"{doing} (run {record.run})" if record.standing == "running" else record.standing
    is_pushed = state == "done" and record.key != PROOFS and journal.header.options.pr
    state = "in review" if is_pushed else state
    reason = f": {text.headline(record.reason, 300)}" if record.reason and record.standing != "done" else ""
    when, mark = clock.local(clock.stamp(), "%H:%M:%S"), MARKS[_TONES[record.standing]]
    return f"{when} {mark} {record.key} {text.headline(record.title, 50)} — {state}{reason}"


def print_report(journal: Journal, as_json: bool) -> bool:
    project = journal.project
    found = read(project.db, report.report(journal, read_plan(project.root)))
    groups: dict[str, tuple[list[report.Item], Tone]] = {
        "done": (found.done, "good"),
        "in_review": (found.in_review, "plain"),
        "failed": (found.failed, "bad"),
        "blocked": (found.blocked, "warn"),
    }
    if as_json:
        lists = {name: [item._asdict() for item in items] for name, (items, _) in groups.items()}
        print_json({**asdict(found), **lists, "running": journal.header.is_live})
        return found.ok
    say()
    for items, tone in groups.values():
        for item in items:
            reason = f" — {text.headline(item.reason, 400)}" if item.reason else ""
            shown: Tone = "plain" if item.key in found.pending else tone
            say(f"{MARKS[shown]} {item.key} {text.headline(item.title)}{reason}", shown)
    spent = found.spent.words()
    is_idle = found.ok and not (journal.header.is_live or any(items for items, _ in groups.values()))
    counts = "No task was left to build" if is_idle else found.counts
    say(f"\n{counts}{f'; {spent}' * bool(spent)}.", "phase")
    if found.how_to_try:
        say("\nTo try it:\n" + "\n".join(f"  {line}" for line in found.how_to_try))
    if found.in_review:
        say("\n`imp pr watch` repairs the pull requests, and `imp pr merge ID` merges one.")
    if merged := {task: each.base for task, each in by_task(project).items() if each.state == "merged"}:
        bases = text.listing(sorted({*merged.values()}))
        say(f"\nMerged: {numbers(sorted(merged))}. Pull {bases} to have that here.")
    if not found.ok and not journal.header.is_live:
        flag = {"one": " --pr", "each": " --pr-each"}.get(journal.header.options.pr, "")
        flag += " --cluster" * journal.header.options.cluster
        say(f"\n`imp` shows each run, and `imp goal{flag}` goes on.")
    return found.ok
