"""`imp run --race`: who wins, and that nothing is left behind."""

import signal

import pytest

from runtime.project import Project
from runtime.trace.attention import live_and_in_need
from runtime.trace.insights import played
from runtime.trace.reader import read
from tests.support.project import Python, put, report, wait_for
from tests.support.race import by_entrant, models


def work(body, *tests, name="dist"):
    cases = "".join(f"\n\ndef test_{title}():\n    assert calc.{claim}\n" for title, claim in tests)
    code = f"{Python.base}\n\ndef {name}(a, b):\n    {body}\n"
    return put({Python.code: code, Python.tests: Python.files()[Python.tests] + cases})


def branches(box):
    return box.git("branch", "--format=%(refname:short)", "--list", "imp/*").split()


def in_need(box):
    return [run["fda_id"] for run in read(Project(box.root).db, live_and_in_need())[1]]


def outcomes(box):
    return {row["fda_id"]: row["outcome"] for row in box.json("runs")}


@pytest.mark.slow
def test_cross_tests_are_fair_and_the_best_lands(pycalc):
    box, down, up = pycalc, ("down", "dist(3, 1) == 2"), ("up", "dist(1, 3) == 2")
    picky = "if a == b:\n        return None\n    return abs(a - b)"
    box.agent(
        build=by_entrant(
            work("return a - b", down),  # small, but wrong
            work("return abs(a - b)", name="gap"),  # no test reaches it
            work(picky, up, ("same", "dist(1, 1) is None")),
            work("gap = a - b\n    return abs(gap)", down),
        )
    )
    row = box.run(*models(4), "--fda-id", "r")
    ranking = {each["fda_id"]: each for each in row["ranking"]}
    assert (row["fda_id"], row["commit_sha"]) == ("r-4", box.git("rev-parse", "HEAD"))
    up, same = (f"tests/test_calc.py::test_{name} of r-3" for name in ("up", "same"))
    assert [(name, each["passed"], each["failed"], each["disputed"]) for name, each in ranking.items()] == [
        ("r-4", 2, [], [same]),
        ("r-3", 2, [], []),
        ("r-1", 1, [up], [same]),
        ("r-2", 0, [], []),
    ]
    assert "that one's change is larger" in ranking["r-4"]["why"]
    assert "passes nobody's" in ranking["r-2"]["why"] and up in ranking["r-1"]["why"]
    assert (branches(box), in_need(box), box.git("status", "--porcelain")) == ([], [], "")
    judged = read(Project(box.root).db, played(10))
    assert {each.id: each.is_accepted for each in judged} == dict.fromkeys(ranking, True)
    assert "return None" in box.imp("diff", "r-3").stdout


@pytest.mark.slow
def test_evidence_comes_before_size(pycalc):
    pycalc.roster(["builder"], evidence={})
    untested = work("return abs(a - b)") + report(untested="It is obvious")
    tested = work("gap = a - b\n    return abs(gap)", ("up", "dist(1, 3) == 2"))
    pycalc.commit().agent(build=by_entrant(untested, tested))
    said = pycalc.imp("run", "Add dist", *models(2), "--fda-id", "r").stdout
    assert "Behind r-2: its tests do not prove its change" in said and "r-2 (m2) has landed" in said
    assert said.endswith("All of it is proven.\n")


@pytest.mark.slow
def test_the_user_picks_and_what_they_have_worked_on_is_kept(box):
    box.agent(build=by_entrant("seq 2 > new.txt", "seq 1 > new.txt", "seq 3 > new.txt", "seq 4 > new.txt"))
    said = box.imp("run", "Add a file", *models(4), "--no-land", "--fda-id", "r", code=1).stdout
    assert "m2 ranks first" in said and "Behind r-2: its change is larger" in said
    assert (len(branches(box)), in_need(box), box.commits) == (4, ["r"], 1)
    assert "r is a race" in box.imp("shell", "r", "--", "true", code=1).stderr
    box.imp("shell", "r-3", "--", "sh", "-c", "echo mine >> new.txt")
    box.sh("git switch -q imp/r-4; git commit -q --allow-empty -m Mine; git switch -q main")
    said = box.imp("land", "r-1").stdout
    assert "Set aside: r-2." in said and "r-3 is kept" in said and "r-4 is kept" in said
    assert (box.read("new.txt"), branches(box)) == ("1\n2\n", ["imp/r-3", "imp/r-4"])
    assert sorted(in_need(box)) == ["r-3", "r-4"]
    assert (box.json("race", "r-2")["fda_id"], outcomes(box)["r"]) == ("r-1", "goal_met")


