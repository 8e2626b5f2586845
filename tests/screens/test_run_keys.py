"""Each key, pressed on a real run; then git, the trace or the agent's prompt shows what it did."""

import asyncio
import re

import psutil
import pytest

from runtime.actions.comments import comment
from runtime.actions.history import run_diff
from runtime.actions.launch import launch
from runtime.base.errors import ImpError
from runtime.trace.mailbox import comments
from runtime.workflows.launch.resume import prepare_land
from screens.tab import Tab
from tests.screens.stage import busy_morning, ended
from tests.support.project import put, report, wait_for
from widgets.patch import parse

WIDE = (160, 45)


def bottom(screen):
    return screen.split("\n")[-1]


async def submit(user, *keys):
    """Press Enter in a dialog, and wait until its work is done and it has closed."""
    await user.see(*keys, "enter")
    await asyncio.to_thread(wait_for, lambda: isinstance(user.app.screen, Tab))
    return await user.see()


async def test_a_live_run_is_watched_steered_stopped_and_resumed_from_home(cockpit, repo):
    repo.agent(build="echo BUG > new.txt; pause", fix="echo mended > new.txt")
    async with cockpit(repo.project) as user:
        assert "Press n" in await user.see()
        await submit(user, "n", *"Add")
        screen = await user.wait_for(" MB")
        assert "s Stop" in bottom(screen) and "Resume" not in bottom(screen)
        (run_id,) = user.app.store.overview.live
        await user.see("m", *"Tidy", "enter")
        await user.wait_for("❯ You")
        await asyncio.to_thread(wait_for, (repo.project.sessions / run_id / "steering.jsonl").exists)
        await user.see("escape", "s", "enter")
        await asyncio.to_thread(wait_for, (repo.project.sessions / run_id / "stop").exists)
        repo.go()
        assert (await ended(repo, run_id))["outcome"] == "stopped_by_request"
        assert "r Resume" in bottom(await user.see())
        await user.see("r", "enter")
        await user.wait_for("landed")
    assert repo.calls[-1] == "fix_1" and "Tidy" in repo.prompt("fix_1")
    assert repo.git("show", "HEAD:new.txt") == "mended"


async def test_a_question_is_answered_and_a_run_is_stopped_at_once(cockpit, repo):
    repo.agent(build=f"[ $TRY = 2 ] && pause; {report(status='blocked', summary='Up or down?')}")
    repo.run(outcome="blocked")
    async with cockpit(repo.project, tab="runs") as user:
        screen = await user.see("r")
        assert "The agent asks" in screen and "Up or down?" in screen
        await submit(user, *"Down")
        await asyncio.to_thread(repo.paused)
        await user.see("right_square_bracket")
        await user.wait_for("No edits yet.")
        await user.see("s", "down", "enter")
        assert (await ended(repo, repo.id))["outcome"] == "stopped_by_request"
    assert "Question: Up or down?\nAnswer: Down" in repo.prompt("build", 2)


async def test_a_phases_diff_is_shown_then_the_work_lands_and_is_rewound(cockpit, repo):
    repo.agent(build="sed -i s/two/II/ a.txt; echo BUG > new.txt", fix="echo new > new.txt")
    repo.run("--no-land", outcome="not_landed")
    async with cockpit(repo.project, WIDE, tab="runs") as user:
        await user.see("enter")
        screen = await user.click("Changes")
        assert re.search(r"2 - two.*\n.* 2 \+ II", screen) and "whole run: 2 files +2 -1" in screen
        screen = await user.see("p", *"fix", "enter")
        assert "- BUG" in screen and "a.txt" not in screen and "fix_1: 1 file +1 -1" in screen
        assert "0 of 2 seen" in await user.see("enter")
        await user.see("escape")

        assert "Land it on main, as one commit?" in await user.see("L")
        await user.see("n")
        assert repo.commits == 1
        await user.see("L", "y")
        await user.wait_for("Follow up, in a new run")
        assert repo.read("a.txt") == "one\nII\nthree\n" and repo.commits == 2

        await user.see("u")
        await user.wait_for("2 fix_1")
        await user.see("enter")
        assert "+ two" in await user.wait_for("Make this change")
        assert repo.git("status", "--short") == ""
        await user.see("y")
        await asyncio.to_thread(wait_for, lambda: "two" in repo.read("a.txt"))
    assert not (repo.root / "new.txt").exists() and repo.commits == 2


