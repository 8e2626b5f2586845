import pytest

from runtime.base.errors import ImpError
from runtime.plan.read import read_plan
from runtime.plan.records import checkpoints, decisions
from runtime.project import Project
from tests.support import tasks
from tests.support.plans import write
from tests.support.stacks import stack_file

WEB = stack_file(Frontend="Next.js")
LAID = {1: {"kind": "Foundation", "status": "done"}, 2: {"after": [1]}}
FRESH = {1: {"kind": "foundation"}, 2: {"after": [1]}}


def refusal(root, files, plan, number=None, limit=0):
    write(root, {**tasks.files(plan), **files})
    try:
        if number:
            checkpoints.check(Project(root), read_plan(root), [number])
        else:
            checkpoints.check_goal(Project(root), read_plan(root), limit)
    except ImpError as error:
        return str(error)


@pytest.mark.parametrize(
    "files, plan",
    [
        ({}, LAID),
        (stack_file(Frontend="not used", Backend="Flask"), LAID),
        (stack_file(Frontend="◌ decide later"), LAID),
        (stack_file(Frontend="Textual"), LAID),
        (stack_file(Frontend="Next.js", Auth="Clerk"), {1: {"status": "done"}, 2: {}}),
        (stack_file(Auth="Clerk"), LAID),
        (WEB, {**LAID, 2: {"surface": "api"}}),
        (WEB, {**LAID, 3: {"status": "done"}}),
        (WEB, {1: {"kind": "foundation", "after": [2]}, 2: {}}),
        (WEB, {1: {"kind": "foundation", "status": "deferred"}, 2: {}, 3: {"after": [1]}}),
    ],
)
def test_nothing_is_held_unless_both_the_stack_and_the_plan_call_for_it(tmp_path, files, plan):
    assert not refusal(tmp_path, files, plan, 2) and not refusal(tmp_path, files, plan)


def test_only_a_closed_log_settles_the_theme_and_an_abandoned_one_takes_nothing_back(tmp_path):
    project, brief = Project(tmp_path), {"ai-docs/actual-todo/01-part.md": "**Kind:** foundation\n"}
    plan = {**LAID, 1: {"status": "done"}}
    decisions.open_log(project, "theme")
    assert "before task 02: type /theme" in refusal(tmp_path, WEB | brief, plan, 2)
    decisions.close_log(project, 1, "Blue")
    decisions.open_log(project, "theme")
    assert not refusal(tmp_path, {}, plan, 2)


def test_a_goal_looks_as_far_as_it_can_get(tmp_path):
    assert "build the foundation with `imp task 1`, then" in refusal(tmp_path, WEB, FRESH)
    assert not refusal(tmp_path, WEB, FRESH, limit=1) and not refusal(tmp_path, WEB, FRESH, 1)
    assert not refusal(tmp_path, WEB, {**FRESH, 2: {"after": [1, 3]}, 3: {"status": "deferred"}})
    assert "CLERK_SECRET_KEY" in refusal(tmp_path, stack_file(Auth="Clerk"), FRESH, limit=1)
    checkpoints.accept(Project(tmp_path), "env")
    assert not refusal(tmp_path, {}, FRESH)


def test_tasks_and_goals_say_once_how_to_pass_and_then_go_on(box):
    box.write(stack_file(Frontend="Next.js", Database="Neon") | tasks.files({**FRESH, 3: {"after": [1]}}))
    box.roster(["builder"], checks=box.checks)
    box.commit().agent(build=tasks.by_task())
    (said,) = box.imp("goal", code=1).stderr.splitlines()
    assert "needs DATABASE_URL" in said and "before tasks 02, 03" in said
    assert "imp env-check" in box.imp("task", code=1).stderr and not box.calls

    box.write({".env": "DATABASE_URL=postgres://localhost/app\n"})
    box.attempt("task")
    for words in (["task"], ["goal", "--detach"]):
        assert "imp decision accept theme" in box.imp(*words, code=1).stderr
    box.imp("decision", "accept", "theme")
    assert box.json("goal")["ok"] and sorted(tasks.landed_tasks(box)) == [1, 2, 3]
