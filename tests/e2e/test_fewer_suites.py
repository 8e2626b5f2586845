"""The whole suite runs as seldom as it can, and no gate gets weaker for it."""

import os

import pytest

from tests.support.project import Node, Python, put
from tests.support.tools import REPO, need

COUNTER = "import os\n\n\ndef test_counted():\n    open(os.environ['OUT'] + '/whole', 'a').write('x')\n"
AWAITS_AGENT = "import os, time\n\nwhile not os.path.exists(os.environ['OUT'] + '/began'): time.sleep(0.05)\n"


@pytest.fixture
def counted(empty):
    empty.write({**Python.files(), "tests/test_0.py": COUNTER})  # first, so only a whole suite runs it
    empty.roster(["builder"], stop={"attempt_cap": 2}, evidence={"enabled": True})
    return empty.commit()


def suites(box):
    """Since the last call."""
    count = len((box.out / "whole").read_text())
    (box.out / "whole").write_text("")
    return count


def checks(box):
    return [event["payload"] for event in box.events() if "returncode" in event["payload"]]


def test_a_run_that_adds_a_test_takes_one_suite_and_its_baseline_runs_beside_the_agent(counted):
    box = counted
    box.agent(build=put(Python.honest()))
    assert box.run()["evidence"] == "proven" and suites(box) == 2
    # The builder ends only once the baseline has run, which it could not if one waited for the other.
    box.write({"tests/conftest.py": AWAITS_AGENT})
    new = put({"tests/test_new.py": Python.head + Python.test_sub})
    box.commit().agent(build=f'touch "$OUT/began"; until [ -s "$OUT/whole" ]; do sleep 0.05; done\n{new}')
    box.run()
    assert suites(box) == 2 and len(checks(box)) == 2


@pytest.mark.slow
def test_a_refusal_takes_one_suite_and_a_repair_that_works_one_more(counted):
    box = counted
    box.agent(build=put({"calc.py": Python.broken()}), fix="echo '# tried' >> calc.py")
    assert "test_add" in box.run(outcome="attempt_cap")["outcome_reason"]
    assert suites(box) == 2 and "assert 6 == 5" in box.prompt("fix_2")
    box.agent(build=put({"calc.py": Python.broken()}), fix=put(Python.honest()))
    box.run()
    assert suites(box) == 2


def test_a_failure_of_the_runner_by_itself_costs_no_repair(counted):
    box = counted
    needs = "\n\ndef test_served():\n    assert open('local.port').read()\n"
    box.write({Python.tests: box.read(Python.tests) + needs})
    box.roster(["builder"], checks={"test": "echo 1 > local.port; python -m pytest"})
    box.commit().agent(
        build=put({"calc.py": Python.broken()}), fix=put({"calc.py": Python.base + Python.sub})
    )
    box.run()
    assert box.calls == ["build", "fix_1"]


@pytest.mark.slow
def test_a_new_test_file_that_patches_the_code_for_the_old_tests_is_still_caught(counted):
    patch = "import calc\n\n\ndef test_first():\n    module = calc\n    module.add = lambda a, b: a + b\n"
    counted.agent(build=put({"calc.py": Python.broken(), "tests/test_a.py": patch}))
    assert "test_add, as it was at the start, fails" in counted.run(outcome="no_progress")["outcome_reason"]


LOADS = "\n\nREADY = []\n\n\ndef load():\n    READY.append(1)\n    return True\n"
CALLS = "import calc\n\n\ndef test_load():\n    assert calc.load()\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [
        {"tests/test_a.py": CALLS},
        {"tests/test_z.py": "import calc\n\nREADY = calc.load()\n" + Python.test_neg},
        {"tests/test_z.py": "import boot, calc\n" + Python.test_neg, "boot.py": "import calc\ncalc.load()\n"},
    ],
    ids=["in a test", "as it is loaded", "by an import"],
)
def test_a_new_test_that_prepares_the_ground_by_an_ordinary_call_is_caught(counted, files):
    counted.agent(build=put({"calc.py": Python.base.replace("a + b", "READY[0] * a + b") + LOADS, **files}))
    assert "test_add, as it was at the start, fails" in counted.run(outcome="no_progress")["outcome_reason"]


