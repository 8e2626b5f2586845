"""Notifications, settings, a damaged trace, a full disk and gc."""

import json
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.project import report


@pytest.fixture
def inbox():
    """A receiver on loopback. It keeps each body by its path, and refuses those under /broken."""
    received = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(500 if self.path.startswith("/broken") else 204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", received
        server.shutdown()


def machine(box, **notify):
    box.write({box.home / ".config/imp/settings.yaml": json.dumps({"notify": notify})})


def test_each_kind_of_target_is_told_and_the_request_pings_nobody(box, inbox):
    url, received = inbox
    kinds = ("webhook", "slack", "discord", "telegram")
    machine(
        box, enabled=True, targets=[{"kind": kind, "url": f"{url}/{kind}", "chat_id": 7} for kind in kinds]
    )
    box.run(request="Tell <!channel> and @everyone")
    bodies = dict(received)
    assert (bodies["/webhook"]["event"], bodies["/webhook"]["outcome"]) == ("run_end", "goal_met")
    assert "<!channel>" not in bodies["/slack"]["text"] and box.id in bodies["/slack"]["text"]
    assert "@everyone" not in bodies["/discord"]["content"] and bodies["/discord"]["allowed_mentions"] == {
        "parse": []
    }
    assert bodies["/telegram/sendMessage"]["chat_id"] == "7"


def test_gates_and_questions_have_events_of_their_own(box, inbox):
    url, received = inbox
    machine(
        box,
        enabled=True,
        events=["gate_blocked", "decision_needed"],
        targets=[{"kind": "webhook", "url": url}],
    )
    box.run()
    box.agent()
    box.run(outcome="blocked_by_gate")
    box.agent(build=report(status="blocked", summary="Which?"))
    box.run(outcome="blocked")
    assert [body["event"] for _, body in received] == ["gate_blocked", "decision_needed"]


def test_notifications_are_off_by_default_never_fail_a_run_and_keep_the_url_secret(box, inbox):
    url, received = inbox
    machine(box, targets=[{"kind": "slack", "url": f"{url}/broken/t0ken"}, {"kind": "slack", "url": "t0ken"}])
    assert "off" in box.imp("notify").stdout and "off" in box.imp("notify", "--test", code=1).stderr
    box.roster(checks=box.checks, notify={"enabled": True})
    box.run()
    shown = [
        box.imp(*args, code=None)
        for args in (["notify"], ["notify", "--test"], ["settings"], ["notify", "--json"])
    ]
    assert len(received) == 2 and "status 500" in box.notes() and shown[1].returncode == 1
    assert "t0ken" not in json.dumps(box.events()) + "".join(done.stdout + done.stderr for done in shown)


def test_settings_name_their_source(box):
    machine(box, timeout_ms=900)
    box.write({"Makefile": "lint:\n\ttrue\n"})
    found = {item["key"]: (item["value"], item["source"]) for item in box.json("settings")}
    assert found["stop.attempt_cap"] == (3, "default") and found["checks.lint"] == ("make lint", "detected")
    assert found["checks.test"][1] == "imp/fia.config.yaml" and found["notify.timeout_ms"][1].endswith(
        "settings.yaml"
    )


@pytest.mark.parametrize(
    "damage", [lambda data: b"junk" * 999, lambda data: data[:5000], lambda data: b""], ids=range(3)
)
def test_a_damaged_trace_is_named_and_rebuilt_whole(box, damage):
    box.run()
    assert box.json("recover") is None
    views = (["runs"], ["phases", box.id], ["tail", box.id], ["cost"])
    before, db = [box.json(*view) for view in views], box.root / "imp/data/fia.db"
    db.write_bytes(damaged := damage(db.read_bytes()))
    with (db.parent / "sessions" / box.id / "events.jsonl").open("a") as log:
        log.write('{"cut off')
    for command in (["runs"], ["run", "build_test", "More"]):
        assert "imp recover" in box.imp(*command, code=1).stderr
    done = box.json("recover")
    assert (done["runs"], done["unreadable_lines"]) == (1, 1) and [
        box.json(*view) for view in views
    ] == before
    assert next(db.parent.glob("fia.db.damaged-*Z")).read_bytes() == damaged
    assert box.git("status", "--porcelain") == ""


def test_a_trace_from_a_newer_imp_is_refused(box):
    box.run()
    with closing(sqlite3.connect(box.root / "imp/data/fia.db")) as db:
        db.execute("PRAGMA user_version = 99")
    assert "newer imp" in box.imp("runs", code=1).stderr


def test_the_roster_can_move_the_data(box):
    box.roster(checks=box.checks, defaults={"data_dir": "var/imp"}, observability={"db": "var/imp/fia.db"})
    box.commit()
    box.run()
    assert box.json("runs")[0]["fda_id"] == box.id and (box.root / "var/imp/sessions" / box.id).is_dir()
    assert box.git("status", "--porcelain") == "" and not (box.root / "imp/data").exists()


def test_a_full_disk_ends_the_run_cleanly_and_it_resumes(box):
    raw = "imp/data/sessions/one/builder/raw_output.jsonl"
    box.agent(plan=f"user 'mkdir -p $(dirname {raw}); ln -s /dev/full {raw}'", build="echo new > new.txt")
    row = box.run("--fda-id", "one", workflow="plan_build_test", outcome="failed")
    assert "disk is full" in row["outcome_reason"] and box.git("status", "--porcelain") == ""
    (box.root / raw).unlink()
    box.attempt("resume", "one")


def test_gc_frees_workspaces_and_old_output_but_no_unlanded_work(box):
    box.run("--fda-id", "landed")
    box.agent(build="echo more > more.txt")
    box.run("--fda-id", "waiting", "--no-land", outcome="not_landed")
    assert box.json("gc")["runs"] == 0
    box.json("gc", "--days", "0")
    assert [path.parts[-3] for path in box.root.rglob("raw_output.jsonl")] == ["waiting"]
    assert not list(box.home.rglob("a.txt"))
    box.attempt("land", "waiting")
    assert box.landed() == {"more.txt"}


def stored_bytes(box):
    return sum(path.stat().st_size for path in box.home.rglob("*") if path.is_file())


def test_gc_frees_the_checkpoints_that_no_unlanded_run_or_rewind_needs(box):
    box.write({"draft.txt": "my draft\n"})
    for number in range(3):
        box.sh("head -c 2000000 /dev/urandom > data.bin")
        box.agent(build=f"echo {number} > new.txt" + "; echo more >> draft.txt" * (number == 0))
        box.run("--fda-id", f"run{number}", request="Finish draft.txt")
    box.sh("rm data.bin; echo mine > notes.md")
    box.agent(build="echo half > half.txt" + report(status="blocked", summary="Which way?"))
    box.run("--fda-id", "blocked", outcome="blocked")
    box.imp("gc")
    assert stored_bytes(box) > 6_000_000
    assert box.json("gc", "--days", "0")["bytes"] > 6_000_000 and stored_bytes(box) < 200_000

    assert "+2" in box.imp("diff", "run2").stdout
    assert "+half" in box.imp("diff", "blocked", "--phase", "build").stdout
    box.agent(build="echo whole > whole.txt")
    box.attempt("resume", "blocked", "--answer", "That way")
    assert box.landed() == {"half.txt", "whole.txt"}
    box.sh("echo 0 > new.txt")
    box.imp("rewind", "--run", "run0", "--yes")
    assert box.read("draft.txt") == "my draft\n"


def test_gc_leaves_checkpoints_alone_while_a_run_is_at_work(box):
    box.write({"notes.md": "mine\n"})
    box.agent(build="echo new > new.txt; pause")
    runner = box.start("run", "build_test", "Add sub")
    box.paused()
    assert "Checkpoints stay" in box.imp("gc", "--days", "0").stdout
    box.go()
    runner.communicate()
    assert box.landed() == {"new.txt"}


@pytest.mark.parametrize("command", ["mv", "cp -a"])
def test_a_moved_or_copied_project_keeps_its_runs(box, command):
    box.agent(build="echo half > half.txt" + report(status="blocked", summary="Which way?"))
    box.run(outcome="blocked")
    box.sh(f"{command} ../project ../renamed")
    for folder in [box.top.with_name("renamed"), *[box.top] * (command != "mv")]:
        box.top = box.root = folder
        box.agent(build="echo whole > whole.txt")
        box.attempt("resume", box.id, "--answer", "That way")
        assert box.landed() == {"half.txt", "whole.txt"}
        box.imp("gc", "--days", "0")
    assert not list(box.home.rglob("half.txt"))


def test_a_moved_project_finds_what_a_killed_agent_wrote(box):
    box.agent(build="echo half > half.txt; pause")
    runner = box.start("run", "build_test", "Half", "--fda-id", "killed")
    box.paused()
    runner.kill()
    runner.communicate()
    box.top = box.root = box.top.rename(box.top.with_name("renamed"))
    box.agent(build="echo whole > whole.txt")
    box.attempt("resume", "killed")
    assert box.landed() == {"half.txt", "whole.txt"}
