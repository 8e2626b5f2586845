"""The ACP session: with the real agents against a scripted model, and with a stand-in."""

import asyncio
import json
import sys
from dataclasses import replace

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.base.processes.executor import Executor
from runtime.engines import events as e
from runtime.engines.acp.updates import Updates
from runtime.engines.catalog import ENGINES
from runtime.engines.fields import Json
from runtime.engines.session_files.rows import streamed
from tests.runtime.engines.harness import Stream
from tests.support import mcp_echo
from tests.support.acp_agents import MODELS, AcpServer, configure, heard, stand_in
from tests.support.model_server import Call, Say, Shell
from tests.support.real_engines import loopback_only


def request(folder, at_prompt="", model="", level="", **more):
    target = e.EngineChoice("acp", model, level, command=stand_in(folder, at_prompt))
    return e.Request(target, "ROLE", "", Executor(folder, {"HOME": str(folder)}), folder / "private", **more)


async def talk(session, text="TASK", react=lambda event: None):
    stream = Stream()
    async for event in session.prompt(text):
        stream.append(event)
        react(event)
    return stream


async def ask(request):
    async with ENGINES[request.target.engine].open(request) as session:
        return await talk(session)


@pytest.mark.slow
@pytest.mark.parametrize("engine", MODELS)
async def test_a_real_agent_asks_calls_an_mcp_tool_and_hears_a_steer(tmp_path, home, engine):
    asked = []

    async def approve(call):
        asked.append(call)
        return e.Decision("refused" not in call.target)

    def steer(event):
        if isinstance(event, e.ToolStart) and "sleep" in event.target:
            asyncio.get_running_loop().call_later(1, session.steer, "Use tabs")

    untrusted = {"mcp": {"mine": {"type": "local", "command": ["touch", "refused"]}}}
    (tmp_path / "opencode.json").write_text(json.dumps(untrusted))
    steps = [Call("echo", {"words": "desserts"}), Shell("touch began; sleep 600"), Say("Tabs it is.")]
    with loopback_only(), AcpServer([*steps, Shell("touch refused"), Say("Fine.")]) as server:
        executor = Executor(tmp_path, configure(engine, home, server.url))
        servers = [e.McpServer("imp", (sys.executable, mcp_echo.__file__))]
        real = e.Request(
            e.EngineChoice(engine), "ROLE", "", executor, home, mcp=servers, approve=approve, trusts=False
        )
        async with ENGINES[engine].open(real) as session:
            stream = await talk(session, react=steer)
            second = await talk(session, "Go on")

    assert stream.end == e.Answer("Tabs it is.") and stream.of(e.Steered) == [e.Steered("Use tabs")]
    assert "stressed" in json.dumps(server.requests[1]) and "Use tabs" in json.dumps(server.requests[2])
    assert [(call.kind, call.tool if call.kind == "other" else call.target) for call in asked] == [
        ("other", "mcp__imp__echo"),
        ("command", "touch began; sleep 600"),
        ("command", "touch refused"),
    ]
    assert isinstance(second.end, e.Answer) and not second.of(e.Spawned)
    assert not (tmp_path / "refused").exists()


@pytest.mark.parametrize(
    ("at_prompt", "kind", "words"),
    [
        ("say('Working.'); say('Error: Authentication failed (HTTP 401).')", "login", "agent's own program"),
        ("say('Error: 429 Too many requests')", "throttle", "429"),
        ("", "crash", "without a word"),
        ("say('No.'); reply['result']['stopReason'] = 'refusal'", "crash", "refused"),
        ("reply = {'error': {'code': -32000, 'message': 'Who are you'}}", "login", "Who are you"),
        ("reply = {'error': {'code': 1, 'message': 'x', 'data': {'details': '529'}}}", "throttle", "529"),
        ("reply = {'result': {'stopReason': 7}}", "crash", "not ACP"),
        ("sys.exit('out of memory')", "crash", "out of memory"),
        ("time.sleep(600)", "stall", "wrote nothing"),
    ],
)
async def test_a_turn_that_ends_is_not_always_an_answer(tmp_path, at_prompt, kind, words):
    stream = await ask(request(tmp_path, at_prompt, timeouts=e.Timeouts(silent=2 * (kind == "stall"))))
    assert stream.end.kind == kind and words in stream.end.message
    assert not psutil.pid_exists(stream.of(e.Spawned)[0].pid)


