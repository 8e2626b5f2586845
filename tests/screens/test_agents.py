import asyncio
import os
import time

import pytest

from imp_tui.app import Cockpit
from runtime.config.roster.load import load_roster
from runtime.engines.events import EngineChoice
from runtime.trace import spending
from runtime.trace.ledger import Tally
from runtime.trace.reader import read
from screens.agents.parts import RosterState
from screens.frame import frame_text
from tests.screens.conftest import User
from tests.screens.test_snapshots import sizes
from tests.support.machine import PROGRAMS
from tests.support.project import wait_for

ROSTER = """\
# Our agents
agents:
  - name: planner
    purpose: Plans a change.
    coding_agent: claude_code
    model: "opus" # worth the wait
    effort: high
    writes: [ai-docs/, specs/]
    fallbacks:
      - { coding_agent: codex, model: gpt-5.5 }
      # the last resort
      - { coding_agent: pi, model: openai/gpt-5.5 }

  - name: builder
    coding_agent: codex
    effort: medium

  - name: scout
    coding_agent: pi
    model: anthropic/claude-haiku-4-5
    thinking: low
    writes: []
"""
ENGINES = {
    "claude": """while [ -e "$0.slow" ]; do sleep 0.05; done; echo '{"loggedIn": true}'""",
    "codex": """[ "$1" = debug ] && echo '{"models": []}' && exit
[ -e "$0.login" ] || { echo Not logged in >&2; exit 1; }""",
    "pi": """[ "$1" = auth ] && echo '{"status": "ready"}' && exit
while [ -e "$0.slow" ]; do sleep 0.05; done
printf 'provider model context\\nopenai gpt-5.5 1M\\nanthropic claude-opus-5 1M\\nlocal qwen3 32K\\n'""",
}
DAY = 86_400


@pytest.fixture(autouse=True)
def engines(stage, tmp_path, monkeypatch):
    """Stand-ins for three engines. The other two are not installed."""
    for program, variable in PROGRAMS.values():
        monkeypatch.setenv(variable, str(tmp_path / program))
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)
    for program, script in ENGINES.items():
        (tmp_path / program).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / program).chmod(0o755)
    stage.project.roster.write_text(ROSTER)
    return tmp_path


def spend(stage, run_id, engine, model, tokens, cost):
    run = stage.run(run_id, "A change").agent("build", engine=engine, model=model)
    run.emit("agent_end", "builder", tokens, cost=cost, coding_agent=engine, model=model).end()


def a_week(stage):
    for number, size in enumerate([3, 8, 5, 0, 12, 7, 9]):
        if size:
            spend(stage, f"a{number}", "claude_code", "opus", size * 41_000, size * 0.37)
            spend(stage, f"b{number}", "codex", "gpt-5.5", (14 - size) * 30_000, 0)
        stage.now += DAY
    spend(stage, "c", "pi", "anthropic/claude-haiku-4-5", 52_000, 0.06)


async def steps(user, *script):
    """Keys, and texts to wait for. A text has a space in it; `=words` is typed."""
    for step in script:
        if " " in step and not step.startswith("="):
            await user.wait_for(step)
        else:
            await user.pilot.press(*(step[1:] if step.startswith("=") else [step]))
    await user.pilot.pause()
    return frame_text(user.app)


async def gone(user, words):
    while words in frame_text(user.app):
        await asyncio.sleep(0.03)


async def closed(user):
    while len(user.app.screen_stack) > 1:
        await asyncio.sleep(0.03)
    await user.see()


async def save(user):
    diff = await steps(user, "^s Save", "ctrl+s", "Save these changes?")
    await steps(user, "y")
    await closed(user)
    return diff


async def test_opening_a_project_starts_none_of_its_own_programs(cockpit, stage, engines, monkeypatch):
    program = stage.project.root / "node_modules/.bin/codex"
    program.parent.mkdir(parents=True)
    program.write_text('#!/bin/sh\necho > "$0.ran"\n')
    program.chmod(0o755)
    monkeypatch.delenv(PROGRAMS["codex"][1])
    monkeypatch.setenv("PATH", str(engines / "nothing"))
    async with cockpit(stage.project, tab="agents") as user:
        await user.wait_for("installed, login unknown")
        await asyncio.to_thread(
            wait_for, lambda: None not in user.app.store.part(RosterState).statuses.values()
        )
        assert "▌? builder" in await user.click("builder  codex")
        assert await user.app.store.part(RosterState).models("codex") == []
    assert not program.with_suffix(".ran").exists()


