"""A run's own transcripts, and the history of commands."""

import json
from contextlib import ExitStack, closing

import pytest

from runtime.base import clock
from runtime.base.secrets import Masker
from runtime.chat.transcripts.telemetry import SILENT_SECONDS, Telemetry
from runtime.project import Project
from runtime.trace import queries
from runtime.trace.reader import read
from tests.runtime.chat.transcripts.helpers import KEY, library, look, told, write_rows
from tests.support.model_server import ModelServer, Say, Shell
from tests.support.project import Sandbox
from tests.support.real_engines import MODELS, configure, loopback_only
from tests.support.tools import copy_sample
from tests.support.trace import Writer

DONE = '{"status": "success", "approved": true}'


def lanes_of(project, home):
    (run,), _ = library(project, home).runs()
    return run, {lane.name: look(run, lane=lane.key) for lane in look(run).lanes}


@pytest.mark.slow
def test_a_real_run_has_a_lane_for_each_agent_whatever_its_engine(tmp_path, home):
    box = Sandbox(tmp_path, home)
    box.write({"a.txt": "a\n"})
    box.agent(document="""echo careful; report '{"type": "note", "status": "success"}'""")
    agents = {"documenter": {}}
    with loopback_only(), ExitStack() as stack:
        for agent, engine in [("planner", "claude_code"), ("builder", "pi"), ("reviewer", "codex")]:
            command = "echo new | tee new.txt" if agent == "builder" else "echo new"
            server = stack.enter_context(ModelServer([Shell(command), Say(DONE)]))
            box.env |= configure(engine, home, server.url)
            agents[agent] = {"coding_agent": engine, "model": MODELS[engine]}
        box.roster(agents, checks={"test": "true"})
        row = box.commit().run(workflow="sdlc", request="Add a file")

    run, lanes = lanes_of(Project(box.root), home)
    assert (run.id, run.title) == (box.id, "Add a file")
    assert list(lanes) == ["planner", "builder", "reviewer", "documenter"]
    for agent in ("planner", "builder", "reviewer"):
        prompt, call, answer = [
            line
            for line in told(lanes[agent])
            if not line.startswith(("notice", "output", "StructuredOutput"))
        ]
        assert prompt.startswith("user:") and "Add a file" in prompt
        assert "echo new" in call and call.endswith("→ new")
        assert json.loads(answer.removeprefix("assistant: "))["status"] == "success"
    assert sorted(told(lanes["documenter"])[1:]) == [
        "output: careful",
        'output: {"type": "note", "status": "success"}',
    ]
    usage = lanes["builder"].usage
    assert (usage.tokens, usage.cost) == (row["total_tokens"], pytest.approx(row["total_cost"], abs=1e-6))


def test_the_runs_that_impactus_wrote_open_with_the_tokens_of_its_trace(tmp_path, home):
    project = Project(copy_sample(tmp_path))
    runs = {run.id: run for run in library(project, home).runs()[0]}
    rows = [row for row in read(project.db, queries.runs(-1)) if row["status"] == "success"]
    assert rows and all(look(runs[row["fda_id"]]).usage.tokens == row["total_tokens"] for row in rows)

    assert runs["d6f22c39"].title == "Suggest transfers"
    prompt, limit, login, write, *_, answer = told(look(runs["d6f22c39"], lane="builder"))
    assert "Suggest transfers" in prompt and "usage limit" in limit and "Please log in" in login
    assert write == "write src/settle.js → ok" and "Added settle" in answer
    assert "Expand a rule" in told(look(runs["e35d91bc"]))[-1], "claude's answer is only in its result"


def test_prompts_stand_where_they_were_sent_and_no_file_outside_the_run_is_shown(project, home):
    folder = project.sessions / "r1"
    cursor = {
        "type": "tool_call",
        "call_id": "c",
        "tool_call": {"shellToolCall": {"args": {"command": "ls"}}},
    }
    ended = {"shellToolCall": {"result": {"success": {"stdout": "a"}}}}
    first = [cursor | {"subtype": "started"}, cursor | {"subtype": "completed", "tool_call": ended}]
    grok = [
        {"type": "tool_call", "toolCallId": "g", "toolName": "read", "rawInput": {"path": "a"}},
        {"type": "tool_call_update", "toolCallId": "g", "status": "failed", "rawOutput": "no"},
    ]
    output = write_rows(folder / "builder/raw_output.jsonl", first)
    offsets = [0, output.stat().st_size, write_rows(output, first + grok).stat().st_size]
    (project.root / "private.md").write_text("private")
    with closing(Writer(project.db, folder, mask=lambda value: value)) as log:
        log.emit("run_start", "fda_build", request="Go")
        for number, offset in enumerate(offsets):
            (folder / f"{number}.md").write_text(f"Turn {number}")
            log.emit("prompt", "builder", user=f"{number}.md", offset=offset)
            log.emit("agent_start", "builder", coding_agent="cursor")
        for outside in (str(project.root / "private.md"), "../../../../private.md"):
            log.emit("prompt", "builder", user=outside)

    shown = told(lanes_of(project, home)[1]["builder"])
    assert shown == ["user: Turn 0", "shell ls → a", "user: Turn 1", "read a ✗ no", "user: Turn 2"]


def test_commands_come_from_the_telemetry_and_their_usage_counts_once(tmp_path):
    project = Project(copy_sample(tmp_path))
    telemetry = Telemetry(project, Masker(project.root, {}), {})
    (status, note), _ = telemetry.commands()
    assert (status.line, status.state, status.usage.tokens) == ("/status", "done", 4830)
    assert (note.line, note.usage.cost) == ("/note Split by share of rent", 0.0027)
    steps = [(step.title, step.target or step.text, step.result) for step in note.steps]
    assert steps == [
        ("read", "", "Took 0.0s"),
        ("edit", "ai-docs/inbox.md", "Took 0.1s"),
        ("", "Wrote ai-docs/inbox.md", None),
    ]

    def start(key, seconds_ago):
        when = clock.stamp(clock.epoch(clock.stamp()) - seconds_ago)
        row = {"type": "command_start", "command_id": key, "command": "idea", "args": KEY, "started_at": when}
        with (project.data / "telemetry/commands.ndjson").open("a") as file:
            file.write(f"not json\n{json.dumps(row)}\n")
        write_rows(project.data / "telemetry/live.json", [{"id": key, "status": "running"}])
        return [(command.line, command.state) for command in telemetry.commands()[0][:2]]

    assert start("a", SILENT_SECONDS + 1) == [("/idea [masked]", "cut off"), ("/status", "done")]
    assert start("b", 0) == [("/idea [masked]", "running"), ("/idea [masked]", "cut off")]
    (project.data / "telemetry/commands.ndjson").write_text("")
    assert telemetry.commands() == ([], True)
