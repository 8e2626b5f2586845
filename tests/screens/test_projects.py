import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from imp_tui.cli.projects import projects
from imp_tui.cli.tui import tui
from runtime.config.machine import known_projects, remember
from runtime.git.command import Git
from runtime.project import Project
from tests.screens.stage import Stage, busy_morning, commit


@pytest.fixture
def blog(stage, tmp_path, monkeypatch):
    """Another project, in which one run is live and one asks."""
    monkeypatch.chdir(stage.project.root)
    other = Stage(Project(tmp_path / "blog[x]"))
    other.project.root.mkdir()
    commit(other.project.root, {"a": "1"}, {"a": "2"})
    other.run("asks1", "Add tags").end("blocked", "Upper or lower case?")
    other.live = other.run("live1", "Draw the archive").agent("build")
    remember(other.project)
    yield other
    other.close()


def roots():
    return [project.root for project in known_projects()]


def top(screen):
    return screen.partition("\n")[0]


async def test_one_key_goes_to_and_fro(cockpit, stage, blog):
    busy_morning(stage)
    async with cockpit(stage.project) as user:
        assert "blog[x]  ? Add tags · asks, and 1 more" in await user.see()
        screen = await user.see("0")
        assert "▌blog[x] · main" in screen and "● 1 live  ! 1 needs you" in screen
        assert "● Draw the archive · running" in screen and "expenses (open)" in screen
        screen = await user.see("enter")
        assert top(screen).startswith(" blog[x] · main  [1 Home]") and "Upper or lower case?" in screen
        assert user.app.title == "blog[x] · main · imp" and Path.cwd() == blog.project.root
        assert roots() == [blog.project.root, stage.project.root]

        await user.see("s", "enter")  # the keys act on this project's runs
        await user.wait_for("Live")
        for worker in [worker for worker in user.app.workers if worker.node is not user.app]:
            await worker.wait()
        assert (blog.project.sessions / "live1/stop").exists()

        assert top(await user.see("0", "enter")).startswith(" expenses  [1 Home]")
        screen = await user.see("0", "j", "enter")
        assert "[3 Runs]" in top(screen) and "asks1" in screen and "Upper or lower case?" in screen


async def test_home_leads_to_another_projects_run_and_a_project_can_be_forgotten(cockpit, stage, blog):
    async with cockpit(stage.project) as user:
        screen = await user.click("Add tags", times=2)
        assert top(screen).startswith(" blog[x]") and "asks1" in screen
        assert "expenses" not in (await user.see("0", "D")).partition("All projects")[2]
        assert roots() == [blog.project.root] and stage.project.is_set_up


async def test_the_header_follows_the_branch_and_fits_80_columns(cockpit, stage):
    commit(stage.project.root, {"a": "1"}, {"a": "2"})
    busy_morning(stage)
    git = Git(stage.project.root)
    async with cockpit(stage.project) as user:
        assert top(await user.see()).startswith(" expenses · main  [1 Home] Work")
        git("switch", "-c", "feature/a-very-long-name-of-a-branch")
        line = top(await user.see())
        assert line.startswith(" expenses · feat") and line.endswith("Health ●2 !3")
        git("switch", "--detach")
        assert f"expenses · {git('rev-parse', '--short', 'HEAD')}" in top(await user.see())


def test_the_command_lists_them_despite_a_damaged_trace_and_drops_one_that_is_gone(stage, blog, tmp_path):
    def listed(*args):
        return {
            each["path"]: each for each in json.loads(CliRunner().invoke(projects, [*args, "--json"]).output)
        }

    stage.project.data.mkdir()
    stage.project.db.write_bytes(b"not a database" * 100)
    remember(stage.project)
    remember(Project(tmp_path))  # no project
    damaged, busy = listed().values()
    assert "imp recover" in damaged["problem"] and (busy["path"], busy["branch"]) == (
        str(blog.project.root),
        "main",
    )
    assert [[run["fda_id"] for run in busy[key]] for key in ("running", "needs_you")] == [
        ["live1"],
        ["asks1"],
    ]
    assert "blog[x]" in CliRunner().invoke(projects).output
    assert list(listed("--forget", ".")) == [busy["path"]]
    assert "not among" in str(CliRunner().invoke(projects, ["--forget", "."]).exception)
    shutil.rmtree(blog.project.root)
    assert listed() == {}


def test_outside_a_project_the_cockpit_opens_on_them(blog, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = CliRunner().invoke(tui, ["--once"]).output
    assert "[0 Projects]" in frame and "Draw the archive" in frame and "`imp init`" in frame
    assert roots() == [blog.project.root]


@pytest.mark.slow
def test_a_run_is_enough_to_be_remembered(repo):
    assert repo.json("projects") == []
    repo.run()
    assert [each["path"] for each in repo.json("projects")] == [str(repo.root)]
