import re
import subprocess
import sys

from runtime.base import clock
from runtime.base.processes import liveness
from runtime.project import Project
from screens.sources import home
from tests.screens.stage import busy_morning
from tests.support.tools import copy_sample


async def cursor_line(user, *keys):
    await user.see(*keys)
    screen = await user.wait_for("▌")  # the cursor may be drawn later than the rows
    return next(line for line in screen.split("\n") if "▌" in line)


async def test_a_folder_says_what_to_do_next(cockpit, tmp_path):
    project = Project(tmp_path)
    async with cockpit(project) as user:
        screen = await user.see()
        assert "Press n" in screen and "Press C" in screen and "imp demo" in screen
        assert not list(tmp_path.iterdir())
        project.roster.parent.mkdir()
        project.roster.write_text("agents: []\n")
        screen = await user.see()
        assert "No runs yet" in screen and "imp run" in screen and "Press C" not in screen


async def test_the_first_run_appears_advances_and_ends_by_polling_alone(cockpit, stage):
    async with cockpit(stage.project) as user:
        run = stage.run("run1", "Add CSV export").agent("build").start_call("edit: src/csv.py")
        assert "● build" in await user.wait_for("▸ edit: src/csv.py")
        run.spend(48_000, 0.25, context=100_000)
        assert "48.0k tokens · $0.25" in await user.wait_for("50%")
        run.phase("test_1").check(False, "boom").agent("fix_1")
        assert "edit: src/csv.py" not in await user.wait_for("✓ build  ✗ test_1  ● fix_1")
        run.end()
        await user.wait_for("1 run · 1 accepted · 48.0k tokens · $0.25")
        assert "done" in await cursor_line(user) and "Live" not in await user.see()
        stage.run("run2", "Another")
        assert "run2" in await cursor_line(user)


async def test_a_killed_run_stops_being_live_though_nothing_is_written(cockpit, stage):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as runner:
        stage.run("run1", "Add CSV export", pid=runner.pid).agent("build")
        async with cockpit(stage.project) as user:
            assert "Live (1)" in await user.see()
            runner.kill()
            assert "Live" not in await user.wait_for("cut off: Its process ended")
            assert "■ build" in await user.see("enter")


async def test_a_wait_counts_down(cockpit, stage):
    run = stage.run("run1", "Add CSV export").agent("build")
    run.emit("wait_start", "builder", until=clock.stamp(stage.now + 302), reason="the plan's limit")
    async with cockpit(stage.project) as user:
        assert "goes on in 5m00s, at 09:05: the plan's limit" in await user.see()
        stage.now += 61
        assert "goes on in 3m59s" in await user.see()
        run.emit("wait_end", "builder")
        assert "goes on" not in await user.see()


async def test_what_needs_the_user_is_listed_until_it_is_dealt_with(cockpit, stage):
    busy_morning(stage)
    stage.run("stopped1", "Never mind").end("stopped_by_request")
    async with cockpit(stage.project, (120, 45)) as user:
        screen = await user.see()
        assert "Needs you (3)" in screen
        assert screen.index("asks: Who gets the cent") < screen.index("waits on imp/c90e5a42")
        assert "out of tries: The tests still fail" in screen
        stage.run("d4418b6c", "resumed")
        screen = await user.see()
        assert "asks:" not in screen and "Live (3)" in screen


async def test_an_old_question_stays_but_an_old_failure_goes(cockpit, stage):
    stage.run("asking", "Round").end("blocked", "Up or down?")
    stage.run("failing", "Speed").end("failed", "It broke.")
    for number in range(10):
        stage.run(f"fine{number}", "Fine").end()
    async with cockpit(stage.project) as user:
        screen = await user.see()
        assert "Up or down?" in screen and "It broke." not in screen


async def test_the_cursor_walks_through_all_three_lists_and_enter_opens(cockpit, stage):
    busy_morning(stage)
    async with cockpit(stage.project) as user:
        assert "f63b1d28" in await cursor_line(user)
        assert "d4418b6c" in await cursor_line(user, "j", "down")
        assert "e2a97f05" in await cursor_line(user, "k")
        screen = await user.see("right", "right", "G", "enter")
        assert "a1c40e77 · build_test" in screen and "landed 9f3c2ab1" in screen
        assert "Add CSV" in await cursor_line(user, "escape")
        assert "[1 Home]" in await user.see("escape")


async def test_a_logged_out_engine_needs_the_user_until_it_answers_again(cockpit, stage):
    run = stage.run("run1", "Add").agent("build")
    async with cockpit(stage.project) as user:
        run.emit("engine_error", "builder", coding_agent="pi", kind="limit", message="Spent.")
        run.emit(
            "engine_error", "builder", coding_agent="codex", kind="login", message="401\nUse `codex login`."
        )
        run.emit("engine_relay", "builder", kind="login")
        screen = await user.see()
        assert "codex was logged out at 03-02 09:00" in screen and "  Use `codex login`." in screen
        assert "!1" in screen.split("\n")[0]
        run.emit("agent_end", "builder", coding_agent="claude_code").end()
        assert "codex was logged out" in await user.see()
        stage.run("run2", "More").agent("build").emit("agent_end", "builder", coding_agent="codex").end()
        assert "logged out" not in await user.see()


async def test_an_agents_processes_are_measured(cockpit, stage, monkeypatch):
    monkeypatch.setattr(home, "SECONDS", 0.5)
    hog = "import sys; kept = b'x' * 200_000_000; print(flush=True)\nwhile True: pass"
    # The shell stands where the shepherd does, above the engine.
    with subprocess.Popen(
        ["sh", "-c", '"$@" & read _; kill $!', "sh", sys.executable, "-c", hog],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as top:
        top.stdout.readline()
        run = stage.run("run1", "Add").agent("build")
        run.emit("agent_start", "builder", pid=top.pid, pid_started=liveness.started(top.pid))
        async with cockpit(stage.project) as user:
            assert re.search(r"CPU [1-9]\d*% · 2\d\d MB", await user.wait_for("CPU"))


async def test_the_plans_progress_follows_its_files_and_a_task_can_be_picked(cockpit, tmp_path, monkeypatch):
    monkeypatch.setattr(home, "SECONDS", 0)
    project = Project(copy_sample(tmp_path))
    async with cockpit(project) as user:
        assert "4 of 8 tasks done · 1 ready, next: 7 Recurring expenses" in await user.see()
        await user.see("n", "ctrl+t")
        await user.wait_for("Tasks that are ready")
        assert "ai-docs/todos/issues/07-recurring.md" in await user.see("enter")
        await user.see("escape")
        (project.root / "ai-docs/todos/issues/09-more.md").write_text("# Task 09: More\n\nStatus: done\n")
        await user.wait_for("5 of 9 tasks done")


async def test_the_cursor_stays_with_a_run_that_ends(cockpit, stage):
    older = stage.run("a1", "Older").agent("build")
    stage.run("b2", "Newer").agent("build")
    async with cockpit(stage.project) as user:
        assert "Older" in await cursor_line(user, "j")
        older.end()
        assert "✓ a1" in await cursor_line(user)
        assert "Stop b2" not in await user.see("s")


async def test_live_runs_take_the_rows_that_ended_ones_leave(cockpit, stage):
    for number in range(4):
        stage.run(f"run{number}", f"Request {number}").agent("build")
    stage.run("ended", "An earlier one").end()
    async with cockpit(stage.project, (80, 24)) as user:
        screen = await user.see()
        assert all(f"Request {number}" in screen for number in range(4)) and "An earlier one" in screen