@pytest.mark.slow
def test_all_lose_and_an_answer_brings_one_back(box):
    asks = 'grep -q Blue "$PROMPT" && echo blue > new.txt ||' + report(status="blocked", summary="Colour?")
    box.roster(checks=box.checks, stop={"attempt_cap": 1})
    box.commit().agent(build=by_entrant("echo BUG > new.txt", asks, "exit 3"))
    row = box.run(*models(3), "--fda-id", "r", outcome="failed")
    assert (row["fda_id"], [each["rank"] for each in row["ranking"]]) == ("r", [None] * 3)
    assert "r-2 has a question" in row["outcome_reason"] and sorted(in_need(box)) == ["r", "r-2"]
    box.imp("reply", "r-2", "Blue", code=1)
    assert box.attempt("resume", "r")["fda_id"] == "r-2"
    assert (box.read("new.txt"), branches(box), in_need(box)) == ("blue\n", [], [])


@pytest.mark.slow
def test_ctrl_c_and_stop_end_all_and_a_killed_race_goes_on(box):
    def begin(*args):
        (box.out / "paused").unlink(missing_ok=True)
        process = box.start(*args)
        box.paused()
        wait_for(lambda: outcomes(box).get("r-1") == "not_landed")
        return process

    box.agent(build=by_entrant("seq 2 > new.txt", "pause; seq 1 > new.txt"))
    with begin("run", "Add a file", *models(2), "--fda-id", "r") as process:
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert outcomes(box) == {"r": "aborted", "r-1": "not_landed", "r-2": "stopped_by_request"}
    with begin("resume", "r", "--detach") as process:
        assert process.communicate()[0] == "r\n"
    box.imp("stop", "r", "--now")
    assert outcomes(box) == {"r": "stopped_by_request", "r-1": "not_landed", "r-2": "stopped_by_request"}
    with begin("resume", "r") as process:
        process.kill()
    box.go()
    box.git("switch", "-qc", "other")
    assert "has left main" in box.attempt("resume", "r", outcome="not_landed")["outcome_reason"]
    box.imp("land", "r")
    assert (box.read("new.txt"), branches(box), in_need(box)) == ("1\n", [], [])


@pytest.mark.slow
def test_an_early_landing_ends_the_race_and_a_steer_or_a_discard_reaches_all(box):
    box.agent(build=by_entrant("date +%N > new.txt", "pause; echo two > two.txt"))
    box.imp("run", "Add a file", *models(2), "--fda-id", "r", "--detach")
    box.paused()
    wait_for(lambda: outcomes(box)["r-1"])
    box.imp("land", "r-1")
    wait_for(lambda: outcomes(box) == {"r": "goal_met", "r-1": "goal_met", "r-2": "discarded"})
    with box.start("run", "Add another", *models(2), "--no-land", "--fda-id", "s"):
        wait_for(lambda: outcomes(box).get("s-1") and "s-2" in outcomes(box))
        box.imp("reply", "s", "Keep it short")
        box.go()
    assert "steer_1" in [phase["name"] for phase in box.json("phases", "s-1")]
    box.imp("discard", "s")
    assert (branches(box), in_need(box), box.commits) == ([], [], 2)


def test_a_race_that_cannot_be_run_spends_nothing(box):
    for args, cause in (
        (["build_test", *models(1)], "2 to 6 models"),
        (["build_test", *models(2), "--in-place"], "--in-place"),
        (["scout", *models(2)], "no builder"),
        (["build_test", *models(1), "--race", "one two three"], "should be a model"),
    ):
        assert cause in box.imp("run", *args, "Add a file", code=2).stderr
    assert box.calls == box.json("runs") == []
