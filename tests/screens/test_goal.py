import asyncio
import time

import pytest

from runtime.cluster.status import Member, Status
from runtime.goal.journal import Header, Journal, Options, Record
from runtime.plan.edit import edit_plan
from runtime.plan.read import read_plan
from runtime.plan.save import save
from runtime.run.state import RunState
from runtime.trace import queries
from runtime.trace.reader import read
from screens.help import own_keys
from tests.screens.goals import busy_goal
from tests.screens.stage import ended
from tests.support import tasks
from tests.support.project import put, wait_for
from tests.support.tools import REPO

NEXT = "right_square_bracket"


def line(screen, words):
    return next(each for each in screen.split("\n") if words in each)


def told(user):
    return next((each.message for each in reversed(list(user.app._notifications))), "")


def result(screen):
    """Of the goal's report, where it wraps."""
    sheet = " ".join(row.partition("┃│")[2] for row in screen.split("\n"))
    return " ".join(sheet.partition("Result")[2].partition("Spend")[0].replace("│", "").split())


async def gone(user, words):
    deadline = time.monotonic() + 30
    while words in (screen := await user.see()):
        assert time.monotonic() < deadline, screen
        await user.pilot.pause(0.1)


def assert_documented(user):
    pages = "".join(page.read_text() for page in (REPO / "docs").glob("*.md"))
    assert [
        name for name in own_keys(user.app.screen) if f"`{name}`" not in pages and name[:4] != "app."
    ] == []


async def test_failed_and_held_tasks_are_not_ready(cockpit, repo):
    repo.write(tasks.files({1: {}, 2: {}, 3: {}}))
    ends = {"01": "failed", "02": "failed", "03": "held"}
    records = {key: Record(key, "A task", standing=end) for key, end in ends.items()}
    Journal(repo.project, Header(Options(), ending="finished"), records).rewrite()
    said = "0 ready · 2 failed · 1 held for you"
    assert said in repo.imp("status").stdout
    async with cockpit(repo.project) as user:
        screen = await user.see()
        assert "0 of 3 tasks done" in screen and "ready" not in line(screen, "0 of 3")
        assert said in await user.see("2")


async def test_r_builds_the_task_as_imp_task_does(cockpit, repo):
    repo.write(tasks.files({1: {"workflow": "build_test"}, 2: {"after": [1]}}))
    repo.agent(build=tasks.by_task(t1="pause; touch t1.txt"))
    async with cockpit(repo.commit().project, tab="work") as user:
        assert_documented(user)
        await user.see("j", "r")
        assert "Task 02 is not ready" in told(user)
        assert "build_test, its own" in await user.see("k", "r")
        assert_documented(user)
        await user.see("tab", *"nobody=x", "enter")
        await user.wait_for("✗ ")
        await user.see("ctrl+u", "enter")
        await user.wait_for("▌● 01")
        await user.see(">")
        assert "Task 01 is running" in told(user)
        repo.go()
        await user.wait_for("1 of 2 tasks done")

        await user.see("j", "r")
        await user.wait_for("plan_build_test, the default")
        while " build: " not in await user.see("right"):
            pass
        await user.see("enter")
        await user.wait_for("2 of 2 tasks done")
    second, first = [await ended(repo, row["fda_id"]) for row in read(repo.project.db, queries.runs())]
    assert (first["fda_name"], second["fda_name"]) == ("fda_build_test", "fda_build")
    assert RunState.load(repo.project.sessions / first["fda_id"]).spec.job.proof and tasks.landed_tasks(
        repo
    ) == [
        1,
        2,
    ]


