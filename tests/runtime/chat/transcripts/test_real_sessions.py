"""The readers, on what the real pi, claude and codex write while a scripted model answers."""

import json
import subprocess
from dataclasses import replace

import pytest

from runtime.engines.events import Usage
from tests.runtime.chat.transcripts.helpers import library, look, told
from tests.runtime.chat.transcripts.rich_replies import Calls, Ponder, rich_replies
from tests.support.model_server import ModelServer, Say, Shell
from tests.support.real_engines import MODELS, configure, loopback_only
from tests.support.tools import need

GO_BACK = """export default (pi) => pi.registerCommand("back", {
  handler: (id, ctx) => ctx.navigateTree(id, { summarize: true }).then(() => {}),
});"""
SCOUT = "---\nname: scout\ndescription: Looks around\nmodel: mock/mock-1\n---\nLook around.\n"


@pytest.fixture
def server():
    with loopback_only(), rich_replies(), ModelServer() as server:
        yield server


def only_session(project, home):
    (session,), is_whole = library(project, home).sessions()
    assert is_whole
    return session


def tokens(usage):
    return replace(usage, cost=0)


class Rpc:
    def __init__(self, process):
        self._process = process

    def call(self, kind, until="response", **fields):
        self._process.stdin.write(json.dumps({"type": kind, **fields}).encode() + b"\n")
        self._process.stdin.flush()
        while (event := json.loads(self._process.stdout.readline()))["type"] != until:
            assert event.get("success", True), event
        assert event.get("success", True), event
        return event.get("data")

    def say(self, message):
        self.call("prompt", until="agent_settled", message=message)


