"""Whatever lands passes the project's own checks, in a fresh clone."""

import subprocess

import pytest

from tests.support import tasks
from tests.support.project import APPROVE, Python, put, report
from tests.support.tools import REPO, need

NO_VAR = "! grep -Hn 'var ' *.txt"


def green_in_a_clone(box, command="python -m pytest -q"):
    clone = box.out / f"clone{box.commits}"
    box.git("clone", "-q", str(box.top), str(clone))
    return subprocess.run(command, shell=True, cwd=clone, env=box.env, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("check", "workflow"),
    [("lint", "build_test"), ("typecheck", "sdlc"), ("build", "quick"), ("lint", "goal")],
)
def test_a_broken_check_goes_back_to_the_builder(box, check, workflow):
    box.roster(checks={**box.checks, check: NO_VAR})
    box.write(tasks.files({1: {"proof": "test -e new.txt"}}))
    box.commit().agent(build="echo 'var x' > new.txt", fix="echo 'let x' > new.txt", review=APPROVE)
    box.imp("goal") if workflow == "goal" else box.run(workflow=workflow)
    assert NO_VAR in box.prompt("build") and "new.txt:1:var x" in box.prompt("fix_1")
    assert box.git("show", "HEAD:new.txt") == "let x"


def test_only_what_the_run_made_worse_goes_back(box):
    box.write({"b.txt": "var old\n"})
    box.roster(checks={**box.checks, "lint": NO_VAR, "build": "echo no compiler; false"})
    box.commit().run()
    assert box.calls == ["build"]
    box.agent(build="echo 'var x' > more.txt")
    assert "more.txt:1:var x" in box.run(outcome="no_progress")["outcome_reason"]
    assert "var old" not in box.prompt("fix_1").partition("It printed")[0]


def test_work_that_needs_an_uncommitted_file_waits_and_names_it(pycalc):
    pycalc.write({"maths.py": "def minus(a, b):\n    return a - b\n", "notes.py": "", "todo.md": "x"})
    code = Python.base + "\n\nfrom maths import minus as sub\n"
    pycalc.agent(build=put({**Python.honest(), "calc.py": code}))
    reason = pycalc.run(outcome="not_landed")["outcome_reason"]
    assert "uncommitted work in maths.py." in reason and pycalc.calls == ["build"]
    assert "maths.py" in pycalc.attempt("land", pycalc.id, outcome="not_landed")["outcome_reason"]
    pycalc.sh("git add maths.py; git commit -qm Maths")
    pycalc.attempt("land", pycalc.id)
    assert pycalc.calls == ["build"] and green_in_a_clone(pycalc)


def test_a_typecheck_that_needs_an_uncommitted_file_waits_too(box):
    box.roster(checks={**box.checks, "typecheck": "! test -e new.txt || test -e types.txt"})
    box.commit().write({"types.txt": ""})
    assert "types.txt" in box.run(outcome="not_landed")["outcome_reason"] and box.calls == ["build"]


def test_the_users_new_test_can_be_made_to_pass(pycalc):
    pycalc.write({"tests/test_new.py": Python.head + Python.test_sub})
    pycalc.agent(
        build=put({"calc.py": Python.base + "\n\nsub = max\n"}),
        fix=put({"calc.py": Python.base + Python.sub}),
    )
    pycalc.run(request="Make my new test pass")
    assert pycalc.landed() == {"calc.py"} and pycalc.git("status", "--porcelain") == "?? tests/test_new.py"
    assert pycalc.calls == ["build", "fix_1"]


@pytest.mark.parametrize("runner", ["known", "unknown"])
def test_an_uncommitted_skip_hides_nothing(pycalc, runner):
    if runner == "unknown":
        pycalc.roster(checks={"test": "env -u PYTHONPATH python -I -m pytest -q"})
    pycalc.commit().write({Python.tests: Python.head + Python.skipped_add + Python.test_neg})
    pycalc.agent(build=put({"calc.py": Python.broken()}), fix=put({"calc.py": Python.base + Python.sub}))
    pycalc.run()
    assert "test_add" in pycalc.prompt("fix_1") and green_in_a_clone(pycalc)


