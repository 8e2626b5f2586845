import json
import os
import shutil
import sys
from contextlib import nullcontext

import pytest
from textual import events
from textual.app import App

from imp_tui.app import Cockpit
from runtime.engines.session_files.model import Entry, Page
from runtime.project import Project
from screens.frame import frame_text, settle
from screens.tab import Tab
from tests.runtime.chat.transcripts.helpers import START, PiFile, assistant, result, tool_call, write_rows
from tests.screens.test_snapshots import sizes
from tests.support.tools import FIXTURES, copy_sample
from widgets.transcript.view import TranscriptView

SOURCE = "def row(expense):\n    return ','.join(expense)\n"


@pytest.fixture(autouse=True)
def no_sessions_of_the_developer(monkeypatch):
    for name in ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)


def talks(stage, home):
    """Three sessions. The newest, which is returned, has one of everything."""
    root = stage.project.root
    PiFile(home, root, "0199aa00", START - 9000).user("Why is the monthly report slow?").reply("An index.")
    typed = {"type": "user", "cwd": str(root), "message": {"content": "Rename the settings page"}}
    other = PiFile(home, root, "x", START - 5000).path
    claude = home / ".claude/projects" / other.parent.name / "c1.jsonl"
    shutil.copystat(other, write_rows(claude, [typed]))
    other.unlink()

    file = PiFile(home, root).user("Add CSV export for expenses")
    file.reply({"type": "thinking", "thinking": "Notes may hold commas.\nSee how rows are built."})
    file.tool("read", {"path": "src/export.py"}, SOURCE)
    file.reply(tool_call("s", "subagent", agent="scout", task="Find who calls row()"))
    scout = [
        {"role": "user", "content": "Find who calls row()", "timestamp": (file.now + 1) * 1000},
        assistant(tool_call("g", "grep", pattern="row\\(")),
        result("g", "src/cli.py:12"),
        assistant("Only the command line.", timestamp=(file.now + 24) * 1000),
    ]
    file.now += 20
    file.result("s", "Only the command line.", details={"results": [{"agent": "scout", "messages": scout}]})
    fork = file.reply("Should notes be quoted, or should their commas be dropped?").leaf
    file.user("Drop them").reply("Dropped.")
    file.leaf = fork
    file.user("Quote them, as spreadsheets expect")
    file.tool("bash", {"command": "pytest -q"}, "F...\ntest_quotes_commas failed\n1 failed, 11 passed", True)
    file.add("compaction", summary="The export quotes notes. One test is red.", tokensBefore=48_200)
    file.tool(
        "edit", {"path": "src/export.py", "oldText": "','.join(expense)", "newText": "quote(expense)"}, "ok"
    )
    return file.reply("Notes are now quoted, and all 12 tests pass.")


def cursor(screen):
    return [line for line in screen.split("\n") if line.lstrip("│┃ ").startswith("▌")][-1]


async def test_the_tab_named_pi_lists_only_pis_sessions(stage, home, cockpit):
    talks(stage, home)
    async with cockpit(stage.project, tab="pi") as user:
        screen = await user.see()
        assert "[6 Sessions]" in screen and "sessions of pi" in screen
        assert "Add CSV export" in screen and "Rename the settings" not in screen


async def test_a_session_is_found_read_unfolded_searched_and_copied(stage, home, cockpit):
    talks(stage, home)
    PiFile(home, "/elsewhere/blog", "far", START - 20_000).user("Write a post")
    async with cockpit(stage.project, tab="sessions") as user:
        screen = await user.see()
        assert "Add CSV export" in cursor(screen) and "claude  Rename the settings" in screen
        assert "3 sessions" in screen and "Write a post" not in screen
        screen = await user.see("f", *"claude", "enter")
        assert "Rename the settings" in screen and "Add CSV export" not in screen
        assert "3 sessions" in await user.see("f", *"all", "enter")
        assert "Write a post" in await user.see("*")
        assert "1 session found" in await user.see("*", "slash", *"csv pi", "enter")

        screen = await user.see("enter")
        assert "50.5k tokens · $0.060" in screen and "2 branches" in screen and "def row" not in screen
        assert "read src/export.py" in cursor(await user.see("J", "J"))
        assert "def row(expense):" in await user.see("enter", "y")
        assert user.app.clipboard == f"path: src/export.py\n{SOURCE}"
        assert "def row" not in await user.see("space")
        assert "See how rows are built." in await user.click("▸ thinking")

        screen = await user.see("slash", *"COMMAS", "enter")
        assert "Notes may hold commas" in cursor(screen) and "match 1 of 3" in screen
        assert "test_quotes_commas failed" in cursor(await user.see("n", "n")), "a hit is unfolded"
        assert "Notes may hold commas" in cursor(screen := await user.see("n")) and "F..." not in screen
        assert "match 3 of 3" in await user.see("N")
        assert "no match" in await user.see("slash", *"zzz", "enter")
        assert "match" not in await user.see("escape")
        assert "│ +quote(expense)" in await user.see("z", "G")
        assert "1 session found" in await user.see("escape")


