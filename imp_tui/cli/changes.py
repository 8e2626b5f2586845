"""The commands about what a run changed."""

import sys
from dataclasses import asdict, replace
from functools import partial

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.actions import history
from runtime.actions.review.values import NOTE_MARKS, File, Place, Review
from runtime.base import text
from runtime.git.repo import Repo
from runtime.project import Project
from runtime.trace.describe import Tone

_TONES: dict[str, Tone] = {"+": "good", "-": "bad", "!": "bad", "@": "quiet", "d": "phase"}


@click.command()
@click.argument("run_id", metavar="ID")
@click.option("--phase", metavar="NAME", help="Only what this phase changed.")
@click.option("--stat", is_flag=True, help="Only the files and their line counts.")
@json_option
def diff(run_id: str, phase: str | None, stat: bool, as_json: bool) -> None:
    """Show what a run changed, whether it landed or not. Secrets are masked."""
    found = history.run_diff(Project.find(), run_id, phase)
    if as_json:
        print_json(asdict(found))
    elif not found.files:
        say("Nothing was changed.", err=True)
    elif stat:
        print_files(found)
    elif sys.stdout.isatty():
        for line in found.patch.removesuffix("\n").split("\n"):
            say(line, _TONES.get(line[:1], "plain"))
    else:
        # A patch in a pipe keeps its carriage returns, or it would not apply.
        sys.stdout.write("\r\n".join(map(text.printable, found.patch.split("\r\n"))))


@click.command()
@click.argument("run_id", metavar="ID")
@click.option("--seen", multiple=True, metavar="FILE", help="Mark a file as seen, until it changes.")
@click.option("--unseen", multiple=True, metavar="FILE", help="Take that mark away.")
@click.option(
    "--comment", "remarks", type=(str, str), multiple=True, metavar="PLACE TEXT", help="For the agent."
)
@click.option("--drop", multiple=True, metavar="PLACE", help="Leave out a file, or the hunks at its lines.")
@click.option("--keep", multiple=True, metavar="PLACE", help="Take a drop back.")
@click.option("--message", metavar="TEXT", help="The commit's message.")
@json_option
def review(
    run_id: str,
    seen: tuple[str, ...],
    unseen: tuple[str, ...],
    remarks: tuple[tuple[str, str], ...],
    drop: tuple[str, ...],
    keep: tuple[str, ...],
    message: str | None,
    as_json: bool,
) -> None:
    """Review a run's work. Without options, show its files, findings and comments.

    A PLACE is FILE, FILE:12 or FILE:12-20, and FILE:-12 is a line that was removed. `imp resume` sends the
    comments. It and `imp land` verify what is left after a drop.
    """
    from runtime.actions.review.reading import find_place, read_review

    repo = Repo(project := Project.find())
    found = read_review(repo, run_id)
    if not (seen or unseen or remarks or drop or keep) and message is None:
        return _print_review(repo, found, as_json)
    from runtime.actions.comments import comment_on  # these two load all that a run needs
    from runtime.actions.review import edits

    place, run_id = partial(find_place, repo, found), found.run["fda_id"]
    for names, is_seen in ((seen, True), (unseen, False)):
        if names:
            edits.mark_seen(project, found, [place(name).path for name in names], is_seen)
    for where, words in remarks:
        comment_on(project, run_id, place(where), words)
    for places, is_dropped in ((keep, False), (drop, True)):
        for where in places:
            edits.drop(project, found, place(where), is_dropped)
    if message is not None:
        edits.reword(project, run_id, message)
    _print_review(repo, read_review(repo, run_id), as_json)


def _print_review(repo: Repo, found: Review, as_json: bool) -> None:
    def own(place: Place) -> Place:
        return place._replace(path=place.path and repo.in_project(place.path))

    run_id, files = found.run["fda_id"], [replace(f, path=repo.in_project(f.path)) for f in found.files]
    if as_json:
        keys = ("path", "status", "added", "deleted", "is_seen", "is_dropped", "dropped_hunks")
        return print_json(
            {
                "fda_id": run_id,
                "target": found.target,
                "message": found.message,
                "files": [{key: getattr(file, key) for key in keys} for file in files],
                "notes": [
                    {"kind": note.kind, "author": note.author, "text": note.text, **own(note.place)._asdict()}
                    for note in found.notes
                ],
            }
        )
    if not files:
        return say("Nothing was changed.", err=True)
    say(f"{found.message}\n")
    print_table(">ADDED >DELETED REVIEW FILE", [(f.added, f.deleted, _marks(f), f.path) for f in files])
    for note in found.notes:
        said = ": ".join(filter(None, [str(own(note.place)), note.author, note.text]))
        say(f"{NOTE_MARKS[note.kind][0]} {said}", NOTE_MARKS[note.kind][1])
    if found.run["waiting_branch"] and found.run["status"] != "running":
        verifies = "" if found.is_verified else "verifies the rest and "
        say(f"\n`imp land {run_id}` {verifies}lands it on {found.target}.")


def _marks(file: File) -> str | None:
    at = [f":{new + 1}" if new < end else f":-{old + 1}" for old, _, new, end in file.dropped_hunks]
    dropped = " ".join(["dropped", *at]) if at or file.is_dropped else ""
    return ", ".join(filter(None, ["seen" * file.is_seen, dropped])) or None


def print_files(found: history.Diff) -> None:
    print_table(">ADDED >DELETED FILE", [(file.added, file.deleted, file.path) for file in found.files])
