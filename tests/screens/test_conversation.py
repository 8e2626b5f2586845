"""A run as a conversation: what it shows, and what the reply box and the keys for its files do."""

import asyncio
import json
import os
import re
from contextlib import nullcontext

import psutil
import pytest

from runtime.base.processes import liveness
from screens.tab import Tab
from tests.screens.goals import busy_goal
from tests.screens.stage import ended, talking
from tests.support.model_server import ModelServer, Say, Shell
from tests.support.project import APPROVE, report, wait_for
from tests.support.real_engines import MODELS, configure, loopback_only
from tests.support.tools import need
from widgets.transcript import layout
from widgets.transcript.markdown import markdown_rows

WIDE = (160, 45)
DONE = Say('{"status": "success"}')


def in_order(screen, *parts):
    return re.search(".*".join(map(re.escape, parts)), screen, re.DOTALL)


async def test_the_turns_of_all_agents_stream_with_the_verdicts_between_them(cockpit, stage):
    run = talking(stage)
    async with cockpit(stage.project, (160, 60), tab="runs") as user:
        screen = await user.see()
        assert in_order(
            screen,
            *("❯ You", "Add CSV export", "builder  Write the change", "I'll add to_csv beside", "• one row"),
            *(
                "✓ edit ledger/export.py",
                "+3 −1",
                "+def to_csv",
                "✗ imp pytest -q: 1 failed",
                "AssertionError",
            ),
            *("also handle refunds", "● bash pytest -q", "tests/test_export.py ...."),
        ), screen
        assert "**" not in screen and '"status"' not in screen
        run.emit("tool_output", "builder", call="c3", text=" [100%]\n[/x] \x1b[2J8 passed")
        assert "\x1b" not in await user.wait_for("8 passed")
        run.end("aborted", "Ended by SIGTERM.")
        assert "● bash" not in await user.wait_for("✗ imp Ended by SIGTERM.")
        assert "match 1 of 1" in await user.see("enter", "slash", *"REFUNDS", "enter")


async def test_a_question_is_rendered_a_failed_edit_says_why_and_the_box_names_its_key(cockpit, stage):
    run = stage.run("run1", "Add CSV export", stages=["build", "checks", "land"]).agent("build")
    call = {"agent": "builder", "call": "c"}
    run.emit("tool_start", "edit: a.py", edits=[{"path": "a.py", "diff": "-old\n+never written"}], **call)
    run.emit("tool_call", "edit: a.py", ok=False, result="The text was not found.", **call)
    run.emit("reply", "reply", text="first remark").emit("reply", "reply", text="second remark")
    async with cockpit(stage.project) as user:
        screen = await user.wait_for("Press m ❯ Steer the agent")
        assert "─ Conversation ─" in screen and "│ The text was not found." in screen
        assert "never written" not in screen and re.search("first remark.*\n.*second remark", screen)
        assert "Press m" not in await user.see("m")
        run.end("blocked", "Which for `to_csv`?\n\n- **commas**\n- tabs")
        assert in_order(await user.wait_for("? asks"), "Which for to_csv?", "• commas", "• tabs")


def test_markdown_keeps_a_fence_whole_and_a_lists_numbers():
    rows = markdown_rows("1. a\n\n2. b\nc\n\n```\nx\n\n# y\n```\n\n# z", 40)
    shown = ["".join(words for words, _ in row) for row in rows]
    assert shown == ["1. a", "", "2. b", "   c", "", "│ x", "│ ", "│ # y", "", "z", "━"]


async def test_of_five_thousand_turns_only_those_in_sight_are_laid_out(cockpit, stage, monkeypatch):
    stage.run("run1", "The first words").agent("build")
    turns = """WITH RECURSIVE turn(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM turn WHERE n < 5000)
        INSERT INTO events (event_id, fda_id, phase_id, type, name, payload_json)
        SELECT n, 'run1', '', 'text', 'builder', json_object('text', 'Turn **' || n || '**.', 'is_new', 1)
        FROM turn"""
    stage.edit(turns)
    laid, rows = [], layout.entry_rows
    monkeypatch.setattr(layout, "entry_rows", lambda *look: laid.append(look) or rows(*look))
    async with cockpit(stage.project, tab="runs") as user:
        assert "Turn 5000." in await user.see("enter")
        assert "Turn 5000." not in await user.see("pageup", "pageup")
        assert "The first words" in await user.see("g")
    assert len(laid) < 200