LEFT_BEHIND = {
    "an empty folder": (
        "mkdir -p exports/daily",
        "test -d exports/daily",
        "mkdir -p exports/daily; touch exports/daily/.keep",
    ),
    "line ends": (
        "printf 'a\\r\\n' > data.csv",
        "test $(wc -c < data.csv) = 3",
        "echo '*.csv -text' >> .gitattributes; printf 'a\\r\\n' > data.csv",
    ),
    "a mode": (
        "touch key; chmod 600 key",
        "test $(stat -c %a key) = 600",
        "sed -i '1s/^/chmod 600 key; /' check.sh",
    ),
    "a cache": (
        "mkdir .turbo; touch .turbo/built",
        "test -e .turbo/built",
        "sed -i '1s/^/mkdir -p .turbo; touch .turbo\\/built; /' check.sh",
    ),
    "its own repository": ("git tag v1", "git describe --tags", "echo true > check.sh"),
}


@pytest.mark.parametrize("what", LEFT_BEHIND)
def test_what_only_the_agents_folder_has_counts_for_nothing(box, what):
    leave, check, mend = LEFT_BEHIND[what]
    box.write({".gitattributes": "* text=auto\n"})
    box.roster(checks={**box.checks, "build": "! test -e check.sh || sh -e check.sh"})
    box.commit().agent(build=f"{leave}\n{put({'check.sh': check})}\nsh -e check.sh || exit 1", fix=mend)
    box.run()
    assert box.calls == ["build", "fix_1"] and green_in_a_clone(box, "sh -e check.sh")


def test_in_place_the_commit_is_judged_in_a_fresh_checkout_too(box):
    box.roster(checks={"test": "! test -e new.txt || test -d exports"})
    box.commit().agent(build="mkdir exports; echo new > new.txt", fix="touch exports/.keep")
    box.run("--in-place")
    assert "fresh checkout" in box.prompt("fix_1") and box.landed() == {"new.txt", "exports/.keep"}


def test_checks_see_the_commit_and_none_of_the_agents_notes(box):
    box.roster(checks={**box.checks, "lint": 'test -z "$(git status --porcelain)" && ! test -e imp/data'})
    box.commit().run()
    assert box.calls == ["build"] and "shows nothing new" not in box.notes()


def test_a_workspace_lies_on_a_plain_path(box):
    box.agent(build='pwd > "$OUT/pwd"; echo new > new.txt')
    box.run()
    assert "/." not in (box.out / "pwd").read_text()


EVERY_OTHER_CALL = """
import os
_counter = os.environ["OUT"] + "/counter"
def add(a, b):
    with open(_counter, "a") as file:
        file.write("x")
    return a + b + os.path.getsize(_counter) % 2
def neg(a):
    return -a
"""


def test_a_test_that_the_run_makes_unsteady_is_its_fault(pycalc):
    pycalc.roster(stop={"attempt_cap": 2})
    pycalc.commit().agent(build=put({"calc.py": EVERY_OTHER_CALL}), fix="echo '# looked at it' >> calc.py")
    reason = pycalc.run(outcome="attempt_cap")["outcome_reason"]
    assert "test_add passes only some of the time" in reason and pycalc.commits == 2


def test_a_test_that_was_always_unsteady_is_not(pycalc):
    pycalc.write({"calc.py": EVERY_OTHER_CALL})
    (pycalc.out / "counter").write_text("x")
    pycalc.commit().agent(build="echo 'sub = min' >> calc.py")
    assert "Flaky" in pycalc.run()["outcome_reason"] and pycalc.calls == ["build"]


def test_a_remembered_failure_is_never_tolerated(pycalc):
    database = (
        "import os\n\ndef test_db():\n    assert os.path.exists(os.environ['OUT'] + '/up') and "
        "open('db.txt').read() == 'ok'\n"
    )
    pycalc.write({"tests/test_db.py": database, "db.txt": "ok"})
    pycalc.roster(checks={"tolerate_existing": True})
    pycalc.commit().agent(build=put(Python.honest()))
    pycalc.run()
    (pycalc.out / "up").touch()
    pycalc.agent(build="echo broken > db.txt")
    assert "test_db" in pycalc.run(outcome="no_progress")["outcome_reason"]


def test_a_suite_in_which_nothing_passed_is_not_green(pycalc):
    pycalc.write({"calc.py": "add = neg = None\n"})
    pycalc.roster(checks={"tolerate_existing": True})
    pycalc.commit().agent(build="echo 'sub = None' >> calc.py")
    assert "no test passed" in pycalc.run(outcome="no_progress")["outcome_reason"]


