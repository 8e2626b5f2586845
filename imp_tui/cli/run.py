"""The commands that start an attempt and follow it."""

import sys
from contextlib import suppress
from functools import reduce
from typing import Any

import click

from imp_tui.cli.output import json_option, print_event, print_json, say
from imp_tui.cli.race import print_race
from imp_tui.cli.rounds import print_ledger
from imp_tui.cli.workflows import print_stages
from runtime.actions.comments import send_back
from runtime.base.errors import UsageError
from runtime.project import Project
from runtime.run.attempt import Attempt
from runtime.run.spec import MOST_ROUNDS, MOST_SAMPLES, Objective, RunResult, RunSpec
from runtime.trace import queries
from runtime.trace.describe import MARKS, ending_tone
from runtime.trace.race import race_of
from runtime.trace.reader import read
from runtime.trace.rounds import Ledger, ledger_of
from runtime.trace.rows import EventRow, RunRow
from runtime.trace.spent import Spent
from runtime.trace.words import READY, of_outcome, of_run
from runtime.workflows.catalog import find_workflow, workflow_or_request
from runtime.workflows.launch.detach import detach
from runtime.workflows.launch.execute import execute
from runtime.workflows.launch.resume import prepare_land
from runtime.workflows.launch.start import LARGEST_BRIEF, prepare_run

llm_option = click.option(
    "--llm", multiple=True, metavar="SPEC", help='Another model, as in "builder=opus high".'
)
pr_option = click.option("--pr", is_flag=True, help="Open a pull request, and leave the checkout alone.")
detach_option = click.option(
    "--detach", "detached", is_flag=True, help="Print the run's id and return at once."
)


@click.command()
@click.argument("workflow", metavar="[WORKFLOW]")
@click.argument("prompt", metavar="REQUEST", required=False)
@click.option("--fda-id", metavar="ID", help="The run's id, instead of a random one.")
@llm_option
@click.option(
    "--race", multiple=True, metavar="SPEC", help="Repeated: these builders compete; the best wins."
)
@click.option("--agent", metavar="NAME", help="Who answers in the `prompt` workflow (builder).")
@click.option("--minimize", metavar="COMMAND", help="For `improve`: make the number that it prints lower.")
@click.option("--maximize", metavar="COMMAND", help="Or higher.")
@click.option("--rounds", type=click.IntRange(1, MOST_ROUNDS), metavar="N", help="So many tries (5).")
@click.option(
    "--samples", type=click.IntRange(1, MOST_SAMPLES), metavar="N", help="Readings of each, at most (7)."
)
@click.option(
    "--lock", multiple=True, metavar="PATH", help="No try may change it, like the command's script."
)
@click.option(
    "--unlock", multiple=True, metavar="PATH", help="A try may change it, though the command runs it."
)
@click.option("--in-place", is_flag=True, help="Work in the checkout, not in a private copy.")
@click.option(
    "--land/--no-land", default=None, help="Commit, or wait on a branch for review (as `landing.mode` says)."
)
@pr_option
@click.option("--skip", multiple=True, metavar="STAGE", help="Leave a stage out. --dry-run lists them.")
@click.option("--dry-run", is_flag=True, help="Check all that can be, show the stages, and run nothing.")
@detach_option
@json_option
def run(
    workflow: str,
    prompt: str | None,
    fda_id: str | None,
    llm: tuple[str, ...],
    race: tuple[str, ...],
    agent: str | None,
    in_place: bool,
    land: bool | None,
    pr: bool,
    skip: tuple[str, ...],
    dry_run: bool,
    detached: bool,
    as_json: bool,
    **measure: Any,
) -> int:
    """Give a request to a workflow: a sentence, a brief's path, an issue as "#12", or - for standard input.

    The workflow is `build_test` unless you name one. The exit code is 0 only if the work was accepted
    and has landed.
    """
    objective = _objective(**measure)
    if prompt is None:
        usual = "improve" if objective else "build_test"
        workflow, prompt = workflow_or_request(Project.find(), workflow, usual)
    if prompt == "-":
        prompt = sys.stdin.read(LARGEST_BRIEF + 1) + "\n"
    attempt = prepare_run(
        Project.find(),
        workflow,
        prompt,
        run_id=fda_id,
        llm=llm,
        agent=agent,
        in_place=in_place,
        land=land,
        pr=pr,
        skip=skip,
        dry_run=dry_run,
        race=race,
        objective=objective,
    )
    if dry_run:
        print_stages(Project.find(), attempt.spec, as_json)
        return 0
    return carry_out(attempt, detached, as_json)


def _objective(minimize: str | None, maximize: str | None, **options: Any) -> Objective | None:
    given = {name: value for name, value in options.items() if value}
    if minimize is None and maximize is None:
        if given:
            raise UsageError(
                f"--{next(iter(given))} needs --minimize or --maximize, for the `improve` workflow."
            )
        return None
    if minimize is not None and maximize is not None:
        raise UsageError("`improve` betters one number, so give --minimize or --maximize, not both.")
    return Objective(command=minimize or maximize or "", better="lower" if minimize else "higher", **given)


