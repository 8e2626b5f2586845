import pytest

from runtime.workflows.catalog import WORKFLOWS
from screens.start import StartRun
from tests.screens.stage import ended
from tests.support.project import APPROVE, report


async def test_the_form_starts_a_detached_run_and_a_refusal_keeps_the_text(cockpit, repo):
    started = []
    async with cockpit(repo.project) as user:
        await user.app.push_screen(StartRun(user.app.store, "Add"), started.append)
        await user.wait_for("Plan, build, test and repair")
        down = "j" * list(WORKFLOWS).index("build")
        await user.see("ctrl+j", "i", "t", "tab", *down, "tab", "x", "=", "y", "ctrl+l", "enter")
        screen = await user.wait_for("the roster has no `x`")
        assert "Add" in screen and "✓▌ Keep accepted work" in screen and not started
        await user.see("ctrl+u", "enter")
        await user.wait_for("ready for review")
    run = await ended(repo, *started)
    assert (run["fda_name"], run["request"]) == ("fda_build", "Add\nit")
    assert repo.git("show", f"{run['waiting_branch']}:new.txt") == "new"


async def test_a_task_is_built_with_its_own_workflow_and_proof_and_is_then_done(cockpit, repo):
    file = "ai-docs/todos/issues/01-add.md"
    repo.write(
        {file: "# Task 01: Add\n\nStatus: pending\nWorkflow: plan_build_test\nProof: `test -f new.txt`\n"}
    )
    repo.commit()
    started = []
    async with cockpit(repo.project) as user:
        await user.app.push_screen(StartRun(user.app.store, file), started.append)
        await user.wait_for("▌plan_build_test")
        await user.see("tab", "k", "enter")
        await user.wait_for("1 of 1 task done")
    assert (await ended(repo, *started))["fda_name"] == "fda_build_test"
    assert "test -f new.txt" in repo.imp("tail", *started).stdout


@pytest.mark.slow
async def test_improve_asks_for_its_measure_and_its_rounds_are_a_view(cockpit, repo):
    repo.agent(build="echo [b]x >> a.txt" + report(summary="Add [/a] line"), review=APPROVE)
    started = []
    async with cockpit(repo.project) as user:
        await user.app.push_screen(StartRun(user.app.store, "Grow"), started.append)
        await user.wait_for("Plan, build, test and repair")
        await user.see("tab", *"j" * list(WORKFLOWS).index("improve"), "enter", "enter")
        await user.wait_for("Give the command whose number")
        await user.see(*"wc -l a.txt", "tab", "right", "tab", "1", "tab", "1", "enter")
        await user.wait_for("landed")
        await ended(repo, *started)
        screen = await user.see("3", "enter", "right_square_bracket")
    assert all(words in screen for words in ("1 of 1 round kept: 3 → 4", "3 ┤ ●", "Add [/a] line"))