async def test_home_tells_of_a_logged_out_engine_before_any_run_meets_it(cockpit, stage, engines):
    async with cockpit(stage.project) as user:
        await user.app.ask_engines()
        screen = await user.wait_for("codex is logged out, and the builder needs it")
        assert "codex login" in screen and "!1" in screen.split("\n")[0]
        assert {account.engine for account in user.app.store.part(RosterState).statuses} == {
            "claude_code",
            "codex",
            "pi",
        }
        (engines / "codex.login").touch()
        await asyncio.to_thread(
            wait_for, lambda: None not in user.app.store.part(RosterState).statuses.values()
        )
        await steps(user, "enter", "codex        logged in", "1")
        screen = await user.see()
        assert "logged out" not in screen and "!1" not in screen


async def test_engines_are_probed_behind_the_keys_and_a_fix_is_named(cockpit, stage, engines):
    (engines / "claude.slow").touch()
    async with cockpit(stage.project, tab="agents", size=(100, 30)) as user:
        screen = await steps(user, "Log in with `codex login`", "j")
        assert "▌✗ builder" in screen and "claude_code  checking the login" in screen
        assert "○ Not installed: cursor, grok, opencode" in screen
        assert "! scout        Through Pi, anthropic/claude-haiku-4-5 is billed per token" in screen
        (engines / "claude.slow").unlink()
        await steps(user, "✓ planner")
        await gone(user, "checking the login")
        (engines / "codex.login").touch()
        await steps(user, "r", "▌✓ builder")

        screen = await steps(user, "slash", "=haiku", "enter", "▌! scout")
        assert "planner" not in screen and "planner" in await steps(user, "escape")


async def test_engine_model_and_level(cockpit, stage):
    async with cockpit(stage.project, tab="agents") as user:
        await steps(user, "enter", "^s Save", "j", "enter", "Model for claude_code", "=son", "enter")
        await steps(user, "not saved", "j", "l", "l", "l", "u", "xhigh [max]")
        assert '+    model: "sonnet" # worth the wait' in await save(user)
        edited = ROSTER.replace('"opus"', '"sonnet"').replace("effort: high", "effort: max")
        assert stage.project.roster.read_text() == edited
        assert [path.read_text() for path in stage.project.data.glob("backups/*.yaml")] == [ROSTER]

        await steps(user, "claude_code  sonnet", "j", "e", "^s Save", "enter", "any program", "=pi", "enter")
        assert "claude-opus-5  ! billed per token" in await steps(user, "local/qwen3 ")
        await steps(
            user, "=claude-opus", "enter", "Level for pi", "=off", "enter", "! Through Pi, anthropic/claude-o"
        )
        await steps(user, "j", "j", "j", "enter", "keys are withheld", "=api", "enter", "billing        api")
        assert "billed per token" not in await save(user)
        builder = load_roster(stage.project).agent("builder")
        assert builder.chain == (EngineChoice("pi", "anthropic/claude-opus-5", "off", "api"),)


async def test_fallbacks_are_added_moved_and_removed(cockpit, stage):
    async with cockpit(stage.project, tab="agents") as user:
        await steps(
            user,
            "enter",
            "^s Save",
            *"jjjj",
            "shift+down",
            "▌fallback 2     codex",
            "a",
            "any program",
            "=command",
        )
        await steps(
            user, "enter", "command line of", "=go 'a", "enter", "No closing quotation", "= b'", "enter"
        )
        await steps(user, "fallback 3     command go 'a b'", "j", "shift+up", "j", "D")
        await save(user)
    assert stage.project.roster.read_text() == ROSTER.replace(
        "      - { coding_agent: codex, model: gpt-5.5 }\n", ""
    ).replace(
        "openai/gpt-5.5 }\n", "openai/gpt-5.5 }\n      - { coding_agent: command, command: [go, a b] }\n"
    )