async def test_branches_and_lanes(stage, home, cockpit):
    talks(stage, home)
    async with cockpit(stage.project, size=(160, 45), tab="sessions") as user:
        screen = await user.see()
        assert "branch 2 of 2" in screen and "Compacted 48.2k tokens" in screen and "Dropped." not in screen
        assert "1. Drop them" in await user.see("b")
        screen = await user.see("up", "enter")
        assert "branch 1 of 2" in screen and "Dropped." in cursor(screen.replace("┃", "\n"))
        assert "Quote them" not in screen
        screen = await user.see("right_square_bracket")
        assert "grep row\\(" in screen and "Dropped." not in screen
        assert "This has only one branch." in [note.message for note in await notes(user, "b")]
        assert "Dropped." in await user.see("left_square_bracket")
        assert "An index." in await user.see("escape", "G")


async def notes(user, *keys):
    await user.see(*keys)
    return list(user.app._notifications)


async def test_a_live_session_is_followed_until_the_user_scrolls_up(stage, home, cockpit):
    file = PiFile(home, stage.project.root, start=stage.now)
    for number in range(300):
        file.user(f"Question {number}").reply(f"Answer {number}")
    async with cockpit(stage.project, tab="sessions") as user:
        assert "● live" in await user.see()
        assert "600/600 · following" in await user.see("enter")
        file.reply(tool_call("c", "bash", command="make"))
        await user.wait_for("… bash make")
        file.result("c", "built")
        await user.wait_for("✓ bash make")

        user.app.focused.post_message(events.MouseScrollUp(None, 5, 5, 0, 0, 0, False, False, False))
        await user.see()
        file.reply("Late news")
        assert "Late news" not in await user.wait_for("/602 · G follows")
        assert "Late news" in await user.see("G")
        assert "Question 0" in await user.see("g")
        assert "Answer 150" in cursor(await user.see("slash", *"er 150", "enter"))
        screen = await user.see("escape", *["pageup"] * 8)
        assert "Answer 12" in screen and "…" not in screen
        file.path.unlink()
        await user.see("escape")
        await user.wait_for("No sessions here")


async def test_outside_text_stays_text_and_a_broken_file_spoils_only_its_own_panel(stage, home, cockpit):
    hostile = "[/x] [@click=app.quit]a[/] \x1b]0;title\x07\x9b2J 日本語" * 4
    PiFile(home, stage.project.root).user(hostile).tool(hostile, {"path": hostile}, hostile).reply(hostile)
    broken = PiFile(home, stage.project.root, "b", START - 900).user("Half of it")
    with broken.path.open("a") as file:
        file.write('oops\n{"type": "mess')
    shutil.copystat(PiFile(home, "/other", "c", START - 900).path, broken.path)
    stage.project.db.parent.mkdir(parents=True, exist_ok=True)
    stage.project.db.write_text("not a database" * 100)
    async with cockpit(stage.project, size=(160, 45), tab="sessions") as user:
        screen = await user.see("enter", "z")
        assert screen.count("[/x] [@click=app.quit]a[/]") > 10 and not {"\x1b", "\x9b"} & set(screen)
        assert "1 damaged line skipped · the last line is cut off" in await user.see("escape", "j")


async def test_a_run_is_revealed_and_a_command_leads_to_its_session(tmp_path, home, cockpit):
    project = Project(copy_sample(tmp_path))
    PiFile(home, project.root, "01a2cb3c-a7af-735a-82de-a057904fc964").user("Note this idea")
    async with cockpit(project, tab="runs") as user:
        user.app.post_message(Tab.Go("sessions", "run:d6f22c39"))
        await user.wait_for("2 lanes")
        assert "Suggest transfers" in await user.see()
        assert "Session expired" in await user.click("builder") + await user.see("tab", "G")
        await user.see("escape")
        assert user.app.screen.name == "runs"
        user.app.post_message(Tab.Go("sessions", "run:gone"))
        await user.wait_for("[6 Sessions]")
        assert [note.message for note in await notes(user)] == ["No transcript of gone is left."]

        assert "✓ /status" in cursor(await user.see("right_square_bracket"))
        screen = await user.see("j", "enter")
        assert "✓ edit ai-docs/inbox.md" in screen and "3.4k tokens · $0.003" in screen
        assert "❯ You" in (screen := await user.see("o")) and "Note this idea" in screen


