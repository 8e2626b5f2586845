"""A project that impactus wrote opens and runs as it is."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from runtime.trace.rows import Doubts
from tests.support.project import put
from tests.support.tools import FIXTURES, need

EXPECTED = json.loads((FIXTURES / "impactus-project.expected.json").read_text())
FIXED = "export const toCsv = (rows) => rows.map((r) => r.map((c) => `\"${c}\"`).join(',')).join('\\n');\n"


@pytest.fixture
def sample(empty):
    shutil.copytree(FIXTURES / "impactus-project", empty.root, dirs_exist_ok=True)
    return empty.commit()


def rows(sample):
    with closing(sqlite3.connect(sample.root / "imp/data/fia.db")) as db:
        return db.execute("SELECT * FROM events").fetchall()


def test_runs_phases_and_ledger_are_those_that_impactus_reads(sample):
    runs = sample.json("runs")
    for run, expected in zip(runs, EXPECTED["runs"], strict=True):
        expected = dict(expected)
        phases = expected.pop("phases")
        if expected["status"] == "running":  # it was killed
            expected |= {"status": "fail", "outcome": "aborted"}
        assert {key: run[key] for key in expected} | {"request": run["request"][:60]} == expected
        assert [
            {key: got[key] for key in phases[0]} for got in sample.json("phases", run["fda_id"])
        ] == phases
    models, costs = (
        [{key: row[key] for key in row.keys() - Doubts.__annotations__} for row in sample.json(command)]
        for command in ("models", "cost")
    )
    assert models == [pytest.approx(line, abs=1e-4) for line in EXPECTED["models"]]
    assert costs == EXPECTED["cost_report"]
    assert sample.git("status", "--porcelain") == ""


def test_a_red_test_that_impactus_stored_as_a_success_shows_as_failed(sample):
    states = {phase["name"]: phase["state"] for phase in sample.json("phases", "98d481e6")}
    assert (states["test_1"], states["test_2"]) == ("fail", "success")
    assert "pi openai-codex/gpt-5.6-sol → claude_code" in sample.imp("tail", "d6f2", "-n", "99").stdout
    assert "impactus" in sample.imp("resume", "95295bc5", code=1).stderr


def test_it_takes_a_new_run_and_keeps_the_old_ones(sample):
    need("npm")
    before, old_events = sample.json("runs"), rows(sample)
    roster = sample.read("imp/fia.config.yaml")
    own = f"name: builder\n    coding_agent: command\n    command: {json.dumps(sample.script['command'])}"
    sample.write({"imp/fia.config.yaml": roster.replace("name: builder\n    coding_agent: pi", own)})
    brief = "ai-docs/actual-todo/05-csv-export.md"
    sample.agent(build=put({"src/csv.js": FIXED, brief: sample.read(brief).replace("[ ]", "[x]")}))
    sample.run(request=brief)

    assert "red already" in sample.notes() and "You write code and tests." in sample.prompt("build")
    assert sample.landed() == {"src/csv.js", brief}
    assert sample.json("runs")[1:] == before and rows(sample)[: len(old_events)] == old_events


def test_a_trace_from_before_outcomes_existed_opens(sample):
    with closing(sqlite3.connect(sample.root / "imp/data/fia.db")) as db:
        db.executescript(
            "ALTER TABLE sessions DROP COLUMN outcome; ALTER TABLE sessions DROP COLUMN outcome_reason"
        )
    assert [run["outcome"] for run in sample.json("runs", "--limit", "2")] == ["aborted", None]
    assert " done " in sample.imp("runs").stdout


def test_its_runs_can_be_rebuilt_from_their_logs(sample):
    kept = ("fda_id", "status", "outcome", "total_tokens", "request", "relayed")
    before = [{key: run[key] for key in kept} for run in sample.json("runs")], sample.json("cost")
    sample.write({"imp/data/fia.db": "not a database" * 100})
    assert sample.json("recover")["runs"] == 7
    assert ([{key: run[key] for key in kept} for run in sample.json("runs")], sample.json("cost")) == before
