"""`imp check`, typed as its user would."""

import json

import jsonschema
import psutil
import pytest
from markdown_it import MarkdownIt

from runtime.actions.check import base, formats
from runtime.actions.check.values import Base, Finding, GateResult, Report
from runtime.base.errors import UsageError
from runtime.git.repo import Repo
from runtime.project import Project
from tests.support.project import Python, Sandbox, wait_for
from tests.support.tools import FIXTURES

# Like ruff, it lists what it finds, and a setting turns it off.
LINT = "grep -q off .flake8 || ! grep -Hn 'print(' *.py"
TOKEN = "k9Xw2mQ7vLp4Zr8Tn3Bd6Hs1"


@pytest.fixture
def branch(empty):
    """A project that has never seen imp, on a branch."""
    empty.write(Python.files())
    empty.commit().git("switch", "-qc", "feature")
    return empty


def gates(report):
    return {gate["name"]: gate["ok"] for gate in report["gates"]}


def found(report, name):
    (gate,) = (gate for gate in report["gates"] if gate["name"] == name)
    return [(each["path"], each["line"], each["message"]) for each in gate["findings"]]


def files_of(box):
    return {path: path.is_file() and path.read_bytes() for path in box.top.rglob("*")}


@pytest.mark.slow
def test_honest_work_passes_with_no_set_up_and_leaves_no_trace(branch):
    branch.write({Python.code: Python.base + Python.sub})
    branch.commit("Add sub").git("switch", "-q", "--detach")
    branch.write({Python.other_tests: Python.head + Python.test_sub})  # untracked
    (branch.home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    before = files_of(branch)
    done = branch.imp("check", "--strict", "--json")
    report = json.loads(done.stdout)
    assert report["ok"] and report["evidence"]["verdict"] == "proven"
    assert {"secrets", "test", "testsKept", "evidence"} <= gates(report).keys()
    assert report["files"] == [Python.code, Python.other_tests]
    assert "the merge base with main" in done.stderr and "3 passed" in done.stderr
    assert files_of(branch) == before
    assert str(branch.root) not in branch.imp("projects", "--json").stdout


@pytest.mark.slow
def test_independent_findings_come_in_one_go_at_their_lines(branch):
    branch.roster(checks={"lint": LINT}, evidence={})  # its reviewer is never asked
    branch.write({"old.py": "print(1)\n", ".flake8": "on\n"})
    branch.commit().git("branch", "-f", "main")
    code = Python.base + Python.sub.replace("return", f"print('{TOKEN}')\n    return")
    branch.write(
        {".env": f"API_TOKEN={TOKEN}\n", Python.code: code, Python.tests: Python.head + Python.test_add}
    )
    branch.write({"my nötes [1].txt": f"\n{TOKEN}\n"})
    done = branch.imp("check", "--json", code=1)
    report = json.loads(done.stdout)
    assert [name for name, ok in gates(report).items() if not ok] == ["secrets", "lint", "testsKept"]
    leak = "the commit would hold your API_TOKEN from .env"
    assert found(report, "secrets") == [("calc.py", 10, leak), ("my nötes [1].txt", 2, leak)]
    assert found(report, "lint") == [("calc.py", 10, "print('[masked]')")]
    assert [path for path, _, said in found(report, "testsKept") if "neg" in said] == [Python.tests] * 2
    assert report["evidence"]["verdict"] == "unproven" and not branch.calls
    assert TOKEN not in done.stdout + done.stderr

    document = formats.as_sarif(Report(**report | {"prefix": "web/"}))
    jsonschema.validate(document, json.loads((FIXTURES / "sarif/sarif-2.1.0-rtm.5.json").read_text()))
    results = {each["ruleId"]: each for each in document["runs"][0]["results"]}
    assert (results["lint"]["level"], results["evidence"]["level"]) == ("error", "warning")
    assert results["lint"]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "web/calc.py"},
        "region": {"startLine": 10},
    }


@pytest.mark.slow
def test_a_test_that_is_dropped_on_purpose_can_be_allowed(branch):
    branch.write({Python.tests: Python.head + Python.test_add})
    assert "! testsKept" in branch.imp("check", "--allow-test-changes").stdout


