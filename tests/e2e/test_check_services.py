"""`checks.services`, with real servers."""

import os
import re
import socket
from pathlib import Path

import pytest

from tests.support import tasks
from tests.support.tools import REPO, need

pytestmark = pytest.mark.slow

SERVE = "python -m http.server --bind 127.0.0.1 $IMP_PORT"
FETCH = """\
import os, sys, urllib.request
page = urllib.request.urlopen(f"http://127.0.0.1:{os.environ['IMP_PORT']}/b.txt").read().decode()
print(os.environ["IMP_PORT"], page, end="", file=open(os.environ["OUT"] + "/fetched", "a"))
sys.exit("BUG" in page)
"""


def serving(box, services, test="python fetch.py"):
    box.write({"fetch.py": FETCH})
    box.roster(["builder"], checks={"test": test, "services": services}, stop={"attempt_cap": 1})
    return box.commit()


def is_closed(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", int(port))) != 0


@pytest.mark.confined("bubblewrap", "Landlock")
def test_a_service_is_awaited_serves_the_runs_files_and_is_stopped(box):
    serving(box, f"sleep 0.3; {SERVE}")
    box.agent(build="echo BUG > b.txt; python fetch.py", fix="echo mended > b.txt")
    box.run()
    ports, pages = zip(*map(str.split, (box.out / "fetched").read_text().splitlines()), strict=True)
    assert box.calls == ["build", "fix_1"] and {"BUG", "mended"} <= set(pages) and is_closed(ports[0])


@pytest.mark.parametrize(
    ("service", "why"),
    [
        ("echo no licence >&2; exit 3", "ended with exit code 3. no licence"),
        ({"command": "sleep 60", "port": "$IMP_PORT", "timeout_seconds": 0.5}, "did not answer on port"),
        ({"command": SERVE, "ready": "false", "timeout_seconds": 0.5}, "did not pass `false`"),
        ("touch server.pid", "wrote server.pid"),
    ],
)
def test_a_service_that_will_not_do_ends_the_run_before_any_agent(box, service, why):
    assert why in serving(box, service).run(outcome="failed")["outcome_reason"] and not box.calls


def test_a_service_that_the_work_breaks_goes_back_to_the_builder(box):
    prepare = {"command": "! grep BUG a.txt", "stop": "echo stopped >> $OUT/stops"}
    serving(box, [prepare, {"command": SERVE, "url": "http://127.0.0.1:$IMP_PORT/"}])
    box.agent(build="echo BUG > a.txt", fix="echo mended > a.txt")
    box.run()
    assert "grep BUG a.txt" in box.prompt("fix_1") and box.read("a.txt") == "mended\n"
    assert "stopped" in (box.out / "stops").read_text()


@pytest.mark.confined("bubblewrap")
def test_the_manuals_postgresql_gives_each_task_an_empty_database_of_its_own(box):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path("/usr/lib/postgresql/bin"))
    box.env["PATH"] += f":{need(str(programs / 'pg_ctl')).parent}"
    example = re.search(
        r"```yaml\n(checks:\n  services:.*?)```", (REPO / "docs/workspaces.md").read_text(), re.S
    )[1]
    if os.geteuid() == 0:  # which PostgreSQL refuses
        example = re.sub(r"\b(initdb|pg_ctl) ", r"runuser -u nobody -- \1 ", example)
        example = example.replace("command: |\n", "command: |\n        chown nobody $IMP_SERVICE_DIR\n")
    test = """  test: psql "$DATABASE_URL" -Atc 'create table once ()' -c 'show port' >> $OUT/ports\n"""
    box.write({"imp/fia.config.yaml": f"{example}{test}agents: [{ {'name': 'builder', **box.script} }]\n"})
    box.write(tasks.files({1: {}, 2: {}}))
    box.commit().agent(build=tasks.by_task("psql $DATABASE_URL -Atc 'select current_database()' > t$N.txt"))
    box.imp("goal")
    ports = set(re.findall(r"\d+", (box.out / "ports").read_text()))
    assert box.calls == ["build"] * 2 and box.read("t1.txt") == box.read("t2.txt") == "app\n"
    assert len(ports) == 2 and all(map(is_closed, ports))
