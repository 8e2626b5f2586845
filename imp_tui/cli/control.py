"""The commands that tell a run something."""

import click

from imp_tui.cli.output import json_option, print_json, say
from runtime.actions import control
from runtime.base import text
from runtime.base.errors import ImpError, UsageError
from runtime.base.files import remove
from runtime.base.secrets import Masker
from runtime.project import Project
from runtime.trace import mailbox, queries
from runtime.trace.reader import read


@click.command()
@click.argument("run_id", metavar="[ID]", required=False)
@click.option("--now", is_flag=True, help="Do not wait for the phase to end.")
@click.option("--reason", default="", metavar="TEXT", help="Shown with the stop.")
@click.option("--clear", is_flag=True, help="Let runs start again.")
@click.option("--status", is_flag=True, help="Only say whether runs are stopped.")
@json_option
def stop(run_id: str | None, now: bool, reason: str, clear: bool, status: bool, as_json: bool) -> None:
    """Stop a run after its current phase; `imp resume` goes on with it.

    Without an ID this stops every run, and none starts until `imp stop --clear`.
    """
    project, sentence = Project.find(), ""
    if clear:
        sentence = "Runs may start again." if control.clear_stop(project) else "Runs were not stopped."
    elif not status:
        asked = control.stop(project, run_id, now=now, reason=reason)
        if now and (left := control.await_stopped(project, asked)):
            raise ImpError(
                f"{text.listing(left)} has not stopped yet. It will once its current git step ends."
            )
        sentence = (
            f"{'Stopped' if now else 'Stopping after the current phase:'} {', '.join(asked)}. "
            if asked
            else ""
        )
    request = mailbox.read_stop(mailbox.stop_file(project, None))
    if as_json:
        running = [row["fda_id"] for row in read(project.db, queries.live_runs())]
        return print_json(
            {"stopped": bool(request), "reason": request and request.reason, "running": running}
        )
    if request:
        sentence += f"No run starts until `imp stop --clear`. {request.reason}"
    say(sentence.strip() or "Runs are not stopped.")


@click.command()
@click.argument("run_id", metavar="ID")
@click.argument("words", metavar="TEXT")
def steer(run_id: str, words: str) -> None:
    """Tell the run's agent TEXT while it works. Every later prompt has it too."""
    is_live = control.steer(Project.find(), run_id, words)
    say("The agent reads it before anything lands." if is_live else f"It waits for `imp resume {run_id}`.")
    if Masker(Project.find().root).text(words) != words:
        say("It holds a secret, which the agent gets as [masked]. Name the variable that has it.", "warn")


@click.command()
@click.argument("run_id", metavar="ID")
@click.option("--no", "refused", is_flag=True, help="Refuse instead.")
@click.option("--note", default="", metavar="TEXT", help="Handed to the workflow with your answer.")
def approve(run_id: str, refused: bool, note: str) -> None:
    """Give the approval that a run is waiting for."""
    question = control.approve(Project.find(), run_id, not refused, note)
    say(f"{'Refused' if refused else 'Approved'}: {question}")


@click.command()
@click.argument("run_id", metavar="ID")
@click.argument("event")
@click.argument("value", default="")
def signal(run_id: str, event: str, value: str) -> None:
    """Tell a run that an EVENT which its workflow waits for has happened."""
    control.signal(Project.find(), run_id, event, value)
    say(f"The run has the event {event}.")


@click.command()
@click.argument("run_id", metavar="ID")
@click.option("--missing", multiple=True, metavar="TEXT", help="Something that the work still lacks.")
@click.option("--redo", multiple=True, metavar="PHASE", help="An agent phase to do again, not reuse.")
@click.option("--note", default="", metavar="TEXT", help="Anything else that the agent should know.")
@click.option("--clear", is_flag=True, help="Drop the verdict.")
@json_option
def verdict(
    run_id: str, missing: tuple[str, ...], redo: tuple[str, ...], note: str, clear: bool, as_json: bool
) -> None:
    """Say what a run still owes, for its next resume. Without options, show what was said."""
    from runtime.workflows.launch.resume import give_verdict

    project = Project.find()
    folder = project.sessions / read(project.db, queries.run(run_id))["fda_id"]
    if clear and (missing or redo or note):
        raise UsageError("--clear goes with no other option.")
    if clear:
        remove(mailbox.verdict_file(folder))
    given = (
        give_verdict(project, run_id, missing, redo, note)
        if missing or redo or note
        else mailbox.read_verdict(folder)
    )
    if as_json:
        return print_json(given and given.model_dump())
    if not given:
        return say("The run has no verdict.")
    for line in [
        *(f"missing: {item}" for item in given.missing),
        *(f"redo: {name}" for name in given.redo),
        given.note,
    ]:
        if line:
            say(line)
    say(f"Next: imp resume {given.fda_id}")


@click.command()
@click.argument("run_id", metavar="ID")
@json_option
def discard(run_id: str, as_json: bool) -> None:
    """Drop a run's work, and the branch on which it waits."""
    from runtime.workflows.launch import resume

    project = Project.find()
    sentence = resume.discard(project, run_id)
    print_json(read(project.db, queries.run(run_id))) if as_json else say(sentence)
