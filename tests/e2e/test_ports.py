"""Tests that need a port: beside another run's, and beside a server of the user's."""

import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support import tasks
from tests.support.project import wait_for

pytestmark = pytest.mark.slow

# All three builders end together, so their suites start together.
TOGETHER = 'until [ $(wc -l < "$OUT/build.tasks") -ge 3 ]; do sleep 0.05; done; echo done > t$N.txt'
HOLDS_PORT = "import socket, time\nheld = socket.create_server(('127.0.0.1', {port}))\ntime.sleep(1)\n"
HOLDS_FOLDER = "import os, time\nos.mkdir(lock := os.environ['OUT'] + '/db')\ntime.sleep(1)\nos.rmdir(lock)\n"
# Like Playwright's `reuseExistingServer`, it starts the app only if nothing answers.
ASKS_APP = """\
import http.server, threading, urllib.request
try:
    app = http.server.HTTPServer(("127.0.0.1", {port}), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=app.serve_forever, daemon=True).start()
except OSError:
    pass
assert b"BUG" not in urllib.request.urlopen("http://127.0.0.1:{port}/b.txt").read()
"""


@pytest.fixture
def port():
    """A free one among those that projects choose: below the workspaces' and the system's."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as unique, socket.socket() as trial:
            if not _is_refused(trial, port := 10_000 + unique.getsockname()[1] % 10_000):
                return port


def _is_refused(trial, port):
    try:
        trial.bind(("127.0.0.1", port))
    except OSError:
        return True
    return False


def with_suite(box, suite, **checks):
    box.write({"suite.py": suite})
    box.roster(["builder"], checks={"test": "python suite.py", **checks}, stop={"attempt_cap": 1})
    return box.commit()


@contextmanager
def dev_server(box, port):
    argv = [sys.executable, "-u", "-m", "http.server", "--bind", "127.0.0.1", str(port)]
    with subprocess.Popen(argv, cwd=box.root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(server.stdout.readline)
            yield server
        finally:
            server.kill()


@pytest.mark.parametrize("suite", [HOLDS_PORT, HOLDS_FOLDER], ids=["port", "folder"])
def test_suites_that_fail_only_side_by_side_take_turns_and_cost_no_agent_call(box, port, suite):
    box.write(tasks.files({1: {}, 2: {}, 3: {}}))
    with_suite(box, suite.format(port=port)).agent(build=tasks.by_task(TOGETHER))
    box.imp("goal")
    assert box.calls == ["build"] * 3 and sorted(tasks.landed_tasks(box)) == [1, 2, 3]
    logs = (box.root / "imp/data/sessions").glob("*/events.jsonl")
    assert any("take turns" in log.read_text() for log in logs)


def test_a_suite_that_fails_alone_too_is_still_the_builders(box):
    box.write(tasks.files({1: {}, 2: {}, 3: {}}))
    with_suite(box, "import os, time\ntime.sleep(0.3)\nassert not os.path.exists('bug')\n")
    box.agent(build=tasks.by_task(TOGETHER, t2=f"{TOGETHER}; touch bug"), fix="rm bug")
    box.imp("goal")
    assert box.calls == ["build"] * 3 + ["fix_1"] and not (box.root / "bug").exists()
    logs = (box.root / "imp/data/sessions").glob("*/events.jsonl")
    assert not any("take turns" in log.read_text() for log in logs)


@pytest.mark.confined("bubblewrap")
def test_a_server_of_the_users_that_answers_the_tests_is_named_and_is_no_green(box, port):
    with_suite(box, ASKS_APP.format(port=port)).agent(build="echo BUG > b.txt", fix="echo mended > b.txt")
    with dev_server(box, port) as server:
        said = box.run(outcome="failed")["outcome_reason"]
    assert f"http.server --bind 127.0.0.1 {port}` (process {server.pid}) answered the tests" in said
    assert "fix_1" not in box.calls and box.read("b.txt") == "b\n"
    box.attempt("resume", box.id)
    assert box.calls == ["build", "fix_1"] and box.read("b.txt") == "mended\n"


def test_a_server_that_holds_the_port_is_named_and_no_agent_repairs_that(box, port):
    with_suite(box, HOLDS_PORT.format(port=port))
    with dev_server(box, port) as server:
        said = box.run(outcome="failed")["outcome_reason"]
    assert f"(process {server.pid}) holds port {port}" in said and "fix_1" not in box.calls


@pytest.mark.parametrize("is_declared", [False, True], ids=["never called", "declared"])
def test_any_other_server_of_the_users_is_no_obstacle(box, port, is_declared):
    if is_declared:
        with_suite(box, ASKS_APP.format(port=port), services=[{"port": port}])
    with dev_server(box, port):
        box.run()
    assert box.landed() == {"new.txt"}
