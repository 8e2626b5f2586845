"""`imp pr`."""

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.actions.pulls.watcher import watcher
from runtime.base import clock
from runtime.base.errors import ImpError
from runtime.project import Project
from runtime.trace.describe import MARKS
from runtime.trace.pulls import PullState, pull_requests
from runtime.trace.reader import read


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def pr(context: click.Context, as_json: bool) -> None:
    """Take imp's pull requests to their merge. Alone, it lists them as they were last seen."""
    if context.invoked_subcommand is None:
        context.invoke(list_, as_json=as_json)


@pr.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List them as they were last seen. The forge is not asked."""
    project = Project.find()
    found = read(project.db, pull_requests())
    if as_json:
        return print_json([_as_json(each) for each in found])
    if not found:
        return say('There is no pull request yet. `imp run "…" --pr` opens one.')
    from runtime.actions.pulls import watch

    rows = [(f"#{each.number}", each.run, each.standing, len(each.threads), each.title) for each in found]
    print_table("PR RUN STATE >THREADS TITLE", rows, [each.tone for each in found])
    for each in (each for each in found if each.needs_user):
        say(f"\n! #{each.number}: {each.needs_user}", "warn")
    if trouble := watch.last_trouble(project):
        say(f"\n! The watch cannot look, so this may be out of date. {trouble}", "warn")
    elif not watcher(project) and any(each.state == "open" for each in found):
        say("\nAs last seen. `imp pr sync` looks now, and `imp pr watch --detach` keeps looking.", "quiet")


@pr.command("sync")
@click.argument("name", metavar="[ID]", default="")
@json_option
def sync_(name: str, as_json: bool) -> int:
    """Look once, and have failed checks, review threads and conflicts repaired.

    ID is a request's number or one of its runs. The exit code is 1 if one needs you.
    """

    from runtime.actions.pulls import sync

    def tell(run_id: str) -> None:
        say(f"The run {run_id} is repairing one. `imp tail {run_id}` shows it.", "quiet", err=True)

    found = sync.sync(Project.find(), name, tell)
    if as_json:
        print_json([_as_json(each) for each in found])
    else:
        for each in found:
            _print(each)
        if not found:
            say("No pull request is open.")
    return int(any(each.needs_user for each in found))


@pr.command("watch")
@click.option("--detach", "order", flag_value="detach", help="Watch in the background.")
@click.option("--stop", "order", flag_value="stop", help="End the watch. Repairs under way go on.")
@json_option
def watch_(order: str | None, as_json: bool) -> None:
    """Do as `sync` does until stopped. It never merges."""

    from runtime.actions.pulls import watch

    def tell(news: PullState | ImpError) -> None:
        if isinstance(news, ImpError):
            say(f"! {news}", "warn", err=True)
        elif as_json:
            print_json(_as_json(news), indent=None)
        else:
            _print(news, f"{clock.local(clock.stamp(), '%H:%M:%S')} ")

    project = Project.find()
    if order == "stop":
        watch.stop(project)
        print_json({"watching": False}) if as_json else say("The watch has ended.")
    elif order:
        pid = watch.start_detached(project).pid
        said = "Watching. `imp pr` shows how they stand, and `imp pr watch --stop` ends it."
        print_json({"watching": True, "pid": pid}) if as_json else say(said)
    else:
        say("Watching. Ctrl+C ends it.", "quiet", err=True)
        watch.watch(project, tell)


@pr.command()
@click.argument("name", metavar="ID")
@click.option("--head", default="", metavar="COMMIT", help="The one to merge, if not the last that imp saw.")
@click.option("--anyway", is_flag=True, help="Also if its checks or reviews speak against it.")
@json_option
def merge(name: str, head: str, anyway: bool, as_json: bool) -> None:
    """Merge one, in the repository's usual way, if its head is still the one that imp saw."""
    from runtime.actions.pulls import decide

    shown = decide.merge(Project.find(), name, head, anyway)
    print_json(_as_json(shown)) if as_json else _print(shown)


def _as_json(shown: PullState) -> dict[str, object]:
    return {**shown.model_dump(), "ci": shown.ci, "standing": shown.standing}


def _print(shown: PullState, lead: str = "") -> None:
    say(f"{lead}{MARKS[shown.tone]} {shown.summary}", shown.tone)
