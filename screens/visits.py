"""Leaving the cockpit for a run's files, and coming back."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from textual.app import App, SuspendNotSupported

from runtime.actions import visit
from runtime.base.errors import ImpError
from runtime.project import Project

_WAYS = {
    "shell": (visit.shell, "A shell on the files of the run {}. `exit` goes back to imp.", ""),
    "editor": (visit.edit, "Opening the files of the run {}…", " --editor"),
    "take_over": (visit.take_over, "Taking over the run {}. Quit the agent to hand it back.", " --agent"),
}


def leave_for(app: App[Any], way: str, project: Project, run_id: str) -> str:
    """Returns what there is to tell, or raises."""
    action, greeting, option = _WAYS[way]
    try:
        with app.suspend(), ThreadPoolExecutor(1) as pool:  # the action has an event loop of its own
            print(greeting.format(run_id), flush=True)
            with visit.outliving():
                done = pool.submit(action, project, run_id)
                done.exception()  # one that left this block would keep the cockpit from resuming
    except SuspendNotSupported:
        raise ImpError(
            f"That needs a terminal of its own. Run `imp shell {run_id}{option}` in one."
        ) from None
    code, said = done.result()
    if code and way != "shell":  # a shell only hands on the code of the last command
        again = f"`imp shell {run_id}{option}` shows what it prints."
        raise ImpError(f"The program ended with code {code}. {again} {said}".rstrip())
    return said
