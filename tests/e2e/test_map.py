import pytest

from tests.support import tasks
from tests.support.project import put
from tests.support.tasks import statuses

GOOD = tasks.write({1: {}, 2: {"after": [1]}})


@pytest.fixture
def prd(box):
    box.write({"ai-docs/PRD.md": "# Tally\n\nAdd up expenses.\n"})
    return box.commit()


def test_a_plan_waits_for_approval_and_lands_with_its_index(prd):
    prd.agent(map=GOOD)
    done = prd.imp("map", code=1)
    assert "needs your approval" in done.stderr and "test -e t2.txt" in done.stdout
    assert "Add up expenses" in prd.prompt("map") and statuses(prd) == {}
    prd.attempt("land", prd.json("runs")[0]["fda_id"])
    assert prd.landed() == {tasks.path(1), tasks.path(2), "ai-docs/todos/task-master.md"}
    status = prd.json("status")
    assert (len(status["frontier"]), status["problems"]) == (1, []) and prd.git("status", "--porcelain") == ""


def test_each_fault_of_a_plan_is_fed_back(prd):
    faulty = {
        1: {"after": [2]},
        2: {"after": [1]},
        3: {"after": [9]},
        4: {"proof": "make test || true"},
        5: {"proof": ""},
        6: {"status": "done"},
    }
    first = tasks.write(faulty) + "\n" + put(tasks.files({7: {}}))
    second = f"rm -r {tasks.ISSUES}\n" + tasks.write({1: {"proof": "test -e a.txt"}})
    prd.agent(map=f'case "$TRY" in 1) {first};; 2) {second};; 3) {GOOD};; esac')
    prd.attempt("map", "--yes")
    for words in (
        "cycle",
        "blocked by 09",
        "cannot fail",
        "has no ``Proof",
        "must be pending",
        "no acceptance",
    ):
        assert words in prd.prompt("map", 2)
    assert "passes already" in prd.prompt("map", 3) and statuses(prd) == {1: "pending", 2: "pending"}


def test_a_plan_that_stays_unsound_or_strays_does_not_land(prd):
    prd.agent(map=tasks.write({1: {"proof": "true"}}))
    prd.attempt("map", "--yes", outcome="blocked_by_gate")
    prd.agent(map=f"{GOOD}; echo code > a.txt")
    prd.attempt("map", "--yes", outcome="blocked_by_gate")
    assert prd.commits == 2


def test_mapping_again_keeps_finished_work(prd):
    prd.agent(map=GOOD, build=tasks.by_task())
    prd.attempt("map", "--yes")
    prd.attempt("task", "--workflow", "build_test")
    finished = prd.read(tasks.path(1))
    prd.agent(map=f"rm -r ai-docs/todos\n{tasks.write({3: {'after': [1]}})}")
    prd.attempt("map", "--yes")
    assert prd.read(tasks.path(1)) == finished and statuses(prd) == {1: "done", 3: "pending"}
    assert "from 03" in prd.prompt("map", 2)


def test_a_large_prd_is_split_into_milestones_first(box):
    box.write({"big.md": "A requirement.\n" * 2000})
    box.agent(
        outline=put(tasks.milestones("M1", "M2")),
        tasks_M1=tasks.write({1: {"milestone": "M1"}}),
        tasks_M2=tasks.write({2: {"milestone": "M2", "after": [1]}}),
    )
    box.attempt("map", "big.md", "--yes")
    assert box.calls == ["outline", "tasks_M1", "tasks_M2"] and len(statuses(box)) == 2


def test_without_a_prd_or_with_an_ignored_plan_nothing_is_spent(box):
    assert "no PRD" in box.imp("map", code=1).stderr
    box.write({"PRD.md": "An app", ".gitignore": "ai-docs/\n"})
    assert "git ignores" in box.imp("map", code=1).stderr and box.calls == []
