import json
import subprocess
import sys

import pytest

from runtime.base import clock
from runtime.base.processes import liveness
from runtime.config.harness import stamp
from runtime.setup.harness.hooks import answer

ROSTER = """\
defaults:
  protected_files: [db/migrations/, "**/*.lock"]
agents:
  - name: builder
    prompt_engineering: {system: prompts/builder.md}
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A project that is one folder of its repository."""
    root = tmp_path / "repo/app"
    for folder in ("../.git", "imp/data", "db/migrations", "src"):
        (root / folder).mkdir(parents=True)
    (root / "../.git/HEAD").write_text("ref: refs/heads/main\n")
    (root / "imp/fia.config.yaml").write_text(ROSTER)
    monkeypatch.chdir(root)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    return root


@pytest.fixture
def run(root):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        lock = {"pid": process.pid, "pid_started": liveness.started(process.pid), "fda_id": "1a2b"}
        (root / "imp/data/.fda.lock").write_text(json.dumps({**lock, "started_at": clock.stamp()}))
        yield process


def ask(engine, cwd=".", **tool_input):
    return answer(engine, json.dumps({"hook_event_name": "PreToolUse", "cwd": cwd, "tool_input": tool_input}))


def test_each_engine_is_refused_in_its_dialect_until_the_run_is_gone(root, run):
    claude = ask("claude", file_path=str(root / "src/a.py"))["hookSpecificOutput"]
    assert claude["permissionDecision"] == "deny" and "imp stop 1a2b" in claude["permissionDecisionReason"]
    shell = json.dumps({"hook_event_name": "beforeShellExecution", "command": "git add .", "cwd": ""})
    assert answer("cursor", shell)["permission"] == "deny"
    assert ask("pi", path="src/a.py")["block"]
    start = json.dumps({"hook_event_name": "SessionStart"})
    assert "read-only" in answer("claude", start)["hookSpecificOutput"]["additionalContext"]
    run.kill()
    run.wait()
    assert ask("claude", file_path="src/a.py") == answer("claude", start) == {}
    assert answer("cursor", shell) == {"permission": "allow"}  # its schema has no empty answer


def test_a_run_holds_its_whole_repository_and_nothing_else(root, run, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(root / "src")
    for path in ("../other/a.py", str(tmp_path / "link/a.py")):
        assert ask("claude", notebook_path=path)
    assert ask("claude", command=f"rm -r {tmp_path}")
    assert not ask("claude", file_path=str(tmp_path / "notes.md"))
    assert not ask("claude", command=f"git diff > {tmp_path}/patch 2>/dev/null; rm {tmp_path}/link")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(root))
    assert ask("claude", cwd=str(tmp_path), command="touch repo/app/a")


def test_pi_is_kept_off_protected_paths(root):
    (root / "alias.yaml").symlink_to("imp/fia.config.yaml")
    paths = ["imp/fia.config.yaml", "@src/../imp/data/holdout/1.py", "imp/workflows/mine.py", "alias.yaml"]
    for path in [*paths, "db/migrations/1.sql", "src/uv.lock", "prompts/builder.md"]:
        assert "imp protects" in ask("pi", path=path)["reason"], path
    for command in ("rm -rf imp", "rm -rf *", "mv db old", "cd imp && sed -i s/a/b/ *.yaml"):
        assert ask("pi", command=command)["block"], command
    for command in ("cat imp/fia.config.yaml > copy", "imp llm set builder opus", "rm -r src", "mkdir -p db"):
        assert not ask("pi", command=command), command
    assert not ask("pi", path="important.md")
    assert not ask("claude", file_path="imp/fia.config.yaml")


@pytest.mark.parametrize(
    "roster", [b"agents: [", b"\xff", b"defaults: 3\nagents: [4]", b"defaults: {protected_files: [1, '']}"]
)
def test_a_broken_roster_is_protected_and_blocks_nothing_else(root, roster):
    (root / "imp/fia.config.yaml").write_bytes(roster)
    assert ask("pi", path="imp/fia.config.yaml") and ask("pi", path="imp/data/floor.json")
    assert not ask("pi", path="src/a.py")


@pytest.mark.parametrize("message", ["", "{", "[]", '{"tool_input": 3, "cwd": null}'])
def test_a_message_that_makes_no_sense_gets_no_opinion(root, message):
    assert answer("claude", message) == {}


def test_a_command_is_told_where_the_data_is_and_loses_its_secrets(root):
    (root / "imp/fia.config.yaml").write_text("defaults: {data_dir: var/imp}")
    (root / ".env").write_text("API_TOKEN=correct-horse-42\n")
    told = answer("pi", json.dumps({"hook_event_name": "Command", "args": "use correct-horse-42"}))
    assert told == {"data": str(root / "var/imp"), "args": "use [masked]"}


def test_the_hook_loads_nothing_heavy(root):
    code = (
        "import sys, imp_tui.cli.hook as hook; assert hook.answer('pi', sys.argv[1]);"
        "assert not {'pydantic', 'textual', 'rich', 'asyncio', 'psutil'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-Pc", code, '{"tool_input": {"path": "imp/data/x"}}'], check=True)


@pytest.mark.parametrize(
    ("imp", "run_id", "expected"),
    [
        ("""echo '{"denied": 1}'""", "", ["denied"] * 3),
        ("""echo '{"denied": 1}'""", "1a2b", ["", "", "permission"]),
        ("echo 'No command' >&2; exit 2", "", ["systemMessage", "systemMessage", "permission user_message"]),
        (None, "", ["systemMessage", "", "permission user_message"]),
    ],
    ids=["asked", "a run's own agent", "failing", "missing"],
)
def test_the_stamped_hooks_fail_open_and_say_so(tmp_path, imp, run_id, expected):
    if imp:
        (tmp_path / "imp-tui").write_text(f"#!/bin/sh\n{imp}\n")
        (tmp_path / "imp-tui").chmod(0o755)
    claude, cursor = (
        stamp.settings(stamp.FOLDERS)[name]["hooks"]
        for name in (".claude/settings.json", ".cursor/hooks.json")
    )
    at_start, on_calls = ([each for group in groups for each in group["hooks"]] for groups in claude.values())
    of_cursor = [hook for each in cursor.values() for hook in each]
    for hooks, keys in zip((at_start, on_calls, of_cursor), expected, strict=True):
        for hook in hooks:
            env = {"PATH": str(tmp_path), "HOME": str(tmp_path), "FIA_FDA_RUN": run_id}
            done = subprocess.run(["/bin/sh", "-c", hook["command"]], env=env, capture_output=True, text=True)
            said = json.loads(done.stdout)
            assert (done.returncode, " ".join(said), done.stderr) == (0, keys, "")
            assert said.get("permission", "allow") == "allow"
