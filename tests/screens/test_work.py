from datetime import date

import pytest
from textual.events import Key

from runtime.plan.brief import Brief
from runtime.plan.read import read_plan
from runtime.plan.values import INBOX, INDEX, SPECS, TASKS
from runtime.run.spec import RunSpec
from runtime.run.state import RunState
from screens.tab import Tab
from tests.support.plans import contents, copy_sample, task_file, write

SEVEN = f"{TASKS}/07-recurring.md"


@pytest.fixture
def root(stage):
    return copy_sample(stage.project.root)


def cursor(screen):
    return next(line for line in screen.split("\n") if "▌" in line)


async def test_tasks_specs_and_search(cockpit, stage, root):
    async with cockpit(stage.project, tab="work") as user:
        screen = await user.see()
        assert "4 of 8 tasks done · 1 ready" in screen and "after 05" in screen
        assert "▸ 07 Recurring expenses" in cursor(screen) and "Blocked by  ✓ 02 Record an expense" in screen
        screen = await user.see("f")
        assert "Money helpers" not in screen and "4 of 8 · done hidden" in screen
        screen = await user.see("f", "slash", *"m2 done", "enter")
        assert "04 Suggest transfers" in cursor(screen) and "1 of 8" in screen
        await user.see("y", "escape")
        assert user.app.clipboard == "04"
        state = RunState(
            spec=RunSpec(
                id="run1", workflow="build", brief=Brief(text="", path="ai-docs/actual-todo/05-csv-export.md")
            )
        )
        state.save(stage.project.sessions / "run1", "")
        stage.run("run1", "Any words").agent("build")
        assert "running" in cursor(await user.click("05 Export"))
        await user.click("Specs 2")
        screen = await user.see("j")
        assert "2 of 3 uncovered" in cursor(screen) and "✗ FR-2      no test · S-2 · export CSV" in screen
        assert "[1 Home]" in await user.see("escape")
        user.app.screen.post_message(Tab.Go("work", "6"))
        await user.wait_for("▌○ 06 Lock")


async def test_a_task_is_added_edited_and_deleted(cockpit, stage):
    root = stage.project.root
    async with cockpit(stage.project, tab="work") as user:
        assert "Press a to add one" in await user.see()
        await user.see("a", "enter")
        await user.wait_for("A task needs a title")
        await user.see(*"[/x] A", "enter")
        await user.wait_for("0 of 1 task done")
        await user.see("a", "B", "down", "right")
        for key in ("tab", "1", "tab", "tab", "C", "tab", "d", "enter", "e", "tab", *"true", "ctrl+s"):
            user.app.post_message(Key(key, key if len(key) == 1 else None))  # in one burst
        assert "02 B" in cursor(await user.wait_for("0 of 2 tasks done"))
        task = read_plan(root).tasks[2]
        assert (*task[1:4], task.index_status) == ("B", "in-progress", (1,), "in-progress")
        assert (task.delivers, task.criteria, task.proof) == ("C", (("d", False), ("e", False)), "true")

        await user.see("k", "e", "tab", "tab", "2", "enter")
        assert "[/x] A" in await user.wait_for("01 → 02 → 01")
        await user.see("backspace", "shift+tab", "left", "enter")
        assert "✓ 01 [/x] A" in await user.wait_for("1 of 2 tasks done")
        assert "Delete task 02?" in await user.see("j", "D")
        await user.see("n")
        assert list(read_plan(root).tasks) == [1, 2]
        await user.see("D", "y")
        await user.wait_for("1 of 1 task done")
        assert list(contents(root)) == [f"{TASKS}/01-x-a.md", INDEX] and "02" not in contents(root)[INDEX]


async def test_status_and_blockers_by_key(cockpit, stage, root):
    async with cockpit(stage.project, tab="work") as user:
        await user.see("B", *"export", "enter")
        await user.wait_for("· 0 ready")
        await user.see("B", "enter")
        await user.wait_for("Blocked by  ◐ 05")
        await user.see("=", *"def", "enter")
        await user.wait_for("2 deferred")
        assert "| deferred | 05 |" in (root / INDEX).read_text()
        assert "**Status:** deferred\n**Blocked by:** 05\n" in (root / SEVEN).read_text()
        before = contents(root)
        await user.see("k", "k", "B", *"recur", "enter")
        while not (refusals := [each.message for each in user.app._notifications]):
            await user.pilot.pause(0.05)
        assert "05 → 07 → 05" in refusals[0]
        assert contents(root) == before