async def test_a_plan_is_mapped_sent_back_and_approved(cockpit, repo):
    repo.write({"ai-docs/PRD.md": "# Shop\n", **tasks.files({1: {}, 2: {}, 3: {}})})
    changes = {tasks.path(2): None, "ai-docs/architecture.md": "# Layers\n"}
    first = tasks.write({3: {"proof": "test -e other"}, 4: {"after": [1, 3]}})
    repo.agent(map=f"{first}\n{put(changes)}", **{"continue": tasks.write({5: {"after": [4]}})})
    async with cockpit(repo.commit().project, (120, 30), tab="work") as user:
        await user.see("M", "enter")
        await user.wait_for("A plan waits for you")
        await user.see("v")
        screen = await user.wait_for("1 new, 1 changed, 1 removed, 1 as before")
        assert_documented(user)
        assert "after 01, 03" in line(screen, "+ 04 Part 4") and "$ test -e t4.txt" in screen
        assert "removed" in line(screen, "- 02 Part 2") and "+ ai-docs/architecture.md" in screen
        assert "Proof       test -e other" in await user.see("j")
        await user.see("c", "ctrl+s")
        await user.wait_for("Say what the planner should change")
        await user.see(*"Add one", "ctrl+s")
        await gone(user, "Ask for changes")
        (run,) = read(repo.project.db, queries.run_ids())
        await ended(repo, run)
        assert "Add one" in repo.prompt("continue_1") and list(read_plan(repo.root).tasks) == [1, 2, 3]
        await user.see()
        await user.see("v")
        await user.wait_for("+ 05 Part 5")
        await user.see("A")
        await user.wait_for("0 of 4 tasks done")
        assert (await ended(repo, run))["outcome"] == "goal_met" and repo.commits == 3

        repo.agent(map=tasks.write({6: {}}))
        await user.see()
        await user.see("M", "enter")
        await user.wait_for("A plan waits for you")
        await user.see("v", "D", "y")
        await gone(user, "Approve this plan?")
        assert "A plan waits" not in await user.see()
    assert list(read_plan(repo.root).tasks) == [1, 3, 4, 5] and repo.git("branch") == "* main"


async def test_a_goal_is_started_paused_stopped_and_taken_up(cockpit, repo):
    repo.roster(["builder"], checks={"test": "! grep -s BUG *.txt"})
    repo.write(tasks.files({1: {}, 2: {"after": [1]}, 3: {}}))
    repo.agent(build=tasks.by_task(t1="pause; touch t1.txt"))
    async with cockpit(repo.commit().project, tab="work") as user:
        await user.see("R", "0", "enter")
        await user.wait_for("Jobs takes a number from 1 to 9999")
        await user.see("backspace", "1", "tab", "tab", "2", "enter")
        await asyncio.to_thread(repo.paused)
        screen = await user.wait_for("● build")
        assert "1 ● 01 Part 1" in screen and "0 of 2 tasks" in screen and "[Goal]" in screen
        await user.see("P")
        await user.wait_for("‖ paused")
        await user.see("U")
        await user.wait_for("● under way")
        await user.see("S", "y")
        assert "was cut off" in await user.wait_for("■ stopped · 0 done")
        repo.go()
        await asyncio.to_thread(wait_for, lambda: not Journal.load(repo.project).header.is_live)
        assert "Go on with the goal" in await user.see("R")
        await user.see("enter")
        await user.wait_for("✓ all done · 2 done")
    options = Journal.load(repo.project).header.options
    assert (options.jobs, options.limit, tasks.landed_tasks(repo)) == (1, 2, [1, 2])


async def test_more_jobs_than_rows_share_them(cockpit, stage):
    journal = busy_goal(stage)
    journal.header.options = Options(jobs=40)
    for key in map(str, range(10, 39)):
        journal.records[key] = Record(key, f"Part {key}", standing="running")
    journal.rewrite()
    async with cockpit(stage.project, (80, 24), tab="work") as user:
        screen = await user.wait_for("○ 8 idle")
        assert all(f"● {key} " in screen for key in ("02 commit", "04 fix_1", *range(10, 39)))
        assert "Landing queue" in screen and "Record an" in screen


