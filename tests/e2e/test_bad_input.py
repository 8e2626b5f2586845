"""A mistake gets a sentence that names the cause and the fix, and costs nothing."""

import re
import shutil

import pytest

from imp_tui.cli import COMMANDS, imp
from imp_tui.cli.help import first_sentences


def refused(box, *args, code=1):
    done = box.imp(*args, code=code)
    assert not done.stdout and not box.calls and not (box.root / "imp/data/sessions").exists()
    return done.stderr


def test_no_git_repository(box):
    shutil.rmtree(box.root / ".git")
    assert "git init" in refused(box, "run", "build_test", "Add sub")


def test_no_engine_for_a_later_agent(box):
    box.roster({"planner": {}, "builder": {"coding_agent": "grok"}}, checks=box.checks)
    assert "`grok` was not found" in refused(box, "run", "plan_build_test", "Add sub")


def test_no_test_command(box):
    box.roster()
    box.write({"main.c": ""})
    assert "checks.test" in refused(box, "run", "build_test", "Add sub")


def test_no_git_identity(box):
    (box.home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    assert "user.email" in refused(box, "run", "build_test", "Add sub")


@pytest.mark.parametrize("path", ["briefs/task-07.md", "task.md", "./my briefs/one.md", "/tmp/none/x"])
def test_a_path_that_names_no_file(box, path):
    assert "names no file" in refused(box, "run", "build_test", path)


def test_a_sentence_with_a_path_in_it_is_a_prompt(box):
    assert box.run(request="Fix the typo in docs/missing.md")["request"] == "Fix the typo in docs/missing.md"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"x" * 1_000_001, "1 MB"), ("é".encode("utf-16"), "UTF-8"), (b"\n", "empty")],
    ids=range(3),
)
def test_an_unusable_brief(box, content, cause):
    box.write({"brief.md": content})
    assert cause in refused(box, "run", "build_test", "brief.md")


@pytest.mark.parametrize(
    ("args", "hint"),
    [
        (["phase"], "imp phases"),
        (["add CSV export"], "no command"),
        (["run", "buld_test", "x"], "build_test"),
        (["run", "build_test", " "], "empty"),
        (["run", "build_test", "x", "--fda-id", "../x"], "--fda-id"),
        (["run", "build_test", "x", "--llm", "nobody=opus"], "nobody"),
        (["runs", "--limit", "0"], "--limit"),
        (["init"], "--yes"),
    ],
)
def test_bad_usage_exits_with_2(box, args, hint):
    assert hint in refused(box, *args, code=2)


def test_an_unknown_run(box):
    assert "imp runs" in refused(box, "phases", "%")


def test_an_id_is_not_used_twice(box):
    box.run("--fda-id", "mine")
    assert "already" in box.imp("run", "build_test", "More", "--fda-id", "mine", code=1).stderr


@pytest.mark.parametrize(
    "checks", [{"test": "no-such-runner"}, {"test": True, "setup": "echo offline; exit 1"}]
)
def test_checks_that_cannot_run_start_no_agent(box, checks):
    box.roster(checks=checks)
    assert "checks.setup" in box.run(outcome="failed")["outcome_reason"]
    assert box.calls == []


def test_debug_shows_the_traceback(empty):
    empty.write({"imp/fia.config.yaml": "agents: 1\n"})
    assert "Traceback" in empty.start("run", "build", "x", "--debug").communicate()[1]


def test_help_fits_one_screen_and_each_command_has_its_own(empty):
    lines = empty.imp("--help").stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert len([line for line in lines if line.startswith("  imp")]) == 10
    listed = empty.imp("help").stdout
    assert [name for name in COMMANDS if not re.search(rf"(?m)^  {name} +[A-Z]", listed)] == []
    loaded = {name: imp.get_command(None, name).get_short_help_str(200) for name in COMMANDS}
    assert first_sentences().items() >= loaded.items()
    assert empty.imp("help", "decision", "close").stdout == empty.imp("decision", "close", "--help").stdout
    assert "Did you mean `imp land`?" in empty.imp("help", "lnad", code=2).stderr
