"""What earlier releases stored opens and goes on. Each is taken from git's history, and really run."""

import json
import subprocess
import sys

import pytest

from runtime.project import Project
from runtime.trace.writer import open_for_writing
from tests.support import tasks
from tests.support.project import APPROVE, report, wait_for
from tests.support.tasks import by_task, landed_tasks
from tests.support.tools import REPO

RELEASES = {"7d2def3": 1, "72688911": 2, "056ee342": 2, "cb8433f": 2}  # with the version of their run.json


@pytest.fixture
def commit():
    return next(iter(RELEASES))


@pytest.fixture
def release(tmp_path_factory, commit):
    folder = tmp_path_factory.mktemp("release")
    packages = ("imp_tui", "runtime", "screens", "widgets")
    archive = subprocess.run(["git", "archive", commit, *packages], cwd=REPO, capture_output=True, check=True)
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return folder


@pytest.fixture
def old(box, release):
    def start(*args):
        main = f"import sys; sys.path.insert(0, {str(release)!r}); from imp_tui.cli import main; main()"
        argv = [sys.executable, "-P", "-c", main, *args]
        return subprocess.Popen(argv, cwd=box.root, env=box.env, stdout=subprocess.DEVNULL)

    return start


def version(box, run_id):
    return json.loads(box.read(f"imp/data/sessions/{run_id}/run.json"))["version"]


@pytest.mark.parametrize("commit", RELEASES)
def test_a_landed_a_waiting_and_a_blocked_run(box, old, commit):
    old("run", "build_test", "Add", "--fda-id", "landed").wait()
    box.agent(build="echo more > more.txt", review=APPROVE)
    old("run", "sdlc", "More", "--fda-id", "waiting", "--no-land").wait()
    old("run", "sdlc", "More", "--fda-id", "reviewed", "--no-land").wait()
    box.agent(build="echo half > half.txt" + report(status="blocked", summary="Which way?"))
    old("run", "plan_build_test", "Half", "--fda-id", "blocked").wait()
    outcomes = {row["fda_id"]: (row["outcome"], version(box, row["fda_id"])) for row in box.json("runs")}
    assert outcomes == {
        "landed": ("goal_met", RELEASES[commit]),
        "waiting": ("not_landed", RELEASES[commit]),
        "reviewed": ("not_landed", RELEASES[commit]),
        "blocked": ("blocked", RELEASES[commit]),
    }
    assert (
        "+new" in box.imp("diff", "landed").stdout
        and "new.txt" in box.imp("rewind", "--run", "landed").stdout
    )

    reports = [("models",), ("cost",), ("evolve", "--since", "1d")]
    before = [box.json(*each) for each in reports]
    open_for_writing(Project(box.root).db).close()  # as the first run does
    after = [box.json(*each) for each in reports]
    assert before[0][0]["runs"] == 4 and before[:2] == after[:2] and before[2]["rates"] == after[2]["rates"]

    paid = len(box.calls)
    box.attempt("resume", "reviewed", outcome="not_landed")
    box.attempt("land", "waiting")
    assert box.landed() == {"more.txt"} and len(box.calls) == paid
    assert any(event["name"] == "quality:test" for event in box.events("tool_call")[-1:])

    box.agent(build="echo whole > whole.txt")
    box.attempt("resume", "blocked", "--answer", "That way")
    assert box.landed() == {"half.txt", "whole.txt"} and box.calls[paid:] == ["build"]


def test_a_killed_runs_files_are_found_in_their_old_place(box, old):
    box.agent(build="echo half > half.txt; pause")
    runner = old("run", "build_test", "Half", "--fda-id", "killed")
    box.paused()
    runner.kill()
    runner.wait()
    box.agent(build="echo whole > whole.txt")
    box.attempt("resume", "killed")
    assert box.landed() == {"half.txt", "whole.txt"}
    assert not list(box.home.glob(".local/state/imp/*/workspaces/*/tree"))


def test_a_stopped_goal(box, old):
    box.write(tasks.files({1: {}, 2: {"after": [1]}, 3: {"after": [2]}}))
    box.commit().agent(build=by_task(t2="echo done > t2.txt; pause"))
    goal = old("goal", "--light")
    box.paused()
    old("goal", "--stop").wait()
    wait_for(lambda: goal.poll() is not None)
    assert [item["key"] for item in box.json("goal", "--status", code=None)["done"]] == ["01"]
    box.go()
    assert box.json("goal", "--light")["ok"] and landed_tasks(box) == [1, 2, 3]
    assert box.calls.count("plan") == 3


def test_a_project_that_was_moved_before_the_upgrade(box, old):
    box.agent(build="echo half > half.txt" + report(status="blocked", summary="Which way?"))
    old("run", "build_test", "Half", "--fda-id", "blocked").wait()
    box.top = box.root = box.top.rename(box.top.with_name("renamed"))
    box.agent(build="echo whole > whole.txt")
    box.attempt("resume", "blocked", "--answer", "That way")
    assert box.landed() == {"half.txt", "whole.txt"}
