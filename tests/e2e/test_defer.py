import pytest

from runtime.plan.values import INBOX
from tests.support.project import IMP, Sandbox
from tests.support.tasks import files, path, statuses

PROBES = "imp/data/holdout"


@pytest.fixture
def plan(tmp_path, home):
    box = Sandbox(tmp_path, home)
    box.roster(["builder"], checks={"test": "test ! -e broken"})
    box.write(files({1: {}, 2: {"after": [1]}, 3: {"after": [2]}, 4: {"status": "done"}, 11: {}}))
    box.write({f"{PROBES}/{name}": "exit(1)\n" for name in ("01-a.py", "_01_helper.py", "11-b.py")})
    return box.commit()


def probes(box):
    return sorted(each.name for each in (box.root / PROBES).glob("*.py"))


def test_a_task_is_put_off_and_comes_back_with_exactly_its_probes(plan):
    assert "No task is deferred" in plan.imp("defer").stdout
    assert "It holds up 02, 03" in plan.imp("defer", "1").stdout
    again = plan.json("defer", "01", "--reason", "no key: ask on Monday")
    assert plan.json("defer") == [again]
    assert (again["status"], again["reason"], again["probes"]) == (
        "deferred",
        "no key: ask on Monday",
        ["01-a.py"],
    )
    assert probes(plan) == ["11-b.py", "_01-a.py", "_01_helper.py"] and plan.read(INBOX).count("[ ]") == 1
    assert "imp defer resume 1" in plan.imp("task", "1", code=1).stderr
    assert plan.json("defer", "resume", "1")["probes"] == ["01-a.py"]
    assert "[ ]" not in plan.read(INBOX) and not plan.git("status", "--short", PROBES, path(1))

    plan.imp("defer", "1")
    plan.write(files({1: {}}))  # pending again, by hand
    plan.imp("defer", "resume", "1")
    assert not plan.git("status", "--short", PROBES)


def test_what_impactus_deferred_comes_back(plan):
    plan.write(files({11: {"status": "deferred"}}))
    plan.sh(f"mv {PROBES}/11-b.py {PROBES}/_11-b.py")
    plan.imp("defer", "resume", "11")
    assert "11-b.py" in probes(plan) and statuses(plan)[11] == "pending"


def test_refusals_change_nothing(plan):
    plan.write({f"{PROBES}/_11-b.py": "mine"})
    before = plan.everything(), probes(plan)
    for words, code, said in [
        (["4"], 1, "is done"),
        (["9"], 1, "no task 09"),
        (["11"], 1, "has both 11-b.py and _11-b.py"),
        (["resume", "1"], 1, "is not deferred"),
        (["resume"], 2, "Give one task"),
    ]:
        assert said in plan.imp("defer", *words, code=code).stderr
    plan.agent(build=f'{IMP} defer 2 2> "$OUT/said"; pause; exit 1')
    with plan.start("task", "1") as run:
        plan.paused()
        refused = plan.imp("defer", "1", code=None).stderr
        plan.go()
        run.communicate()
    assert "is working on task 01" in refused and "no run may do it" in (plan.out / "said").read_text()
    assert (plan.everything(), probes(plan)) == before