async def test_writes_prompts_and_purpose(cockpit, stage):
    (stage.project.root / "ask.md").write_text("Do {{prompt}}")
    async with cockpit(stage.project, tab="agents") as user:
        await steps(user, "enter", "^s Save", "G", "enter", "for people", "=!", "enter", "^s Save", "k")
        await steps(user, "o", "project's root", "=ask", "enter", "No such file", "=.md", "enter", "^s Save")
        await steps(user, "k", "enter", "Slots: ", "=[b]Brief.", "escape", "Drop what you typed?", "n")
        await steps(user, "Slots: ", "ctrl+s", "system prompt  imp/data/prompt_engineering/planner/system.md")
        await steps(user, "k", "enter", "it only reads", "enter", "One a line", "enter", "=*.md", "ctrl+s")
        await steps(user, "ai-docs/, specs/, *.md")
        await save(user)
        roster = load_roster(stage.project)
        planner = roster.agent("planner")
        assert (planner.writes, planner.template) == (("ai-docs/", "specs/", "*.md"), "Do {{prompt}}")
        assert (
            planner.system.endswith("\n[b]Brief.") and roster.settings.agents[0].purpose == "Plans a change.!"
        )

        await steps(
            user, "enter", "^s Save", "G", "k", "D", "k", "k", "enter", "it only reads", "=anywhere", "enter"
        )
        await save(user)
        planner = load_roster(stage.project).agent("planner")
        assert planner.writes is None and "{{prompt}}" in planner.template


async def test_agents_are_added_and_removed_after_a_confirmation(cockpit, stage):
    async with cockpit(stage.project, tab="agents") as user:
        await steps(user, "j", "a", "Its name", "=scout", "enter", "already an agent", "=2", "enter")
        await save(user)
        added = ROSTER + "\n  - name: scout2\n    coding_agent: codex\n    effort: medium\n"
        assert stage.project.roster.read_text() == added
        await steps(user, "▌✗ scout2", "g", "D", "workflows need it: plan_build_test", "n")
        await closed(user)
        assert stage.project.roster.read_text() == added
        await steps(user, "G", "D", "Remove the scout2?", "y")
        await gone(user, "scout2")
        assert stage.project.roster.read_text() == ROSTER


async def test_edits_outlast_a_refusal_and_are_dropped_only_on_request(cockpit, stage, engines):
    (engines / "pi.slow").touch()
    async with cockpit(stage.project, tab="agents") as user:
        await steps(
            user, "G", "enter", "^s Save", "j", "enter", "Asking pi for its models", "escape", "^s Save"
        )
        await steps(user, "j", "l", "escape", "Drop your edits?", "n", "^s Save")
        by_hand = ROSTER.replace("Our agents", "My agents")
        stage.project.roster.write_text(by_hand)
        assert "low [medium]" in await steps(user, "ctrl+s", "Save these", "y", "changed on disk")
        assert stage.project.roster.read_text() == by_hand
        await steps(user, "r", "Save these", "y")
        await closed(user)
        saved = by_hand.replace("thinking: low", "thinking: medium")
        assert stage.project.roster.read_text() == saved

        await steps(
            user, "g", "enter", "^s Save", "j", "j", "h", "question_mark", "Lower the level", "escape"
        )
        await steps(user, "^s Save", "escape", "Drop your edits?", "y")
        await closed(user)
        assert stage.project.roster.read_text() == saved


async def test_a_redo_changes_only_what_was_edited_and_on_the_same_fallback(cockpit, stage):
    codex = "      - { coding_agent: codex, model: gpt-5.5 }\n"
    grok = "      - { coding_agent: grok }\n"
    async with cockpit(stage.project, tab="agents") as user:
        await steps(user, "enter", "^s Save", *"jjl", "high [xhigh]", *"jjjh", "openai/gpt-5.5 high", *"kD")
        by_hand = ROSTER.replace('"opus"', "fable")
        stage.project.roster.write_text(by_hand.replace(codex, grok))
        await steps(user, "ctrl+s", "Save these", "y", "changed on disk", "r", "no longer has the fallback")
        stage.project.roster.write_text(by_hand.replace(codex, grok + codex))
        await steps(user, "r", "Save these", "y")
        await closed(user)
    edited = by_hand.replace(codex, grok).replace("effort: high", "effort: xhigh")
    assert stage.project.roster.read_text() == edited.replace("gpt-5.5 }", "gpt-5.5, thinking: high }")


