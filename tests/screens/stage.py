"""Runs written through the real trace writer, on a clock that the test moves."""

import asyncio
import os
import sqlite3
import subprocess
from contextlib import closing

from runtime.base import clock
from runtime.base.processes import liveness
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.writer import open_for_writing, transaction
from tests.support.project import wait_for
from tests.support.trace import Writer

START = clock.epoch("2026-03-02T09:00:00.000Z")
RED = """F...........

    def test_quotes_commas():
>       assert row("a,b") == '"a,b"'
E       AssertionError

1 failed, 11 passed"""


class Stage:
    def __init__(self, project):
        self.project = project
        self.now = START
        self.writers = []

    def time(self):
        return self.now

    def run(self, run_id, request, workflow="build_test", pid=None, **more):
        return Run(self, run_id, request, workflow, pid or os.getpid(), **more)

    def many_runs(self, count):
        """`r00000` is the oldest."""
        rows = [(f"r{n:05}", f"change number {n}", clock.stamp(START - count + n)) for n in range(count)]
        with closing(open_for_writing(self.project.db)) as db, transaction(db):
            db.executemany(
                """INSERT INTO sessions (fda_id, fda_name, request, status, outcome, started_at, ended_at)
                VALUES (?1, 'fda_build', ?2, 'success', 'goal_met', ?3, ?3)""",
                rows,
            )

    def edit(self, sql, *values):
        with closing(sqlite3.connect(self.project.db)) as db, db:
            db.execute(sql, values)

    def close(self):
        for writer in self.writers:
            writer.close()


class Run:
    def __init__(self, stage, run_id, request, workflow, pid, **more):
        self.stage, self.id, self.phases, self.name = stage, run_id, 0, None
        self.writer = Writer(stage.project.db, stage.project.sessions / run_id, mask=lambda value: value)
        stage.writers.append(self.writer)
        self.emit(
            "run_start",
            f"fda_{workflow}",
            request=request,
            pid=pid,
            pid_started=liveness.started(pid),
            **more,
        )

    def emit(self, *event, **payload):
        self.stage.now += 2
        self.writer.emit(*event, **payload)
        return self

    def phase(self, name, owner="quality", description="Run the tests", kind="code"):
        self.end_phase()
        self.phases += 1
        self.name, self.writer.phase_id = name, f"{self.id}_{self.phases:02}_{name}"
        return self.emit("phase_start", name, kind=kind, owner=owner, description=description, tree="a")

    def end_phase(self, error=None):
        if self.name:
            self.emit("phase_end", self.name, status="fail" if error else "success", error=error, tree="b")
        self.name = None
        return self

    def agent(self, name, description="Write the change", engine="claude_code", model="sonnet"):
        self.phase(name, "builder", description, "agent")
        return self.emit("agent_start", "builder", coding_agent=engine, model=model, session_id="s")

    def start_call(self, name):
        return self.emit("tool_start", name, agent="builder", call=name)

    def call(self, name):
        return self.start_call(name).emit("tool_call", name, agent="builder", call=name, ok=True)

    def spend(self, tokens, cost, context=60_000):
        return self.emit(
            "usage", "builder", tokens, cost=cost, context_tokens=context, context_window=200_000
        )

    def report(self, agent, **report):
        return self.emit("report", agent, output_type="", valid=True, attempt=1, report=report)

    def check(self, passed, output, **more):
        result = {"summary": "12 passed" if passed else "1 failed, 11 passed", "output_tail": output, **more}
        self.emit("tool_call", "quality:test", command="pytest -q", passed=passed, **result)
        return self.end_phase(None if passed else "1 test failed")

    def end(self, outcome="goal_met", reason=""):
        accepted = outcome == "goal_met"
        return self.end_phase().emit("run_end", outcome, outcome=outcome, reason=reason, accepted=accepted)


def commit(root, before, after):
    """Make `root` a repository of two commits. Returns the second one's sha, which is always the same."""
    who = {"NAME": "Tester", "EMAIL": "tester@example.com", "DATE": "2026-03-02T09:00:00Z"}
    env = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in who.items()}

    def git(*args):
        options = {"env": {"PATH": os.environ["PATH"], **env}, "check": True, "capture_output": True}
        return subprocess.run(["git", *args], cwd=root, text=True, **options).stdout.strip()

    git("init", "-b", "main")
    for files in (before, after):
        for name, content in files.items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(content)
        git("add", *files)
        git("commit", "-m", "Change")
    return git("rev-parse", "HEAD")


