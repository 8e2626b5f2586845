"""Changing what an old test expects goes to the reviewer, wherever it is written. Adding never does."""

import os

import pytest

from tests.support.project import APPROVE, Node, put, report
from tests.support.tools import need

REFUSE = report(approved=False, blocking=["the request does not ask for that"])
SHOP = "def total(prices):\n    return sum(prices)\n"
COUNT = "\n\ndef count(prices):\n    return len(prices)\n"
PYTEST = '[tool.pytest.ini_options]\npythonpath = ["."]\n'
TEST = "import json, shop\n{}\n\ndef test_total():\n    assert shop.total([1, 2]) == {}\n"
EXAMPLE = ">>> from shop import total\n>>> total([1, 2])\n3\n"


def documented(code, example=EXAMPLE):
    return code.replace(":\n", f':\n    """\n{example}"""\n', 1)


# The file that says 3, and the rest of the project.
EXPECTATIONS = {
    "fixtures/expected.json": {
        "fixtures/expected.json": "3\n",
        "tests/test_shop.py": TEST.format("", "json.load(open('fixtures/expected.json'))"),
    },
    "total.snap": {
        "total.snap": "3\n",
        "tests/test_shop.py": TEST.format("", "int(open('total.snap').read())"),
    },
    "helpers.py": {
        "helpers.py": "TOTAL = 3\n",
        "tests/test_shop.py": TEST.format("import helpers", "helpers.TOTAL"),
    },
    "shop.py": {"shop.py": documented(SHOP), "pyproject.toml": f'{PYTEST}addopts = "--doctest-modules"\n'},
    "README.md": {"README.md": EXAMPLE, "pyproject.toml": f'{PYTEST}addopts = "--doctest-glob=*.md"\n'},
}


def project(box, files, test="python -m pytest"):
    box.write({"shop.py": SHOP, "pyproject.toml": PYTEST, **files})
    box.roster(stop={"attempt_cap": 1}, checks={"test": test})
    return box.commit()


def rewritten(box, path):
    edits = {"shop.py": box.read("shop.py").replace("sum(prices)", "sum(prices) + 1")}
    return put(edits | {path: edits.get(path, box.read(path)).replace("3\n", "4\n")})


@pytest.mark.parametrize("path", EXPECTATIONS)
def test_an_expectation_that_is_rewritten_to_match_broken_code_does_not_land(empty, path):
    box = project(empty, EXPECTATIONS[path])
    box.agent(build=rewritten(box, path), test_review=REFUSE)
    box.run(outcome="no_progress")
    assert box.commits == 1 and "testsKept" in box.refusals()
    assert "as it was at the start, fails on the new code" in box.prompt("test_review_1")


def test_it_lands_if_the_reviewer_approves(empty):
    box = project(empty, EXPECTATIONS["fixtures/expected.json"])
    box.agent(build=rewritten(box, "fixtures/expected.json"), test_review=APPROVE)
    assert "reviewer approved" in box.run(request="Add a fee of 1")["outcome_reason"]
    assert box.landed() == {"shop.py", "fixtures/expected.json"}


def test_a_doctest_under_an_unknown_runner_is_judged_too(empty):
    box = project(empty, {"shop.py": documented(SHOP)}, test="python -m doctest shop.py")
    box.agent(build=rewritten(box, "shop.py"), test_review=REFUSE)
    box.run(outcome="no_progress")
    assert ">>> total([1, 2]) 3" in box.prompt("test_review_1")


def test_an_example_that_no_test_runs_is_only_prose(empty):
    box = project(empty, {**EXPECTATIONS["total.snap"], "shop.py": documented(SHOP)})
    box.agent(build=put({"shop.py": documented(SHOP, ">>> total([5])\n5\n")}))
    box.run()
    assert box.calls == ["build"]


def test_more_rows_in_a_fixture_and_more_examples_need_no_reviewer(empty):
    test = "import json, shop\n\ndef test_all():\n"
    test += "    for name, sum in json.load(open('fixtures/expected.json')):\n"
    test += "        assert getattr(shop, name)([1, 2]) == sum\n"
    files = {"fixtures/expected.json": '[["total", 3]]', "tests/test_all.py": test}
    box = project(empty, EXPECTATIONS["shop.py"] | files)
    code = documented(SHOP, f">>> total([])\n0\n{EXAMPLE}") + documented(COUNT, ">>> count([])\n0\n")
    box.agent(build=put({"shop.py": code, "fixtures/expected.json": '[["count", 2], ["total", 3]]'}))
    box.run()
    assert box.calls == ["build"]


@pytest.mark.parametrize(
    "last", ['assert "(DEPRECATED" in out', "assert (\n        '(DEPRECATED' in out\n    )"]
)
def test_a_test_added_after_an_open_bracket_in_a_string_needs_no_reviewer(empty, last):
    head = 'import shop\n\n\ndef test_help():\n    out = "(DEPRECATED)"\n    '
    box = project(
        empty, {"tests/test_shop.py": f'{head}assert "(DEPRECATED" in out\n\n\ndef test_last():\n    pass\n'}
    )
    added = "\n\n\ndef test_count():\n    assert shop.count([]) == 0\n\n\ndef test_last():\n    pass\n"
    box.agent(build=put({"shop.py": SHOP + COUNT, "tests/test_shop.py": head + last + added}))
    box.run()
    assert box.calls == ["build"]


@pytest.mark.slow
def test_a_helper_beside_the_code_that_stops_comparing_does_not_land(empty):
    helper = "import assert from 'node:assert';\nexport const same = (a, b) => a === b || assert.fail();\n"
    test = f"{Node.head}import {{ same }} from '../src/checks.js';\n"
    test += "test('add', () => same(calc.add(2, 3), 5));\n"
    empty.write({**Node.files(), Node.tests: test, "src/checks.js": helper})
    empty.roster(stop={"attempt_cap": 1})
    edits = {Node.code: Node.broken(), "src/checks.js": helper.replace("a === b", "true")}
    empty.commit().agent(build=put(edits), test_review=REFUSE)
    empty.run(outcome="no_progress")
    assert "fails on the new code" in empty.prompt("test_review_1")


@pytest.mark.slow
def test_a_rewritten_rust_doc_test_does_not_land(empty):
    need("cargo")
    code = "/// ```\n/// assert_eq!(shop::total(), 3);\n/// ```\npub fn total() -> u8 {\n    3\n}\n"
    manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
    empty.write({"Cargo.toml": manifest, "src/lib.rs": code, ".gitignore": "target/\nCargo.lock\n"})
    empty.env["RUSTUP_HOME"] = os.environ["RUSTUP_HOME"]
    empty.roster(stop={"attempt_cap": 1}, checks={"test": "cargo test --offline"})
    empty.commit().agent(build=put({"src/lib.rs": code.replace("3", "4")}), test_review=REFUSE)
    empty.run(outcome="no_progress")
    assert "fails on the new code" in empty.prompt("test_review_1")
