import os
import threading
from contextlib import nullcontext

import pytest
from textual.events import Key

from imp_tui.app import Cockpit
from runtime.trace import queries
from runtime.trace.reader import read
from screens.frame import frame_text
from screens.health import source
from screens.help import own_keys
from tests.screens.stage import busy_morning, ended
from tests.screens.test_snapshots import pressing, sizes
from tests.support.plans import SAMPLE, copy_sample, write
from tests.support.tools import REPO

NEXT, BACK = "right_square_bracket", "left_square_bracket"
SCENES = {"figures": ["g"], "launch": [NEXT], "scan": [NEXT] * 2, "wiki": [BACK] * 2, "evolve": [BACK]}
UNSAFE = {"src/[b]/pay.js": "eval(a)\n\neval(b)\n", "src/money.js": ""}


@pytest.fixture
def project(stage):
    copy_sample(stage.project.root)
    write(stage.project.root, {"package.json": (SAMPLE / "package.json").read_text(), **UNSAFE})
    live = busy_morning(stage)
    stage.edit("UPDATE events SET type = 'agent_end' WHERE type = 'usage'")
    stage.project.live = live
    return stage.project


async def test_from_a_finding_to_its_evidence(cockpit, project, tmp_path, monkeypatch):
    monkeypatch.setenv("VISUAL", "nano")
    write(tmp_path, {"bin/nano": '#!/bin/sh\necho "$@" > "$0.args"; : > "$2"\n'})
    (tmp_path / "bin/nano").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    async with cockpit(project, tab="health") as user:
        screen = await user.see()
        assert "▌ ! traceability" in screen and "FR-2, FR-3" in screen
        assert "claude_code sonnet" in await user.see("g", "enter")
        screen = await user.see("escape", NEXT, NEXT)
        assert "▌ ✗ eval_usage" in screen and "src/[b]/pay.js:3" in screen
        await user.see("y")
        assert user.app.clipboard.startswith("imp run build_test")
        for key in ("enter", "j", "y", "enter"):  # typed ahead of the screen
            user.app.post_message(Key(key, None))
        await user.wait_for("▌src/[b]/pay.js:3")
        await user.see()
        assert user.app.clipboard == "src/[b]/pay.js:3"
        assert "needs a terminal" in list(user.app._notifications)[-1].message
        monkeypatch.setattr(user.app, "suspend", nullcontext)
        screen = await user.see("enter")
        assert (tmp_path / "bin/nano.args").read_text() == f"+3 {project.root}/src/[b]/pay.js\n"
        assert "Nothing found" in screen and "▌ ✓ eval_usage" in screen
        assert "Nothing needs attention" in await user.see("f")
        screen = await user.see(NEXT, NEXT, "slash", *"cap", "enter", "j")
        assert "out of tries" in screen and "blocked" not in screen
        screen = await user.see("enter")
        assert "[3 Runs]" in screen and "b7d2f913" in screen


async def test_stamping_writing_and_checking_again(cockpit, project, stage):
    async with cockpit(project, (160, 45), tab="health") as user:
        assert "F Fix" not in await user.see("g", "F")
        assert "1 fresh, 1 stale" in await user.see(BACK, BACK, "F", "n")
        await user.see("F", "y")
        await user.wait_for("Wiki: 2 fresh")
        write(project.root, {"src/money.js": "changed"})
        assert "1 stale" in await user.see("r")
        await pressing(["w"])(user.pilot)
        assert "1 stale" in (project.root / "imp/reports/wiki.html").read_text()
        assert "1 of 4 runs" in await user.see(NEXT)
        project.live.end("failed")
        await user.wait_for("of 5 runs")
        docs = "".join(page.read_text() for page in (REPO / "docs").glob("*.md"))
        assert [
            name for name in own_keys(user.app.screen) if name.startswith("health.") and name not in docs
        ] == []


async def test_a_key_starts_a_findings_fix(cockpit, repo, tmp_path, monkeypatch):
    repo.write({"pay.js": "eval(a)\n"})
    write(tmp_path, {"bin/pi": '#!/bin/sh\necho "$@" > "$0.args"\n'})
    (tmp_path / "bin/pi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    async with cockpit(repo.commit().project, tab="health") as user:
        monkeypatch.setattr(user.app, "suspend", nullcontext)
        assert "Fix it with Pi" in await user.see("slash", *"no prd", "enter", "G", "F")
        await user.see("enter")
        assert (tmp_path / "bin/pi.args").read_text().startswith("/idea ")

        await user.see(NEXT, "slash", *"git_remote", "enter", "G", "F", *["backspace"] * 3, *"../x", "enter")
        assert repo.git("remote", "get-url", "origin").strip() == "../x"

        assert "eval_usage" in await user.see(NEXT, "slash", *"eval", "enter", "G", "F")
        assert not repo.project.db.exists()
        await user.see("enter")
        await user.wait_for("[3 Runs]")
        (run,) = read(repo.project.db, queries.runs())
        assert "eval_usage" in run["request"] and (await ended(repo, run["fda_id"]))["commit_sha"]


async def test_a_slow_audit_holds_nothing_up_and_a_damaged_trace_spoils_only_its_own(stage, monkeypatch):
    write(stage.project.root, {"imp/data/fia.db": "not a database, at all"})
    go, scan = threading.Event(), source.AUDITS["scan"]
    monkeypatch.setitem(source.AUDITS, "scan", lambda facts: go.wait(60) and scan(facts))
    async with Cockpit(stage.project, "health").run_test(size=(80, 24)) as pilot:
        await pilot.press(BACK)
        await pilot.app.store.refresh_now()
        await pilot.pause()
        assert "[Evolve]" in frame_text(pilot.app) and "Checking…" in frame_text(pilot.app)
        go.set()
        await pressing([])(pilot)
        assert "imp recover" in frame_text(pilot.app)
        await pressing([BACK, BACK])(pilot)
        assert "Scan: Nothing found" in frame_text(pilot.app)


@sizes
@pytest.mark.parametrize("scene", SCENES)
def test_screen(snap_compare, project, scene, size):
    assert snap_compare(Cockpit(project, "health"), terminal_size=size, run_before=pressing(SCENES[scene]))
