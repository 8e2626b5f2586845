"""What is green in the checkout is green in a workspace, or imp says whose fault it is."""

import json
import socket

import pytest

from tests.support.project import APPROVE, put
from tests.support.tools import need

slow = pytest.mark.slow
NEW = "echo $TRY > new.txt"


def project(box, files, **checks):
    box.roster(checks=checks)
    box.write(files)
    box.commit().agent(build=NEW)
    return box


def ran(box):
    return [each["name"].removeprefix("quality:") for each in box.events("tool_call") if ":" in each["name"]]


def large(path):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.truncate(60_000_000)


def test_all_checks_are_tried_once_and_again_when_a_command_changes(empty):
    box = project(empty, {}, test='[ "$CI" = true ]', lint="true")
    box.run()
    assert ran(box) == ["test", "lint", "lint", "test"]
    box.write({"mine.txt": ""})
    box.commit().run()
    assert ran(box) == ["test", "lint", "test"]
    project(box, {}, test="true", lint="exit 0").run()
    assert ran(box) == ["test", "lint", "lint", "test"]


def test_a_service_that_is_down_costs_no_agent_but_the_tests_own_server_is_code(empty, closed_port):
    connect = f"import socket; socket.create_connection(('127.0.0.1', {closed_port}))"
    box = project(empty, {"check.py": connect}, test="python3 check.py")
    box.agent(build="echo > check.py", test_review=APPROVE)
    box.write({".env": f"DATABASE_URL=postgres://localhost:{closed_port}/app\n"})
    said = box.run(outcome="failed")["outcome_reason"]
    assert f"a service on port {closed_port}" in said and "checks.services" in said and not box.calls
    box.sh("rm .env")
    box.run()


@pytest.mark.parametrize("when", ["between runs", "in a run"])
def test_a_service_that_goes_down_after_a_green_run_costs_no_repair(empty, when):
    with socket.create_server(("127.0.0.1", 0)) as database:
        port = database.getsockname()[1]
        connect = f"import socket; socket.create_connection(('127.0.0.1', {port}))"
        box = project(empty, {"check.py": connect}, test="python3 check.py")
        box.env["DATABASE_URL"] = f"postgres://localhost:{port}/app"
        box.run()
        if when == "in a run":
            box.agent(build=f"pause; {NEW}")
            run = box.start("run", "build_test", "Go on", "--fda-id", "two")
            box.paused()
    if when == "between runs":
        run = box.start("run", "build_test", "Go on", "--fda-id", "two")
    box.go()
    assert f"a service on port {port}" in run.communicate()[1]
    assert box.calls == ["build"] * (1 + (when == "in a run"))
    with socket.create_server(("127.0.0.1", port)):
        box.attempt("resume", "two")
    assert box.calls == ["build", "build"]


@pytest.mark.confined
def test_a_fault_of_the_copy_is_named_with_its_fix_and_the_checkout_is_untouched(empty):
    test = "cat .turbo/needed && { echo > written || true; } 2>/dev/null"
    box = project(empty, {".gitignore": ".turbo\n", ".turbo/needed": ""}, test=test)
    before, said = box.everything(), box.run(outcome="failed")["outcome_reason"]
    assert "did not copy .turbo" in said and "checks.copy_ignored" in said
    assert not box.calls and box.everything() == before
    assert "did not copy .turbo" in box.imp("doctor", "--trial", code=1).stdout
    project(box, {}, test=test, copy_ignored=[".turbo"]).run()


def test_red_code_goes_to_the_agent_and_doctor_says_so(empty):
    box = project(empty, {}, test="cat new.txt")
    assert "the code's fault" in box.imp("doctor", "--trial", code=1).stdout
    box.run()
    assert "red already" in box.notes()


@slow
def test_a_package_that_is_missing_and_cannot_be_installed_costs_no_agent(empty):
    need("npm")
    package = json.dumps({"dependencies": {"ghost": f"file:{empty.out}/ghost.tgz"}})
    box = project(empty, {"package.json": package}, test="node -e \"require('ghost')\"")
    assert (
        "lacks ghost, and installing failed" in box.run(outcome="failed")["outcome_reason"] and not box.calls
    )


BUILT = {".gitignore": "dist\n", "src/a.js": "good\n", "src/old.js": "good\n"}
BUILD = {"build": "mkdir -p dist; cp src/* dist", "test": "grep good dist/a.js && grep good dist/old.js"}


@pytest.mark.parametrize("deed", ["echo bad > src/a.js", "rm src/old.js"])
def test_tests_read_a_build_of_the_runs_tree_and_not_the_users(empty, deed):
    box = project(empty, BUILT, **BUILD)
    box.sh(BUILD["build"])
    box.agent(build=deed, fix=f"git checkout HEAD -- src; {NEW}")
    assert f"run `{BUILD['build']}`" in box.run()["outcome_reason"]
    assert box.refusals() == {"test"} and ran(box)[-2:] == ["build", "test"] and ran(box).count("build") == 3


def test_a_tree_is_not_built_again_because_its_tests_did(empty):
    box = project(empty, BUILT, build=BUILD["build"], test=" && ".join(BUILD.values()), lint="true")
    box.sh(BUILD["build"])
    box.run()
    assert ran(box) == ["build", "test", "lint", "build", "lint", "test"]
    assert not any(each["payload"].get("quiet") for each in box.events("tool_call"))


def test_a_project_that_was_never_built_is_built_first_from_then_on(empty):
    box = project(empty, BUILT, **BUILD)
    box.run()
    box.run()
    assert box.calls == ["build", "build"] and ran(box) == ["build", "test"]
    assert not (box.root / "dist").exists()


@slow
def test_a_schema_change_gets_its_client_generated_and_a_broken_one_goes_back(empty):
    need("npm")
    scripts = {"generate": "! grep broken schema && cp schema client.js", "test": "cmp schema client.js"}
    files = {".gitignore": "client.js\n", "package.json": json.dumps({"scripts": scripts})}
    box = project(empty, files | {"schema": "one\n", "client.js": "one\n"})
    box.agent(build=put({"schema": "broken\n"}), fix=put({"schema": "two\n"}))
    box.run()
    assert "generate" in box.refusals() and box.landed() == {"schema"} and box.read("client.js") == "one\n"


@pytest.mark.confined
def test_large_ignored_data_is_seen_but_neither_copied_nor_changed(empty):
    test = "[ ! -s data/big.bin ] || grep good state"
    box = project(empty, {".gitignore": "data/\n", "state": "good"}, test=test)
    large(box.root / "data/big.bin")
    box.agent(build="echo > data/big.bin; [ -s data/big.bin ] && echo bad > state", fix="echo good! > state")
    box.run()
    assert box.refusals() == {"test"} and (box.root / "data/big.bin").stat().st_size == 60_000_000
    assert [path.is_symlink() for path in box.home.glob("imp-workspaces/*/*/tree/project/data")] == [True]


@pytest.mark.confined
def test_agents_and_checks_see_sibling_folders(empty):
    box = project(empty, {".gitignore": "node_modules\n"}, test="cat ../money/rates node_modules/money/rates")
    box.sh("mkdir ../money node_modules; echo 1 > ../money/rates; ln -s ../../money node_modules/money")
    box.agent(build="cp ../money/rates new.txt")
    box.run()
    assert box.calls == ["build"] and box.read("new.txt") == "1\n"
