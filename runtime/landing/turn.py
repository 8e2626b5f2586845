"""The right to lead a batch, which a run loses if it is suspended while another waits.

It changes hands only under the checkout's lock, where a leader looks at it once more before it lands.
"""

from pathlib import Path

from runtime.base.locks import Lock


class TurnLost(Exception):
    """This run was suspended, and the others have gone on without it."""


class Turn(Lock):
    def __init__(self, home: Path) -> None:
        super().__init__(home / "landing.lock")
        self._checkout = Lock(home / "checkout.lock")

    def take_from_suspended(self) -> None:
        """Leave the turn free for the next. A leader that has begun to change the checkout keeps it."""
        if self.suspended_holder() and self._checkout.take():
            try:
                self._path.unlink(missing_ok=True)  # its lock is then on a file that nobody opens
            finally:
                self._checkout.release()

    def check(self) -> None:
        if not self.is_held_here():
            raise TurnLost