async def test_a_live_run_opens_on_the_agent_at_work(stage, cockpit):
    run = stage.run("f63b1d28", "Repeat an expense")
    for agent in ("planner", "builder"):
        run.emit("agent_start", agent, coding_agent="command")
        output = stage.project.sessions / run.id / agent / "raw_output.jsonl"
        output.parent.mkdir()
        output.write_text(f"the {agent} speaks\n")
    os.utime(stage.project.sessions / run.id / "events.jsonl", (stage.now, stage.now))
    async with cockpit(stage.project) as user:
        user.app.post_message(Tab.Go("sessions", f"run:{run.id}"))
        await user.wait_for("the builder speaks")
        with output.open("a") as file:
            file.write("and goes on\n")
        assert "following" in await user.wait_for("and goes on")


@pytest.fixture
def visits(tmp_path, monkeypatch):
    """Stand-ins for pi and claude, which note how they were started."""
    log, program = tmp_path / "visits", tmp_path / "engine"
    program.write_text(
        f"#!{sys.executable}\nimport json, os, sys\n"
        f"print(json.dumps([os.getcwd(), *sys.argv[1:]]), file=open({str(log)!r}, 'a'))\n"
        "sys.exit(3 if '--session' in sys.argv else 0)"
    )
    program.chmod(0o755)
    log.touch()
    monkeypatch.setenv("PI_PATH", str(program))
    monkeypatch.setenv("CLAUDE_PATH", str(program))
    return lambda: [json.loads(line) for line in log.read_text().splitlines()]


async def test_keys_give_the_terminal_to_an_engine_and_come_back(stage, home, cockpit, visits, monkeypatch):
    file, root = talks(stage, home), str(stage.project.root)
    async with cockpit(stage.project, size=(160, 45), tab="sessions") as user:
        assert "needs a terminal" in (await notes(user, "n"))[-1].message
        monkeypatch.setattr(user.app, "suspend", nullcontext)
        assert "exited with code 3" in (await notes(user, "n", "r"))[-1].message
        own = [visit[: visit.index("-e")] for visit in visits()]  # the harness follows
        assert own == [[root], [root, "--session", str(file.path)]]

        assert "Hand over to Claude Code?" in await user.see("H")
        await user.see("n")
        assert len(visits()) == 2
        await user.see("b", "up", "enter")
        await user.see("H", "y")
        while len(visits()) < 3:
            await user.see()
        _, prompt, _, rule = visits()[2]
        (copy,) = home.glob("**/handoffs/*.md")
        assert str(copy) in prompt and rule == f"Read(/{copy})"
        assert "Dropped." in copy.read_text() and "Quote them" not in copy.read_text(), "the branch in sight"

        assert "Choose a Pi session" in (await notes(user, "escape", "j", "H", "r"))[-1].message
        assert visits()[3:] == [[root, "--resume=c1"]]
        monkeypatch.setenv("PI_PATH", "no-such-pi")
        assert "npm install" in (await notes(user, "n"))[-1].message


async def test_the_view_takes_a_growing_last_entry_from_memory():
    view = TranscriptView()

    class Chat(App):
        def compose(self):
            yield view

    def stream(words):
        answer = " ".join(f"word{number}" for number in range(words))
        view.show(Page.of("chat", [Entry("user", "Talk"), Entry("assistant", answer)]), tail=True)

    async with Chat().run_test(size=(40, 10)) as pilot:
        for words in (0, 3, 200):
            stream(words)
            await pilot.pause()
        assert "word199" in frame_text(pilot.app)
        await pilot.press("k")
        held = frame_text(pilot.app).split("\n")[:7]
        stream(400)
        await pilot.pause()
        assert frame_text(pilot.app).split("\n")[:7] == held
        await pilot.press("G")
        assert "word399" in frame_text(pilot.app)


SCENES = {
    "sessions": [],
    "transcript": ["enter", "slash", *"quotes_", "enter"],
    "commands": ["left_square_bracket", "j", "enter"],
}


@sizes
@pytest.mark.parametrize("scene", SCENES)
def test_screen(snap_compare, stage, home, scene, size):
    talks(stage, home)
    shutil.copytree(FIXTURES / "impactus-project/imp/data/telemetry", stage.project.data / "telemetry")

    async def press(pilot):
        await settle(pilot, pilot.app.store)
        for key in SCENES[scene]:
            await pilot.press(key)
            await settle(pilot, pilot.app.store)

    assert snap_compare(Cockpit(stage.project, "sessions"), terminal_size=size, run_before=press)


async def test_the_secrets_of_a_subfolder_are_masked_in_the_list_and_the_transcript(cockpit, stage, home):
    folder = stage.project.root / "web"
    folder.mkdir()
    (folder / ".env").write_text("DB_PASSWORD=correct-horse-9\n")
    PiFile(home, folder).user("Log in with correct-horse-9")
    async with cockpit(stage.project, tab="sessions") as user:
        assert "Log in with [masked]" in await user.see()
        screen = await user.see("y", "enter")
        assert "  Log in with [masked]" in screen and "horse" not in screen
        assert user.app.clipboard.endswith("0199aa01.jsonl")