@pytest.mark.parametrize(("height", "rows"), [(24, 4), (45, 8)])
async def test_eight_jobs_leave_a_low_terminal_room_for_the_tasks(cockpit, stage, height, rows):
    journal = busy_goal(stage)
    journal.header.options = Options(jobs=8)
    journal.rewrite()
    async with cockpit(stage.project, (80, height), tab="work") as user:
        lines = (await user.wait_for("Landing queue")).split("\n")
        assert "Landing queue" in lines[3 + rows] and "04 " in "".join(lines[3 : 3 + rows])


async def test_a_goal_shows_the_workers_and_its_form_offers_them(cockpit, stage):
    journal = busy_goal(stage)
    journal.header.options = Options(jobs=0, cluster=True)
    journal.rewrite()
    workers = [Member("ada", "", 2, ["2c40e77a", "4c40e77a"]), Member("[/b]ob", "", 3, ["elsewhere"])]
    status = Status(
        "10.0.0.5:8786", 30, journal.header.pid, journal.header.pid_started, workers, ["3c40e77a"]
    )
    async with cockpit(stage.project, (80, 30), tab="work") as user:
        await user.wait_for("The cluster has stopped")
        status.save()
        screen = await user.wait_for("Workers  ada 02 04  [/b]ob ● ○ ○")
        assert "3 of 5 slots, 1 waiting" in screen and "5 ○ idle" in screen
        journal.header.ending = "stopped"
        journal.note(journal.header)
        await user.wait_for("■ stopped")
        assert "the cluster, with 2 workers" in line(await user.see("R"), "Runs on")


async def test_the_graph_and_the_lanes_follow_the_journal(cockpit, stage):
    journal = busy_goal(stage)
    async with cockpit(stage.project, (120, 30), tab="work") as user:
        screen = await user.see()
        assert "Landing queue  02 ← 03" in screen and "4 ○ idle" in screen and "1 failed  ! 1 held" in screen
        assert "failed" in line(screen, "05 Import") and "held for you" in line(screen, "06 Round")
        journal.records["02"].standing = "done"
        journal.note(journal.records["02"])
        screen = await user.see()
        assert "1 ○ idle" in screen and "2 ● 03 Export" in screen and "2 of 8 tasks" in screen
        assert "Who gets the cent" in await user.click("06 Round")
        assert "6c40e77a" in await user.see("o") and user.app.screen.name == "runs"
        assert "held for you" in line(await user.see("4"), "06 Round")

        await user.see("2")
        journal.header.pid_started += 100  # as if it was killed
        journal.note(journal.header)
        screen = await user.see()
        assert result(screen) == "■ cut off · 2 done, 2 cut off, 2 not started, 1 failed, 1 blocked"
        assert "! 06 Round" in line(screen, "Blocked  ") and "○ 03 Export" in line(screen, "To go")
        save(
            stage.project.root,
            lambda plan: edit_plan(plan, {5: {"status": "done"}, 6: {"status": "deferred"}}),
        )
        assert result(await user.see()) == "■ cut off · 3 done, 2 cut off, 2 not started, 0 failed, 0 blocked"
        (stage.project.goal / "journal.jsonl").write_text("[\n")
        screen = await user.see()
        assert "✗ imp/data/sessions/_goal/journal.jsonl is damaged" in screen and "01 Record" in screen


async def test_an_idea_is_planned_approved_and_built(cockpit, repo):
    repo.roster(["planner", "builder"], checks={"test": "! grep -s BUG *.txt"})
    repo.agent(map=tasks.write({1: {"workflow": "build_test"}}), build=tasks.by_task())
    async with cockpit(repo.commit().project, tab="work") as user:
        await user.see("R", "enter")
        await user.wait_for("Name a PRD, or say in words")
        await user.see(*"a b", "enter")
        await user.wait_for("A plan waits for you")
        await user.see("v")
        await user.wait_for("Approve this plan, and build it?")
        await user.wait_for("+ 01 Part 1")
        await user.see("A")
        await user.wait_for("✓ all done · 1 done")
    assert tasks.landed_tasks(repo) == [1]
