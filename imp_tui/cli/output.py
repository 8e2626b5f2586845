"""Printing. Rich is not used here, since loading it would triple the time of `imp runs`."""

import json
import os
import sys
from collections.abc import Sequence
from typing import Any

import click

from runtime.base import text
from runtime.trace import times
from runtime.trace.describe import MARKS, Tone, describe
from runtime.trace.rows import EventRow

json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")

_STYLES: dict[Tone, dict[str, Any]] = {
    "phase": {"bold": True},
    "plain": {},
    "quiet": {"dim": True},
    "good": {"fg": "green"},
    "warn": {"fg": "yellow"},
    "bad": {"fg": "red"},
}


def say(line: str = "", tone: Tone = "plain", err: bool = False) -> None:
    line = text.printable(line)
    click.echo(
        line if tone == "plain" or os.environ.get("NO_COLOR") else click.style(line, **_STYLES[tone]), err=err
    )


def line_width() -> int:
    """Only a terminal has a limit."""
    if not sys.stdout.isatty():
        return sys.maxsize
    import shutil  # slow to load

    return shutil.get_terminal_size().columns


def print_json(value: object, indent: int | None = 2) -> None:
    click.echo(json.dumps(value, indent=indent))


def print_event(event: EventRow, err: bool = False) -> None:
    if shown := describe(event):
        indent = "" if shown.tone == "phase" or event["type"] in ("run_start", "run_end") else "  "
        when = times.local(event["started_at"], "%H:%M:%S")
        say(f"{when} {indent}{MARKS[shown.tone]} {shown.text}", shown.tone, err)


def print_table(header: str, rows: Sequence[Sequence[object]], tones: Sequence[Tone] = ()) -> None:
    """`header` names the columns; a `>` aligns one to the right. On a terminal the last is cut to fit."""
    names = header.split()
    table = [[name.lstrip(">") for name in names]]
    table += [
        [" ".join(text.printable("-" if cell is None else str(cell)).split()) for cell in row] for row in rows
    ]
    widths = [max(len(row[column]) for row in table) for column in range(len(names))]
    room = line_width()
    for number, row in enumerate(table):
        cells = zip(names, row, widths, strict=True)
        line = "  ".join(
            cell.rjust(size) if name[0] == ">" else cell.ljust(size) for name, cell, size in cells
        ).rstrip()
        tone: Tone = "quiet" if number == 0 else tones[number - 1] if tones else "plain"
        say(line if len(line) <= room else line[: room - 1] + "…", tone)
