import asyncio
import json
import shlex
import subprocess
import time
from contextlib import asynccontextmanager

import pytest
from click.testing import CliRunner

from imp_tui.cli.init import init
from imp_tui.wizard import Wizard
from runtime.config.roster.load import load_roster
from runtime.project import Project
from runtime.setup.install import actions
from runtime.setup.install.answers import Answers
from screens.frame import frame_text
from screens.help import own_keys
from screens.wizard.screen import Pages
from tests.screens.test_snapshots import sizes
from tests.support.machine import IMPACTUS_COMMANDS, LOGGED_IN, Harness, Machine, contents, write
from tests.support.tools import REPO, copy_sample

NODE = {
    "package.json": json.dumps(
        {
            "scripts": {"test": "vitest run", "lint": "eslint ."},
            "dependencies": {"next": "16", "hono": "4", "@neondatabase/serverless": "1", "drizzle-orm": "1"},
        }
    ),
    "tsconfig.json": "{}",
    "AGENTS.md": "# Shop\n\nPrices are in cents.\n",
    ".claude/commands/note.md": "My own note.\n",
}
IDENTITY = "[user]\nname = Tester\nemail = tester@example.com\n"
PYTHON = {
    "pyproject.toml": '[project]\ndependencies = ["FastAPI>=0.1"]\n[tool.pytest.ini_options]\n[tool.ruff]\n'
}


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch, home):
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")  # git guesses no name from the machine
    Harness(monkeypatch)
    machine = Machine(tmp_path).enter(monkeypatch)
    machine.add("claude", LOGGED_IN)
    machine.add("pi", "echo No models available.")
    machine.add("python3", "echo 1 failed: [b]test_total[/b]; exit 1")
    machine.add("ruff", "true")
    return machine


@pytest.fixture
def project(tmp_path, monkeypatch):
    def make(kind):
        root = copy_sample(tmp_path) if kind == "impactus" else tmp_path / "shop"
        root.mkdir(exist_ok=True)
        write(root, {"new": {}, "node": NODE, "python": PYTHON, "impactus": IMPACTUS_COMMANDS}[kind])
        monkeypatch.chdir(root)
        return root

    return make


async def see(pilot, *keys):
    """The screen once each key has had its effect. A word in brackets goes on until that page is up."""
    for key in keys:
        if key[0] == "[" and len(key) > 1:
            if key not in ("[Review]", "[Install]") and "[Review]" in await see(pilot):
                await pilot.press("o")
            for _ in range(12):
                if key not in await see(pilot):
                    await pilot.press("enter")
            assert key in await see(pilot), frame_text(pilot.app)
        else:
            await pilot.press(key)
            await see(pilot)
    deadline = time.monotonic() + 60
    while isinstance(pilot.app.screen, Pages) and any(not work.is_finished for work in pilot.app.workers):
        assert time.monotonic() < deadline, frame_text(pilot.app)
        await asyncio.sleep(0.01)
    await pilot.pause(0)
    await pilot.pause(0)
    return frame_text(pilot.app)


@asynccontextmanager
async def wizard(root, size=(80, 24), **answers):
    async with Wizard(Answers(root=root, **answers)).run_test(size=size) as pilot:
        yield pilot


async def test_a_new_folder_gets_every_answer_and_the_command_line_does_the_same(project, tmp_path):
    here = project("new")
    pages, keys = (REPO / "docs/install.md").read_text(), {}
    async with wizard(here, (160, 45)) as pilot:

        async def press(*pressed):
            screen = await see(pilot, *pressed)
            keys.update(own_keys(pilot.app.screen))
            return screen

        assert "pi auth login" in await press("[Engines]", "down", "down")
        await press("space")
        assert "A new folder" in await press("enter", *"app")
        await press("enter", "up", "enter")
        assert "cannot be chosen, since it needs a SQL" in await press(*"jjjj", "space", *"bet", "enter")
        await press(*"kkk", "space", *"ho", "enter", "j", "space", *"neon", "enter")
        assert "[id] views" in await press("g", "space", *"[id] views", "enter")
        assert "[x] Neon MCP server" in await press("enter", "j", "j", "space")
        assert "not made yet" in await press("[Checks]", "space", *"make check", "enter", "t")
        await press("enter", "j", "space", *"claude", "enter", *"haiku", "enter", *"low", "enter")
        assert "[x] pi" in await press("enter") and "[x] codex" in await press("j", "space")
        review = await press("enter")
        assert "run     git init" in review and not (here / "app").exists()

        for name in (
            "Harness",
            "Roster",
            "Checks",
            "Services",
            "Tools",
            "Stack",
            "Start",
            "Folder",
            "Engines",
        ):
            assert f"[{name}]" in await press("escape")
        assert await press("[Review]") == review
        assert "app is set up" in await press("enter")
        await pilot.press("enter")
    assert pilot.app.pages.wants_cockpit
    assert [name for name in keys if name.startswith("wizard.") and f"`{name}`" not in pages] == []

    roster = load_roster(Project(here / "app"))
    assert roster.settings.checks.test == "make check" and roster.agent("planner").chain[0].engine == "pi"
    assert (str(roster.agent("builder").chain[0]), roster.agent("builder").chain[0].level) == (
        "claude_code haiku",
        "low",
    )
    assert "- Frontend: [id] views\n- Backend: Hono\n- Database: Neon" in (here / "app/AGENTS.md").read_text()
    assert list(json.loads((here / "app/.mcp.json").read_text())["mcpServers"]) == ["neon"]

    line = pilot.app.pages.wizard.answers.command_line(str(tmp_path / "again"))
    done = await asyncio.to_thread(CliRunner().invoke, init, shlex.split(line)[2:])
    assert done.exit_code == 0, done.exception
    assert contents(tmp_path / "again", "imp/data") == contents(here / "app", "imp/data")


