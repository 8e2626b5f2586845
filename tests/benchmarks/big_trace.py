"""A project whose trace has 10,000 runs of 100 events each."""

import itertools

from runtime.base import clock
from runtime.project import Project
from runtime.trace.writer import apply, open_for_writing, transaction

RUNS, EVENTS_A_RUN = 10_000, 100
_ENGINE = {"coding_agent": "claude_code", "model": "sonnet"}
_PHASES = {"plan": "planner", "build": "builder", "review": "reviewer"}


def project(scratch):
    """Made once, and shared by the benchmarks."""
    made = Project(scratch / "big-trace")
    if not made.is_set_up:
        made.roster.parent.mkdir(parents=True)
        made.roster.write_text("agents: []\n")
        db, ids, began = open_for_writing(made.db), itertools.count(), clock.epoch(clock.stamp()) - RUNS * 600
        with transaction(db):
            for number in range(RUNS):
                run = {
                    "fda_id": f"{number * 2654435761 % 2**32:08x}",
                    "ts": clock.stamp(began + number * 600),
                }
                for phase, kind, name, payload in _events(number):
                    event = {"event_id": f"evt_{next(ids):016x}", "type": kind, "name": name, "tokens": 9000}
                    apply(db, {**run, **event, "phase_id": f"{run['fda_id']}_{phase}", "payload": payload})
        db.close()
    return made


def _events(number):
    request = f"Add feature {number}\n\n{'It must handle the usual cases. ' * 30}"
    events = [("", "run_start", "fda_sdlc", {"request": request, "engineer": "you", "pid": 0})]
    for phase, agent in _PHASES.items():
        call = {"agent": agent, "tool": "read", "args": "{}", "ok": True, "result": "source " * 25}
        events += [
            (phase, "phase_start", phase, {"kind": "agent", "owner": agent, "description": "Do the work"}),
            (phase, "agent_start", agent, _ENGINE),
            *[(phase, "tool_call", "read: src/app.py", call)] * (29 if phase != "plan" else 25),
            (phase, "usage", agent, {"cost": 0.05, "context_tokens": 9000, "context_window": 200_000}),
            (phase, "agent_end", agent, {**_ENGINE, "cost": 0.05}),
            (phase, "phase_end", phase, {"status": "success"}),
        ]
    outcome = "goal_met" if number % 7 else "attempt_cap"
    events.append(("", "run_end", outcome, {"outcome": outcome, "accepted": outcome == "goal_met"}))
    assert len(events) == EVENTS_A_RUN
    return events