def busy_morning(stage, sha="9f3c2ab1d0"):
    """One run of each kind. Returns the one that is at work."""
    done = stage.run("a1c40e77", "# Add CSV export\n\nOne row for each expense.\nQuote commas in notes.")
    done.agent("build").call("read: src/export.py").call("edit: src/export.py").spend(48_200, 0.21)
    evidence = [{"item": "src/export.py", "ok": True, "note": "exists"}]
    done.emit("gate_pass", "artifacts_exist", attempt=1, violations=[], evidence=evidence)
    done.report("builder", status="success", summary="Added the export", changed_files=["src/export.py"])
    done.phase("test_1").check(False, RED, failed=["tests/test_export.py::test_quotes_commas"])
    done.agent("fix_1", "Repair the failing test")
    relay = {"from": {"coding_agent": "claude_code", "model": "sonnet"}, "to": {"coding_agent": "codex"}}
    done.emit("engine_relay", "builder", kind="limit", **relay).call("edit: src/export.py").spend(
        20_100, 0.08
    )
    done.phase("test_2").check(True, "............\n12 passed")
    findings = [
        {"requirement": "One row each", "met": True, "evidence": "export.py:12"},
        {"requirement": "Quote commas", "met": False, "evidence": "no test"},
    ]
    refusal = {"approved": False, "findings": findings, "blocking": ["Notes lose their quotes"]}
    done.phase("review", "reviewer", "Review the change", "agent")
    done.report("reviewer", status="success", summary="One fault", **refusal).end_phase("Not approved")
    done.phase("commit", "git", "Land the change")
    done.emit("landed", "commit", sha=sha, message="Add CSV export").end()

    stage.run("b7d2f913", "Speed up the monthly report").agent("build").spend(131_000, 0.74).end(
        "attempt_cap", "The tests still fail after 3 repairs."
    )
    parked = stage.run("c90e5a42", "Rename the settings page").agent("build").spend(12_000, 0.05)
    parked.emit("parked", "commit", branch="imp/c90e5a42").end("not_landed", "It conflicts with your edits.")
    stage.run("d4418b6c", "Round shares to whole cents").agent("build").spend(9_000, 0.04).end(
        "blocked", "Who gets the cent that is left over?"
    )
    waiting = stage.run("e2a97f05", "Document the import format", "document").agent(
        "document", "Write the page"
    )
    waiting.spend(7_500, 0.03, 150_000)
    waiting.emit("wait_start", "builder", until=clock.stamp(stage.now + 900), reason="the plan's limit")
    live = stage.run("f63b1d28", "Let an expense repeat every month").agent("build").spend(35_400, 0.16)
    live.phase("test_1").check(False, RED).agent("fix_1", "Repair the failing test")
    return live.call("read: src/recurring.py").spend(8_000, 0.03, 74_000).start_call("edit: src/recurring.py")


def talking(stage):
    """A live run with a turn of each kind."""
    run = stage.run("3fa9c21b", "Add CSV export").phase("request").phase("setup").agent("build")
    plan = "I'll add `to_csv` beside the ledger, **with a test**:\n\n- one row for each expense\n- a header"
    run.emit("thinking", "builder", text="The ledger has no export yet.", is_new=True)
    run.emit("text", "builder", text=plan[:20], is_new=True).emit("text", "builder", text=plan[20:])
    diff = " import csv\n-import io\n+\n+def to_csv(rows, file):\n+    csv.writer(file).writerows(rows)"
    call = {"agent": "builder", "call": "c2"}
    run.emit(
        "tool_start", "edit: ledger/export.py", edits=[{"path": "ledger/export.py", "diff": diff}], **call
    )
    run.emit("tool_call", "edit: ledger/export.py", ok=True, **call).spend(48_200, 0.31)
    run.emit("text", "builder", text='Added the export.\n```json\n{"status": "success"}\n```', is_new=True)
    run.report("builder", status="success", summary="Added the export.")
    run.phase("test_1").check(False, RED).agent("fix_1", "Repair what failed: test")
    run.emit("reply", "reply", text="also handle refunds")
    run.emit("tool_start", "bash: pytest -q", agent="builder", call="c3")
    return run.emit("tool_output", "builder", call="c3", text="tests/test_export.py ....")


async def ended(repo, run_id):
    """A real run's row, once it has ended."""

    def row():
        run = read(repo.project.db, queries.run(run_id))
        return run["status"] != "running" and run

    return await asyncio.to_thread(wait_for, row)