async def test_a_node_project_keeps_its_files_and_leaving_early_writes_nothing(project):
    root = project("node")
    before = contents(root)
    async with wizard(root / "new") as pilot:
        assert "Convex" in await see(pilot, "[Start]", "up", "enter")
        await see(pilot, "escape", "escape", "end", "ctrl+u", ".")  # the answers so far were for a new folder
        assert "Drizzle" in await see(pilot, "[Stack]")
        await see(pilot, "[Harness]", "space", "o", "j", "j")
        assert "+<!-- harness-start -->" in await see(pilot, "tab", "j")
        await pilot.press("q")
    assert contents(root) == before and not (root / "imp").exists()
    async with wizard(root) as pilot:
        await pilot.press("o", *["enter"] * 10)  # typed ahead of the engines' answers
        assert "[Review]" in await see(pilot)
        assert "/onboarding" in await see(pilot, "enter")
    after = contents(root, "imp/data")
    assert before.items() <= after.items() and len(after) == len(before) + 3


@pytest.mark.parametrize("keys", [[], ["L"]])
async def test_it_opens_on_what_was_found_and_one_enter_installs_and_commits(project, home, keys):
    root = project("node")
    (home / ".gitconfig").write_text(IDENTITY)
    async with wizard(root) as pilot:
        screen = await see(pilot, "[Review]", *keys)
        for words in ("claude_code builds", "Next.js, Hono", "npm test", "Create 3 files", "o Options"):
            assert words in screen
        assert ("and commits it" in screen) == ("git commit" in screen) == (not keys)
        assert "shop is set up" in await see(pilot, "enter")
    tracked = subprocess.run(["git", "ls-files"], capture_output=True, text=True, check=True).stdout.split()
    assert tracked == ([] if keys else [".gitignore", "imp/.gitignore", "imp/fia.config.yaml"])


async def test_the_cockpit_opens_it_with_one_key_and_is_there_again_afterwards(project, cockpit):
    root = project("node")
    async with cockpit(Project(root)) as user:
        await user.pilot.press("C")
        await user.wait_for("esc Back")
        assert "Press C" in await user.see("escape") and not (root / "imp").exists()
        for key, words in (("C", "⏎ Install"), ("enter", "shop is set up")):
            await user.pilot.press(key)
            await user.wait_for(words)
        screen = await user.see("enter")
        assert "No runs yet" in screen and "Press C" not in screen


async def test_a_python_project_tries_its_checks_and_a_failed_install_goes_on(project, monkeypatch):
    root, write_whole = project("python"), actions.write_whole

    def full_disk(path, content):
        if path.name == "goal.md":
            raise OSError(28, "No space left on device")
        write_whole(path, content)

    async with wizard(root, harness=["pi"]) as pilot:
        assert "FastAPI" in await see(pilot, "[Stack]")
        screen = await see(pilot, "[Checks]", "t")
        assert "✗ test" in screen and "1 failed: [b]test_total[/b]" in screen
        assert "✓ test" in await see(pilot, "space", "ctrl+u", *"true", "enter", "t")
        monkeypatch.setattr(actions, "write_whole", full_disk)
        screen = await see(pilot, "[Install]")
        assert "✗ Commands, agents" in screen and "No space left" in screen
        assert "what is left" in await see(pilot, "escape")
    monkeypatch.setattr(actions, "write_whole", write_whole)
    async with wizard(root) as pilot:
        screen = await see(pilot, "[Review]")
        assert "broken off" in screen and "create  AGENTS.md" not in screen
        assert "shop is set up" in await see(pilot, "enter")
    assert (
        load_roster(Project(root)).settings.checks.test == "true" and (root / ".pi/prompts/goal.md").exists()
    )


