import pytest

from tests.support import tasks
from tests.support.project import APPROVE, Node, Python, put
from tests.support.tasks import by_task, statuses

INDEX = "ai-docs/todos/task-master.md"
ROWS = "| # | Task | Status |\r\n|---|---|---|\r\n| 01 | Part 1 | pending |\r\n| 02 | Part 2 | pending |\r\n"


@pytest.fixture
def planned(box):
    box.roster(["builder"], checks=box.checks, stop={"attempt_cap": 1})
    box.write({**tasks.files({1: {"boxes": True}, 2: {"after": [1]}}), INDEX: ROWS})
    box.agent(build=by_task())
    return box.commit()


def test_the_next_task_lands_with_its_status_and_index_in_one_commit(planned):
    assert "waits for 01" in planned.imp("task", "2", code=1).stderr
    planned.agent(build=by_task(f"touch t1.txt; echo junk > {INDEX}; rm {tasks.path(2)}"))
    planned.attempt("task")
    assert planned.landed() == {"t1.txt", tasks.path(1), INDEX} and planned.git("status", "--porcelain") == ""
    assert planned.read(INDEX) == ROWS.replace("1 | pending", "1 | done")
    assert statuses(planned) == {1: "done", 2: "pending"} and tasks.landed_tasks(planned) == [1]
    assert "marked done" in planned.imp("task", "1", code=1).stderr


@pytest.mark.parametrize(
    "scene",
    [
        "touch other.txt",
        f"touch other.txt; sed -i 's/test -e t1/test -e other/; s/pending/done/' {tasks.path(1)}",
    ],
    ids=["unmet", "rewritten"],
)
def test_a_task_whose_proof_fails_is_not_done(planned, scene):
    planned.agent(build=by_task(scene))
    before = planned.everything()
    planned.attempt("task", outcome="no_progress")
    assert "proof" in planned.refusals() and "The task is not done" in planned.prompt("fix_1")
    assert planned.everything() == before


def test_an_untested_workflow_still_needs_the_proof(planned):
    planned.agent(build="touch other.txt")
    planned.attempt("task", "--workflow", "build", outcome="no_progress")
    assert statuses(planned)[1] == "pending"


def test_a_proof_that_runs_no_test_or_cannot_fail_proves_nothing(pycalc):
    pycalc.write(tasks.files({1: {"proof": "python -m unittest -k none"}, 2: {"proof": "false || true"}}))
    pycalc.agent(build=put(Python.honest()))
    assert (
        "ran no test"
        in pycalc.attempt("task", "--workflow", "build_test", outcome="no_progress")["outcome_reason"]
    )
    assert "cannot fail" in pycalc.imp("task", "2", code=1).stderr


def test_the_users_uncommitted_plan_stays_theirs(planned):
    planned.write(
        {INDEX: ROWS + "| 03 | Part 3 | pending |\r\n| 04 | Mine | pending |\r\n", **tasks.files({3: {}})}
    )
    planned.attempt("task", "3")
    assert planned.landed() == {"t3.txt", tasks.path(3), INDEX}
    assert "Mine" in planned.read(INDEX) and "Mine" not in planned.git("show", f"HEAD:{INDEX}")
    assert planned.git("status", "--porcelain") == f" M {INDEX}" and statuses(planned)[3] == "done"


def test_a_plan_that_git_ignores_is_updated_and_not_committed(box):
    box.write({".gitignore": "ai-docs/\n", **tasks.files({1: {}, 2: {}})})
    box.commit().agent(build="touch t1.txt")
    box.attempt("task", "--workflow", "build_test")
    assert box.landed() == {"t1.txt"} and statuses(box) == {1: "done", 2: "pending"}


def test_a_brief_and_the_tasks_own_workflow_model_and_budget_apply(box):
    own = {"workflow": "build_test", "model": "builder=special"}
    box.write(
        {**tasks.files({1: own, 2: {**own, "budget": 0.01}}), "ai-docs/actual-todo/1-a.md": "The brief"}
    )
    box.commit().agent(build="touch t1.txt")
    assert box.attempt("task")["fda_name"] == "fda_build_test" and "The brief" in box.prompt("build")
    assert box.events("agent_start")[0]["payload"]["model"] == "special"
    box.agent(build="sleep 60")
    assert "task's budget" in box.attempt("task", outcome="budget_exhausted")["outcome_reason"]


