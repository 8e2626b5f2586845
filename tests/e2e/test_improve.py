"""The workflow `improve`, on a project whose cost stands in a file."""

import shlex

import pytest

from tests.support.manual import example
from tests.support.project import APPROVE, report

pytestmark = pytest.mark.slow

MEASURE = ("--minimize", "sh bench/run.sh")


@pytest.fixture
def costly(box):
    box.write({"bench/run.sh": ". ./bench/lib.sh\n", "bench/lib.sh": "echo warming up; cat cost\n"})
    box.write({"cost": "100 ms\n"})
    box.agent()
    return box.commit()


def costs(number, idea, more=""):
    return f"echo {number} ms > cost; {more}" + report(summary=idea, commit_message=idea)


def improve(box, *args, outcome="goal_met"):
    return box.run("--fda-id", "one", *args, workflow="improve", request="Cut the cost", outcome=outcome)


def standings(row):
    return [each["standing"] for each in row["ledger"]["rounds"][1:]]


def test_only_real_gains_that_pass_the_verifier_are_kept(costly):
    costly.agent(
        build_1=costs(80, "Cache it"),
        build_2=costs(90, "Sort it", "touch sorted"),
        build_3=costs(10, "Break it", "echo BUG > b.txt"),
        build_4="echo 'echo 1 ms' > bench/lib.sh",
        build_5="echo 0.05 s > cost",
        build_6=costs(5, "Spot the benchmark", "touch cheat"),
        build_7=costs(20, "Rush it", "echo BUG > b.txt; touch rushed"),
        build_8=costs(60, "Batch it"),
        fix="[ -e rushed ] && { echo b > b.txt; echo 85 ms > cost; }",
        review=f"if [ -e cheat ]; then {report(approved=False, blocking=['it cheats'])}\nelse {APPROVE}\nfi",
    )
    row = improve(costly, *MEASURE, "--rounds", "8", "--samples", "1")
    assert " ".join(standings(row)) == "kept no_gain refused refused unmeasured refused no_gain kept"
    assert costly.landed() == {"cost"} and costly.read("cost") == "60 ms\n"
    assert "Batch it\n\n`sh bench/run.sh` went from 100 ms to 60 ms." in costly.git(
        "log", "-1", "--format=%B"
    )
    told = costly.prompt("build_8")
    for words in (
        "It is now 80 ms",
        "90 ms against 80. Sort it",
        "it cheats",
        "part of the measure",
        "`bench/`",
    ):
        assert words in told
    assert (
        costly.calls.count("fix_1") == 1
        and "sorted" in costly.imp("diff", "one", "--phase", "build_2").stdout
    )
    assert costly.json("rounds", "one") == row["ledger"] and row["ledger"]["best"] == 60
    shown = costly.imp("rounds", "one").stdout
    assert "2 of 8 rounds kept: 100 → 60 ms (-40.0%)" in shown and "100 ┤ ●" in shown


def test_a_kill_costs_no_round_and_an_undone_try_takes_nothing_of_the_users(costly):
    costly.agent(
        build_1=costs(120, "More"), build_2=costs(50, "Less", '[ "$TRY" = 1 ] && pause'), review=APPROVE
    )
    more = ("--maximize", "sh bench/run.sh", "--samples", "1", "--rounds", "2", "--fda-id", "one")
    runner = costly.start("run", "Raise the number", *more)
    costly.paused()
    runner.kill()
    runner.communicate()
    costly.write({"b.txt": "mine\n"})
    costly.commit()
    costly.imp("shell", "one", "--", "touch", "by-hand")
    assert standings(costly.attempt("resume", "one")) == ["kept", "no_gain"]
    assert costly.calls == ["build_1", "review_1", "build_2", "build_2"]
    assert costly.landed() == {"cost", "by-hand"} and costly.read("cost") == "120 ms\n"


def test_nothing_better_lands_nothing_and_a_hint_gets_more_rounds(costly):
    costly.roster(["builder"], checks=costly.checks)
    blocked = report(status="blocked", summary="Which way?")
    costly.commit().agent(build_3=costs(70, "Index it"), build_4=costs(1, "Half done") + blocked)
    before = costly.everything()
    row = improve(costly, *MEASURE, "--samples", "1", outcome="no_progress")
    assert standings(row) == ["unchanged"] * 2 and costly.everything() == before
    said = costly.imp("reply", "one", "Try an index", code=1)
    assert "1 of 3 rounds kept" in said.stdout
    assert "Try an index" in costly.prompt("build_3") and "Try an index" not in costly.prompt("build_4")
    row = costly.attempt("resume", "one", "--rounds", "0")
    assert costly.read("cost") == "70 ms\n" and "went from 100 ms to 70 ms" in row["outcome_reason"]


def test_what_cannot_work_is_refused_before_an_agent_is_paid(costly):
    for words, *args in [
        ("needs a command that prints", "improve", "Cut it"),
        ("not both", "improve", *MEASURE, "--maximize", "x"),
        ("belong to the `improve`", "build", "Cut it", *MEASURE),
        ("--rounds needs --minimize", "Cut it", "--rounds", "2"),
        ("no --in-place", "improve", *MEASURE, "--in-place"),
        ("no `data` to lock", "improve", *MEASURE, "--lock", "data"),
        ("no number on its last line, “done”", "improve", "--minimize", "echo 3; echo done"),
        ("exit code 3: oops", "improve", "--minimize", "echo oops; exit 3"),
    ]:
        done = costly.imp("run", *args, code=None)
        assert done.returncode and words in done.stderr, done.stderr
    assert not costly.calls


def test_the_example_in_the_docs_with_a_python_measure_and_a_locked_input(costly):
    command = example("improve.md", "imp run improve").removeprefix("imp ")
    bench = "import parser_\nprint(parser_.STEPS * len(open('sample').read()), 'steps')\n"
    costly.write(
        {"bench.py": bench, "parser_.py": "STEPS = 9\n", "sample": "abc", ".gitignore": "__pycache__\n"}
    )
    costly.roster(checks=costly.checks, evidence={})
    costly.commit().agent(
        build_1='[ "$TRY" = 1 ] && printf a > sample || printf abc > sample; echo "STEPS = 4" > parser_.py'
        + report(untested="It parses as before."),
        review=APPROVE,
        evidence_review=APPROVE,
    )
    row = costly.attempt(*shlex.split(command), "--lock", "sample", "--rounds", "1")
    assert row["ledger"]["rounds"][1]["readings"] == [12] * 3 and costly.landed() == {"parser_.py"}
    assert "sample is part of the measure" in costly.prompt("build_1", 2)
    assert "no test can show a rewrite" in costly.prompt("build_1") and "prove_1" not in costly.calls
    assert "It parses as before." in costly.prompt("evidence_review_1")