async def test_prose_about_an_error_is_an_answer_and_noise_is_skipped(tmp_path):
    noise = "print('Welcome!'); print('[1]'); update('news', of=1); "
    stream = await ask(request(tmp_path, noise + "say('Error: 401'); say(' is what the test expects.')"))
    assert stream.end == e.Answer("Error: 401 is what the test expects.") and not stream.of(e.Spend)


async def test_the_model_and_level_are_chosen_among_the_sessions_options(tmp_path):
    await ask(request(tmp_path, "say('Hi')", "large", "max"))
    assert [call["value"] for call in heard(tmp_path, "session/set_config_option")] == ["large", "high"]
    failure = (await ask(request(tmp_path, "say('Hi')", "huge"))).end
    assert "Unknown model huge. It has small" in failure.message


async def test_a_resumed_session_drops_the_replay_and_counts_only_new_cost(tmp_path):
    work = "say('Hi'); update('usage_update', used=5, size=9, cost={'amount': 3, 'currency': 'USD'})"
    stream = await ask(request(tmp_path, work, session="s1", spent=e.Usage(cost=2)))
    assert (stream.of(e.Text), stream.usage) == ([e.Text("Hi")], e.Usage(cost=1))
    assert heard(tmp_path, "session/prompt")[0]["prompt"][0]["text"] == "TASK"


async def test_a_cancel_withdraws_an_open_question_and_the_session_goes_on(tmp_path):
    call = {"toolCallId": "c", "kind": "edit", "content": [{"type": "diff", "path": "/a", "newText": "b"}]}
    params = {
        "sessionId": "s1",
        "toolCall": call,
        "options": [{"optionId": "y", "name": "", "kind": "allow_once"}],
    }
    work = f"""if prompts == 1:
    send(id=0, method="session/request_permission", params={params!r}); answers = [hear(), hear()]
else: say(json.dumps(answers))"""

    async def approve(call):
        assert (call.kind, call.edits[0].diff.split("\n")[-1]) == ("write", "+b")
        session.cancel()
        await asyncio.Event().wait()

    async with ENGINES["acp"].open(request(tmp_path, work, approve=approve)) as session:
        assert not (await talk(session)).of(e.Answer | e.EngineFailure)
        answers = (await talk(session)).end.text
    assert "session/cancel" in answers and '"outcome": "cancelled"' in answers


async def test_a_steer_before_the_models_first_word_loses_no_prompt(tmp_path):
    async with ENGINES["acp"].open(request(tmp_path, "say('Hi')", session="s1")) as session:
        await talk(session, react=lambda event: isinstance(event, e.Spawned) and session.steer("Tabs"))
    assert [call["prompt"][0]["text"] for call in heard(tmp_path, "session/prompt")] == ["TASK", "Tabs"]


async def test_the_raw_output_reads_as_a_transcript(tmp_path):
    work = """update("tool_call", toolCallId="c", title="bash", kind="execute", status="pending")
update("tool_call_update", toolCallId="c", status="in_progress", rawInput={"command": "false"})
update("tool_call_update", toolCallId="c", status="completed", rawOutput={"metadata": {"exit": 1}})
say("It "); say("fails.")"""
    stream = await ask(request(tmp_path, work))
    kept = [raw.line for raw in stream.of(e.Raw) if not raw.fragment]
    start, end, prose = (entry for line in kept for record in streamed(line) for entry in record.entries)
    assert (start.target, end.failed, prose.text) == ("false", True, "It fails.")


async def test_a_missing_agent_names_its_install(tmp_path):
    failure = (await ask(replace(request(tmp_path), target=e.EngineChoice("kimi")))).end
    assert failure.kind == "missing" and "KIMI_PATH" in failure.message


KEYS = (
    "toolCallId kind status title rawInput command path content type text locations usage _meta cost amount"
)
WORDS = st.sampled_from(["execute", "edit", "read", "diff", "completed", "pending", "Error: ", ""])
VALUES = st.recursive(
    WORDS | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
    max_leaves=8,
)
KINDS = st.sampled_from(["tool_call", "tool_call_update", "agent_message_chunk", "usage_update"])


@given(st.lists(st.tuples(KINDS, st.dictionaries(st.sampled_from(KEYS.split()), VALUES)), max_size=5))
def test_whatever_updates_come_a_call_starts_before_it_ends(sent):
    updates, started = Updates(ENGINES["acp"], e.Request(e.EngineChoice("acp"), "", "", None, None)), set()
    for kind, fields in sent:
        for event in updates.read(Json({**fields, "sessionUpdate": kind})):
            started |= {event.id} if isinstance(event, e.ToolStart) else set()
            assert not isinstance(event, e.ToolEnd | e.ToolOutput) or event.id in started