async def test_the_impactus_sample_keeps_roster_data_and_plan_and_its_commands_are_replaced(project):
    root = project("impactus")
    before = contents(root, ".", "AGENTS.md", "imp/fia.config.yaml")
    async with wizard(root) as pilot:
        assert "SQLite" in await see(pilot, "[Stack]")
        assert "openai-codex/gpt-5.6-sol" in await see(pilot, "[Roster]")
        screen = await see(pilot, "[Files]", "down")
        assert "sv.md" in screen and "harness block" in screen and "mine.md" not in screen
        assert "--impactus replace" in await see(pilot, "enter")
        assert "imp/data/backups/install." in await see(pilot, "enter")
    assert before.items() <= contents(root).items()
    assert "name: validator" in (root / "imp/fia.config.yaml").read_text()
    assert (root / ".pi/prompts/task.md").read_text() == "Run `imp task`.\n"
    assert "fda:" not in (root / "AGENTS.md").read_text() and (root / ".claude/commands/mine.md").exists()
    [backup] = (root / "imp/data/backups").glob("install.*")
    assert contents(backup).keys() == IMPACTUS_COMMANDS.keys() - {".claude/commands/mine.md"}


async def test_a_template_is_chosen_with_its_addons_and_the_command_line_does_the_same(
    project, machine, tmp_path
):
    root = project("new")
    machine.add("npm", "echo $1 > npm.ran")
    write(
        tmp_path / "kit",
        {"package.json": '{"scripts": {"prepare": "[b]hooks"}, "dependencies": {"hono": "4"}}'},
    )
    async with wizard(root) as pilot:
        assert "[x] csp" in await see(pilot, "[Start]", "end", "enter")
        assert "There is no template" in await see(pilot, "space", "ctrl+u", *"../kid", "enter")
        assert "csp" not in await see(pilot, "backspace", "t", "enter")
        assert "Hono" in await see(pilot, "enter")
        assert "the template's prepare: `[b]hooks`" in await see(pilot, "[Review]")
        while "[Template]" not in await see(pilot, "escape"):
            pass
        await see(pilot, "space", "ctrl+u", *"starter", "enter")
        assert "[x]" not in await see(pilot, "j", "space", *"min", "enter")
        screen = await see(pilot, "end", "space")
        assert "[x] analytics" in screen and "your own mix" in screen and "@vercel/analytics" in screen
        assert "npm test" in await see(pilot, "[Checks]")
        assert "not written yet" in await see(pilot, "t")
        assert "run     npm install" in await see(pilot, "[Review]") and not contents(root)
        assert "npm run dev" in await see(pilot, "enter")
    assert "<Analytics />" in (root / "app/layout.tsx").read_text() and not (root / "lib").exists()
    line = pilot.app.pages.wizard.answers.command_line(str(tmp_path / "again/shop"))
    done = await asyncio.to_thread(CliRunner().invoke, init, shlex.split(line)[2:])
    assert done.exit_code == 0, done.exception
    assert contents(tmp_path / "again/shop", "imp/data") == contents(root, "imp/data")


async def test_a_folder_that_will_not_do_is_refused_on_its_page(project, home):
    write(project("new"), {"notes.txt": "", "broken/package.json": "{"})
    async with wizard(home) as pilot:
        assert "no place for a project" in " ".join((await see(pilot)).split())
        for typed, words in (
            ("notes.txt/a", "is a file"),
            ("broken", "not valid JSON"),
            (" ", "Name a folder"),
        ):
            screen = await see(pilot, "end", "ctrl+u", *typed, "enter")
            assert "[Folder]" in screen and words in " ".join(screen.split())


SCENES = {
    "new-review": [],
    "new-engines": ["[Engines]"],
    "new-stack": ["[Start]", "up", "enter", "j"],
    "new-template": ["[Start]", "end", "enter", "end", "up"],
    "new-done": ["[Install]"],
    "node-tools": ["[Tools]", "space"],
    "node-review": [],
    "node-harness": ["[Harness]", "space"],
    "python-start": ["[Start]"],
    "python-checks": ["[Checks]", "t"],
    "impactus-roster": ["[Roster]"],
    "impactus-files": ["[Files]", "down"],
}


@sizes
@pytest.mark.parametrize("scene", SCENES)
def test_screen(snap_compare, project, home, scene, size):
    async def press(pilot):
        await see(pilot, *SCENES[scene])

    (home / ".gitconfig").write_text(IDENTITY)
    root = project(scene.partition("-")[0])
    assert snap_compare(Wizard(Answers(root=root)), terminal_size=size, run_before=press)
