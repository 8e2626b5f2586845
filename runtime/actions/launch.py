"""Starting attempts from a process that lives on, such as the cockpit."""

import threading

from runtime.run.attempt import Attempt
from runtime.workflows.launch.detach import detach


def launch(attempt: Attempt) -> str:
    """Detach it and return the run's id. Somebody must wait for a child, or it stays a zombie."""
    threading.Thread(target=detach(attempt).wait, daemon=True).start()
    return attempt.spec.id
