"""However a run ends, it says so and leaves no process behind."""

import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.project import wait_for

STUBBORN = """setsid sh -c 'trap "" TERM; exec flock "$OUT/alive" sleep 600' &
until [ -e "$OUT/alive" ]; do sleep 0.02; done"""


def is_gone(box):
    return subprocess.run(["flock", "--nonblock", box.out / "alive", "true"]).returncode == 0


@pytest.mark.parametrize(
    "how", ["end", "stop", signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=str
)
def test_no_descendant_outlives_the_run_and_no_stranger_is_touched(box, how):
    box.agent(build=f"{STUBBORN}\necho new > new.txt; pause")
    with subprocess.Popen(["sleep", "600"]) as stranger:
        runner = box.start("run", "build_test", "Add sub", "--fda-id", "one")
        box.paused()
        if how == "end":
            box.go()
        elif how == "stop":
            assert "Stopped one" in box.imp("stop", "one", "--now").stdout
        else:
            runner.send_signal(how)
        runner.communicate()
        wait_for(lambda: is_gone(box), 5)
        survived = stranger.poll() is None
        stranger.kill()

    outcome = {"end": "goal_met", "stop": "stopped_by_request"}.get(how, "aborted")
    codes = {"end": 0, "stop": 1, signal.SIGKILL: -9}
    assert survived and box.json("runs")[0]["outcome"] == outcome
    assert runner.returncode == (codes[how] if how in codes else 128 + how)


def test_a_check_that_leaves_a_server_or_hangs_does_not_stall_the_run(box):
    box.roster(
        checks={
            "test": 'flock "$OUT/alive" sleep 600 & sleep 0.1; ! test -e hang || wait',
            "timeout_minutes": 0.02,
        }
    )
    box.run()
    assert is_gone(box)
    box.agent(build="touch hang", fix="rm hang; touch other")
    box.run()
    assert "timed out" in box.prompt("fix_1") and is_gone(box)


def test_stop_waits_for_the_phase_and_holds_all_runs_until_cleared(box):
    box.agent(build="pause; echo new > new.txt")
    runner = box.start("run", "build_test", "Add sub", "--fda-id", "one")
    box.paused()
    assert box.json("stop", "--reason", "lunch") == {"stopped": True, "reason": "lunch", "running": ["one"]}
    box.go()
    assert "lunch" in runner.communicate()[1] and box.commits == 1
    assert "--clear" in box.imp("resume", "one", code=1).stderr
    box.imp("stop", "--clear")
    box.attempt("resume", "one")
    assert box.calls == ["build"]


@pytest.mark.parametrize("make", ["touch", "mkdir", "ln -s nowhere"])
def test_the_stop_file_fails_closed(box, make):
    box.sh(f"mkdir -p imp/data; {make} imp/data/fia-stop")
    assert "stopped" in box.imp("run", "build_test", "Add sub", code=1).stderr
    box.imp("stop", "--clear")
    box.run()


def test_a_reused_pid_does_not_make_a_dead_run_live(box):
    box.run()
    with closing(sqlite3.connect(box.root / "imp/data/fia.db")) as db, db:
        db.execute("UPDATE sessions SET status = 'running'")
        db.execute("UPDATE processes SET ended_at = NULL, pid = 1")
    assert box.json("runs")[0]["outcome"] == "aborted"