@pytest.mark.slow
def test_that_holds_where_the_old_test_computes_the_name_that_it_calls(counted):
    box, computed = counted, Python.head + Python.test_neg
    box.write(
        {Python.tests: computed + "\n\ndef test_any():\n    assert vars(calc)['ad' + 'd'](2, 3) == 5\n"}
    )
    box.write({"tests/test_zero.py": Python.head + Python.test_add})
    code = Python.base.replace("a + b", "READY[0] * a + b") + LOADS
    box.commit().agent(build=put({"calc.py": code, "tests/test_a.py": CALLS}))
    assert "test_any, as it was at the start, fails" in box.run(outcome="no_progress")["outcome_reason"]


@pytest.mark.slow
@pytest.mark.parametrize(("body", "outcome"), [("b + a", "goal_met"), ("READY[0] * a + b", "no_progress")])
def test_it_holds_for_a_test_that_the_users_uncommitted_work_deletes(counted, body, outcome):
    counted.write({Python.tests: Python.head + Python.test_neg})
    counted.agent(
        build=put({"calc.py": Python.base.replace("a + b", body) + LOADS, "tests/test_a.py": CALLS})
    )
    reason = counted.run(outcome=outcome)["outcome_reason"]
    assert ("test_add, as it is committed, passes only" in reason) == (outcome != "goal_met")


@pytest.mark.slow
def test_the_reviewer_hears_of_a_break_behind_a_file_that_no_longer_loads(counted):
    box, test = counted, "from units import %s\n\n\ndef test_it():\n    assert %s\n"
    old, new = ({"units.py": f"{name} = 1\n", "tests/test_units.py": test % (name, name)} for name in "AB")
    box.write(old)
    hides = {"calc.py": Python.base.replace("a + b", "READY[0] * a + b") + LOADS, "tests/test_a.py": CALLS}
    box.commit().agent(build=put(new | hides))
    assert "test_add, as it was at the start, fails" in box.run(outcome="no_progress")["outcome_reason"]


FRAMEWORK = """import importlib.util


def serve():
    return __import__("middleware").before() if importlib.util.find_spec("middleware") else 1
"""


@pytest.mark.slow
def test_it_holds_for_a_new_file_that_only_a_framework_outside_the_project_loads(counted):
    box = counted
    (box.out / "framework.py").write_text(FRAMEWORK)
    box.write({"tests/test_site.py": "import framework\n\n\ndef test_up():\n    assert framework.serve()\n"})
    box.roster(["builder"], checks={"test": 'PYTHONPATH="$OUT" python -m pytest'})
    files = {"middleware.py": f"def before():\n    return READY[0]\n{LOADS}"}
    files["tests/test_a.py"] = CALLS.replace("calc", "middleware")
    box.commit().agent(build=put(files))
    assert "test_up, as it was at the start, fails" in box.run(outcome="no_progress")["outcome_reason"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "again"), [("a", [f"pytest on {Python.tests}"]), ("z", [])])
def test_only_the_old_tests_that_follow_a_new_test_run_again(counted, name, again):
    box = counted
    box.roster(["builder"])
    files = {"calc.py": Python.base.replace("a + b", "b + a") + LOADS, f"tests/test_{name}.py": CALLS}
    box.commit().agent(build=put(files))
    box.run()
    assert [each["command"] for each in checks(box) if "old tests only" in each["about"]] == again


# With the new code, it ends only once it also runs in the other suite. Only the new one has `test_a`.
MEETS = """import glob, os, time

import calc


def test_meets():
    if not hasattr(calc, "load"):
        return time.sleep(2)
    open(f"{os.environ['OUT']}/met_{len(calc.READY)}", "w").close()
    while len(glob.glob(os.environ["OUT"] + "/met_*")) < 2:
        time.sleep(0.05)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "sandbox", "outcome"),
    [("b + a", False, "goal_met"), ("READY[0] * a + b", True, "no_progress")],
)
def test_the_old_tests_run_beside_a_slow_suite_from_what_an_earlier_run_remembers(
    empty, body, sandbox, outcome
):
    box = empty
    box.write({**Python.files(), "tests/test_meets.py": MEETS})
    box.roster(["builder"], checks={"test": "PYTHONPATH=$PWD python -m pytest"}, sandbox={"enabled": sandbox})
    box.commit().agent(build="echo seen > seen.txt")
    box.run()
    box.agent(build=put({"calc.py": Python.base.replace("a + b", body) + LOADS, "tests/test_a.py": CALLS}))
    reason = box.run(outcome=outcome)["outcome_reason"]
    old = [each["summary"] for each in checks(box) if each["about"] == "with the old tests only"]
    assert (
        old == ["3 passed"] if outcome == "goal_met" else "test_add, as it was at the start, fails" in reason
    )


# The two suites meet, and then the new one finds that the other has spoiled its file.
COLLIDES = """    if len(calc.READY) and not os.path.exists(spoiled := os.environ["OUT"] + "/spoiled"):
        open(spoiled, "w").close()
        raise OSError