@pytest.mark.slow
def test_pi_with_thinking_a_subagent_a_branch_and_a_compaction(project, home, server):
    env = configure("pi", home, server.url)
    package = next(top for top in need("pi").resolve().parents if (top / "examples").is_dir())
    agent = home / ".pi/agent"
    (agent / "agents").mkdir()
    (agent / "agents/scout.md").write_text(SCOUT)
    (agent / "back.ts").write_text(GO_BACK)
    (agent / "settings.json").write_text(json.dumps({"compaction": {"keepRecentTokens": 1}}))
    argv = ["pi", "--mode", "rpc", "--model", MODELS["pi"], "-e", agent / "back.ts"]
    argv += ["-e", package / "examples/extensions/subagent/index.ts"]
    server.steps += [
        Calls([("bash", {"command": "echo one"}), ("bash", {"command": "echo two; false"})]),
        Calls([("subagent", {"agent": "scout", "task": "Count the files"})]),
        *[Shell("ls | wc -l"), Say("None.")],
        Ponder("All done.", "Let me think."),
        *map(Say, ["Red.", "We tried a colour.", "Seven.", "So far.", "So far."]),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(argv, cwd=project.root, env=env, **pipes) as process:
        pi = Rpc(process)
        pi.say("Look around")
        pi.say("Pick a colour")
        pi.call("prompt", message=f"/back {pi.call('get_fork_messages')['messages'][-1]['entryId']}")
        pi.say("Pick a number")
        pi.call("compact")
        pi.call("set_session_name", name="Games")
        pi.call("bash", command="echo mine")
        own = pi.call("get_session_stats")

    session = only_session(project, home)
    viewport = look(session)
    assert (session.origin, session.title, session.id) == ("pi", "Look around", own["sessionId"])
    shown = told(viewport)
    assert shown[:2] == ["user: Look around", "bash echo one → one"]
    assert shown[2].startswith("bash echo two; false ✗ two")
    assert shown[3:6] == [
        "subagent Count the files → None.",
        "thinking: Let me think.",
        "assistant: All done.",
    ]
    assert "We tried a colour." in shown[6] and viewport.page.entries[6].fork == "branch 2 of 2"
    assert shown[7:9] == ["user: Pick a number", "assistant: Seven."]
    assert "So far." in shown[9] and viewport.page.entries[9].title.startswith("Compacted")
    assert shown[10:] == ["! echo mine → mine"]

    assert [branch.title for branch in viewport.branches] == ["Pick a colour", "Pick a number"]
    assert told(look(session, branch=viewport.branches[0].number))[6:] == [
        "user: Pick a colour",
        "assistant: Red.",
    ]
    main, scout = viewport.lanes
    assert told(look(session, lane=scout.key))[1:] == ["bash ls | wc -l → 0", "assistant: None."]
    assert (viewport.name, scout.name, main.model) == ("Games", "scout", "mock-1")
    assert main.began < scout.began <= scout.ended < main.ended
    assert tokens(viewport.usage) == server.usage
    assert (main.usage.tokens, main.usage.cost) == (own["tokens"]["total"], pytest.approx(own["cost"]))


@pytest.mark.slow
def test_claude_with_thinking_a_subagent_a_rewind_and_a_compaction(project, home, server):
    env = configure("claude_code", home, server.url)

    def say(prompt, *arguments):
        argv = [
            "claude",
            "-p",
            "--output-format",
            "stream-json",
            "--verbose",
            "--model",
            "sonnet",
            *arguments,
        ]
        argv += ["--allowedTools", "Bash"]
        done = subprocess.run(argv, input=prompt.encode(), cwd=project.root, env=env, capture_output=True)
        return [json.loads(line) for line in done.stdout.splitlines()]

    task = {"description": "Count files", "prompt": "How many?", "run_in_background": False}
    server.steps += [
        Calls([("Bash", {"command": "echo one"}), ("Bash", {"command": "echo two; false"})]),
        Calls([("Agent", task)]),
        *[Shell("ls | wc -l"), Say("None.")],
        Ponder("All done.", "Let me think."),
        *map(Say, ["Red.", "Seven.", "<summary>So far.</summary>"]),
    ]
    answer = [event for event in say("Look around") if event["type"] == "assistant"][-1]
    resume = "--resume", answer["session_id"]
    say("Pick a colour", *resume)
    say("Pick a number", *resume, "--resume-session-at", answer["uuid"])
    own = say("/compact", *resume)[-1]

    session = only_session(project, home)
    viewport = look(session)
    assert (session.origin, session.title, session.id) == ("claude_code", "Look around", answer["session_id"])
    shown = told(viewport)
    assert shown[:3] == [
        "user: Look around",
        "Bash echo one → one",
        "Bash echo two; false ✗ Exit code 1\ntwo",
    ]
    assert shown[3].startswith("Agent Count files →")
    assert shown[4:8] == [
        "thinking: Let me think.",
        "assistant: All done.",
        "user: Pick a number",
        "assistant: Seven.",
    ]
    assert "So far." in shown[8] and viewport.page.entries[8].title == "Compacted"
    assert shown[9] == "user: /compact"

    assert len(viewport.branches) == 2, "calls that ran side by side are no branch"
    assert told(look(session, branch=viewport.branches[0].number))[6:] == [
        "user: Pick a colour",
        "assistant: Red.",
    ]
    assert [lane.name for lane in viewport.lanes] == ["main", "Count files"]
    helper = told(look(session, lane=viewport.lanes[1].key))
    assert helper == ["user: How many?", "Bash ls | wc -l → 0", "assistant: None."]
    assert (tokens(viewport.usage), viewport.usage.cost) == (server.usage, own["total_cost_usd"])


@pytest.mark.slow
def test_codex_with_thinking_a_subagent_a_compaction_and_a_failure(project, home, server):
    env = configure("codex", home, server.url)

    def say(prompt, *arguments):
        argv = [
            "codex",
            "exec",
            "--json",
            "--skip-git-repo-check",
            "-s",
            "danger-full-access",
            "-m",
            "mock-1",
        ]
        options = {"input": prompt.encode(), "cwd": project.root, "env": env, "capture_output": True}
        return json.loads(subprocess.run([*argv, *arguments, "-"], **options).stdout.splitlines()[0])

    # The helper and its caller ask side by side, so the steps that they share are alike.
    wait = Shell("touch $$.here; until [ $(ls *.here | wc -l) = 2 ]; do sleep 0.05; done")
    server.steps += [
        Calls([("exec_command", {"cmd": "echo one"}), ("exec_command", {"cmd": "echo two; false"})]),
        Ponder("All done.", "Let me think."),
    ]
    thread = say("Look around")["thread_id"]
    server.steps += [Say("So far."), Say("Bye.")]
    say("Thanks", "-c", "model_auto_compact_token_limit=500", "resume", thread)
    assert tokens(look(only_session(project, home)).usage) == server.usage
    server.steps += [Calls([("multi_agent_v1.spawn_agent", {"message": "How many?"})]), wait, wait]
    say("Ask a helper", "resume", thread)

    session = only_session(project, home)
    viewport = look(session)
    assert (session.origin, session.title, session.id) == ("codex", "Look around", thread)
    shown = told(viewport)
    assert shown[:2] == ["user: Look around", "exec_command echo one → one"]
    assert shown[2:5] == [
        "exec_command echo two; false ✗ two\nExit code 1",
        "thinking: Let me think.",
        "assistant: All done.",
    ]
    assert [entry.title for entry in viewport.page.entries.values() if entry.kind == "summary"] == [
        "Compacted"
    ]
    assert [line for line in shown if line.startswith("user")][1:] == ["user: Thanks", "user: Ask a helper"]
    assert shown[-1].startswith("error") and "no step left" in shown[-1]
    main, helper = viewport.lanes
    assert told(look(session, lane=helper.key))[0] == "user: How many?"
    assert helper.usage != Usage() and main.window > main.context > 0
    assert viewport.usage == server.usage