def test_the_first_task_of_an_empty_project_brings_its_tests(empty):
    empty.roster(["builder"], stop={"attempt_cap": 1})
    empty.write(tasks.files({1: {"proof": "test -e calc.js"}}))
    empty.commit().agent(build=put({**Node.files(), Node.code: Node.broken()}), fix=put(Node.files()))
    empty.attempt("task")
    assert empty.calls == ["build", "fix_1"] and "test_add" in empty.prompt("fix_1")


def test_a_dependency_that_an_earlier_task_added_is_installed_in_the_workspace(empty):
    package = (
        '{"scripts": {"test": "node -e \\"require(\'lib\')\\""}, "dependencies": {"lib": "file:vendored"}}'
    )
    library = {"vendored/package.json": '{"name": "lib", "version": "1.0.0"}', "vendored/index.js": ""}
    empty.write({"package.json": package, **library, **tasks.files({1: {}})})
    empty.env |= {"npm_config_offline": "true", "npm_config_audit": "false"}
    empty.roster(["builder"])
    empty.commit().agent(build="touch t1.txt")
    empty.attempt("task")
    assert empty.landed() == {"t1.txt", tasks.path(1), INDEX} and not (empty.root / "node_modules").exists()


def test_sealed_probes_count_from_their_task_on_and_fail_no_sibling(box):
    probe = {"imp/data/holdout/says.py": "assert open('t1.txt').read() == 'right\\n'  # hidden-word\n"}
    others = put({"imp/data/holdout/any.py": "pass\n", "stray.txt": ""})
    unsound = f'if [ "$K" = 1 ]; then {put({"imp/data/holdout/a.py": "def ("})}; else {put(probe)}; fi'
    box.roster(["builder", "sequencer", "reviewer"], checks=box.checks)
    box.write(tasks.files({1: {}, 2: {}, 3: {}}))
    peek = 'grep -r hidden-word . "$PROMPT" && touch "$OUT/seen"'
    build = by_task(
        t1=f'{peek}; [ "$K" = 1 ] && echo wrong > t1.txt || echo right > t1.txt',
        t3="touch t3.txt; echo no > t1.txt",
    )
    box.commit().agent(probes=by_task(others, t1=unsound), build=build, review=APPROVE)

    box.attempt("task", "1", outcome="blocked_by_gate")
    assert box.refusals() == {"probesSound", "holdout"} and box.json("holdout")["probes"] == []
    box.attempt("task", "2")
    assert box.landed() == {"t2.txt", tasks.path(2), INDEX, "imp/data/holdout/02-any.py"}
    box.attempt("task", "1")
    assert "imp/data/holdout/01-says.py" in box.landed() and box.calls.count("probes") == 3
    assert "01-says.py" in box.attempt("task", "3", outcome="blocked_by_gate")["outcome_reason"]
    assert not (box.out / "seen").exists()


def test_a_task_is_never_built_twice_at_once_or_landed_twice(planned):
    planned.agent(build=by_task(t1='[ "$K" = 1 ] && pause; touch t1.txt'))
    runner = planned.start("task", "1")
    planned.paused()
    assert "Another run" in planned.imp("task", "1", code=1).stderr
    runner.terminate()
    runner.communicate()
    first = planned.json("runs")[0]["fda_id"]
    planned.attempt("task", "1")
    assert "done already" in planned.imp("resume", first, code=1).stderr


def test_a_tasks_retries_stand_in_for_the_rosters_repair_rounds(box):
    box.roster(checks={"test": "! test -e new.txt"}, stop={"attempt_cap": 3})
    box.write({"ai-docs/todos/issues/01-a.md": "# Task 01 — A\n\nRetries: 1\nWorkflow: build_test\n"})
    box.commit().agent(build="echo 0 > new.txt", fix="echo $FIA_PHASE > new.txt")
    box.attempt("task", "1", outcome="attempt_cap")
    assert box.calls == ["build", "fix_1"]