async def test_a_purpose_of_several_lines_is_edited_as_such(cockpit, stage):
    stage.project.roster.write_text(ROSTER.replace("Plans a change.", "|\n      Plans.\n      Never builds"))
    async with cockpit(stage.project, tab="agents") as user:
        await steps(user, "enter", "^s Save", "G", "enter", "for people", "enter", "=Asks", "ctrl+s")
        await save(user)
    assert load_roster(stage.project).settings.agents[0].purpose == "Plans.\nNever builds\nAsks"


async def test_a_broken_file_spoils_only_its_own_panel(cockpit, stage):
    spend(stage, "a", "codex", "[/x]\x1b[31mgpt", 1500, 0)
    stage.project.roster.write_text(ROSTER.replace("effort: medium", "efort: medium"))
    async with cockpit(stage.project, tab="agents") as user:
        screen = await user.see("enter", "e", "a", "D")
        assert "fia.config.yaml:16: agents[1].efort: unknown key" in screen
        assert "codex [/x]gpt" in screen and "1.5k ▆" in screen and "Not installed" in screen
        stage.project.roster.write_text(ROSTER)
        stage.close()
        for file in stage.project.data.glob("fia.db*"):
            file.unlink()
        screen = await user.see("j")
        assert "The trace cannot" in screen and "The roster cannot" not in screen and "Spend by" not in screen
        await steps(user, "enter", "^s Save")


async def test_the_ledger_follows_the_trace(cockpit, stage):
    async with cockpit(stage.project, tab="agents", size=(160, 45)) as user:
        assert "Nothing spent yet" in await user.see()
        spend(stage, "a", "claude_code", "opus", 2000, 1.5)
        assert "Mon 03-02    $1.50" in await user.see()
        stage.now += 2 * DAY
        spend(stage, "b", "claude_code", "opus", 1000, 0.5)
        screen = await user.see()
        assert "2 runs    3.0k    $2.00  03-04" in screen and "Tue 03-03        -" in screen


def test_the_tally_agrees_with_imp_models_by_local_day_and_after_the_trace_is_replaced(stage, monkeypatch):
    monkeypatch.setenv("TZ", "HST10")
    time.tzset()
    tally, db = Tally(), stage.project.db
    spend(stage, "first", "codex", "gpt-5.5", 5, 0)
    assert read(db, tally.catch_up()) and not read(db, tally.catch_up())
    assert [day.day.isoformat() for day in tally.days()] == ["2026-03-01"]
    a_week(stage)
    assert read(db, tally.catch_up()) and tally.models() == read(db, spending.ledger())
    assert len(tally.days()) == 8
    stage.edit("DELETE FROM events WHERE fda_id NOT IN ('a0', 'b0')")
    assert read(db, tally.catch_up()) and tally.models() == read(db, spending.ledger())


SCENES = {
    "tab": [],
    "editor": ["enter", "^s Save", *"jjjj"],
    "models": ["G", "enter", "^s Save", "j", "enter", "local/qwen3 "],
    "prompt": ["enter", "^s Save", "G", "k", "enter", "Slots: "],
    "provider": ["C", "API key"],
    "diff": ["enter", "^s Save", *"jjljj", "shift+down", "ctrl+s", "Save these"],
}


@sizes
@pytest.mark.parametrize("scene", SCENES)
def test_screen(snap_compare, stage, scene, size):
    async def play(pilot):
        user = User(pilot)
        await user.see()
        while None in user.app.store.part(RosterState).statuses.values():
            await asyncio.sleep(0.03)
        await steps(user, *SCENES[scene])
        await user.see()

    a_week(stage)
    assert snap_compare(Cockpit(stage.project, "agents"), terminal_size=size, run_before=play)