def cases(**bodies):
    tests = "".join(f"    def test_{name}(self): {body}\n" for name, body in bodies.items())
    return f"import unittest, calc\nclass Test(unittest.TestCase):\n{tests}"


OLD_FAILURE, ADDS = {"a": "pass", "b": "self.fail()"}, {"c": "assert calc.add(2, 3) == 5"}
UNITTEST = "python -m unittest"


def tolerant(box, command, files):
    box.write({"calc.py": Python.base, **files})
    box.roster(["builder"], checks={"test": command, "tolerate_existing": True})
    return box.commit()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "first", "second", "left_out"),
    [
        (f"{UNITTEST} -f", OLD_FAILURE | ADDS, {"d": "pass"}, "test_1.py"),
        (f"{UNITTEST} -f", OLD_FAILURE, ADDS, "test_2.py"),
        (f"{UNITTEST} test_1 && {UNITTEST} test_2", OLD_FAILURE, ADDS, "test_2.py"),
    ],
    ids=["in its file", "in the next file", "in the next command"],
)
def test_tolerated_failures_hide_no_test_behind_them(empty, command, first, second, left_out):
    tolerant(empty, command, {"test_1.py": cases(**first), "test_2.py": cases(**second)})
    empty.agent(build=put({"calc.py": Python.broken()}))
    assert f"no result for tests in {left_out}" in empty.run(outcome="no_progress")["outcome_reason"]


@pytest.mark.slow
@pytest.mark.parametrize("command", [f"true && {UNITTEST}", "python -m pytest test_1.py"])
def test_tests_that_the_command_never_runs_do_not_count_as_cut_off(empty, command):
    files = {"test_1.py": cases(**OLD_FAILURE, **ADDS), "test_2.py": cases(**ADDS)}
    tolerant(empty, command, files | {"e2e/test_3.py": cases(**ADDS)})
    empty.agent(build=put({"calc.py": Python.base + Python.sub}))
    assert "Still failing" in empty.run()["outcome_reason"]


@pytest.mark.slow
def test_a_module_of_go_is_known_to_be_behind_a_tolerated_failure_or_not(empty):
    need("go")
    empty.env["GOCACHE"] = str((REPO / ".tools/go-cache").resolve())
    test = 'package m\nimport "testing"\nfunc TestX(t *testing.T) {}\n'
    for name in ("a", "b", "."):
        empty.write({f"{name}/go.mod": f"module x/m{name.strip('.')}\n", f"{name}/m_test.go": test})
    failing = {"a/m_test.go": test + "func TestOld(t *testing.T) { t.Fail() }\n"}
    failing["a/m_test.go"] += "func TestMain(m *testing.M) { m.Run() }\n"
    command = "(cd a && go test) && (cd b && go test) && go test"
    tolerant(empty, command, failing).agent(build=put({"a/m.go": "package m\n"}))
    assert "tests in b/m_test.go, m_test.go" in empty.run(outcome="no_progress")["outcome_reason"]
    tolerant(empty, command.replace(") &&", ");"), {}).run()


@pytest.mark.slow
def test_pytest_goes_on_past_a_tolerated_failure(pycalc):
    pycalc.write({"tests/test_a.py": "def test_ok(): ...\ndef test_old(): assert 0\n"})
    pycalc.roster(["builder"], checks={"test": "python -m pytest -x", "tolerate_existing": True})
    pycalc.commit().agent(build=put({Python.code: Python.broken()}))
    assert "test_add" in pycalc.run(outcome="no_progress")["outcome_reason"]


def test_a_pipe_hides_no_failure(box):
    box.roster(checks={"test": f"{{ {box.checks['test']}; }} | tee /dev/null"})
    box.commit().agent(build="echo BUG > new.txt")
    box.run(outcome="no_progress")


def test_two_branches_that_each_land_a_test_merge(pycalc):
    for name in ("one", "two"):
        pycalc.git("checkout", "-qb", name, "main")
        pycalc.agent(build=put({f"tests/test_{name}.py": "def test_it():\n    assert 1\n" * len(name)}))
        pycalc.run()
        assert pycalc.landed() == {f"tests/test_{name}.py"}
    pycalc.git("merge", "-q", "--no-edit", "one")