@click.command()
@click.argument("run_id", metavar="ID")
@click.option("--answer", default="", metavar="TEXT", help="Your reply to a blocked agent.")
@llm_option
@click.option("--retry-unchanged", is_flag=True, help="Try again though nothing has changed.")
@click.option(
    "--rounds",
    type=click.IntRange(0, MOST_ROUNDS),
    metavar="N",
    help="For `improve`: N more; 0 lands what is kept.",
)
@detach_option
@json_option
def resume(
    run_id: str,
    answer: str,
    llm: tuple[str, ...],
    retry_unchanged: bool,
    rounds: int | None,
    detached: bool,
    as_json: bool,
) -> int:
    """Go on with a run. Finished agent phases are reused, and your changes since are taken in."""
    attempt = send_back(Project.find(), run_id, answer, llm, retry_unchanged, rounds)
    return carry_out(attempt, detached, as_json)


@click.command()
@click.argument("run_id", metavar="ID")
@click.option("--pr/--no-pr", default=None, help="Open a pull request instead (as the run was told).")
@json_option
def land(run_id: str, pr: bool | None, as_json: bool) -> int:
    """Commit a run's waiting work to the current branch. If that has moved, the two are tested together."""
    return carry_out(prepare_land(Project.find(), run_id, pr), False, as_json)


def carry_out(attempt: Attempt, detached: bool, as_json: bool) -> int:
    if detached:
        detach(attempt)
        row = read(Project(attempt.root).db, queries.run(attempt.spec.id))
        print_json(row) if as_json else say(attempt.spec.id)
        return 0
    return exit_code(follow(attempt, as_json))


def exit_code(result: RunResult) -> int:
    return 128 + result.signal if result.signal else int(result.outcome != "goal_met")


def follow(attempt: Attempt, as_json: bool, tells_of_plan: bool = True) -> RunResult:
    """Run it here, and tell each fact once."""
    project, run_id, told = Project(attempt.root), attempt.spec.id, list[str]()
    evidence: list[str] = []

    def show(event: EventRow) -> None:
        with suppress(OSError):  # the run goes on when its terminal or pipe has gone
            if event["type"] == "run_start":
                say(f"Run {run_id}. `imp` in another terminal shows it live.", "quiet")
            elif event["type"] == "evidence":
                evidence[:] = event["payload"]["lines"] if event["payload"]["places"] else []
            elif event["type"] not in ("run_end", "parked", "landed", "pull_request"):
                print_event(event)
                told.append(event["payload"].get("note", ""))

    result = execute(attempt, None if as_json else show)
    with suppress(OSError):
        if attempt.spec.race:
            if not as_json:
                say()
            print_race(read(project.db, race_of(run_id)), as_json)
            return result
        row = read(project.db, queries.run(run_id))
        ledger = read(project.db, ledger_of(run_id)) if attempt.spec.objective else None
        if ledger and not as_json:
            say()
            print_ledger(ledger)
        if result.is_held and find_workflow(project, attempt.spec.workflow, unlisted=True).traits.writes_plan:
            how = f"`imp diff {run_id}` shows it, and `imp land {run_id}` approves it."
            if tells_of_plan:
                say(f"\n! The plan needs your approval. {how}", "warn", err=True)
        elif result.is_held:
            say(f"\n! Run {run_id}: {result.reason}", "warn", err=True)
            say(f"Next: imp diff {run_id}, imp land {run_id} or imp discard {run_id}", err=True)
        elif result.outcome != "goal_met":
            _explain_ending(result, attempt.spec, ledger)
        if as_json:
            print_json({**row, "ledger": ledger.as_json()} if ledger else row)
        elif result.outcome == "goal_met":
            _show_result(row, result, reduce(lambda rest, note: rest.replace(note, ""), told, result.reason))
        for line in evidence if result.outcome in ("goal_met", "not_landed") else ():
            say(line, "warn" if row["evidence"] == "unproven" else "plain")
    return result


def _show_result(row: RunRow, result: RunResult, untold: str) -> None:
    if answer := result.findings.answer:
        say(f"\n{answer['summary']}")
        for finding in answer.get("findings", ()):
            say(f"  {finding['file']}: {finding['note']}")
    landed = f" as {row['commit_sha'][:8]}" if row["commit_sha"] else ""
    used = Spent.of(row)
    spent = f" {used.words()}." * bool(used.tokens or used.cost)
    say(f"\n✓ Run {row['fda_id']}: {of_run(row)}{landed}.{spent}", "good")
    if untold.strip():
        say(" ".join(untold.split()))
    if row["pr_url"]:
        say(f"Pull request: {row['pr_url']}\nNext: imp pr watch")


def _explain_ending(result: RunResult, spec: RunSpec, ledger: Ledger | None) -> None:
    run_id, lands = spec.id, "pushes it for a pull request" if spec.pull else "lands it"
    usual = f"imp diff {run_id} shows the work; imp resume {run_id} goes on"
    if ledger and result.outcome == "no_progress":
        usual = f'imp resume {run_id} --rounds N tries more; imp reply {run_id} "…" does so with your hint'
    elif ledger and ledger.best.number and result.outcome != "verification_failed":
        usual += f"; imp resume {run_id} --rounds 0 lands what was kept"
    when = "" if of_outcome(result.outcome, result.reason) == READY else "once that is settled, "
    next_step = {
        "blocked": f'imp resume {run_id} --answer "…"',
        "not_landed": f"{when}imp land {run_id} {lands}; imp resume {run_id} calls the builder; "
        f"imp discard {run_id} drops the work",
    }.get(result.outcome, usual)
    tone = ending_tone(result.outcome)
    say(f"\n{MARKS[tone]} Run {run_id}: {of_outcome(result.outcome)}. {result.reason}", tone, err=True)
    say(f"Next: {next_step}", err=True)