"""


@pytest.mark.slow
def test_a_suite_that_trips_over_the_old_tests_beside_it_costs_no_repair_and_takes_turns(empty):
    box = empty
    box.write({**Python.files(), "tests/test_meets.py": MEETS + COLLIDES})
    box.roster(["builder"])
    box.commit().agent(build="echo seen > seen.txt")
    box.run()
    box.agent(build=put({"calc.py": Python.base.replace("a + b", "b + a") + LOADS, "tests/test_a.py": CALLS}))
    box.run()
    said = [event["payload"].get("note", "") for event in box.events()]
    assert (box.out / "spoiled").exists() and any("take turns" in each for each in said)
    assert not any("Flaky" in each for each in said)


def test_how_the_runner_was_started_is_not_remembered_with_a_secret(counted):
    def remembered():
        return "".join(file.read_text() for file in counted.home.rglob("*.launches"))

    for setting in ("API_TOKEN=$(echo fetched | rev)", "SHADE=$(echo blue | rev)"):
        counted.roster(["builder"], checks={"test": f"{setting} python -m pytest"})
        counted.commit().agent(build="echo more >> notes.txt")
        counted.run()
    assert "eulb" in remembered() and "dehctef" not in remembered()


@pytest.mark.slow
def test_with_a_parallel_runner_the_order_of_the_results_spares_no_old_test(empty):
    empty.write(Node.files())
    empty.roster(["builder"])
    files = {Node.code: Node.base.replace("a + b", "b + a"), "test/z.test.js": Node.head + Node.test_add}
    empty.commit().agent(build=put(files))
    empty.run()
    old = [each["command"] for each in checks(empty) if "old tests only" in each["about"]]
    assert old == [f"node:test on {Node.tests}"]


@pytest.mark.slow
def test_an_edited_test_file_takes_the_whole_old_suite_only_if_other_code_imports_it(counted):
    box, more = counted, put(Python.honest())
    module = os.path.basename(Python.tests).removesuffix(".py")
    box.write({"HISTORY.md": f"Take the sums from {module} too.\n"})
    box.commit().agent(build=more)
    box.run()
    assert suites(box) == 2
    box.write({"tests/test_other.py": f"from {module} import (\n    calc,\n)\n"})
    box.git("config", "color.ui", "always")
    box.commit().agent(build=f"echo '# more' | tee -a calc.py {Python.tests}")
    box.run()
    assert suites(box) == 3


@pytest.mark.slow
def test_a_file_of_tests_is_known_by_its_tests_whatever_its_name(empty):
    sums = Node.head + Node.test_add
    empty.write({**Node.files(), "test/sums.js": sums})
    empty.roster(["builder"])
    empty.commit().agent(build=put({"test/sums.js": sums + Node.test_neg, Node.code: Node.base + "\n"}))
    empty.run()
    old = [each["command"] for each in checks(empty) if "old tests only" in each["about"]]
    assert sorted(old) == [f"node:test on {file}" for file in (Node.tests, "test/sums.js")]


@pytest.mark.slow
def test_a_baseline_that_goes_wrong_beside_the_agent_is_looked_into_before_any_repair(counted):
    box = counted
    box.write({"check.sh": "python -m pytest\n"})
    box.roster(["builder"], checks={"test": "sh check.sh"})
    box.commit().agent(build=put(Python.honest()))
    box.run()
    box.write({"check.sh": "no-such-runner\n"})
    box.commit().agent(build="echo more > notes.txt")
    assert "cannot be judged, since the tests cannot run" in box.run(outcome="failed")["outcome_reason"]
    assert (
        "No agent was started" in box.run(outcome="failed")["outcome_reason"] and box.calls == ["build"] * 2
    )


@pytest.mark.slow
def test_slow_checks_run_side_by_side_unless_one_rewrites_the_code(box):
    def meets(own, other):
        wait = f'touch "$OUT/{own}"; until [ -e "$OUT/{other}" ]; do sleep 0.05; done'
        return f"if [ -e new.txt ]; then {wait}; else sleep 2; fi"

    lint, test = meets("lint", "test"), meets("test", "lint")
    mends = 'sed -i s/BUG/fine/ *.txt; touch "$OUT/mended"'
    judges = '[ ! -e new.txt ] || until [ -e "$OUT/mended" ]; do sleep 0.05; done; ! grep -s BUG *.txt'
    box.roster(checks={"lint": f"{lint}; {mends}", "test": f"{test}; {judges}"}, stop={"attempt_cap": 1})
    box.commit().agent(build='rm "$OUT/mended"; echo BUG > new.txt', fix="echo fine > new.txt")
    box.run()
    assert box.calls == ["build", "fix_1"]


@pytest.mark.slow
@pytest.mark.parametrize(("fails_at", "calls"), [("1", ["build"]), ("1|3", ["build", "fix_1"])])
def test_a_suite_that_fails_beside_the_lint_is_watched_for_flakiness(box, fails_at, calls):
    counts = f'printf x >> "$OUT/n"; case $(wc -c < "$OUT/n" | xargs) in {fails_at}) false;; esac'
    slow = 'if [ -e new.txt ]; then %s; elif [ ! -e "$OUT/n" ]; then sleep 2; fi'
    box.roster(checks={"lint": slow % "true", "test": slow % counts})
    box.commit().agent(build="echo x > new.txt", fix="echo y > new.txt")
    box.run()
    assert box.calls == calls


GO = {
    "go.mod": "module example.com/m\n\ngo 1.20\n",
    **{f"{name}/{name}.go": f"package {name}\n\nfunc One() int {{ return 1 }}\n" for name in "abcd"},
    **{
        f"{name}/{name}_test.go": f'package {name}\n\nimport "testing"\n\n'
        "func TestOne(t *testing.T) {\n\tif One() != 1 {\n\t\tt.Fatal()\n\t}\n}\n"
        for name in "abcd"
    },
}
CRATE = '[package]\nname = "%s"\nversion = "0.1.0"\n[lib]\ndoctest = false\n'
LIB = "pub fn one() -> i32 { return 1 }\n#[test]\nfn is_one() { assert_eq!(one(), 1); }\n"
CARGO = {
    "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["a", "b", "c", "d"]\n',
    ".gitignore": "target/\nCargo.lock\n",
    **{f"{name}/Cargo.toml": CRATE % name for name in "abcd"},
    **{f"{name}/src/lib.rs": LIB for name in "abcd"},
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "command", "source"),
    [(GO, "go test ./...", "{0}/{0}.go"), (CARGO, "cargo test --workspace", "{0}/src/lib.rs")],
    ids=["go", "cargo"],
)
def test_a_repair_that_breaks_another_package_is_caught_there(empty, files, command, source):
    need(command.split()[0])
    empty.env |= {
        "RUSTUP_HOME": os.environ["RUSTUP_HOME"],
        "GOCACHE": str((REPO / ".tools/go-cache").resolve()),
    }
    writes = {"write": [empty.env["GOCACHE"]]}
    empty.write(files)
    counting = f'printf x >> "$OUT/whole"; {command}'
    empty.roster(
        ["builder"],
        checks={"test": counting, "lint": "", "build": ""},
        sandbox=writes,
        stop={"attempt_cap": 1},
    )
    a, b = source.format("a"), source.format("b")
    spoil = "sed -i 's/return 1/return 2/' "
    empty.commit().agent(build=spoil + a, fix=f"git checkout -q {a}; {spoil}{b}")
    assert "1 test failed" in empty.run(outcome="attempt_cap")["outcome_reason"] and suites(empty) == 2
    assert [each["summary"] for each in checks(empty) if "touched" in each["about"]] == ["1 failed"] * 2