async def test_a_tasks_attempts_are_one_row_and_a_search_finds_them_all(cockpit, stage):
    for run_id, task in (("first000", 1), ("other000", 2), ("second00", 1), ("third000", 1)):
        stage.run(run_id, f"Task {task}", task=task).end("attempt_cap", f"{run_id} failed.")
    async with cockpit(stage.project, WIDE) as user:
        for keys in ((), ("3",)):
            screen = await user.see(*keys)
            assert re.search("third000.*×3", screen) and "other000" in screen and "first000" not in screen
        assert "3 runs found" in await user.see("slash", *"task 1")


async def test_the_goal_view_shows_the_chosen_tasks_conversation(cockpit, stage):
    busy_goal(stage)
    async with cockpit(stage.project, WIDE, tab="work") as user:
        while "Conversation of 4c40e77a" not in (screen := await user.see("j")):
            assert "▌○ 08" not in screen
        assert "✗ imp pytest -q: 1 failed" in screen


@pytest.mark.slow
async def test_one_box_answers_in_place_steers_and_follows_up(cockpit, repo):
    repo.agent(build=report(status="blocked", summary="Up or down?"))
    first = repo.run(outcome="blocked")["fda_id"]
    repo.agent(build="echo $TRY > new$TRY.txt; pause")
    async with cockpit(repo.project) as user:
        assert "? asks Up or down?" in await user.see("m")
        await user.see(*"Down", "enter")
        await asyncio.to_thread(repo.paused)
        await user.wait_for("Steer the agent")
        await user.see(*"Tidy", "enter")
        await asyncio.to_thread(wait_for, lambda: len(repo.events("reply")) == 2)
        repo.go()
        await ended(repo, first)
        await user.see("escape", "3")
        await user.wait_for("Follow up")
        await user.see("m", *"More", "enter")
        await user.wait_for(f"You, after the run {first}")
        await ended(repo, user.app.screen.current["fda_id"])
    assert "Answer: Down" in repo.prompt("build", 2) and "Tidy" in repo.prompt(
        repo.calls[2], repo.calls[:3].count(repo.calls[2])
    )
    last = repo.calls.count("build")
    assert "More" in repo.prompt("build", last) and repo.landed() == {f"new{last}.txt"}


@pytest.mark.slow
async def test_keys_open_a_shell_the_editor_and_a_preview(cockpit, repo, monkeypatch):
    repo.roster(checks={"test": "true", "preview": "cat new.txt mine.txt; exec sleep 600"})
    repo.commit().run("--no-land", outcome="not_landed")
    shell, told = repo.out / "shell", []
    shell.write_text("#!/bin/sh\necho from the shell > mine.txt\n")
    shell.chmod(0o755)
    monkeypatch.setenv("SHELL", str(shell))
    monkeypatch.setenv("EDITOR", "sed -i s/new/edited/")
    monkeypatch.setattr(Tab, "notify", lambda self, words, **options: told.append(words))
    async with cockpit(repo.project, WIDE, tab="runs") as user:
        await user.see("dollar_sign")
        assert f"imp shell {repo.id}" in told.pop()
        monkeypatch.setattr(user.app, "suspend", nullcontext)
        assert "You changed mine.txt." in await user.see("dollar_sign", "E", "O")
        await user.wait_for("2 files +2 −0")
        assert "Your changes to new.txt" in told[1] and "can be taken over" in told[2]
        monkeypatch.setenv("EDITOR", "false")
        await user.see("E")
        assert f"ended with code 1. `imp shell {repo.id} --editor`" in told[3]
        await user.see("W")
        screen = await user.wait_for("from the shell")
        assert "http://localhost:" in screen and "edited" in screen
        started = psutil.Process().children(recursive=True)
        (server,) = (each for each in started if each.cmdline() == ["sleep", "600"])
        await user.see("escape")
        await asyncio.to_thread(wait_for, lambda: not server.is_running())
    repo.attempt("land", repo.id)
    assert (repo.read("new.txt"), repo.read("mine.txt")) == ("edited\n", "from the shell\n")


