import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from imp_tui.app import Cockpit
from runtime.config.machine import machine_file
from runtime.project import Project
from runtime.trace.words import LEFT_FOR_REVIEW
from screens.help import own_keys
from screens.sources.pulse import Pulse
from tests.screens.stage import busy_morning
from tests.support.tools import REPO, copy_sample
from widgets.run_views import VIEWS
from widgets.textual_private import frame_strips

MARKUP = "[/x][@click=app.quit]a/[id]"
HOSTILE = f"{MARKUP}\x1b[2J\x1b]0;title\x07\x9b\r\\"


async def test_outside_text_stays_text(cockpit, stage):
    stage.run("asks", HOSTILE).end("blocked", HOSTILE)
    run = stage.run("live", HOSTILE, workflow=HOSTILE).agent(HOSTILE, HOSTILE, model=HOSTILE)
    run.emit("gate_fail", HOSTILE, attempt=1, violations=[HOSTILE]).check(False, HOSTILE, failed=[HOSTILE])
    run.report(HOSTILE, status=HOSTILE, summary=HOSTILE, approved=False, findings=HOSTILE).start_call(HOSTILE)
    async with cockpit(stage.project, (160, 45), banner=HOSTILE) as user:
        for keys in ([], ["enter"], *[["right_square_bracket"]] * 9):
            screen = await user.see(*keys)
            assert screen.count(MARKUP + "\\") >= 3
            assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", screen)
        assert f"live · {MARKUP}" in screen


async def test_the_banner_is_on_every_tab(cockpit, stage):
    busy_morning(stage)
    async with cockpit(stage.project, banner="The agent is a script.") as user:
        for key in ("3", "enter", "question_mark", "escape", "1"):
            assert "The agent is a script." in await user.see(key)


async def test_a_damaged_trace_says_so_until_it_is_replaced(cockpit, stage, tmp_path):
    stage.project.data.mkdir()
    stage.project.db.write_bytes(b"not a database" * 100)
    async with cockpit(stage.project) as user:
        for key in "13":
            screen = await user.see(key)
            assert "cannot be read" in screen and "damaged" in screen and "No runs" not in screen
        Project(copy_sample(tmp_path)).db.replace(stage.project.db)
        screen = await user.see()
        assert "7 runs" in screen and "damaged" not in screen
        assert "e35d91bc · plan_build_test" in await user.see("enter")
        assert "Needs you (2)" in await user.see("1")


async def test_a_locked_trace_says_so_until_it_is_free(cockpit, tmp_path):
    project = Project(copy_sample(tmp_path))
    with closing(sqlite3.connect(project.db)) as other:
        other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        async with cockpit(project) as user:
            assert "Another program keeps the trace" in await user.see()
            other.close()
            assert "7 runs" in await user.see()


async def test_a_trace_replaced_under_an_open_run_is_read_afresh(cockpit, stage):
    stage.run("run1", "Old").agent("build").call("read: old.py").end()
    stage.close()
    async with cockpit(stage.project) as user:
        assert "old.py" in await user.see("enter")
        shutil.rmtree(stage.project.data)
        stage.run("run1", "New").call("read: new.py").end()
        screen = await user.see()
        assert "new.py" in screen and "old.py" not in screen


async def test_help_theme_palette_and_quit(cockpit, stage):
    busy_morning(stage)
    async with cockpit(stage.project) as user:
        assert re.search(r"s +Stop: after", await user.see("question_mark"))
        assert "Stop:" not in await user.see("q", "T")
        assert not user.app.current_theme.dark
        await user.see("ctrl+p", *"o ru")
        await user.wait_for("Go to Runs")
        await user.see("enter")
        await user.wait_for("[3 Runs]")
        await user.pilot.press("q")
    assert user.app.return_code == 0


async def test_any_panel_is_zoomed_until_the_focus_leaves_it(cockpit, stage):
    busy_morning(stage)
    async with cockpit(stage.project) as user:
        before = await user.see("tab")
        for way_out in ("Z", "escape"):
            rows = (await user.see("Z")).split("\n")
            assert "[1 Home]" in rows[0] and "Needs you" in rows[1] and rows[22].startswith("┗")
            assert "Live" not in "".join(rows)
            assert await user.see(way_out) == before
        await user.see("3", "d", "Z")
        assert user.app.screen.maximized.region == (0, 2, 80, 21)  # the review's diff
        screen = await user.see("escape", "escape", "Z", "slash", *"cents")
        assert user.app.screen.maximized is None and "cents" in screen.split("\n")[22]


