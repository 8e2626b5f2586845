"""The goal's runs, each in a process of its own that ends when the goal does."""

import multiprocessing
import os
import signal
import statistics
import threading
import time
from dataclasses import dataclass
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from runtime.base.errors import ImpError
from runtime.goal.journal import Record
from runtime.run.attempt import Attempt
from runtime.run.run import Steps
from runtime.workflows.launch.execute import execute

SLOW_FACTOR = 3


@dataclass
class Lane:
    record: Record
    process: BaseProcess
    worked: float = 0  # seconds, less those spent waiting for a plan
    is_recalled: bool = False  # the goal itself has ended it


class Lanes:
    def __init__(self) -> None:
        self.busy: list[Lane] = []
        self._durations: list[float] = []

    def start(self, record: Record, attempt: Attempt, first: Steps | None = None) -> None:
        # A fork has everything imported, so eight runs start at once even on two cores.
        process = multiprocessing.get_context("fork").Process(target=_run, args=(attempt, first, os.getpid()))
        process.start()
        self.busy.append(Lane(record, process))

    def ended(self, patience: float) -> list[Lane]:
        wait([lane.process.sentinel for lane in self.busy], patience)
        over = [lane for lane in self.busy if not lane.process.is_alive()]
        self.busy = [lane for lane in self.busy if lane not in over]
        return over

    def recall(self, lane: Lane) -> None:
        if not lane.is_recalled:
            lane.is_recalled = True
            lane.process.terminate()

    def note_built(self, lane: Lane) -> None:
        self._durations = [*self._durations[-49:], lane.worked]

    def is_slow(self, lane: Lane, floor: float) -> bool:
        """Far slower than the tasks that were built lately, and than `floor` seconds."""
        is_known = floor and len(self._durations) >= 2
        return bool(is_known) and lane.worked > max(floor, SLOW_FACTOR * statistics.median(self._durations))


def _run(attempt: Attempt, first: Steps | None, parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGTERM)

    os.setsid()  # Ctrl+C is for the goal, which then recalls its runs
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        execute(attempt, first=first)
    except (ImpError, OSError):
        os._exit(1)
