"""The evidence gate: what it finds, and who is asked about it."""

import os
import re

import pytest

from tests.support import hollow
from tests.support.hollow import HOLLOW, Python
from tests.support.project import AGENTS, APPROVE, put, report
from tests.support.tools import REPO

OTHERS = (hollow.JavaScript, hollow.TypeScript, hollow.Go, hollow.Rust)
LANGUAGES = [Python, *(pytest.param(each, marks=pytest.mark.slow) for each in OTHERS)]
GO_CACHE = str((REPO / ".tools/go-cache").resolve())
UNTESTED = Python.honest({"mul": "a * b"})


def project(box, language=Python, agents=AGENTS, files=None, **settings):
    box.write(language.files() | (files or {}))
    box.env |= {"GOCACHE": GO_CACHE, "RUSTUP_HOME": os.environ["RUSTUP_HOME"]}
    box.roster(agents, **{"evidence": {}, "sandbox": {"write": [GO_CACHE]}, **settings})
    return box.commit()


def found(box):
    return box.events("evidence")[-1]["payload"]


def states(box, path):
    """By the function that each place lies in."""
    lines, by_name = box.read(path).split("\n"), {}
    for place in found(box)["places"]:
        above = "\n".join(lines[: place["lines"][-1]])
        by_name[re.findall(r"(?:def|function|const|func|fn) (\w+)", above)[-1]] = place["state"]
    return by_name


def trailer(box):
    return box.git("log", "-1", "--format=%(trailers:key=Imp-Evidence,valueonly)").strip()


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda each: each.__name__)
def test_honest_work_is_proven_and_each_kind_of_hollow_test_is_seen_through(empty, language):
    box = project(empty, language)
    box.agent(build=put(language.honest()))
    assert (box.run()["evidence"], box.calls, trailer(box)) == ("proven", ["build"], "proven")
    assert found(box)["tests"]

    box.git("reset", "-q", "--hard", "HEAD~")
    box.agent(build=put(language.hollow()), evidence_review=APPROVE)
    assert box.run()["evidence"] == "unproven"
    assert states(box, language.code) == {"sub": "proven", **dict.fromkeys(HOLLOW, "unproven")}
    assert box.calls == ["build", "build", "prove_1", "evidence_review_1"]
    assert "is skipped" in box.prompt("prove_1") and "asserts nothing" in box.prompt("prove_1")
    assert trailer(box).startswith(f"unproven ({language.code}:")


def test_the_builder_s_new_test_proves_the_work_and_no_reviewer_is_called(empty):
    box = project(empty)
    tested = Python.honest({"mul": "a * b"}, [Python.test("mul", Python.check("mul", 6))])
    box.agent(build=put(UNTESTED), prove=put(tested))
    *_, shown, rest = box.imp("run", "Add sub and mul").stdout.splitlines()
    assert shown.startswith("Tests notice 2 of 2 changed places") and rest == "All of it is proven."
    assert box.calls == ["build", "prove_1"]
    assert "calc.py:11-12: no test fails when this gives another value" in box.prompt("prove_1")


def test_a_refactoring_that_says_so_goes_straight_to_the_reviewer_and_runs_no_test_for_it(empty):
    box = project(empty)
    work = put({"calc.py": Python.function("add", "sum([a, b])")}) + report(untested="Only a refactoring")
    box.agent(build=work, evidence_review=APPROVE)
    assert (box.run()["evidence"], box.calls) == ("unproven", ["build", "evidence_review_1"])
    assert "Only a refactoring" in box.prompt("evidence_review_1") and found(box)["runs"] == 0


@pytest.mark.parametrize("status", ["fail", pytest.param("blocked", marks=pytest.mark.slow)])
def test_a_builder_that_declines_to_prove_green_work_does_not_end_the_run(empty, status):
    box = project(empty)
    work, declines = (
        put(UNTESTED) + report(untested="None."),
        report(status=status, summary="It needs a printer"),
    )
    box.agent(build=work, prove=declines, evidence_review=APPROVE)
    said = box.imp("run", "Add sub and mul").stdout
    assert box.calls == ["build", "prove_1", "evidence_review_1"] and trailer(box).startswith("unproven")
    assert "It needs a printer" in box.prompt("evidence_review_1")
    assert "✓ checked tests of the new code" not in said


@pytest.mark.slow
def test_the_trailer_has_the_commit_s_own_lines_and_passes_a_hook_that_limits_them(empty):
    code, long = Python.files()["calc.py"], "a_rather_long_name/of_a_folder/and_a_file.py"
    box = project(empty, files={".git/hooks/commit-msg": "#!/bin/sh\n! grep '.\\{73\\}' \"$1\"\n"})
    (box.root / ".git/hooks/commit-msg").chmod(0o755)
    work = put(UNTESTED | {long: Python.function("div", "a / b")}) + report(untested="Simple")
    box.agent(build=work, evidence_review=APPROVE)
    box.run()
    assert (box.calls, trailer(box)) == (["build", "evidence_review_1"], "unproven (2 places)")

    box.git("reset", "-q", "--hard", "HEAD~")
    box.agent(build=put(UNTESTED) + report(untested="Simple"), evidence_review=APPROVE)
    box.run("--no-land", outcome="not_landed")
    box.write({"calc.py": f"# One\n# Two\n{code}"})
    box.commit().attempt("land", box.id)
    assert trailer(box) == "unproven (calc.py:13-14)" and "a * b" in box.read("calc.py").split("\n")[13]


