"""The tests that a branch gains while a run is at work are old tests too."""

import pytest

from runtime.base.locks import Lock
from runtime.git.home import home_of
from runtime.project import Project
from tests.e2e.test_queue import waiting
from tests.support import tasks
from tests.support.cluster import cluster
from tests.support.project import APPROVE, Python, put, wait_for

pytestmark = pytest.mark.slow

CODE = Python.base + Python.sub
NEEDS_LOADING = CODE.replace("a - b", "READY[0] * a - b") + "\n\nREADY = []\n"
LOADS = {
    "calc.py": NEEDS_LOADING,
    "tests/test_a.py": "import calc\n\n\ndef test_load():\n    calc.READY.append(1)\n",
}
NEW_RULE = {
    "calc.py": CODE.replace("return -a", "return -2 * a"),
    Python.tests: Python.files()[Python.tests].replace("== -2", "== -4"),
}
THEIRS = {"tests/test_sub.py": Python.head + Python.test_sub}
SLOW = {"tests/test_slow.py": "import time\n\n\ndef test_slow():\n    time.sleep(2)\n"}


def lands_after_the_users_test(box, *command, theirs=THEIRS):
    lock = Lock(home_of(Project(box.root)) / "landing.lock")
    assert lock.take()
    runner = box.start(*command or ("run", "build_test", "Change it"))
    wait_for(lambda: waiting(box))
    box.write(theirs)
    box.commit()
    lock.release()
    return " ".join(runner.communicate()[0].split())


@pytest.mark.parametrize("more", [{}, SLOW], ids=["after the suite", "beside it"])
def test_a_new_test_cannot_hide_that_the_run_breaks_one_that_came_meanwhile(empty, more):
    empty.write({**Python.files(), "calc.py": CODE, **more})
    empty.roster(["builder"])
    empty.commit().agent(build=put(LOADS))
    said = lands_after_the_users_test(empty)
    assert "pass only with the run's changes to the tests: tests/test_sub.py::test_sub" in said
    assert empty.read("calc.py") == CODE


def test_nor_that_it_makes_such_a_test_skip(empty):
    skips = "\n\ndef test_ready():\n    if getattr(calc, 'READY', 1) == []:\n        pytest.skip()\n"
    empty.write({**Python.files(), "calc.py": CODE})
    empty.roster(["builder"])
    empty.commit().agent(build=put(LOADS))
    said = lands_after_the_users_test(empty, theirs={"tests/test_b.py": f"import calc, pytest\n{skips}"})
    assert "tests: tests/test_b.py::test_ready" in said and empty.read("calc.py") == CODE


@pytest.mark.parametrize("hides", [False, True])
def test_the_tests_behind_a_step_that_needs_the_new_tests_run_by_themselves(empty, hides):
    covers = "{ ! grep -q READY calc.py || [ -e tests/test_a.py ]; }"  # as a threshold of coverage does
    empty.write({**Python.files(), "calc.py": CODE, "more/test_more.py": Python.head + Python.test_add})
    loads = "python -m pytest $(ls tests/test_a.py 2>/dev/null) more"
    empty.roster(["builder"], checks={"test": f"python -m pytest tests && {covers} && {loads}"})
    empty.commit().agent(build=put(LOADS if hides else LOADS | {"calc.py": f"{CODE}\n\nREADY = []\n"}))
    said = lands_after_the_users_test(empty, theirs={"more/test_sub.py": THEIRS["tests/test_sub.py"]})
    assert said.endswith("to the tests: more/test_sub.py::test_sub") if hides else "landed as" in said


def test_an_old_test_that_the_reviewer_let_it_break_does_not_hold_the_run_up(empty):
    empty.write({**Python.files(), "calc.py": CODE})
    empty.roster(["builder", "reviewer"])
    empty.commit().agent(build=put(NEW_RULE), test_review=APPROVE)
    assert "landed as" in lands_after_the_users_test(empty)
    assert empty.calls == ["build", "test_review_1"]


def test_nor_does_a_file_of_tests_that_it_was_let_keep_from_loading(empty):
    test = "from units import %s\n\n\ndef test_it():\n    assert %s\n"
    old, new = ({"units.py": f"{name} = 1\n", "tests/test_units.py": test % (name, name)} for name in "AB")
    empty.write({**Python.files(), "calc.py": CODE, **old})
    empty.roster(["builder", "reviewer"])
    empty.commit().agent(build=put(new), test_review=APPROVE)
    assert "landed as" in lands_after_the_users_test(empty)


def test_nor_if_that_reviewer_was_on_a_worker(empty):
    secret = {"deploy.pem": "KEY\n"}  # it stays at home, so the worker's trees have other ids
    empty.write({**Python.files(), "calc.py": CODE, **secret, **tasks.files({1: {}})})
    empty.roster(["builder", "reviewer"])
    build = tasks.by_task(f"{put(NEW_RULE)}\necho $WORKER > t1.txt")
    empty.commit().agent(build=build, test_review=APPROVE, review=APPROVE)
    with cluster(empty) as machines:
        machines.join("ada")
        assert "1 done" in lands_after_the_users_test(empty, "goal", "--cluster")
    assert empty.read("t1.txt") == "ada\n" and empty.calls.count("test_review_1") == 1
    assert not [call for call in empty.calls if call.startswith(("fix", "continue"))]
    (log,) = (empty.root / "imp/data/sessions").glob("[!_]*/events.jsonl")
    assert log.read_text().count("takes the run") == 1
