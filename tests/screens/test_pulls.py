import asyncio
import subprocess
import sys

import pytest

from runtime.actions.pulls import watch
from runtime.actions.pulls.watcher import watcher
from runtime.goal.journal import Journal
from runtime.trace.attention import live_and_in_need
from runtime.trace.pulls import PullState, pull_requests
from runtime.trace.reader import read
from tests.screens.stage import busy_morning, ended
from tests.screens.test_goal import line, told
from tests.support import tasks
from tests.support.gitea import gitea
from tests.support.project import wait_for
from tests.support.tools import REPO

ODD = "[@click=app.quit]x[/] [/b] \x1b]0;title\x07"


def pushed(stage, run_id, number, title, **fields):
    """Returns a function that tells of a later look."""
    run, branch = stage.run(run_id, title).agent("build").spend(9_000, 0.04), f"imp/change-{run_id}"
    known = {"run": run_id, "branch": branch, "base": "main", "title": title, "number": number}
    known |= {"url": f"https://forge.example/shop/expenses/pulls/{number}", "head": "9f3c2ab1d0" * 4}

    def look(**more):
        run.emit("pull_request", branch, **PullState(**known | fields | more).model_dump())

    look()
    run.end()
    return look


async def test_a_request_is_drawn_from_the_trace_and_its_text_stays_text(cockpit, stage):
    pushed(stage, "aaaa0001", 11, "Rename the page", state="merged")
    look = pushed(stage, "aaaa0002", 12, "Add CSV export")
    async with cockpit(stage.project) as user:
        screen = await user.see()
        assert "#11 merged" in screen and "#12 no checks yet" in screen and "Needs you" not in screen
        await user.see("j", "<")
        assert told(user) == "Its pull request is merged."

        checks = [{"name": "lint", "state": "passed"}, {"name": ODD, "state": "errored"}]
        threads = [{"path": "a[id].py", "line": 3, "author": "[b]", "text": ODD, "is_due": True}]
        look(checks=checks, threads=threads, needs_user=f"The CI itself failed in {ODD}.")
        screen = await user.wait_for("Needs you (1)")
        assert "pull request #12: The CI itself failed in [@click=app.quit]x[/]" in screen
        assert [run["fda_id"] for run in read(stage.project.db, live_and_in_need())[1]] == ["aaaa0002"]

        assert "#12 needs you, 1 open thread" in await user.see("3")
        screen = await user.see("]", "]", "]", "enter", "G")
        assert "[b] on a[id].py:3" in screen and "[/b]" in screen and "\x1b" not in screen
        assert screen.index("errored") < screen.index("lint: passed")

        # The repair that was refused stands for it, so that a reply goes there.
        stage.run("aaaa0003", "Repair pull request 12").agent("repair").end("blocked_by_gate", "No.")
        look(repair="aaaa0003", needs_user="Its repair was not pushed.")
        screen = await user.see("1")
        assert "Needs you (1)" in screen and "! aaaa0003  Add CSV export" in screen


def test_a_project_without_requests_loads_nothing_for_them(stage):
    busy_morning(stage)
    code = (
        "import sys; from pathlib import Path; import screens.home, screens.runs\n"
        "from runtime.trace import attention, reader\n"
        "assert reader.read(Path(sys.argv[1]), attention.live_and_in_need())[1]\n"
        "print(*(name for name in sys.modules if name.startswith('runtime') and '.pulls' in name))"
    )
    said = subprocess.check_output([sys.executable, "-c", code, stage.project.db], cwd=REPO, text=True)
    assert said.strip() == ""


@pytest.fixture(scope="module")
def forge():
    with gitea() as new_repository:
        yield new_repository


@pytest.fixture
def hosted(forge, repo, monkeypatch):
    hosted = forge()
    for name, value in hosted.env.items():
        monkeypatch.setenv(name, value)
    yield hosted
    if watcher(repo.project):
        watch.stop(repo.project)


@pytest.mark.slow
async def test_from_the_review_to_the_merge(cockpit, repo, hosted):
    hosted.host(repo)
    repo.imp("run", "build", "Add", "--no-land", code=None)
    before = repo.git("rev-parse", "HEAD")
    async with cockpit(repo.project, (140, 40)) as user:
        await user.see("Q")
        screen = await user.wait_for("Push it to origin")
        assert hosted.path in screen and "main?" in screen
        await user.see("n", "d")
        await user.wait_for("new.txt")
        await user.see("Q")
        await user.wait_for("Push it to origin")
        assert hosted.requests() == []
        await user.see("y", "escape")
        await user.wait_for("#1 no checks yet")
        (request,) = hosted.requests()
        assert hosted.read(request.branch, "new.txt") == "new\n"

        # Not green, so it asks again. By then a colleague has pushed, and nothing is merged.
        seen = hosted.tip(request.branch)
        assert f"Merge the commit {seen[:8]}" in await user.see("<")
        await user.see("y")
        await user.wait_for("No check has passed on it.")
        theirs = hosted.push(request.branch, "echo theirs > theirs.md")
        hosted.report(theirs, "passed")
        await asyncio.to_thread(wait_for, lambda: hosted.call("GET", "/pulls/1")["head"]["sha"] == theirs)
        await user.see("y")
        await asyncio.to_thread(wait_for, lambda: "which you have not seen" in told(user))
        assert hosted.requests()[0].state == "open"

        await user.see("@")
        await user.wait_for("#1 checks passed")
        await user.see("3", "&", "y")
        await asyncio.to_thread(wait_for, lambda: watcher(repo.project))
        await asyncio.to_thread(wait_for, lambda: user.app.store.pulls.is_watched)
        assert "End the watch?" in await user.see("&")
        await user.see("y")
        await user.wait_for("not watched")
        assert not watcher(repo.project)

        assert f"Merge the commit {theirs[:8]}" in await user.see("<")
        await user.see("y")
        await user.wait_for("#1 merged")
    assert hosted.read("main", "new.txt") == "new\n" and repo.git("rev-parse", "HEAD") == before


@pytest.mark.slow
async def test_the_forms_ask_for_one_and_a_task_is_then_in_review(cockpit, repo, hosted):
    repo.write(tasks.files({1: {"workflow": "build"}}))
    repo.roster(checks={"test": "true"}, landing={"mode": "pr"})
    repo.agent(build="touch t1.txt")
    hosted.host(repo.commit())
    async with cockpit(repo.project, tab="work") as user:
        await user.see("R")
        await user.wait_for("in one pull request")
        await user.see("shift+tab", "shift+tab", "right", "enter")
        await user.wait_for("1 in review")
        await asyncio.to_thread(wait_for, lambda: Journal.load(repo.project).header.ending)
        assert Journal.load(repo.project).header.options.pr == "each"
        (repo.project.goal / "journal.jsonl").unlink()  # as after `imp task --pr`
        assert "in review" in line(await user.see("4"), "◇ 01")

        # The roster's mode is ticked, and the two ticks exclude each other.
        await user.see("1", "n")
        await user.wait_for("✓▌ Push it")
        screen = await user.see("ctrl+l")
        assert "✓▌ Keep" in screen and "✓▌ Push it" not in screen
        screen = await user.see("f6")
        assert "✓▌ Keep" not in screen and "✓▌ Push it" in screen
        await user.see(*"Add", "enter")
        await user.wait_for("#2 no checks yet")
    newest = read(repo.project.db, pull_requests())[0]
    assert (await ended(repo, newest.run))["pr_url"] == hosted.requests()[1].url
