"""`imp init`, `imp demo`, and imp installed outside its checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from runtime.config.roster.load import load_roster
from runtime.project import Project
from tests.support.machine import LOGGED_IN, Machine, contents
from tests.support.project import IMP, Python, put, wait_for
from tests.support.terminal import terminal
from tests.support.wheel import install


@pytest.fixture
def machine(empty):
    """A machine that has git and whichever stand-in engines a test adds."""
    machine = Machine(empty.out)
    empty.env["PATH"] = str(machine.bin)
    return machine.add


def chains(box):
    agents = load_roster(Project(box.root)).agents
    return {name: [target.engine for target in agent.chain] for name, agent in agents.items()}


def test_init_builds_the_roster_from_the_engines_that_are_logged_in(empty, machine):
    machine("claude", LOGGED_IN)
    machine("codex", "exit 0")
    machine("pi", "echo No models available.")
    assert "pi is logged out" in empty.imp("init", "--yes").stdout
    assert chains(empty)["builder"] == ["claude_code", "codex"]
    assert chains(empty)["reviewer"] == ["codex", "claude_code"]
    assert empty.json("doctor")["ok"]


def test_init_with_no_engine_says_how_to_get_one(empty, machine):
    assert "No coding agent" in empty.imp("init", "--yes").stdout
    assert "not found" in empty.imp("run", "build", "Add sub", code=1).stderr
    assert "Cannot run yet" in empty.imp("doctor").stdout


def test_init_overwrites_nothing_and_a_second_one_changes_nothing(empty, machine):
    empty.write({".gitignore": "dist\r\n/imp/data/sessions/", "imp/fia.config.yaml": "# mine\n"})
    assert empty.json("init", "--yes")["kept"] == ["imp/fia.config.yaml"]
    assert empty.read(".gitignore").startswith("dist\r\n/imp/data/sessions/\r\n")
    assert (
        empty.read(".gitignore").count("imp/data/*\r\n") == 1
        and empty.read("imp/fia.config.yaml") == "# mine\n"
    )
    before = contents(empty.root)
    assert empty.json("init", "--yes")["written"] == [] and contents(empty.root) == before
    assert "imp/data" not in empty.git("status", "--short", "--untracked-files")
    assert empty.json("verify") == {"ok": True, "errors": [], "warnings": []}
    assert empty.json("status")["tasks"] == []


def test_a_run_works_in_a_new_folder_right_after_init(empty, machine):
    shutil.rmtree(empty.root / ".git")
    empty.env["PATH"] = os.pathsep.join([str(empty.out / "bin"), "/usr/bin", "/bin"])
    empty.imp("init", "--yes", "--check", "test=test -e AGENTS.md && test ! -e imp/data/sessions/_install")
    empty.run(workflow="quality")


def test_a_run_does_not_warn_about_the_uncommitted_files_of_init(empty):
    empty.write(Python.files())
    empty.commit().imp("init", "--yes", "--engine", "pi")
    empty.roster()
    empty.agent(build=put(Python.honest()))
    empty.run()
    assert "uncommitted" not in empty.notes() and empty.landed() == {Python.code, Python.tests}


def test_a_killed_install_goes_on_with_its_answers_and_runs_no_command_twice(empty, machine):
    machine("npx", 'echo "$*" >> "$OUT/ran"')
    machine("npm", 'echo "$*" >> "$OUT/ran"; [ -e "$OUT/go" ] || { : > "$OUT/paused"; exec /bin/sleep 60; }')
    with empty.start("init", "--yes", "--stack", "db=neon", "--with", "neon") as first:
        wait_for((empty.out / "paused").exists)
        assert "Another imp" in empty.imp("init", "--yes", code=1).stderr
        first.kill()
    empty.go()
    assert "imp init" in empty.json("verify", code=1)["errors"][0]["detail"]
    assert "broken off" in wait_for(
        lambda: (done := empty.imp("init", "-y", code=None)).returncode == 0 and done.stdout
    )
    ran = (empty.out / "ran").read_text().splitlines()
    assert [line.split()[1] for line in ran] == ["skills", "-g", "-g"] and "mcp.neon.tech" in empty.read(
        ".mcp.json"
    )
    assert empty.json("verify")["ok"]


def test_init_in_a_subfolder_sets_up_the_nearest_package(empty, machine):
    empty.write({"apps/web/package.json": "{}", "apps/web/src/a.js": "", "docs/a.md": ""})
    empty.imp("init", "--yes", cwd=empty.root / "apps/web/src")
    empty.imp("init", "--yes", cwd=empty.root / "docs")
    assert {path.parent.parent for path in empty.root.rglob("fia.config.yaml")} == {
        empty.root,
        empty.root / "apps/web",
    }


@pytest.mark.slow
def test_the_demo_shows_a_repair_a_cheat_a_relay_and_a_goal_and_leaves_nothing(empty):
    empty.env["TMPDIR"] = str(empty.root)
    (empty.home / ".gitconfig").unlink()
    shown = empty.imp("demo").stdout
    for sign in (
        "is a script",
        "1 failed",
        "fix_1",
        "Repair what failed: existing tests",
        "crashing-script → acp script",
        "you: A label can hold a comma",
        "no test notices tally/split.py:1-4",
        "ready for review",
        "07 Rank the amounts",
        "8 done (7 proven), 0 failed, 0 blocked",
    ):
        assert sign in shown
    assert shown.count("✓ landed") == 3
    assert os.listdir(empty.root) == [".git"]
    assert {path.parent.name for path in empty.home.glob(".local/state/imp/*/*")} <= {"ports"}  # only locks


def test_the_demo_names_a_missing_engine(empty, machine):
    assert "`claude` was not found" in empty.imp("demo", "--engine", "claude_code", code=1).stderr


def test_reading_the_trace_loads_no_heavy_library(box):
    box.run()
    done = subprocess.run(
        [sys.executable, "-X", "importtime", IMP, "runs"], cwd=box.root, capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert box.id in done.stdout and "sqlite3" in loaded
    assert not loaded & {"textual", "pydantic", "rich", "ruamel", "psutil", "asyncio", "markdown_it"}


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.slow
def test_installed_elsewhere_it_works_beside_a_package_named_runtime(empty, source):
    venv = install(empty, source)

    def installed(*args):
        done = subprocess.run(
            [venv / "bin" / args[0], *args[1:]], cwd=empty.root, env=empty.env, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    empty.write({"runtime/__init__.py": "raise SystemExit('the project was imported')", **Python.files()})
    assert Path(installed("python", "-Pc", "import runtime; print(runtime.__file__)")).is_relative_to(venv)
    assert installed("imp", "demo", "--headless").count("✓ landed") == 3
    assert "No runs yet" in installed("imp", "tui", "--once")
    empty.roster()
    empty.env |= dict.fromkeys(("CLAUDE_PATH", "CODEX_PATH", "PI_PATH"), "absent")
    assert ".pi/prompts/" in installed("imp", "init", "--yes", "--harness", "pi")
    empty.commit()
    empty.id = installed("imp", "run", "quality", "--detach").strip()
    assert "✓ done" in installed("imp", "tail", empty.id, "-f")
    assert empty.id in installed("imp", "tui", "--once", "--tab", "runs")


def test_outside_git_bare_imp_leads_through_the_wizard_into_the_cockpit_and_fix_and_update_ask(
    empty, machine
):
    def typed(*args):
        return terminal([IMP, *args], empty.root, empty.env)

    machine("pi", "echo No models available.")
    with typed() as expect:
        expect("No runs yet", b"q")
    assert contents(empty.root) == {}

    shutil.rmtree(empty.root / ".git")
    with typed() as expect:
        for words in ("as a command", "is set up"):
            expect(words, b"\r")
        expect("No runs yet", b"q")

    assert empty.commits == 1 and not empty.git("status", "--porcelain")

    note, manifest = ".pi/prompts/note.md", json.loads(empty.read("imp/manifest.json"))
    shipped = empty.read(note)
    (empty.root / note).unlink()
    with typed("fix") as expect:
        expect("Restore these?", b"y\n")
    assert empty.read(note) == shipped
    manifest["stamped"][note] = "of an older imp"
    empty.write({note: "my own words", "imp/manifest.json": json.dumps(manifest)})
    for answer, text in ((b"n\n", "my own words"), (b"y\n", shipped)):
        with typed("update") as expect:
            expect("-my own words", answer)
        assert empty.read(note) == text