async def test_an_unchanged_failure_is_refused_and_discarding_asks_first(cockpit, repo):
    repo.run("--no-land", outcome="not_landed")
    parked = repo.id
    repo.agent(build="echo BUG > new.txt")
    failed = repo.json("run", "build_test", "Fail", code=1)["fda_id"]
    async with cockpit(repo.project, tab="runs") as user:
        await user.see("r", "enter")
        assert "--" not in await user.wait_for("press Ctrl+L")
        await user.see(*"Why", "tab", *"x=y", "enter")
        await user.wait_for("the roster has no")
        assert comments(repo.project, failed) == []
        await user.see("escape")
        assert f"delete the branch imp/{parked}" in await user.see("j", "D")
        await user.see("escape")
        assert repo.git("branch", "--list", "imp/*")
        await user.see("D", "y")
        await user.wait_for("discarded")
        assert not repo.git("branch", "--list", "imp/*")

    for _ in range(5):  # one that is taken back is not a verdict
        comment(repo.project, failed, "Second thoughts")
        comment(repo.project, failed, "", "Second thoughts")
    for number in range(20):  # more than the four verdicts that a run may have
        comment(repo.project, failed, f"Fault {number}")
    with pytest.raises(ImpError, match="at most 20 comments"):
        comment(repo.project, failed, "One more")


async def test_the_suite_runs_in_a_pane_and_ends_with_it(cockpit, repo):
    repo.write(
        {".env": "API_KEY=very-private-words\n", "test.sh": "cat .env; printf '\\033[2J[/x]\\n'; exit 3"}
    )
    repo.roster(checks={"test": "sh test.sh"})
    async with cockpit(repo.project) as user:
        await user.see("t")
        screen = await user.wait_for("Tests: ✗ failed with exit code 3")
        assert "API_KEY=[masked]" in screen and "[/x]" in screen and "\x1b" not in screen
        repo.write({"test.sh": "seq 50000"})
        await user.see("t")
        await user.wait_for("Tests: ✓ passed")
        assert "50000" in await user.see() and "API_KEY" not in await user.see("g")
        repo.write({"test.sh": "echo pid $$.; exec sleep 600"})
        for stop in ("escape", "ctrl+c"):
            await user.see("t")
            pid = int(re.search(r"pid (\d+)\.", await user.wait_for("pid "))[1])
            await user.see(stop)
            await asyncio.to_thread(wait_for, lambda pid=pid: not psutil.pid_exists(pid))
        repo.roster(checks={"test": ""})
        await user.see("t")
        await user.wait_for("No test command was found")


async def test_a_failed_run_is_rewound_in_its_own_files(cockpit, repo):
    repo.roster(checks={"test": "! test -e new.txt"}, stop={"attempt_cap": 1})
    repo.commit().agent(build="echo 1 > new.txt", fix="echo mess > mess.txt")
    await asyncio.to_thread(repo.run, outcome="attempt_cap")
    async with cockpit(repo.project, tab="runs") as user:
        await user.see("u")
        await user.wait_for("2 fix_1")
        await user.see("down", "enter")
        assert "- mess" in await user.wait_for("Make this change to the run's files")
        await user.see("y")
        await asyncio.to_thread(wait_for, lambda: "mess" not in repo.imp("diff", repo.id).stdout)
    assert repo.git("status", "--short") == ""