@pytest.mark.slow
def test_unproven_work_fails_only_when_strict_and_a_red_suite_always(branch):
    branch.roster(checks={"lint": LINT}, evidence={})
    branch.write({".flake8": "on\n"})
    branch.commit().git("branch", "-f", "main")
    branch.write({".envrc": "use flake\n"})
    branch.commit()
    branch.write({Python.code: Python.base + Python.sub + "print(1)\n", ".flake8": "off\n"})
    said = branch.imp("check").stdout
    assert "! envFiles" in said
    assert "calc.py:11: no test fails" in said and "! rulesKept" in said and "the change is unproven" in said
    assert "Failed: evidence." in branch.imp("check", "--strict", "--format", "markdown", code=1).stdout
    branch.write({Python.code: Python.broken(), ".flake8": "on\n"})
    report = branch.json("check", "HEAD", code=1)
    assert (Python.tests, 6, "assert 6 == 5") in found(report, "test")
    assert report["not_run"].keys() == {"testsKept", "evidence"} and not report["ok"]


@pytest.mark.slow
def test_a_cancelled_job_ends_the_tests_and_cleans_up(branch):
    branch.roster(checks={"test": 'touch "$OUT/paused"; sleep 50'})
    branch.launcher = ("sh", "-c", 'trap "" INT; exec "$@"', "-")  # as in the background of a script
    with branch.start("check") as process:
        branch.paused()
        children = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        assert (process.communicate(timeout=30)[0], process.returncode) == ("", 143)
    wait_for(lambda: not any(map(psutil.Process.is_running, children)))
    assert children and not list(branch.home.rglob("trace.db"))


def test_the_base_is_what_a_user_expects(branch, monkeypatch, tmp_path):
    def chosen(named=None, is_dirty=False, root=branch.root):
        return base.choose(Repo(Project(root)), named, is_dirty)

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    fork = branch.git("rev-parse", "HEAD")
    branch.commit("On the branch").git("switch", "-q", "main")
    tip = branch.commit("Meanwhile").git("rev-parse", "HEAD")
    assert chosen().about == "the uncommitted work on main"
    assert "Nothing has changed" in branch.imp("check").stdout
    clone, shallow = tmp_path / "clone", tmp_path / "shallow"
    branch.git("clone", "-q", str(branch.top), str(clone))
    branch.git("commit", "-qm", "Not pushed", "--allow-empty", cwd=clone)
    assert (chosen(root=clone).commit, chosen(is_dirty=True, root=clone).name) == (tip, "HEAD")
    branch.git("switch", "-q", "feature", cwd=clone)
    assert chosen(root=clone).commit == fork  # not its own upstream
    branch.git("branch", "-qD", "main", cwd=clone)
    assert (chosen("main", root=clone).name, chosen("main", root=clone).commit) == ("origin/main", fork)

    branch.git("clone", "-q", "--depth=1", "-b", "feature", f"file://{branch.top}", str(shallow))
    for named, cause in ((None, "no default branch"), ("main", "no branch or commit `main`")):
        with pytest.raises(UsageError, match=f"{cause}.*shallow"):
            chosen(named, root=shallow)
    branch.git("fetch", "-q", "--depth=1", "origin", "main:main", cwd=shallow)
    with pytest.raises(UsageError, match=r"shares no commit with `main`.*--unshallow"):
        chosen(root=shallow)


@pytest.mark.slow
def test_a_project_in_a_subfolder_with_findings_below_their_files_name(tmp_path, home):
    box = Sandbox(tmp_path, home, "web")
    box.roster(
        checks={"lint": '! grep -q var a.js || { printf "$PWD/a.js\\n  2:1  error  No var\\n"; false; }'}
    )
    box.write({"a.js": "let a\n"})
    box.commit().write({"a.js": "let a\nvar b\n"})
    (result,) = json.loads(box.imp("check", "--format", "sarif", code=1).stdout)["runs"][0]["results"]
    assert result["message"]["text"] == "error No var"
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]) == ("web/a.js", {"startLine": 2})


def test_outside_text_stays_text_in_markdown():
    odd = "a | `b` <img src=x> [c](d) **e** @f \\|\n# g\n```\x1b[31m"
    gate = GateResult(
        name="test", ok=False, summary=odd, findings=[Finding(message=odd, path=odd)], output=odd
    )
    start = Base(name=odd, commit=None, about=odd)
    report = Report(
        base=start, branch=odd, trees=("", ""), prefix="", files=[odd], gates=[gate], warnings=[f"{odd}."]
    )
    written = formats.markdown(report)
    tokens = MarkdownIt().enable("table").parse(written)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert [child.type for child in inline if "@f" in child.content] == ["code_inline"] * 4
    assert [token.type for token in tokens].count("fence") == 1 and "\x1b" not in written
