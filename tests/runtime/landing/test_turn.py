"""Who may lead a batch."""

import signal
import subprocess

import pytest

from runtime.base.locks import Lock
from runtime.base.processes.liveness import is_suspended
from runtime.landing.turn import Turn, TurnLost
from tests.support.project import wait_for


def test_a_suspended_leader_loses_its_turn_unless_it_is_changing_the_checkout(tmp_path):
    leader, other, checkout = Turn(tmp_path), Turn(tmp_path), Lock(tmp_path / "checkout.lock")
    child = subprocess.Popen(["sleep", "200"])
    try:
        assert leader.take()
        (tmp_path / "landing.lock").write_text(str(child.pid))  # it stands for the leader's process
        other.take_from_suspended()
        assert not other.take()
        child.send_signal(signal.SIGSTOP)
        wait_for(lambda: is_suspended(child.pid))
        assert checkout.take()
        other.take_from_suspended()
        assert not other.take()
        leader.check()
        checkout.release()
        other.take_from_suspended()
        with pytest.raises(TurnLost):
            leader.check()
        assert other.take()
    finally:
        child.kill()
        child.wait()
        for lock in (leader, other, checkout):
            lock.release()
