"""The goal's loop: start what the board has ready, watch it, and hand back what has ended."""

import json
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from runtime.base.errors import ImpError
from runtime.cluster.control import check_ready
from runtime.cluster.status import read_status
from runtime.config.roster.load import load_roster
from runtime.git.repo import Repo
from runtime.goal import control, opening, report, steps
from runtime.goal.board import Board
from runtime.goal.journal import Journal, Options, Record
from runtime.goal.lanes import Lane, Lanes
from runtime.goal.requests import Requests
from runtime.plan.brief import Assignment, Brief
from runtime.plan.read import PlanReader
from runtime.plan.records import checkpoints
from runtime.project import Project
from runtime.run.run import Steps
from runtime.run.spec import RunSpec
from runtime.trace import mailbox, queries
from runtime.trace.reader import read
from runtime.verify.admission import queued_processes
from runtime.workflows.catalog import find_workflow
from runtime.workflows.launch.start import check_can_run
from runtime.workflows.launch.tasks import fullest_workflow, no_tasks

_TICK_SECONDS = 0.5
_REREAD_SECONDS = 5  # for the user's edits to the plan; not once a task, which would be quadratic

Listener = Callable[[Journal, Record | None], None]  # called at each change, and with None at each tick


def drive(
    project: Project, options: Options, listener: Listener = lambda *_: None
) -> tuple[Journal, int | None]:
    """Returns the journal, and the signal that ended the goal if one did."""
    with ExitStack() as stack:
        goal = _Goal(project, options, listener, stack)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # nohup
                stack.callback(signal.signal, number, signal.signal(number, goal.on_signal))
        goal.run()
        return goal.journal, goal.signal


