import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from runtime.project import Project
from runtime.trace import queries
from runtime.trace.reader import read
from screens.sources.detail import DetailSource
from tests.screens.stage import busy_morning
from tests.support.tools import copy_sample
from widgets.run_views import VIEWS

NEXT, BACK = "right_square_bracket", "left_square_bracket"
WIDE = (160, 45)


async def test_every_view_of_a_run(cockpit, stage):
    busy_morning(stage)
    async with cockpit(stage.project, tab="runs") as user:
        screen = await user.see("G", "enter")
        assert " landed\n" in screen and "$0.29" in screen and "landed 9f3c2ab1" in screen
        screen = await user.see(NEXT, NEXT)
        assert "failed: tests/test_export.py::test_quotes_commas" in screen and "AssertionError" in screen
        await user.pilot.resize_terminal(110, 24)
        screen = await user.see(NEXT)
        assert re.search(r"builder +✓ build ━+·+✓ fix_1 ━+·+ +30s", screen)
        assert re.search(r"quality +·+✗━+·+✓━+·+ +8.0s", screen)
        assert re.search(r"✓ build +passed +builder +18s +48.2k +\$0.21", screen)
        assert re.search(r"✗ test_1 +fail", screen)
        assert "claude_code sonnet → codex (limit)" in await user.see("G")
        assert "✓ src/export.py  exists" in await user.see(NEXT)
        screen = await user.see(NEXT)
        assert "reviewer: not approved" in screen and "✗ blocking: Notes lose their quotes" in screen
        assert screen.index("✗ Quote commas: no test (not met)") < screen.index(
            "✓ One row each: export.py:12"
        )
        screen = await user.see(NEXT, "G")
        assert "builder: success" in screen and re.search(r"changed files.*\n.* +src/export.py", screen)
        assert "No prompt was kept" in await user.see(NEXT)
        assert "Quote commas in notes." in await user.see(NEXT)


async def test_the_tail_follows_until_the_user_scrolls_up(cockpit, stage):
    run = stage.run("run1", "Add CSV export").agent("build")
    for number in range(40):
        run.call(f"read: file{number}.py")
    async with cockpit(stage.project) as user:
        assert "read: file10.py" not in await user.see("enter", BACK)
        run.call("read: first.py").call("read: second.py")
        assert "read: first.py" in await user.see()
        await user.see("k")
        run.call("read: third.py").call("read: fourth.py")
        screen = await user.see()
        assert "third.py" not in screen and "3 more below" in screen
        await user.see("G")
        run.call("read: fifth.py").call("read: sixth.py")
        screen = await user.see()
        assert "fifth.py" in screen and "more below" not in screen


async def test_ten_thousand_runs_are_paged_and_searched(cockpit, stage):
    stage.many_runs(10_000)
    async with cockpit(stage.project, WIDE, tab="runs") as user:
        assert "10000 runs" in await user.see()
        screen = await user.see("G")
        assert "change number 30 " in screen and "r00000 · build" in screen
        assert len(user.app.store.listing.rows) <= 250
        screen = await user.see("slash", *"BER 777")
        assert "19 runs found" in screen and "r09777 · build" in screen
        assert "r08777 · build" in await user.see("enter", "j")
        screen = await user.see("escape")
        assert "10000 runs" in screen and "r08777 · build" in screen and "change number 8777" in screen


async def test_a_search_takes_its_text_literally_and_starts_from_home(cockpit, stage):
    stage.run("run1", "Reach 100% coverage").end()
    stage.run("run2", "Other").end()
    async with cockpit(stage.project) as user:
        await user.see("slash")
        screen = await user.see("%")
        assert "Reach" in screen and "Other" not in screen
        assert "No match" in await user.see("'", "q", "1")
        assert "Other" in await user.see("escape")


async def test_a_search_in_a_view_keeps_matching_lines(cockpit, stage):
    busy_morning(stage)
    async with cockpit(stage.project, tab="runs") as user:
        screen = await user.see("G", "enter", BACK, "slash", *"EDIT", "enter")
        assert screen.count("edit: src/export.py") == 2 and "landed 9f3" not in screen
        assert "landed" in await user.see("escape")


async def test_a_new_run_leaves_the_cursor_on_its_run(cockpit, stage):
    stage.many_runs(3)
    async with cockpit(stage.project, WIDE, tab="runs") as user:
        await user.see("j")
        stage.run("newest", "Just started")
        screen = await user.see()
        assert "Just started" in screen and "r00001 · build" in screen


async def test_mouse_copy_and_a_shrinking_terminal(cockpit, stage):
    busy_morning(stage)
    async with cockpit(stage.project, WIDE) as user:
        assert "[3 Runs]" in await user.click("3 Runs")
        assert "a1c40e77 · build_test" in await user.click("a1c40e77")
        await user.see("y")
        assert user.app.clipboard == "a1c40e77"
        assert "AssertionError" in await user.click("Checks")
        await user.click("a1c40e77", times=2)
        await user.pilot.resize_terminal(80, 24)
        screen = await user.see("y")
        assert "[Checks]" in screen and "AssertionError" in screen and "AssertionError" in user.app.clipboard


async def test_a_long_run_keeps_its_early_checks(cockpit, stage, monkeypatch):
    monkeypatch.setattr(DetailSource, "backlog", 6)
    run = stage.run("run1", "Add CSV export").phase("test_1").check(False, "early failure").agent("fix_1")
    for number in range(10):
        run.call(f"read: file{number}.py")
    async with cockpit(stage.project) as user:
        screen = await user.see("enter", BACK)
        assert "earlier events" in screen and "file7.py" in screen and "file6.py" not in screen
        assert "early failure" in await user.see(NEXT, NEXT, NEXT)


