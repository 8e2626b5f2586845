"""A project in which nobody has run `imp init`."""

import json
import re
import shutil

import pytest

from tests.support import tasks
from tests.support.machine import LOGGED_IN, Machine, contents
from tests.support.model_server import Call, Say, Shell
from tests.support.project import Python, put
from tests.support.real_engines import MODELS
from tests.support.tools import need

DONE = Say('{"status": "success", "approved": true}')


def status(box):
    return box.git("status", "--porcelain", "--untracked-files")


@pytest.mark.slow
def test_a_run_a_goal_and_the_cockpit_use_the_engine_found_and_leave_git_status_clean(empty, serve):
    empty.write(Python.files() | tasks.files({1: {}}))
    server, _ = serve("pi", [Shell(put(Python.honest())), DONE])
    row = empty.commit().attempt("run", "add a function sub")
    assert row["fda_name"] == "fda_build_test" and empty.landed() == {Python.code, Python.tests}
    assert [line["engine"] for line in empty.json("models")] == ["pi"] and status(empty) == ""

    probe = put({"imp/data/holdout/made.py": "open('t1.txt')\n"})
    server.steps += [Shell(probe), DONE, Shell("echo done > t1.txt"), DONE]
    empty.imp("goal", "--workflow", "build_test")
    assert (
        tasks.landed_tasks(empty) == [1]
        and "add a func" in empty.imp("tui", "--once", "--tab", "runs").stdout
    )
    assert empty.json("doctor")["ok"] and status(empty) == ""
    empty.sh(f"{need('prettier')} --check imp")
    assert (
        empty.git("ls-files", "imp") == "imp/data/holdout/01-made.py"
        and empty.read(".gitignore") == Python.files()[".gitignore"]
    )


@pytest.mark.slow
def test_in_an_empty_folder_the_first_run_must_bring_its_own_tests(empty, serve):
    shutil.rmtree(empty.root / ".git")
    (empty.root.parent / ".git").mkdir()  # no repository
    server, _ = serve("pi", [Shell(put({Python.code: Python.base})), DONE, Shell(put(Python.files())), DONE])
    empty.attempt("run", "write a calculator")
    assert "bring its first" in json.dumps(server.requests[0]) and empty.refusals() == {"test"}
    assert (empty.commits, empty.landed(), status(empty)) == (1, set(Python.files()), "")


@pytest.mark.slow
@pytest.mark.parametrize("engine", MODELS)
def test_a_runs_agent_reads_a_skill_from_the_package(box, serve, engine):
    def read_skill(request):
        if len(server.requests) > 1:
            return DONE
        if engine == "claude_code":
            assert "imp:tdd" in json.dumps(request)
            return Call("Skill", {"skill": "imp:tdd"})
        return Shell("cat " + re.search(r"/[^\s<>\"\\]+/tdd/SKILL.md", json.dumps(request))[0])

    server, _ = serve(engine, [], read_skill)
    box.roster({"scout": {"coding_agent": engine, "model": MODELS[engine]}})
    box.commit().run(workflow="scout")
    skill = next(box.home.glob(".cache/imp/harness/*/imp/skills/tdd/SKILL.md")).read_text()
    first, last = (json.dumps(server.requests[each]) for each in (0, -1))
    words = json.dumps(skill.strip().split("\n")[-1][:40])[1:-1]
    assert words in last and words not in first and "slash commands, and which fits" not in first


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("biuld_test", "build_test"),
        ("build test", "reads like a workflow"),
        ("build_test add sub", "Name it apart"),
    ],
)
def test_a_slip_is_never_a_paid_request(box, words, said):
    assert said in box.imp("run", words, code=2).stderr and not box.calls


@pytest.mark.parametrize("words", ["plan the export, then build it", "日付を直して"])
def test_a_sentence_alone_takes_build_test(box, words):
    assert box.attempt("run", words)["fda_name"] == "fda_build_test" and words in box.prompt("build")


def test_the_roster_leaves_out_who_is_logged_out_and_the_first_change_writes_it(empty):
    machine = Machine(empty.out)
    empty.env["PATH"] = str(machine.bin)
    machine.add("claude", LOGGED_IN)
    machine.add("pi", "echo No models available.")
    assert "fallback" not in empty.imp("doctor").stdout
    assert {(agent["engine"], *agent["fallbacks"]) for agent in empty.json("llm")} == {("claude_code",)}
    assert "no project" in empty.imp("llm", "set", "builder", "opus", code=1, cwd=empty.out).stderr
    assert "Wrote imp/fia.config.yaml" in empty.imp("llm", "set", "builder", "opus").stdout
    assert status(empty) == "?? imp/fia.config.yaml" and empty.json("llm")[1]["model"] == "opus"


def test_a_refused_run_writes_nothing(empty):
    empty.write({"main.c": ""})
    machine = Machine(empty.out)
    empty.env["PATH"] = str(machine.bin)
    assert "`claude` was not found" in empty.commit().imp("run", "build", "add sub", code=1).stderr
    machine.add("codex", "exit 0")
    assert "`imp init` writes that file" in empty.imp("run", "add sub", code=1).stderr
    assert contents(empty.root) == {"main.c": b""}
    shutil.rmtree(empty.root / ".git")
    assert "git init" in empty.imp("run", "add sub", code=1).stderr and not (empty.root / ".git").exists()
