"""Beginning a goal, or taking up one that was killed or stopped."""

import os
import time
from dataclasses import replace

from runtime.base.errors import ImpError
from runtime.base.files import remove
from runtime.base.locks import Lock
from runtime.base.processes import liveness
from runtime.config.settings import project_settings
from runtime.git.repo import Repo
from runtime.goal import steps
from runtime.goal.journal import PROOFS, Header, Journal, Options
from runtime.plan.plan import Plan
from runtime.project import Project


def take_lock(repo: Repo) -> Lock:
    """Its runs inherit the lock, so a goal cannot begin until those of a killed one have ended."""
    lock, deadline = Lock(repo.home / "goal.lock"), time.monotonic() + 15
    while not lock.take():
        journal = Journal.load(repo.project)
        if (journal and journal.header.is_live) or time.monotonic() > deadline:
            raise ImpError("A goal is already under way. `imp goal --status` shows it.")
        time.sleep(0.05)
    return lock


def usual_pr(project: Project) -> str:
    """For a goal that is not told: as the unfinished one did, or else as the roster says."""
    last = Journal.load(project)
    unfinished = last.header.options.pr if last and not last.header.is_finished else ""
    return unfinished or "one" * (project_settings(project).landing.mode == "pr")


def open_journal(repo: Repo, plan: Plan, options: Options) -> Journal:
    project = repo.project
    project.make_data()
    journal = Journal.load(project) or Journal(project, Header(options, is_finished=True))
    if journal.header.is_finished:
        # Failed tasks start afresh. Unfinished runs are kept, so that no phase is paid for twice.
        journal.records = {
            key: replace(each, runs=[each.run]) for key, each in journal.records.items() if each.run
        }
        journal.header.since = repo.head()
    journal.records.pop(PROOFS, None)
    for key, record in list(journal.records.items()):
        record.is_extra |= record.standing == "done" and bool(journal.header.ending)  # --limit counts anew
        row, task = steps.row_of(project, record), plan.tasks.get(record.task or 0)
        if record.task is not None and not task:
            del journal.records[key]
        elif record.standing == "held" and task and record.brief != steps.brief_digest(project, task):
            record.run, record.standing = None, "queued"  # the user has answered by changing the task
        elif record.run and not (row and row["outcome"] == "blocked"):
            record.standing, record.infrastructure_failures = "queued", 0
            if row and row["outcome"] == "discarded":
                record.run = None
    pid = os.getpid()
    since, branch = journal.header.since, journal.header.branch
    journal.header = Header(options, since, pid=pid, pid_started=liveness.started(pid) or 0, branch=branch)
    for name in ("pause", "stop", "limits", "intent"):
        remove(project.goal / name)
    return journal