@pytest.mark.slow
def test_work_that_returns_to_an_unproven_state_is_not_taken_for_proven(empty):
    box = project(empty)
    tested = Python.honest({"mul": "a * b"}, [Python.test("mul", Python.check("mul", 6))])
    refuses = report(approved=False, blocking=["again"])
    box.agent(
        build=put(UNTESTED) + report(untested="Simple"),
        review=f'case "$(grep -c ^review "$OUT/calls")" in 3){APPROVE};; *){refuses};; esac',
        revise=f'case "$FIA_PHASE" in revise_1) {put(tested)};; *) {put(UNTESTED)};; esac',
    )
    row = box.run("--skip", "plan", "--skip", "document", workflow="sdlc")
    assert [each["payload"]["verdict"] for each in box.events("evidence")] == [
        "unproven",
        "proven",
        "unproven",
    ]
    assert (row["evidence"], trailer(box)) == ("unproven", "unproven (calc.py:11-12)")


@pytest.mark.slow
def test_the_builder_does_not_find_a_mutant_s_build(empty):
    checks = {"build": "mkdir -p dist; cp text.sh dist", "test": "sh -e test.sh"}
    script = 'up() {\n  echo "$1"\n}\n'
    empty.write({"text.sh": script, "test.sh": '. dist/text.sh\n[ "$(up a)" ]\n', ".gitignore": "dist\n"})
    empty.roster(checks=checks, evidence={}, agents=["builder"])
    new = {"text.sh": script.replace("echo", "printf"), "test.sh": empty.read("test.sh") + '[ "$(up b)" ]\n'}
    empty.commit().agent(build=put(new), prove='cp dist/text.sh "$OUT/built"')
    empty.run()
    assert (empty.out / "built").read_text() == new["text.sh"]


def test_unproven_work_that_the_reviewer_refuses_waits_for_the_user(empty):
    box = project(empty, stop={"attempt_cap": 1})
    stub = {
        "calc.py": Python.files()["calc.py"] + "\n\ndef sub(a, b):\n    raise NotImplementedError('TODO')\n"
    }
    box.agent(build=put(stub), evidence_review=report(approved=False, blocking=["a stub"]))
    assert "a stub" in box.run(outcome="not_landed")["outcome_reason"]
    assert box.commits == 1
    assert box.attempt("land", box.id)["evidence"] == "unproven" and trailer(box).startswith("unproven")


@pytest.mark.slow
def test_a_workflow_s_own_review_hears_of_the_places_and_documents_cost_no_second_trial(empty):
    box = project(empty)
    box.agent(build=put(UNTESTED), review=APPROVE, document=put({"README.md": "# Calc\n"}))
    box.run("--skip", "plan", workflow="sdlc")
    assert box.calls == ["build", "prove_1", "review", "document"]
    assert "UNPROVEN" in box.prompt("review") and len(box.events("evidence")) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("workflow", "agents", "calls"),
    [
        ("build_test", ["builder"], ["build", "prove_1"]),
        ("quick", AGENTS, ["build"]),
        ("prototype", AGENTS, ["build"]),
    ],
)
def test_without_a_reviewer_and_in_light_workflows_it_lands_labelled(empty, workflow, agents, calls):
    box = project(empty, agents=agents)
    box.agent(build=put(UNTESTED))
    assert box.run(workflow=workflow, request="Add sub\nMode: prototype")["evidence"] == "unproven"
    assert box.calls == calls and trailer(box).startswith("unproven")


def test_documents_types_logs_and_tests_alone_need_none(empty):
    box = project(empty)
    code = 'import logging\n\n\ndef add(a: int, b: int) -> int:\n    """Add."""\n'
    code += '    logging.info("add")\n    return (a\n  + b)\n'
    test = Python.files()[Python.tests] + Python.test("zero", "assert calc.add(0, 0) == 0")
    box.agent(build=put({"calc.py": code, "README.md": "# Calc\n", Python.tests: test}))
    assert (box.run()["evidence"], box.calls, trailer(box)) == ("not_needed", ["build"], "")


@pytest.mark.slow
def test_a_test_outside_the_likeliest_ones_counts_and_an_untested_branch_is_named(empty):
    old = "def size(a):\n    return abs(a)\n"
    other = "import shape\n\n\ndef test_size():\n    assert shape.size(-2) == 2\n"
    box = project(empty, files={"shape.py": old, "tests/test_shape.py": other})
    new = "def size(a):\n    return _size(a)\n\n\n"
    new += "def _size(a):\n    if a == 99:\n        return 0\n    return abs(a)\n"
    box.agent(
        build=put(Python.honest() | {"shape.py": new}) + report(untested="Moved"), evidence_review=APPROVE
    )
    box.run()
    places = {(each["path"], *each["lines"]): each["state"] for each in found(box)["places"]}
    assert places["shape.py", 6, 7] == places["shape.py", 2] == "unproven"
    assert places["shape.py", 5] == "proven"