async def test_a_key_that_does_not_apply_says_why(cockpit, stage, monkeypatch):
    busy_morning(stage)
    told, sent = [], []
    monkeypatch.setattr(Tab, "notify", lambda self, words, **options: told.append(words))
    async with cockpit(stage.project, tab="runs") as user:
        assert "Land" not in bottom(await user.see("L"))
        assert "L Land" in bottom(await user.see("j", "j", "j", "s"))
        assert "Land" not in bottom(await user.see("j", "L"))
        assert "u Rewind" in bottom(await user.see("j", "r", "p"))
        assert [words.split(".")[0] for words in told] == [
            "This run is still running",
            "This run is not running",
            "This run has no accepted work waiting",
            "This run was accepted",
            "Only the diff and the prompts go by phase",
        ]
        monkeypatch.setattr(type(user.app), "on_tab_go", lambda self, go: sent.append((go.tab, go.target)))
        await user.see("v")
    assert sent == [("sessions", "run:a1c40e77")]


async def test_a_projects_workflow_is_started_refused_and_approved(cockpit, repo):
    repo.imp("workflows", "new", "ours")
    repo.agent(build="echo new > new.txt")
    async with cockpit(repo.project) as user:
        await user.see("n", *"Add", "tab")
        await asyncio.to_thread(wait_for, lambda: "ours" in user.app.screen.focused.rows)
        await submit(user, "end")
        await user.wait_for("asks: The tests pass. Land it?")
        await user.see("3")
        await user.wait_for("A Approve")
        (run_id,) = user.app.store.overview.live
        await user.see("A", *"Later", "ctrl+r")
        assert (await ended(repo, run_id))["outcome"] == "verification_failed" and repo.commits == 1
        await user.wait_for("checks failed")
        repo.imp("resume", run_id, "--retry-unchanged", "--detach")
        await user.wait_for("A Approve")
        await submit(user, "A")
        await user.wait_for("landed")
    assert repo.landed() == {"new.txt"}


def test_a_private_key_is_masked_on_both_sides_of_a_diff_and_keeps_its_lines(repo):
    key = "-----BEGIN PRIVATE KEY-----\n{0}1\n{0}2\n-----END PRIVATE KEY-----\n"
    repo.write({"gone.txt": key.format("MIIold"), "turned.txt": key.format("MIIold")})
    new = key.format("MIInew")
    repo.commit().agent(build=put({"gone.txt": None, "turned.txt": new, "with.txt": f"x\n{new}last\n"}))
    repo.run("--no-land", outcome="not_landed")
    patch = run_diff(repo.project, repo.id).patch
    assert "MII" not in patch
    assert [line.number for line in parse(patch) if line.text == "last"] == [6]


async def test_an_approval_is_not_given_to_a_question_that_was_never_shown(cockpit, stage, monkeypatch):
    given = []
    monkeypatch.setattr("runtime.actions.control.approve", lambda *answer: given.append(answer))
    run = stage.run("a1", "Ship it").emit("awaiting", "approval plan", note="Is the plan right?")
    async with cockpit(stage.project) as user:
        assert "Is the plan right?" in await user.see("A")
        run.emit("received", "approval plan").emit("awaiting", "approval ship", note="Deploy it?")
        await user.see("enter")
        await user.wait_for("answered elsewhere")
    assert given == []


@pytest.mark.parametrize("has_ended", [False, True])
async def test_of_two_cockpits_that_land_one_run_the_second_is_refused(repo, has_ended):
    repo.agent(build="echo new > new.txt")
    repo.run("--no-land", outcome="not_landed")
    first, second = (prepare_land(repo.project, repo.id) for _ in range(2))
    launch(first)
    if has_ended:
        await ended(repo, repo.id)
    with pytest.raises(ImpError, match="Another imp has just run"):
        launch(second)
    assert (await ended(repo, repo.id))["commit_sha"] == repo.git("rev-parse", "HEAD").strip()
    assert repo.commits == 2
