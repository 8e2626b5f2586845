"""Starting attempts from a process that lives on, such as the cockpit."""

from runtime.base.processes import detached
from runtime.run.attempt import Attempt
from runtime.workflows.launch.detach import detach


def launch(attempt: Attempt) -> str:
    """Detach it and return the run's id."""
    detached.reap(detach(attempt))
    return attempt.spec.id
