"""How far a run has come, in one row: `✓ plan  ● build  ○ checks  ○ land`."""

import re
from collections.abc import Sequence

from runtime.trace.rows import PAUSES, PhaseRow
from runtime.trace.words import of_stage
from widgets.spans import Row, Span, cut, width_of
from widgets.values import Progress

PHASE_MARKS: dict[str, Span] = {
    "running": ("●", "phase"),
    "success": ("✓", "good"),
    "fail": ("✗", "bad"),
    "aborted": ("■", "warn"),
    "waiting": ("◔", "warn"),
    "stopped": ("■", "quiet"),
    "ahead": ("○", "quiet"),
}
_ALWAYS = ("request", "setup")  # phases that tell nothing, unless they fail
_ROOM_SO_FAR = 24  # cells that the stages to come leave to the others

Step = tuple[str, str]  # a name, and a state


def stage_chips(progress: Progress, width: int) -> Row:
    """A run that has not said its stages shows its phases."""
    if not progress.stages:
        told = [each for each in progress.phases if each["name"] not in _ALWAYS or each["state"] != "success"]
        return chips(told, width)
    so_far, to_come = _steps(progress)
    ahead = _named([(name, "ahead") for name in to_come])
    room = max(width - width_of(ahead), min(width, _ROOM_SO_FAR))
    *first, (last, tone) = *_fitted(so_far, room), *ahead
    return cut([*first, (last.rstrip(), tone)], width)


def chips(phases: list[PhaseRow], width: int) -> Row:
    return _fitted([(phase["name"], phase["state"]) for phase in phases], width)


def _steps(progress: Progress) -> tuple[list[Step], Sequence[str]]:
    """A stage stands as its last phase does. Any other phase, such as a repair, shows until it has passed."""
    run, stages = progress.run, progress.stages
    states: dict[str, str] = {}
    current, aside = "", None
    for phase in progress.phases:
        if states.get(current) in ("waiting", "stopped"):  # the run has gone on, so that is to come again
            del states[current]
            current = next(reversed(states), "")
        names = phase["name"], re.sub(r"(?:_\d+)?(?:\..*)?$", "", phase["name"])  # less its round and branch
        known = (of_stage(name, phase["kind"] == "agent") for name in names)
        if stage := next((name for name in known if name in stages), None):
            states[current := stage], aside = phase["state"], None
        else:
            aside = None if phase["state"] == "success" else (phase["name"], phase["state"])
    has_failed = run["status"] == "fail" and run["outcome"] not in (*PAUSES, "discarded")
    if has_failed and not aside and states.get(current) == "success":
        states[current] = "fail"
    if run["status"] == "success":  # what failed was undone, as a try of `improve` is
        states, aside = {name: "success" if each == "fail" else each for name, each in states.items()}, None
    reached = [name for name in stages if name in states]
    steps = [(name, states[name]) for name in reached]
    if aside:
        steps.insert(reached.index(current) + 1 if current else 0, aside)
    is_over = run["status"] == "success" or run["outcome"] == "discarded"
    return steps, () if is_over else stages[stages.index(reached[-1]) + 1 if reached else 0 :]


def _fitted(steps: list[Step], width: int) -> Row:
    """Where they do not fit, the earliest shrink to their marks."""
    marks, named = [_mark(state) for _, state in steps], _named(steps)
    over, shrunk = width_of(named) - 2 - width, 0
    while over + (2 if shrunk else 0) > 0 and shrunk < len(named) - 1:
        over -= width_of([named[shrunk]]) - 1
        shrunk += 1
    return [*marks[max(over + 2, 0) : shrunk], ("  " if shrunk else "", "plain"), *named[shrunk:]]


def _named(steps: list[Step]) -> list[Span]:
    return [(f"{_mark(state)[0]} {name}  ", _mark(state)[1]) for name, state in steps]


def _mark(state: str) -> Span:
    return PHASE_MARKS.get(state, PHASE_MARKS["fail"])
