"""Speaking to runs that are under way: stop, steer, approve and signal."""

import os
import time

from runtime.base.errors import ImpError, UsageError
from runtime.base.files import remove, write_private
from runtime.base.secrets import Masker
from runtime.project import Project
from runtime.trace import mailbox, queries
from runtime.trace.race import race_of
from runtime.trace.reader import read
from runtime.trace.rows import is_race


def stop(project: Project, run_id: str | None, *, now: bool = False, reason: str = "") -> list[str]:
    """Ask one run to stop, or all. The latter also keeps new ones from starting. Returns their ids."""
    if run_id is None:
        if not (project.is_set_up or project.in_git):
            raise ImpError(f"{project.root} is not an imp project, so nothing runs here.")
        project.make_data()
        # Written first: a damaged trace must not get in the way of stopping.
        mailbox.request_stop(mailbox.stop_file(project, None), Masker(project.root).text(reason), now)
        return [row["fda_id"] for row in read(project.db, queries.live_runs())]
    row = read(project.db, queries.run(run_id))
    # A race that was killed cannot tell its entrants.
    entrants = [each.run for each in read(project.db, race_of(run_id)).entrants] if is_race(row) else []
    if not (live := [each["fda_id"] for each in (row, *entrants) if each["status"] == "running"]):
        raise ImpError(f"The run {row['fda_id']} is not running.")
    for each in live:
        mailbox.request_stop(mailbox.stop_file(project, each), Masker(project.root).text(reason), now)
    return live


def await_stopped(project: Project, run_ids: list[str], seconds: float = 8) -> list[str]:
    """Returns those that are still running."""
    deadline = time.monotonic() + seconds
    while True:
        left = [row["fda_id"] for row in read(project.db, queries.live_runs()) if row["fda_id"] in run_ids]
        if not left or time.monotonic() > deadline:
            return left
        time.sleep(0.1)


def clear_stop(project: Project) -> bool:
    """False if there was no stop to clear."""
    path = mailbox.stop_file(project, None)
    was_set = os.path.lexists(path)
    remove(path)
    return was_set


def signal(project: Project, run_id: str, name: str, value: str = "") -> None:
    """Tell a run that an event has happened. It may come before the run waits for it."""
    row = read(project.db, queries.run(run_id))
    if row["status"] == "success" or row["outcome"] == "discarded":
        raise ImpError(f"The run {row['fda_id']} is over, so it waits for nothing.")
    _send(project, row["fda_id"], f"event {name}", mailbox.Signal(value=value))


def approve(project: Project, run_id: str, approved: bool = True, note: str = "") -> str:
    """Answer what the run is asking now, so that no approval is ever given in advance. Returns that."""
    from runtime.run.state import RunState  # slow to load, and a stop should be quick

    row = read(project.db, queries.run(run_id))
    state = RunState.load(project.sessions / row["fda_id"])
    asked = state and row["status"] == "running" and state.asking
    if not asked:
        raise ImpError(f"The run {row['fda_id']} is not waiting for an approval.")
    name, question = next(iter(asked.items()))
    _send(project, row["fda_id"], name, mailbox.Signal(value=note, approved=approved))
    return question


def awaited_event(project: Project, run_id: str) -> str | None:
    """The name of the event that a run last began to wait for. None if that was an approval."""
    events = read(project.db, queries.events_of_type([run_id], "awaiting"))
    kind, _, name = events[-1]["name"].partition(" ") if events else ("", "", "")
    return name if kind == "event" else None


def _send(project: Project, run_id: str, name: str, sent: mailbox.Signal) -> None:
    sent.value = Masker(project.root).text(sent.value)
    write_private(mailbox.signal_file(project.sessions / run_id, name), sent.model_dump_json())


def steer(project: Project, run_id: str, text: str) -> bool:
    """True if the run is under way. Otherwise the text waits for a resume."""
    row = read(project.db, queries.run(run_id))
    if not text.strip():
        raise UsageError("There is nothing to tell the agent. Give the text after the run's id.")
    if row["status"] == "success" or row["outcome"] == "discarded":
        raise ImpError(f"The run {row['fda_id']} is over, so no agent would read that. Start a new run.")
    record_reply(project, row["fda_id"], text)
    if is_race(row):
        entrants = read(project.db, race_of(run_id)).entrants
        return True in [steer(project, each.id, text) for each in entrants if each.is_open]
    mailbox.add_steering(project.sessions / row["fda_id"], Masker(project.root).text(text.strip()))
    return row["status"] == "running"


def record_reply(project: Project, run_id: str, text: str) -> None:
    from runtime.trace.events import Reply  # slow to load
    from runtime.trace.writer import emit_once

    said = Reply(name="reply", text=text.strip())
    emit_once(project.db, project.sessions / run_id, Masker(project.root), said)
