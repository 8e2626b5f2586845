"""`imp health` and `imp evolve`, which read the trace too."""

import json
import os
import subprocess
from html.parser import HTMLParser

import pytest

from runtime.audits.bundle import MOST_RUNS
from runtime.audits.evolve import run_report, window_report
from runtime.audits.health import DIMENSIONS, health_report
from runtime.audits.launch.report import SECTIONS
from runtime.base import clock
from runtime.base.errors import ImpError, UsageError
from runtime.base.processes import liveness
from runtime.project import Project
from runtime.trace import insights, queries, schema, spending
from runtime.trace.reader import read
from runtime.trace.writer import open_for_writing
from tests.screens.stage import Stage
from tests.support.keys import key, noise
from tests.support.plans import task_file
from tests.support.project import report
from tests.support.tools import copy_sample

MARKUP = '<script>alert(1)</script><img src="x"> [b]old'
SPEC, PRD = "ai-docs/specs/0001-a.md", "ai-docs/PRD.md"
REQUIRED = "# A\nStatus: defined\n\n| Requirement | Test |\n|---|---|\n| FR-1 | %s |\n"
DECISION = "---\ncommand: stack\nstatus: %s\n---\n"


@pytest.fixture
def stage(site, monkeypatch):
    stage = Stage(Project(site.root))
    monkeypatch.setattr(clock, "time", stage)
    yield stage
    stage.close()


def built(stage, run_id, model="sonnet", cost=1.0, workflow="build_test", request="Add"):
    run = stage.run(run_id, request, workflow).agent("build", model=model).spend(1000, cost)
    return run.emit("agent_end", "builder", 1000, cost=cost, coding_agent="claude_code", model=model)


def criterion(site, name):
    return next((each.status for each in health_report(site.facts).findings if each.id == name), None)


STORIES = {
    "prd_written": [
        ({}, "unknown"),
        ({PRD: "word " * 40 + "{{users}}"}, "fail"),
        ({PRD: "word " * 40}, "pass"),
    ],
    "specs_defined": [({}, "unknown"), ({SPEC: "# A\nStatus: draft"}, "fail"), ({SPEC: REQUIRED}, "pass")],
    "traceability": [({}, "unknown"), ({SPEC: REQUIRED % "—"}, "fail"), ({SPEC: REQUIRED % "a.py"}, "pass")],
    "task_index": [({}, "unknown"), (task_file(1, blocked_by="9"), "fail"), (task_file(1), "pass")],
    "tasks_verifiable": [(task_file(1), "fail"), (task_file(1, more="Proof: `true`\n"), "pass")],
    "launch_blockers": [({}, "fail"), ("git commit -qm Start --allow-empty", "pass")],
    "decisions_closed": [
        ({}, "unknown"),
        ({"ai-docs/decisions/001-stack.md": DECISION % "open"}, "fail"),
        ({"ai-docs/decisions/001-stack.md": DECISION % "closed"}, "pass"),
    ],
    "inbox_drained": [({"ai-docs/inbox.md": "- [ ] A"}, "fail"), ({"ai-docs/inbox.md": "- [x] A"}, "pass")],
}


@pytest.mark.parametrize("name", STORIES)
def test_a_criterion_of_the_files(site, name):
    assert [criterion(site.change(change), name) for change, _ in STORIES[name]] == [
        each[1] for each in STORIES[name]
    ]


def test_the_criteria_of_the_trace(site, stage):
    gates = ("test", "lint", "typecheck", "build")
    names = ["runs_accepted", "runs_settled", *(f"{gate}_gate" for gate in gates)]
    launch = {check.id for checks in SECTIONS.values() for check in checks}
    assert {check.id for each in DIMENSIONS for check in each.criteria} - launch == {*STORIES, *names}

    def statuses():
        found = {each.id: each.status for each in health_report(site.facts).findings}
        return [found.get(name) for name in names]

    site.roster(checks=dict.fromkeys(gates, "true"))
    live = built(stage, "live").phase("baseline").check(True, "")
    assert statuses() == ["unknown", None, *["unknown"] * 4]
    live.phase("test_1").check(False, "").end("blocked")
    assert statuses() == ["fail"] * 6
    live.end("discarded")
    for number in range(3):
        run = built(stage, f"good{number}").phase("quality")
        for gate in gates:
            run.emit("tool_call", f"quality:{gate}", passed=True)
        run.end()
    assert statuses() == ["pass"] * 6


def test_absent_evidence_is_unknown_and_named(site):
    found = site.json("health", "--strict", code=1)
    assert [(each["status"], each["score"], each["max"]) for each in found["dimensions"]] == [
        *(("unknown", 0, 0), ("unknown", 0, 0), ("weak", 0, 1), ("weak", 0, 2), ("unknown", 0, 0))
    ]
    assert "prd_written: There is no PRD." in found["gaps"]
    assert not (site.root / "imp").exists()
    site.roster(checks={"test": "true", "lint": "true"})
    site.change({".gitlab-ci.yml": ""}).commit().imp("health", "--strict")
    site.write({"imp/data/fia.db": "not a database, at all"})
    assert any("imp recover" in gap for gap in health_report(site.facts).data["gaps"])