async def test_an_edit_to_a_changed_file_is_refused_and_keeps_what_was_typed(cockpit, stage, root):
    async with cockpit(stage.project, tab="work") as user:
        await user.see("e", *" too")
        theirs = (root / SEVEN).read_text() + "\nA line from an editor.\n"
        write(root, {SEVEN: theirs})
        await user.see("enter")
        assert "Recurring expenses too" in await user.wait_for("changed on disk")
        assert (root / SEVEN).read_text() == theirs
        assert "Esc again" in await user.see("escape")
        await user.see("enter")
        await user.wait_for("▸ 07 Recurring expenses too")
        assert (root / SEVEN).read_text() == theirs.replace(
            "— Recurring expenses", "— Recurring expenses too"
        )
        assert "Task 07" not in await user.see("e", "x", "escape", "escape")


async def test_the_inbox(cockpit, stage, root):
    async with cockpit(stage.project, tab="work") as user:
        await user.see("i", *"Pets", "enter")
        await user.wait_for("Inbox 5")
        await user.see("left_square_bracket", "space")
        await user.wait_for("Inbox 4")
        await user.see("G", "e", "!", "enter")
        await user.wait_for("[ ] Pets!")
        await user.see("n", "enter")
        await user.wait_for("[x] Pets! → task 09")
        assert read_plan(root).tasks[9].title == "Pets!"
        inbox = (root / INBOX).read_text()
        assert "- [x] 2026-12-04" in inbox and inbox.endswith(f"- [x] {date.today()} — Pets! → task 09\n")


async def test_a_broken_file_spoils_only_its_own_panel(cockpit, stage, root):
    write(
        root,
        {INBOX: b"caf\xe9", f"{SPECS}/0003-x.md": b"\xff", **task_file(9, "[@click=app.quit]\x1b]0;x\x07")},
    )
    stage.close()
    write(root, {"imp/data/fia.db": "not a database" * 100})
    async with cockpit(stage.project, tab="work") as user:
        screen = await user.see("G")
        assert "✗ 4 problems" in screen and "unreadable" in cursor(screen) and "▸ 07" in screen
        assert "Status: [@click=app.quit]" in await user.see("enter", "G") and "\x1b" not in screen
        screen = await user.see("right_square_bracket", "right_square_bracket")
        assert "0003-x.md:1 This is not UTF-8" in screen and "0002 Close the month" in screen
        assert "inbox.md:1 This is not UTF-8" in await user.see("right_square_bracket")


async def test_a_task_is_deferred_with_its_probes_by_either_key(cockpit, stage, root):
    write(root, {"imp/data/holdout/07-a.py": ""})
    probes = root / "imp/data/holdout"
    async with cockpit(stage.project, tab="work") as user:
        await user.see(">", *"no key", "enter")
        await user.wait_for("2 deferred")
        assert (probes / "_07-a.py").exists() and "07 is deferred: no key" in (root / INBOX).read_text()
        await user.see("=", *"prog", "enter")
        await user.wait_for("2 in progress")
        assert [each.name for each in probes.iterdir()] == ["07-a.py"]
        await user.see("=", *"def", "enter")
        await user.wait_for("2 deferred")
        await user.see(">")
        await user.wait_for("▌▸ 07")
        assert [each.name for each in probes.iterdir()] == ["07-a.py"]


async def test_a_plan_is_imported(cockpit, stage):
    write(stage.project.root, {"todo.md": "- [ ] First\n- [ ] Second\n"})
    async with cockpit(stage.project, tab="work") as user:
        await user.see("I", *"todo.m", "enter")
        await user.wait_for("✗ todo.m: It is not a file")
        await user.see("d", "enter")
        assert "after 01" in await user.wait_for("▌▸ 01 First")
