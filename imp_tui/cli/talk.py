"""The commands that go on with a run by word or by hand."""

import asyncio
import signal

import click

from imp_tui.cli.output import json_option, print_json, say
from imp_tui.cli.run import carry_out, detach_option
from runtime.actions import visit
from runtime.actions.preview import preview as serve
from runtime.actions.reply import reply as reply_to
from runtime.base.errors import UsageError
from runtime.project import Project
from runtime.trace import queries
from runtime.trace.reader import read


@click.command()
@click.argument("run_id", metavar="ID")
@click.argument("words", metavar="TEXT")
@detach_option
@json_option
def reply(run_id: str, words: str, detached: bool, as_json: bool) -> int:
    """Say something to a run.

    TEXT steers a live run, answers its question, or sends its work back. After a run has landed, it starts
    a follow-up in the same session.
    """
    project = Project.find()
    replied = reply_to(project, run_id, words)
    if replied.attempt:
        return carry_out(replied.attempt, detached, as_json)
    print_json(read(project.db, queries.run(replied.run_id))) if as_json else say(replied.said)
    return 0


@click.command()
@click.argument("run_id", metavar="ID")
@click.argument("command", metavar="[-- COMMAND]", nargs=-1)
@click.option("--editor", is_flag=True, help="Open your editor instead.")
@click.option("--agent", is_flag=True, help="Take over the agent's session, in its own program.")
def shell(run_id: str, command: tuple[str, ...], editor: bool, agent: bool) -> int:
    """Open a shell, or run COMMAND, on a run's files. What you change is verified like the rest."""
    if editor + agent + bool(command) > 1:
        raise UsageError("Give only one of COMMAND, --editor and --agent.")
    with visit.outliving():
        if editor or agent:
            left = (visit.edit if editor else visit.take_over)(Project.find(), run_id)
        else:
            left = visit.shell(Project.find(), run_id, command)
    if left.said:
        say(left.said, err=True)
    return left.code


@click.command()
@click.argument("run_id", metavar="ID")
def preview(run_id: str) -> int:
    """Start the dev server on a run's files, until Ctrl+C."""

    def show(lines: list[str]) -> None:
        for line in lines:
            say(line)

    async def until_stopped() -> int:
        serving = asyncio.create_task(serve(Project.find(), run_id, show))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # so that its services are stopped too
            asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
        await asyncio.wait([serving])
        return 0 if serving.cancelled() else serving.result()

    return asyncio.run(until_stopped())
