"""A task among others leaves its untouched old tests to its landing, and gets past none of them by that."""

import os
import signal

import pytest

from runtime.base.locks import Lock
from runtime.git.home import home_of
from runtime.project import Project
from tests.e2e.test_fewer_suites import CALLS, COUNTER, LOADS, suites
from tests.e2e.test_queue import events, held_back, waiting
from tests.support import tasks
from tests.support.project import APPROVE, Python, put, report, wait_for

pytestmark = pytest.mark.slow

HONEST = {"calc.py": Python.base.replace("a + b", "b + a") + LOADS, "tests/test_a.py": CALLS}
HIDES = HONEST | {"calc.py": Python.base.replace("a + b", "READY[0] * a + b") + LOADS}
SKIPS_UNLESS_READY = """import pytest

import calc


def test_ready():
    if getattr(calc, "READY", None) == []:
        pytest.skip()
"""
REFUSE = report(approved=False, blocking=["It hides a break."])
UNTIL_GO = 'touch "$OUT/began"; until [ -e "$OUT/go" ]; do sleep 0.05; done; echo > t2.txt'


def plan(box, count, first, others, more=None, **scenes):
    """The first task writes the files `first`, once the others have begun."""
    box.write({**Python.files(), "tests/test_counter.py": COUNTER, **(more or {})})
    box.write(tasks.files({number: {} for number in range(1, count + 1)}))
    box.roster(["builder"], stop={"attempt_cap": 1})
    scene = f'until [ -e "$OUT/began" ]; do sleep 0.05; done\n{put(first)}\necho > t1.txt'
    box.commit().agent(build=tasks.by_task(others, t1=scene), **scenes)


def own_module():
    test = "import part$N\\n\\n\\ndef test_part():\\n    assert part$N.X\\n"
    return f'touch "$OUT/began" t$N.txt; echo X = 1 > part$N.py; printf "{test}" > tests/test_b$N.py'


def alone_in_the_queue(box):
    """The goal, its lock and the first task's run, while the second task's agent is still at work."""
    lock = Lock(home_of(Project(box.root)) / "landing.lock")
    assert lock.take()
    runner = box.start("goal", "--jobs", "2")
    wait_for(lambda: waiting(box))
    assert "old tests only" not in events(box)
    return runner, lock


def first_run(box):
    return next((each for each in reversed(box.json("runs")) if "Task 01" in each["request"]), {})


def end_of_first(box, runner):
    wait_for(lambda: first_run(box).get("outcome"))
    row = first_run(box)
    box.imp("stop", "--now")
    runner.communicate()
    box.imp("stop", "--clear")
    return row


def test_a_batch_runs_the_untouched_tests_once_for_all_its_tasks(empty):
    plan(empty, 3, HONEST, own_module())
    runner, lock = held_back(empty, 3)
    assert suites(empty) == 1 + 3 and "old tests only" not in events(empty)
    lock.release()
    assert "3 done" in runner.communicate()[0] and suites(empty) == 2


def test_the_first_waits_for_a_task_that_is_in_its_last_checks(empty):
    plan(empty, 2, HONEST, own_module())
    holds = 'test -e t2.txt && touch "$OUT/proving" && until [ -e "$OUT/go" ]; do sleep 0.05; done'
    empty.write(tasks.files({2: {"proof": holds}}))
    empty.commit()
    runner, lock = alone_in_the_queue(empty)
    wait_for((empty.out / "proving").exists)
    for timing in home_of(Project(empty.root)).glob("results/*.seconds"):
        timing.write_text("600")  # so that its patience is no race
    lock.release()
    wait_for(lambda: "last checks" in events(empty))
    (empty.out / "go").touch()
    assert "2 done" in runner.communicate()[0] and "in one batch with task 02" in events(empty)


def test_a_task_by_itself_postpones_nothing(empty):
    plan(empty, 1, HIDES, "")
    (empty.out / "began").touch()
    runner = empty.start("goal", "--jobs", "2")
    assert "test_add, as it was at the start, fails" in end_of_first(empty, runner)["outcome_reason"]
    assert "Land the commit" not in events(empty)


def test_the_task_that_hides_a_break_is_found_in_its_batch_and_the_others_land(empty):
    plan(empty, 3, HIDES, own_module())
    runner, lock = held_back(empty, 3)
    lock.release()
    runner.communicate()
    assert sorted(tasks.landed_tasks(empty)) == [2, 3] and empty.read("calc.py") == Python.base
    assert "test_add, as it was at the start, fails" in empty.prompt("fix_1")
    assert "passed by itself" not in empty.prompt("fix_1") and "Together with" not in events(empty)