async def test_impactus_runs_show_their_red_tests_and_logs(cockpit, tmp_path):
    project = Project(copy_sample(tmp_path))
    log = max((project.sessions / "95295bc5").glob("context_handoff/quality/*/command.log"))
    log.write_text("what the test printed: very-private-words\n")
    (project.root / ".env").write_text("API_KEY=very-private-words\n")
    async with cockpit(project, WIDE, tab="runs") as user:
        screen = await user.see("j")
        assert "7 runs" in screen and "✗ test_1" in screen and "repairs changed nothing" in screen
        screen = await user.see(NEXT, NEXT)
        assert "what the test printed: [masked]" in screen
        assert "The last prompt to the builder" in await user.see(*[NEXT] * 5)
        assert f"✗ {str(tmp_path)[:40]}" in await user.see("d")  # it is no git repository
        await user.see("escape")
        for state, found in (("fail", "2 runs found"), ("landed", "No match")):
            assert found in await user.see("f", *state, "enter")


@pytest.mark.parametrize("name", [".env", "imp/data/../../.env", "imp/data/link.log"])
async def test_a_log_outside_the_data_folder_is_not_shown(cockpit, stage, name):
    stage.run("run1", "Add").phase("test").check(False, None, output_artifact=name)
    (stage.project.root / ".env").write_text("private words")
    (stage.project.data / "link.log").symlink_to(stage.project.root / ".env")
    async with cockpit(stage.project, WIDE, tab="runs") as user:
        screen = await user.see(NEXT, NEXT)
        assert "outside the project's data folder" in screen and "private words" not in screen


async def test_an_odd_event_hides_nothing_else(cockpit, stage):
    stage.run("run1", "Add").emit("engine_relay", "builder", to="nowhere").call("read: after.py").end()
    async with cockpit(stage.project) as user:
        screen = await user.see("enter")
        assert "unreadable engine_relay event" in screen and "read after.py" in screen


async def test_the_filter_goes_by_how_runs_stand_now(cockpit, stage):
    busy_morning(stage)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as runner:
        stage.run("killed00", "Its process is gone", pid=runner.pid)
    async with cockpit(stage.project, WIDE, tab="runs") as user:

        async def listed(*keys):
            return re.findall(r"(?m)^.[ ▌]\S (\w{8})  ", await user.see(*keys))

        assert await listed("f", *"run", "enter") == ["f63b1d28", "e2a97f05"]
        assert await listed("f", *"fai", "enter") == ["killed00", "b7d2f913"]
        assert await listed("slash", *"speed", "enter") == ["b7d2f913"]
        assert await listed("escape", "f", *"ask", "enter") == ["d4418b6c"]
        assert "Runs: asking" in await user.see("d", "escape")
        assert len(await listed("escape")) == 7
        assert "Show these runs" in await user.click("f Filter")


@pytest.mark.parametrize(
    ("words", "found"),
    [("élan", 1), ("GRÖßE", 1), ("ПРИВЕТ", 1), ("[id]?", 1), ("*", 0), ("l?n", 0), ("[a-z]", 0), ("%", 0)],
)
def test_a_search_ignores_case_in_any_script_and_has_no_wildcards(stage, words, found):
    stage.run("a1", "Élan Größe привет app/[id]?").end()
    assert len(read(stage.project.db, queries.run_ids(words))) == found


@pytest.mark.parametrize("size", [(80, 24), WIDE])
async def test_an_open_run_stays_open_when_it_leaves_the_filter(cockpit, stage, size):
    older = stage.run("a1", "Older").agent("build")
    stage.run("b2", "Newer").agent("build")
    async with cockpit(stage.project, size, tab="runs") as user:
        await user.see("f", *"running", "enter")
        assert "a1 · build_test" in await user.see("j", "enter")
        older.end()
        screen = await user.see()
        assert "a1 · build_test" in screen and "done" in screen and "● a1" not in screen
        screen = await user.see("escape")
        assert "Newer" in screen and "Older" not in screen


async def test_the_filter_for_asking_has_a_run_that_waits_for_an_approval(cockpit, stage):
    live = stage.run("a1", "Ship it").agent("build")
    stage.run("b2", "Killed", pid=2**22 + 1).emit("awaiting", "approval", note="Land it?")
    async with cockpit(stage.project, tab="runs") as user:
        assert "0 runs found" in await user.see("f", *"asking", "enter")
        live.emit("awaiting", "approval", note="Land it?")
        screen = await user.see()
        assert "? Ship it" in screen and "1 run found" in screen


@pytest.mark.parametrize("odd", [None, "odd"])
async def test_odd_cells_in_a_trace_spoil_nothing_else(cockpit, tmp_path, odd):
    project = Project(copy_sample(tmp_path))
    spoiled = {
        "sessions": "started_at ended_at total_tokens total_cost",
        "phases": "seq name status started_at ended_at",
        "events": "started_at",
        "envelopes": "attempt",
        "gate_results": "attempt",
        "agent_sessions": "context_tokens context_window",
        "processes": "pid started_at",
    }
    with closing(sqlite3.connect(project.db)) as db, db:
        for table, columns in spoiled.items():
            db.execute(f"UPDATE {table} SET {', '.join(f'{name} = ?1' for name in columns.split())}", [odd])
        db.execute("UPDATE sessions SET status = ? WHERE status = 'success'", [odd])
    async with cockpit(project, WIDE) as user:
        assert "7 runs" in await user.see()
        await user.see("3")
        await user.see("G")
        for _ in VIEWS:
            assert "7 runs" in await user.see(NEXT)
    for command in (["runs"], ["phases", "95295bc5"], ["tail", "95295bc5"], ["cost"]):
        done = subprocess.run(
            [sys.executable, "-m", "imp_tui", *command], cwd=project.root, capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, b"") and done.stdout