def test_a_moved_branch_is_judged_by_every_check(box):
    box.roster(checks={**box.checks, "build": "! test -e new.txt || test -e b.txt"})
    box.commit().agent(build="echo new > new.txt; user 'git rm -q b.txt; git commit -qm Drop'")
    assert "Together with the commits made meanwhile" in box.run(outcome="not_landed")["outcome_reason"]


def test_the_output_tells_each_fact_once_and_names_the_log(pycalc):
    pycalc.agent(
        build=put({**Python.honest(), "calc.py": Python.broken()}), fix=put(Python.honest()) + report()
    )
    lines = pycalc.imp("run", "build_test", "Add sub").stdout.splitlines()
    [red] = [line for line in lines if "test_add" in line]
    assert "1 failed" in red and "test_add" in pycalc.read(red.rpartition("Log: ")[2])
    assert sum("3 passed" in line for line in lines) == 1 and not any("green" in line for line in lines)


NO_UGLY = {"lint": '! grep -rnf .flake8 --include="*.py" .'}


@pytest.fixture
def linted(pycalc):
    pycalc.write({".flake8": "UGLY\n"})
    pycalc.roster(checks=NO_UGLY)
    return pycalc.commit()


@pytest.mark.slow
def test_old_findings_follow_a_renamed_file(linted):
    linted.write({"old.py": "# UGLY\n"})
    linted.commit().agent(build="mv old.py legacy.py")
    linted.run()
    assert linted.calls == ["build"]


@pytest.mark.slow
def test_a_rule_that_is_turned_off_goes_to_the_reviewer_and_a_new_one_does_not(linted):
    linted.agent(
        build="echo '# UGLY' > new.py; echo NOTHING > .flake8",
        rules_review=report(approved=False, blocking=["Nobody asked for that"]),
        fix="echo '# fine' > new.py; printf 'UGLY\\nWORSE\\n' > .flake8",
    )
    linted.run()
    assert linted.calls == ["build", "rules_review_1", "fix_1"] and "new.py:1" in linted.prompt(
        "rules_review_1"
    )


@pytest.mark.slow
def test_a_reproduction_may_be_mended_for_the_linter_but_not_hollowed(linted):
    test = "import calc\n\n\ndef test_bug():\n    assert calc.neg(0) == 1\n"
    linted.agent(
        red_test=put({"tests/test_bug.py": f"# UGLY\n{test}"}),
        build="sed -i 's/return -a/return -a or 1/' calc.py",
        fix_1=put({"tests/test_bug.py": test.replace(" == 1", "")}),
        fix_2=put({"tests/test_bug.py": test}),
    )
    linted.run("--skip", "plan", workflow="bug")
    assert "asks less" in linted.prompt("fix_2") and linted.read("tests/test_bug.py") == test


@pytest.mark.slow
def test_what_imp_adds_to_a_commit_passes_the_projects_formatter(box):
    need("prettier")
    box.write({"list.md": "- [ ] 导出 CSV\n- [ ] A much longer second task\n", ".prettierignore": "imp/\n"})
    box.roster(checks={**box.checks, "lint": "prettier --check ."})
    box.imp("import", "list.md")
    box.commit().agent(build='touch "__$FIA_FDA_RUN*__.txt"' + report(commit_message="Let a * b be _exact_"))
    box.run(workflow="quick")
    box.imp("goal", "--light")
    assert box.calls.count("build") == 3 and box.read("ai-docs/todos/task-master.md").count("| done ") == 2
    box.sh("prettier --check .")


@pytest.mark.slow
@pytest.mark.parametrize(("call", "is_reviewed"), [("it", False), ("it.only", True)])
def test_a_new_mocha_file_that_runs_alone_goes_to_the_reviewer(box, call, is_reviewed):
    need("mocha")
    box.write({"package.json": '{"scripts": {"test": "mocha"}}', "test/a.js": "it('old', () => {});"})
    box.roster()
    refusal = report(approved=False, blocking=["Remove `.only`."])
    box.commit().agent(build=put({"test/b.js": f"{call}('new', () => {{}});"}), test_review=refusal)
    done = box.imp("run", "build_test", "Add a test", code=int(is_reviewed))
    assert box.commits == (2 if is_reviewed else 3), done.stderr
    assert ("test_review_1" in box.calls) == is_reviewed
    if is_reviewed:
        assert "test/a.js::old no longer runs" in box.prompt("test_review_1")