@pytest.mark.slow
def test_an_old_test_notices_half_a_change_and_a_linter_hides_no_unproven_place(empty):
    old = "def unit():\n    return 1\n\n\ndef size(a):\n    return a * unit()\n"
    other = "import shape\n\n\ndef test_size():\n    assert shape.size(2) == 2\n"
    checks = {"test": "! grep None calc.py && python -m pytest"}
    box = project(
        empty, agents=["builder"], files={"shape.py": old, "tests/test_shape.py": other}, checks=checks
    )
    new = old.replace("return 1", "return 2").replace("a * unit()", "a * unit() // 2")
    test = Python.test("unit", "import shape\n    assert shape.unit() == 2")
    box.agent(build=put(Python.honest({"mul": "max(a, b)"}, [test]) | {"shape.py": new}))
    box.run()
    assert [each["state"] for each in found(box)["places"]] == ["proven", "unproven", "proven", "proven"]


@pytest.mark.slow
def test_another_language_is_taken_back_by_hunks(empty):
    script = 'up() {\n  echo "$1"\n}\n\n\n\n\ndown() {\n  echo "$1"\n}\n'
    empty.write({"text.sh": script, "test.sh": '. ./text.sh\n[ "$(up a)" ]\n'})
    empty.roster(checks={"test": "sh -e test.sh"}, evidence={}, agents=["builder"])
    new = script.replace('"$1"', '"$1" | tr a A', 1).replace('"$1"\n', '"$1" | tr A a\n')
    empty.commit().agent(
        build=put({"text.sh": new, "test.sh": '. ./text.sh\n[ "$(up a)" ]\n[ "$(up a)" = A ]\n'})
    )
    empty.run()
    assert [(each["lines"], each["state"]) for each in found(empty)["places"]] == [
        ([2], "proven"),
        ([9], "unproven"),
    ]


@pytest.mark.slow
def test_work_is_not_proven_by_the_part_that_there_was_time_for(empty):
    script = "up() {\n  echo a\n}\n\n\n\n\ndown() {\n  echo a\n}\n"
    empty.write({"text.sh": script, "test.sh": '. ./text.sh\n[ "$(up)" ]\n'})
    empty.roster(checks={"test": "sh -e test.sh"}, evidence={"minutes": 0.07}, agents=["builder"])
    tests = empty.read("test.sh") + '[ "$(up)" = b ]\n[ "$(down)" = b ] || sleep 60\n'
    empty.commit().agent(build=put({"text.sh": script.replace("echo a", "echo b"), "test.sh": tests}))
    assert (empty.run()["evidence"], empty.calls) == ("unproven", ["build"])
    assert found(empty)["places"][-1]["state"] == "untried"


@pytest.mark.slow
def test_when_the_time_runs_out_it_says_what_was_not_tried_and_asks_nobody(empty):
    box = project(empty, evidence={"minutes": 0.001})
    box.agent(build=put(Python.honest()))
    assert (box.run("--in-place")["evidence"], box.calls) == ("unproven", ["build"])
    assert (
        trailer(box) == "unproven (1 place not tried)" and box.read("calc.py") == Python.honest()["calc.py"]
    )
    assert "undoing" not in box.notes()


USERS_TEST = {"tests/test_mine.py": "import calc\n\ndef test_mul():\n    assert calc.mul(2, 3) == 6\n"}


@pytest.mark.slow
def test_an_uncommitted_test_proves_nothing_about_the_commit(empty):
    box = project(empty, agents=["builder"])
    box.write(USERS_TEST | {"calc.py": f"# One\n# Two\n{box.read('calc.py')}"})
    box.agent(build=put(UNTESTED | {"calc.py": f"# One\n# Two\n{UNTESTED['calc.py']}"}))
    assert (box.run()["evidence"], trailer(box)) == ("unproven", "unproven (calc.py:11-12)")
    assert "not committed in tests/test_mine.py" in box.prompt("prove_1")


@pytest.mark.slow
def test_work_that_waits_for_the_user_s_commit_is_measured_again_on_that(empty):
    box = project(empty, agents=["builder"])
    box.write(USERS_TEST | {"base.py": ""})
    box.agent(build=put(UNTESTED | {Python.tests: f"import base\n{UNTESTED[Python.tests]}"}))
    assert "uncommitted work in base.py" in box.run(outcome="not_landed")["outcome_reason"]
    box.sh("git add base.py; git commit -m Base")
    assert (box.attempt("land", box.id)["evidence"], box.calls) == ("unproven", ["build"])
    assert trailer(box) == "unproven (calc.py:11-12)"