@pytest.mark.slow
async def test_the_composer_keeps_a_draft_and_knows_files_history_the_editor_and_models(
    cockpit, repo, monkeypatch
):
    monkeypatch.setenv("EDITOR", "sed -i s/Fix/Mend/")
    async with cockpit(repo.project) as user:
        await user.see("n", *"Fix @a.")
        await user.wait_for("@a.txt")
        await user.see("tab", "escape")
        assert "Fix @a.txt" in await user.see("n")
        await user.see("ctrl+j", *"now")
    async with cockpit(repo.project) as user:
        monkeypatch.setattr(user.app, "suspend", nullcontext)
        assert "Mend @a.txt" in await user.see("n", "f4")
        await user.see("f2")
        await user.wait_for("Engine")
        await user.see(*"claude_code", "enter")
        await user.wait_for("Model for claude_code")
        await user.see(*"opus", "enter")
        await user.wait_for("Level for")
        await user.see(*"high", "enter")
        await user.wait_for("claude_code:opus high")
        await user.see("tab", "tab", "end", "ctrl+u", "enter")
        await user.wait_for("1 accepted")
        assert "What to do" in await user.see("n")
        await asyncio.to_thread(wait_for, lambda: user.app.screen.words.earlier)
        assert "What to do" not in await user.see("up")
    assert "Mend @a.txt \nnow" in repo.prompt("build")


async def test_the_header_shows_the_stages_to_come_and_a_repair_while_it_lasts(cockpit, stage):
    run = stage.run("run1", "Add CSV export", stages=["plan", "build", "checks", "review", "land"])
    run.phase("baseline")
    async with cockpit(stage.project, WIDE, tab="runs") as user:
        assert "● baseline  ○ plan  ○ build  ○ checks  ○ review  ○ land" in await user.see()
        run.agent("plan").agent("build")
        assert "✓ plan  ● build  ○ checks  ○ review  ○ land" in await user.see()
        run.phase("test_1").check(False, "boom").agent("fix_1")
        assert "✓ build  ✗ checks  ● fix_1  ○ review  ○ land" in await user.see()
        run.phase("test_2").check(True, "").phase("commit").end_phase("Left.").end("not_landed", "Left.")
        assert "✓ checks  ◔ land" in await user.see()
        process = {"pid": os.getpid(), "pid_started": liveness.started(os.getpid())}
        run.emit("run_start", "fda_build_test", resumed=True, request="", **process).agent("continue_1")
        assert "✓ checks  ● continue_1  ○ review  ○ land" in (screen := await user.see())
        assert "imp resumed" not in screen
        run.phase("commit").end()
        screen = await user.see()
        assert "✓ plan  ✓ build  ✓ checks  ✓ land" in screen and "○" not in screen


@pytest.mark.slow
async def test_a_take_over_is_an_agents_work_and_lands_only_once_it_is_reviewed(cockpit, repo, monkeypatch):
    steps = [Shell("echo new > new.txt"), DONE, Shell("echo more > more.txt"), Say("Done.")]
    wrapper = repo.out / "pi"  # one prompt in place of the user's typing
    wrapper.write_text(f'#!/bin/sh\n[ "$1" = --session ] && set -- "$@" -p More\nexec {need("pi")} "$@"\n')
    wrapper.chmod(0o755)
    with loopback_only(), ModelServer(steps) as server:
        repo.env |= configure("pi", repo.home, server.url) | {"PI_PATH": str(wrapper)}
        for name, value in repo.env.items():
            monkeypatch.setenv(name, value)
        builder = {"name": "builder", "coding_agent": "pi", "model": MODELS["pi"]}
        roster = {"agents": [builder, {"name": "reviewer", **repo.script}], "checks": {"test": "true"}}
        repo.write({"imp/fia.config.yaml": json.dumps(roster)})
        repo.agent(review=APPROVE)
        repo.commit().run("--no-land", "--skip", "plan,document", workflow="sdlc", outcome="not_landed")
        async with cockpit(repo.project, WIDE, tab="runs") as user:
            monkeypatch.setattr(user.app, "suspend", nullcontext)
            await user.see("O")
            await user.wait_for("You changed more.txt.")
            await user.see("L", "y")
            await user.wait_for("No reviewer has seen")
            await ended(repo, repo.id)
        assert "echo new" in json.dumps(server.requests[-1])  # it went on with the builder's session
        repo.attempt("land", repo.id, outcome="not_landed")  # asking twice is no review
        repo.attempt("resume", repo.id, outcome="not_landed")
    assert "+more" in repo.prompt("review_2")
    repo.attempt("land", repo.id)
    assert repo.landed() == {"new.txt", "more.txt"}


async def test_a_run_that_ended_on_home_is_read_to_its_end_when_it_is_opened(cockpit, stage):
    run = stage.run("run1", "Add CSV export").agent("build")
    async with cockpit(stage.project, WIDE) as user:
        await user.see("3", "1")
        run.end("failed", "The last words.")
        await user.see()
        await user.see()
        assert "imp The last words." in await user.see("3")