async def test_gates_and_endings_are_told_in_plain_words(cockpit, stage):
    run = stage.run("run1", "Add").agent("build")
    run.emit("gate_fail", "claimedChanges", attempt=1, violations=["a.py has not changed"])
    run.emit("gate_pass", "testsKept", attempt=1, violations=[])
    run.emit("parked", "commit", branch="imp/run1").end("not_landed", LEFT_FOR_REVIEW)
    async with cockpit(stage.project, (160, 45)) as user:
        seen = await user.see() + await user.see("enter")
        for _ in VIEWS:
            seen += await user.see("right_square_bracket")
    assert all(words in seen for words in ("ready for review", "reported changes", "existing tests"))
    assert not re.search("claimedChanges|testsKept|not_landed", seen)


async def test_every_key_is_in_the_docs(cockpit, stage):
    busy_morning(stage)
    pages = "".join(page.read_text() for page in (REPO / "docs").glob("*.md"))
    keys = {}
    async with cockpit(stage.project, (160, 45), tab="runs") as user:
        for pressed in (
            "slash",
            "escape d",
            "escape n",
            "escape s",
            "escape m",
            "escape escape j j r",
            "escape D",
        ):
            await user.see(*pressed.split())
            keys |= own_keys(user.app.screen)
        await user.see("escape", "t")
        keys |= own_keys(user.app.screen)
    assert {"search.keep", "diff.comment", "start.task", "resume.resume", "confirm.yes"} <= keys.keys()
    assert [name for name in keys if f"`{name}`" not in pages] == []


@pytest.mark.parametrize("setting", ["", "bell: true"])
async def test_the_bell_rings_at_a_runs_end_only_if_asked(cockpit, stage, monkeypatch, setting):
    machine_file().parent.mkdir(parents=True)
    machine_file().write_text(f"notify: {{}}\n{setting}")
    rung, run = [], stage.run("run1", "Add")
    monkeypatch.setattr(Cockpit, "bell", lambda self: rung.append(True))
    async with cockpit(stage.project) as user:
        run.agent("build")
        await user.see()
        run.end("blocked", "Up or down?")
        await user.see()
        for worker in [worker for worker in user.app.workers if worker.name == "_ring"]:
            await worker.wait()
    assert rung == [True] * bool(setting)


async def test_no_color_sends_no_colours(cockpit, stage, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    busy_morning(stage)
    async with cockpit(stage.project) as user:
        assert "✓ build  ✗ test_1  ● fix_1" in await user.see()
        styles = [part.style for strip in frame_strips(user.app) for part in strip]
    colours = {colour for style in styles if style for colour in (style.color, style.bgcolor) if colour}
    assert all(colour.is_default for colour in colours)


@pytest.mark.parametrize("polls", [0, 1], ids=["at the start", "while polling"])
def test_a_crash_prints_no_locals(stage, monkeypatch, capsys, polls):
    take, calls = Pulse.take, []

    async def crash(*args, **options):
        token = "-".join(["very", "private"])
        calls.append(token)
        if len(calls) > polls:
            raise RuntimeError("it broke")
        return await take(*args, **options)

    monkeypatch.setattr(Pulse, "take", crash)
    app = Cockpit(stage.project)
    app.run(headless=True)
    printed = " ".join(capsys.readouterr().err.split())  # where lines wrap depends on the paths
    assert app.return_code == 1
    assert "it broke" in printed and "in crash" in printed and "very-private" not in printed


async def test_a_tab_that_was_out_of_sight_takes_the_new_theme(cockpit, stage):
    def colours():
        return [list(strip) for strip in frame_strips(user.app)][2:]

    busy_morning(stage)
    async with cockpit(stage.project) as user:
        await user.see()
        dark = colours()
        await user.see("T")
        light = colours()
        await user.see("3", "T", "1")
        assert colours() == dark != light