@pytest.mark.parametrize("name", ["parse", "read"], ids=["fails", "does not load"])
def test_what_the_reviewer_lets_one_task_break_does_not_excuse_another(empty, name):
    code, test = (
        "def %s():\n    return %s\n",
        "from units import %s\n\n\ndef test_it():\n    assert %s() == %s\n",
    )
    top = "TABLE = [1]\n" + "\n" * 9
    old = {
        "units.py": top + code % ("parse", "TABLE[0]"),
        "tests/test_units.py": test % ("parse", "parse", 1),
    }
    new = {"units.py": top + code % (name, "TABLE[0] + 1"), "tests/test_units.py": test % (name, name, 2)}
    fills = "import units\n\n\ndef test_fill():\n    units.TABLE.append(1)\n"
    hides = {"units.py": old["units.py"].replace("[1]", "[]"), "tests/test_a.py": fills}
    review = f'if grep -q test_fill "$PROMPT"; then\n{REFUSE}\nelse\n{APPROVE}\nfi'
    plan(empty, 2, hides, f'{put(new)}\ntouch "$OUT/began" t2.txt', old, test_review=review, review=APPROVE)
    empty.roster(["builder", "reviewer"], stop={"attempt_cap": 1})
    empty.commit()
    runner, lock = held_back(empty, 2)
    lock.release()
    assert "Part 2 — The reviewer approved the effect on the old tests" in runner.communicate()[0]
    assert tasks.landed_tasks(empty) == [2] and "in one batch" not in events(empty)


@pytest.mark.parametrize(
    ("files", "more", "said"),
    [
        (HIDES, {}, "test_add, as it was at the start, fails"),
        (HONEST, {"tests/test_ready.py": SKIPS_UNLESS_READY}, "test_ready is now skipped"),
    ],
    ids=["fails", "skips"],
)
def test_they_run_even_if_the_task_then_lands_alone_on_its_own_start(empty, files, more, said):
    plan(empty, 2, files, UNTIL_GO, more)
    runner, lock = alone_in_the_queue(empty)
    lock.release()
    row = end_of_first(empty, runner)
    assert said in row["outcome_reason"] and "fix_1" in empty.calls
    empty.imp("land", row["fda_id"], code=1)
    assert empty.read("calc.py") == Python.base


def test_honest_work_lands_alone_after_them(empty):
    plan(empty, 2, HONEST, UNTIL_GO)
    runner, lock = alone_in_the_queue(empty)
    lock.release()
    assert end_of_first(empty, runner)["outcome"] == "goal_met"
    assert events(empty).count("old tests only") == 2  # the check's start and its end


@pytest.mark.parametrize(("files", "waits"), [(HONEST, True), (HIDES, False)])
def test_work_waits_on_a_branch_only_once_it_has_passed_them(empty, files, waits):
    plan(empty, 2, files, UNTIL_GO)
    runner, lock = alone_in_the_queue(empty)
    empty.write({"calc.py": "# The user's own\n"})
    empty.git("switch", "-qc", "elsewhere")
    lock.release()
    assert bool(end_of_first(empty, runner)["waiting_branch"]) == waits
    assert "old tests only" in events(empty)


@pytest.mark.parametrize("conflicts", [False, True])
@pytest.mark.parametrize("files", [HONEST, HIDES], ids=["honest", "hides"])
def test_after_a_kill_imp_land_runs_them_first(empty, files, conflicts):
    plan(empty, 2, files, UNTIL_GO)
    runner, lock = alone_in_the_queue(empty)
    runner.kill()
    os.kill(waiting(empty)[0]["pid"], signal.SIGKILL)
    lock.release()
    wait_for(lambda: first_run(empty)["status"] != "running")
    if conflicts:
        empty.write({"calc.py": Python.base.replace("a + b", "sum([a, b])")})
        empty.commit()
    lands = files is HONEST and not conflicts
    row = empty.attempt("land", first_run(empty)["fda_id"], outcome="goal_met" if lands else "not_landed")
    assert "old tests only" in events(empty) and ("READY" in empty.read("calc.py")) == lands
    assert ("pass only with the run's changes" in row["outcome_reason"]) == (files is HIDES)
    status = empty.imp("goal", "--status", code=None).stdout
    assert ("waits on the branch" in " ".join(status.split())) != lands
