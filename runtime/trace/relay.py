"""Writing the events that a run has had on another machine into its trace here."""

from runtime.trace.recorder import Recorder
from runtime.trace.writer import Record

_HOMES_OWN = ("run_start", "run_end", "landed", "parked", "pull_request", "discarded")
_ENDS = {
    "phase_start": "phase_end",
    "agent_start": "agent_exit",
    "wait_start": "wait_end",
    "awaiting": "received",
}


class Relay:
    def __init__(self, log: Recorder) -> None:
        self._log = log
        self._phases: dict[str, str] = {}  # the id here for each id there
        self._open: dict[tuple[str, str], Record] = {}  # by the type of event that would end it, and its name

    def take(self, record: Record) -> None:
        kind, name, payload = record["type"], record["name"], record["payload"]
        if kind in _HOMES_OWN or record["phase_id"] == f"{self._log.id}_01_request":
            return
        if kind == "phase_start":
            self._phases[record["phase_id"]] = self._log.enter(name, payload["kind"])
        if kind == "agent_start":  # here, that number is some other process's
            payload |= {"pid": None, "pid_started": None}
        self._open.pop((kind, name), None)
        if kind in _ENDS:
            self._open[_ENDS[kind], name] = record
        self._log.repeat(record, self._phases.get(record["phase_id"], ""))

    def close(self, why: str) -> None:
        """End what the other machine has left open."""
        payloads = {
            "phase_end": {"status": "fail", "error": why, "tree": None, "quiet": True},
            "received": {"note": why},
        }
        for (kind, _), record in reversed([*self._open.items()]):
            self.take(record | {"type": kind, "payload": payloads.get(kind, {})})