def test_the_sample(site):
    site.root = copy_sample(site.out)
    before = (site.root / "imp/data/fia.db").read_bytes()
    found = health_report(site.facts).data
    assert [each["status"] for each in found["dimensions"]] == ["strong", "weak", "strong", "weak", "weak"]
    model, workflow = found["rates"]["by_model"][0], found["rates"]["by_workflow"][0]
    assert [model[name] for name in ("engine", "runs", "accepted", "first_try")] == ["pi", 6, 5, 4]
    assert (workflow["workflow"], workflow["first_try_rate"]) == ("plan_build_test", 0.25)
    assert workflow["cost_per_accepted"] == round((0.032968 + 0.132136 + 0.14364 + 0.143074) / 2, 6)
    assert found["rates"]["gates"] == [{"gate": "test", "catches": 3, "runs": 2}]
    bundle = window_report(site.facts, "2020-01-01").data
    recurring = {each["id"]: each["summary"] for each in bundle["patterns"]}
    assert recurring["pi limit"] == "2 times, in 2 of 7 runs."
    assert len(next(run for run in bundle["runs"] if run["id"] == "c4e78117")["commits"]) == 2
    assert [each["command"] for each in bundle["commands"]] == ["/status", "/note Split by share of rent"]
    assert (site.root / "imp/data/fia.db").read_bytes() == before


def test_rates_by_model_and_workflow(site, stage):
    flaky = built(stage, "a").phase("test_1").emit("tool_call", "quality:test", passed=False)
    flaky.check(True, "").emit("evidence", "evidence", verdict="proven").end()
    built(stage, "b").emit("gate_fail", "permissions", violations=["x"]).emit(
        "evidence", "evidence", verdict="unproven"
    ).end("not_landed")
    built(stage, "c", cost=4).phase("test_1").check(False, "").end("attempt_cap")
    reviewed = built(stage, "d", "opus", 0, "sdlc").phase("review", "reviewer", kind="agent")
    reviewed.report("reviewer", approved=False, blocking=["No"]).end()
    built(stage, "e").emit("gate_fail", "proof", violations=["x"])  # still running
    stage.run("f", "Check", "quality").end()
    found = health_report(site.facts)
    assert [list(row) for row in found.tables[0].rows] == [
        ["claude_code sonnet", "3", "2", "33%", "50%", "$3.00", "1.5k"],
        ["claude_code opus", "1", "1", "0%", "-", "unknown", "1.0k"],
    ]
    assert [row[0] for row in found.tables[1].rows] == ["build_test", "sdlc"]
    assert sorted(row[0] for row in found.tables[2].rows) == ["permissions", "review", "test"]


def test_the_indexes_change_no_result(site, stage):
    built(stage, "stamped").end()
    old = stage.run("unstamped", "Add").agent("build", model="opus").emit("agent_end", "builder", 7, cost=2)
    old.emit("agent_spend", "nobody", 1).emit("agent_end", "torn", 5).emit("tool_call", "quality:torn")
    old.emit("tool_call", "quality:lint", passed=False).emit("tool_call", "quality:lint", passed=True)
    old.emit("tool_call", "quality:test", passed=True, about="the start").end()
    red = built(stage, "red").phase("baseline").check(False, "").phase("test_1").check(False, "")
    red.agent("prefix_1").agent("fix_1").phase("test_2").emit("gate_fail", "proof", violations=["a", "b"])
    red.check(False, "").phase("review").report("reviewer", approved=False, blocking=["No"])
    red.report("torn", approved=False).end()
    stage.edit("UPDATE events SET payload_json = '{' WHERE name GLOB '*torn'")
    stage.edit("UPDATE envelopes SET payload_json = '{' WHERE agent = 'torn'")

    def results():
        asked = spending.ledger(), spending.costs(["stamped", "unstamped"]), insights.played(10)
        asked += insights.checks(["unstamped"]), insights.catches("red")
        return [read(stage.project.db, query) for query in asked]

    models, _, played, checks, catches = indexed = results()
    assert [(each.lead.model, each.repairs, list(each.caught_by)) for each in played] == [
        *(("sonnet", 1, ["proof", "test", "review"]), ("opus", 0, []), ("sonnet", 0, []))
    ]
    assert catches == [
        ("proof", "test_2", "a; b"),
        ("test", "test_1", "pytest -q: 1 failed, 11 passed"),
        ("review", "review", "No"),
    ]
    assert {row["model"]: row["tokens"] for row in models} == {"sonnet": 2000, "opus": 7, "unattributed": 1}
    assert checks == {"unstamped": {"lint": True}}
    for name in schema._INDEXES:
        stage.edit(f"DROP INDEX {name}")
    assert results() == indexed
    open_for_writing(stage.project.db).close()
    assert read(stage.project.db, queries.indexed_by("idx_events_prompts")) and results() == indexed


