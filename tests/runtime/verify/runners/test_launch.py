"""Starting a runner again, on a few of its tests."""

import shlex

import pytest

from runtime.verify.runners.launch import Launch, group_of, own_env

FILES = ("test/a.js", "test/b.js")


@pytest.mark.parametrize(
    ("runner", "given", "groups", "narrowed"),
    [
        ("pytest", "py -m pytest -q tests", ("tests/a.py", "tests/b.py"), "py -m pytest -q ./tests/a.py -x"),
        (
            "unittest",
            "py -m unittest",
            ("t/test_a.py", "t/test_b.py"),
            "py -m unittest -k test_a. --failfast",
        ),
        ("jest", "jest --coverage", FILES, "jest --coverage=false --runTestsByPath ./test/a.js --bail"),
        (
            "vitest",
            "vitest run --typecheck test",
            FILES,
            "vitest run --coverage.enabled=false --typecheck.enabled=false ./test/a.js --bail=1",
        ),
        (
            "mocha",
            "mocha -r test/env test/",
            FILES,
            "mocha -r test/env ./test/a.js --ignore=**/test/b.js --bail",
        ),
        ("tape", "tape test/**/*.js", FILES, "tape ./test/a.js"),
        ("ava", "ava", FILES, "ava ./test/a.js --fail-fast"),
        ("ava", "ava test", FILES[:1], "ava test --fail-fast"),
        (
            "go test",
            "go test -race ./... -args -v",
            ("m/a::TestA", "m/a::TestB"),
            "go test -vet=off m/a -run=^(TestA)$ -failfast -args -v",
        ),
        ("cargo test", "cargo test --tests -- -q", ("tests/a.rs", "src/lib.rs"), "cargo test --test a -- -q"),
    ],
)
def test_a_runner_is_narrowed_to_its_first_group(runner, given, groups, narrowed):
    launch = Launch(runner, tuple(given.split()), "/my project", "/my project", {}, frozenset(groups))
    assert shlex.split(launch.only({groups[0]}).command(bails=True)) == [
        "cd",
        "/my project",
        "&&",
        *narrowed.split(),
    ]


def test_files_are_named_from_the_folder_in_which_the_runner_started():
    launch = Launch("ava", ("ava",), "/top/web", "/top", {}, frozenset({"web/a b.js", "web/c.js"}))
    assert launch.only({"web/a b.js", "api/d.js"}).command() == "cd /top/web && ava './a b.js'"


def test_a_group_is_a_file_or_one_of_go_s_tests():
    cases = (
        "t/a.py::TestA::test_b",
        "a.test.js::a::Test b",
        "gopkg.in/a.v3::TestA::b",
        "m/a::ExampleB",
        "m/a",
    )
    assert [*map(group_of, cases)] == ["t/a.py", "a.test.js", "gopkg.in/a.v3::TestA", "m/a::ExampleB", "m/a"]


def test_only_what_the_scripts_have_set_is_kept_of_the_environment():
    found = {"TZ": "UTC", "HOME": "/h", "PATH": "/scratch/shims:/bin", "NODE_V8_COVERAGE": "/c"}
    assert own_env(found, {"HOME": "/h"}, "/scratch") == {"TZ": "UTC", "PATH": "/bin"}
