import signal
import subprocess
import sys
import time

from runtime.base.processes.liveness import is_suspended
from tests.support.project import wait_for

SPENDS = """
import os, pathlib, signal, time
from runtime.agents.limits import Limits
from runtime.config.roster.models import Stop
from runtime.project import Project

began = time.monotonic()
limits = Limits(Project(pathlib.Path.cwd()), "run", Stop(budget_minutes=1), None)
os.kill(os.getpid(), signal.SIGSTOP)
print(60 - limits.seconds_left(), time.monotonic() - began)
"""


def test_the_time_in_which_a_run_is_suspended_is_not_taken_from_its_budget(tmp_path):
    with subprocess.Popen([sys.executable, "-c", SPENDS], cwd=tmp_path, stdout=subprocess.PIPE) as run:
        wait_for(lambda: is_suspended(run.pid))
        time.sleep(1.5)
        run.send_signal(signal.SIGCONT)
        spent, passed = map(float, run.stdout.read().split())
    assert 0 < spent < passed - 0.4  # a pause costs a second at most