def test_a_run_counts_as_it_stands_now(site, stage):
    def look():
        report = health_report(site.facts)
        overall = report.data["rates"]["overall"]
        (settled,) = (each for each in report.findings if each.id == "runs_settled")
        return (
            overall["runs"],
            overall["accepted"],
            overall["first_try"],
            [each.run for each in settled.evidence],
        )

    first = built(stage, "first").emit("parked", "commit", branch="imp/first").end("not_landed")
    assert look() == (1, 1, 1, ["first"])
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as runner:
        second = stage.run("second", "Add", pid=runner.pid).agent("build").emit("agent_end", "builder", 1)
        assert look() == (1, 1, 1, ["first"])
    assert look() == (2, 1, 1, ["first", "second"])  # it died, and wrote nothing
    second.emit("run_start", "fda_build_test", pid=os.getpid(), pid_started=liveness.started(os.getpid()))
    assert look() == (1, 1, 1, ["first"])
    second.agent("fix_1").end()
    first.emit("landed", "commit", sha="abc1234").end()
    assert look() == (2, 2, 1, [])


def test_a_real_run_that_needed_a_repair(site):
    site.write({"a.txt": "a\n", ".gitignore": "imp/data/\n"})
    site.roster(checks={"test": "! grep -s BUG *.txt"})
    site.agent(build="echo BUG > new.txt" + report(), fix="echo fine > new.txt")
    site.commit().run()
    bundle = site.json("evolve", "--run", site.id[:5], "--strict")
    (run,) = bundle["runs"]
    assert (run["accepted"], run["first_try"], run["repairs"]) == (True, False, 1)
    assert [(each["by"], each["phase"]) for each in run["catches"]] == [("test", "test_1")]
    assert run["commits"] == [{"sha": site.git("rev-parse", "HEAD")}]
    assert site.json("health")["rates"]["by_model"][0]["engine"] == "command"
    assert f"run {site.id} · landed" in site.imp("evolve", "--run", site.id).stdout
    assert "1 of 1 run accepted" in site.imp("evolve", "--since", "7d").stdout
    site.imp("evolve", code=2)


def test_a_window_is_bounded_and_masked(site, stage):
    secrets = [key("sk_live_"), key("sntrys_"), noise(20)]
    site.write({".env": f"PASSWORD={secrets[2]}"})
    built(stage, "old").end()
    stage.now += 8 * 86400
    said = " ".join(secrets * 400)
    for number in range(MOST_RUNS + 1):
        run = built(stage, f"r{number}", request=said)
        for call in range(20 * (number == 7)):
            run.emit("tool_call", f"bash: npm {secrets[1]} {call}", ok=False)
            run.emit("gate_fail", "proof", violations=[said])
        run.emit("log", "flaky", note=said, warning=True).end("failed", said)
    found = window_report(site.facts, "7d")
    whole = json.dumps(found.data)
    assert len(whole) < 120_000 and not found.ok
    assert not [each for each in secrets if each[-10:] in whole + repr(found)]
    assert len(found.data["runs"]) == MOST_RUNS and "Only the latest 50 runs are given." in found.data["gaps"]
    assert next(run for run in found.data["runs"] if run["id"] == "r7")["left_out"]["catches"] == 14
    assert [each["id"] for each in found.data["patterns"]] == ["failed", "proof", "bash npm", "flaky"]
    assert found.data["patterns"][1]["summary"] == "20 times, in 1 of 50 runs."
    stage.now += 8 * 86400
    assert [each.status for each in window_report(site.facts, "1w").findings] == ["unknown"]


def test_what_evolve_refuses(site, stage):
    built(stage, "live")
    with pytest.raises(ImpError, match="has not ended"):
        run_report(site.facts, "live")
    for since in ("", "7", "0d", "03/02/2026", "2026-02-30", "2999-01-01", "0001-01-01"):
        with pytest.raises(UsageError, match="7d"):
            window_report(site.facts, since)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, data):
        self.text += data


def test_a_page_loads_nothing_keeps_markup_as_text_and_replaces_no_other_file(site, stage):
    built(stage, "a", model="<svg>", request=f"{MARKUP}\x1b[2J").end("failed")
    site.change({".gitignore": "imp/data/\n", "README.md": "Mine"}).commit()
    done = site.imp("health", "--html", "--json")
    assert json.loads(done.stdout) and "loop-health.html" in done.stderr
    assert "\x1b" not in site.imp("evolve", "--run", "a", "--html").stdout
    for name in ("loop-health", "evolution/run-a"):
        page = Page(site.root / f"imp/reports/{name}.html")
        assert MARKUP in page.text and "\x1b" not in page.text
        assert not page.tags & {"script", "img", "svg", "link"} and not page.attributes & {"src", "href"}
    assert site.git("status", "--porcelain") == ""
    assert "left alone" in site.imp("health", "--html", "README.md", code=1).stderr
    assert site.read("README.md") == "Mine"
    for _ in range(2):
        site.imp("health", "--html", "out/a.html")