class _Goal:
    def __init__(self, project: Project, options: Options, listener: Listener, stack: ExitStack) -> None:
        self._repo, self._roster = Repo(project), load_roster(project)
        options = replace(options, pr=options.pr or opening.usual_pr(project))
        self._project, self._options, self._listener = project, options, listener
        self._away = _to_workers(project) if options.cluster else None
        self._requests = Requests(project, per_task=options.pr == "each") if options.pr else None
        reader = self._requests or PlanReader(project.root)
        if not (plan := reader.read()).tasks:
            raise ImpError(no_tasks(plan))
        self._usual = find_workflow(
            project, options.workflow or fullest_workflow(project, options.light)
        ).name
        job = Assignment(proof=next(filter(None, (plan.tasks[each].proof for each in plan.frontier)), ""))
        if plan.frontier:  # what would stop every task is said once, before anything is spent
            check_can_run(
                project, RunSpec(id="", workflow=self._usual, brief=Brief(text=""), llm=options.llm, job=job)
            )
            checkpoints.check_goal(project, plan, options.limit)
        stack.callback(opening.take_lock(self._repo).release)
        self.journal = opening.open_journal(self._repo, reader.read(), options)
        self.signal: int | None = None
        self._lanes = Lanes()
        self._ticked = self._read_at = time.monotonic()
        self._heard = read(project.db, queries.last_position())
        if self._requests:
            self._requests.take_up(self.journal.header)
        self.journal.rewrite()
        self._board = Board(self._repo, self._roster, reader, self.journal, partial(listener, self.journal))

    def on_signal(self, number: int, _: object) -> None:
        self.signal = number

    def run(self) -> None:
        self._finish_landings()
        while not (stopped := self._is_stopped()):
            if not (paused := control.is_paused(self._project)):
                self._fill()
            if not (self._lanes.busy or paused or self._last_look()):
                break
            self._wait()
        for lane in self._lanes.busy:
            self._lanes.recall(lane)
        while self._lanes.busy:
            self._wait()
        header = self.journal.header
        header.ending, header.is_finished = ("stopped", False) if stopped else ("finished", True)
        self.journal.note(header)

    def _is_stopped(self) -> bool:
        # `imp stop` lets the runs finish their phase.
        is_drained = self._is_all_stopped() and not self._lanes.busy
        return bool(self.signal or control.is_stopping(self._project) or is_drained)

    def _is_all_stopped(self) -> bool:
        return mailbox.read_stop(mailbox.stop_file(self._project, None)) is not None

    def _finish_landings(self) -> None:
        """A landing that was cut short has left half a change, which no other run may snapshot."""
        for record in list(self._board.queue.values()):
            if steps.is_landing(self._repo, record):
                self._start(record)
                while self._lanes.busy:
                    self._wait()

    def _fill(self) -> None:
        jobs = self._options.jobs or self._room_in_cluster()
        while len(self._lanes.busy) < jobs and not self._is_all_stopped():
            if not (record := self._board.next()):
                break
            if not self._board.let_go(record):
                self._start(record)

    def _room_in_cluster(self) -> int:
        """A run that is landing has left its worker, but a slow queue must not let them pile up."""
        if not (status := read_status()):
            return Options.jobs
        landing = sum(lane.is_landing for lane in read(self._project.db, report.lanes(self.journal)))
        return max(status.slots + min(landing, status.slots), 1)

    def _start(self, record: Record) -> None:
        board, row = self._board, steps.row_of(self._project, record)
        if row and row["status"] == "success":  # it ended just as the last goal did, or the user resumed it
            return board.settle(record, steps.result(self._repo, record))
        try:
            pull = self._requests.pull_for(board.plan, record) if self._requests else None
            attempt = steps.prepare(
                self._repo, board.plan, self.journal, record, self._usual, board.closing, pull
            )
        except (ImpError, OSError) as error:
            result = steps.result(self._repo, record) if row and row["status"] != "running" else None
            if result and not result.is_infrastructure_failure:
                return board.settle(record, result)
            record.standing, record.reason = "held" if row else "failed", str(error)
            return board.note(record)
        record.run, record.standing, record.reason = attempt.spec.id, "running", ""
        record.runs += [] if record.run in record.runs else [record.run]
        board.note(record)  # first, so that no run is ever unknown to the next goal
        self._lanes.start(record, attempt, self._away if record.step == "build" else None)

    def _wait(self) -> None:
        ended = self._lanes.ended(_TICK_SECONDS)
        self._tell_conflicts([*self._lanes.busy, *ended])
        for lane in ended:
            self._take_back(lane)
        now = time.monotonic()
        if now - self._ticked >= _TICK_SECONDS:
            self._watch_pace(now - self._ticked)
            self._ticked = now
            self._listener(self.journal, None)
        if now - self._read_at >= _REREAD_SECONDS:
            self._board.reread()
            self._read_at = now

    def _tell_conflicts(self, lanes: list[Lane]) -> None:
        """Such a run goes back to its builder without ending, so only its trace says so."""
        records = {lane.record.run: lane.record for lane in lanes if lane.record.run}
        for note in read(self._project.db, queries.notes(list(records), "conflict", self._heard)):
            self._heard = note["rowid"]
            self._listener(self.journal, replace(records[note["fda_id"]], reason=note["payload"]["note"]))

    def _take_back(self, lane: Lane) -> None:
        record = lane.record
        result = steps.result(self._repo, record, lane.process.exitcode)
        if lane.is_recalled and result.outcome == "aborted":
            record.standing = "queued"
            return self._board.note(record)
        if result.outcome == "goal_met" and record.step == "build":
            self._lanes.note_built(lane)
        self._board.settle(record, result)

    def _last_look(self) -> bool:
        """With nothing left to start: has the user added work, or has a sibling done a failed task's?"""
        was_waiting = self._board.awaits_others()  # first, so that the plan is read after such a run's end
        self._board.reread()
        if not self._requests:  # it goes by the checkout's head
            self._board.requeue_failures()
        self._fill()
        if not (self._lanes.busy or was_waiting):
            self._board.recheck_proofs()
            self._fill()
        return bool(self._lanes.busy) or was_waiting or self._board.awaits_others()

    def _watch_pace(self, seconds: float) -> None:
        waiting = {
            row["fda_id"]
            for row in read(self._project.db, queries.live_runs())
            if row["waits_until"] or row["waits_for"]
        }
        queued = queued_processes()
        waiting.update(status.waiting if self._away and (status := read_status()) else ())
        for lane in self._lanes.busy:
            record = lane.record
            lane.worked += 0 if record.run in waiting or lane.process.pid in queued else seconds
            floor = self._roster.settings.stop.slow_task_minutes * 60
            if record.step == "build" and not record.is_requeued and self._lanes.is_slow(lane, floor):
                record.is_requeued = True
                record.reason = "Far slower than the other tasks, so it starts again."
                self._lanes.recall(lane)


def _to_workers(project: Project) -> Steps:
    check_ready(project)
    from runtime.cluster.away import away  # loads Dask

    return away


if __name__ == "__main__":
    try:
        drive(Project.find(), Options(**json.loads(sys.argv[1])))
    except ImpError as error:
        sys.exit(str(error))
