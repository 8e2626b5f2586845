"""`imp cluster`."""

import socket
from dataclasses import asdict

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.base import text
from runtime.cluster import control
from runtime.cluster.status import Status
from runtime.config.machine import cluster_key


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def cluster(ctx: click.Context, as_json: bool) -> None:
    """Let other machines build a goal's tasks. Alone, it shows the workers."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(status, as_json=as_json)


@cluster.command()
@click.option(
    "--address",
    default="127.0.0.1",
    metavar="HOST[:PORT]",
    help=f"Where workers reach this machine (127.0.0.1:{control.PORT}, which no other machine can).",
)
@click.option(
    "--lease",
    type=click.IntRange(5, 3600),
    default=control.LEASE,
    metavar="SECONDS",
    help=f"How long a worker may be silent before its runs move on ({control.LEASE}).",
)
@json_option
def start(address: str, lease: int, as_json: bool) -> None:
    """Start a scheduler in the background, and print how a worker joins."""
    started = control.start(address, lease)
    if as_json:
        return print_json(_facts(started))
    say(f"The scheduler listens at {started.address}.", "good")
    for line in control.how_to_join(started):
        say(line, "phase") if line.startswith(" ") else say(f"\n{line}")
    say("\n`imp goal --cluster` sends the tasks to the workers, and `imp cluster stop` ends the scheduler.")


@cluster.command()
@click.argument("address", default="127.0.0.1")
@click.option("--slots", type=click.IntRange(1, 256), default=3, metavar="N", help="Runs at a time (3).")
@click.option("--name", default="", help="What the cockpit calls this worker (the machine's name).")
def join(address: str, slots: int, name: str) -> None:
    """Work for the scheduler at ADDRESS until Ctrl+C, with this machine's sandbox and logins."""
    control.check_extra()
    from runtime.cluster import worker

    address, name = control.full_address(address), text.headline(name, 40) or socket.gethostname()
    worker.join(address, name, slots, say)


@cluster.command()
@json_option
def status(as_json: bool) -> None:
    """List the workers, with their runs."""
    control.check_extra()
    found = control.running()
    if as_json:
        return print_json(_facts(found))
    if found.workers:
        rows = [
            (each.name, _host(each.address), each.slots, " ".join(each.runs) or None)
            for each in found.workers
        ]
        print_table("WORKER HOST >SLOTS RUNS", rows)
    if found.waiting:
        say(f"Waiting for a worker: {text.listing(found.waiting)}.")
    say(f"{text.count(len(found.workers), 'worker')}. `imp cluster join {found.address}` adds one.", "quiet")


@cluster.command()
@json_option
def stop(as_json: bool) -> None:
    """End the scheduler. Its runs go on at home, and its workers wait for the next one."""
    control.stop()
    print_json({"cluster": "stopped"}) if as_json else say("The scheduler has stopped.")


def _host(address: str) -> str:
    return address.removeprefix("tls://").rpartition(":")[0]


def _facts(found: Status) -> dict[str, object]:
    return {
        "address": found.address,
        "key": str(cluster_key()),
        "join": f"imp cluster join {found.address}",
        "workers": [asdict(each) for each in found.workers],
        "waiting": found.waiting,
    }
