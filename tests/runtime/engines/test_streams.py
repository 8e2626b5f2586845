"""What each engine's stream turns into."""

import json
from dataclasses import astuple, replace
from pathlib import Path
from pkgutil import resolve_name

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.base.processes.executor import Executor
from runtime.engines.catalog import ENGINES
from runtime.engines.edits import Edit
from runtime.engines.events import (
    Answer,
    Context,
    EngineChoice,
    EngineFailure,
    Notice,
    Raw,
    Request,
    SessionStarted,
    Spawned,
    Spend,
    Steered,
    Text,
    Thinking,
    Timeouts,
    ToolEnd,
    ToolOutput,
    ToolStart,
    Usage,
)
from runtime.engines.plan_window import PlanWindow
from tests.runtime.engines.harness import (
    Fake,
    claude_result,
    codex_end,
    codex_message,
    codex_retry,
    codex_says,
    good,
    pi_message,
    recording,
)
from tests.support.tools import FIXTURES

RECORDED = {"pi": "pi", "claude_code": "claude"}
COMMAND = {"type": "commandExecution", "id": "c", "command": "/bin/bash -c 'make test'", "exitCode": 2}
CHANGES = [
    {"path": "a.txt", "kind": {"type": "update", "move_path": "b.txt"}, "diff": "@@ -1 +1 @@\n-one\n+two\n"},
    {"path": "c.txt", "kind": {"type": "add"}, "diff": "new\n"},
]
WINDOWS = {
    "primary": {"usedPercent": 42, "windowDurationMins": 300, "resetsAt": 4102444800},
    "secondary": {"usedPercent": 7, "windowDurationMins": 10080},
}


def codex_tokens(total, last, **whose):
    counts = {"total": {"inputTokens": total}, "last": {"inputTokens": last}}
    return codex_says("thread/tokenUsage/updated", tokenUsage=counts, **whose)


CODEX = [
    codex_tokens(1000, 400, turnId="of an earlier process"),
    codex_says("item/reasoning/summaryTextDelta", itemId="r", delta="Hm"),
    codex_says("item/started", item=COMMAND),
    codex_says("item/commandExecution/outputDelta", itemId="c", delta="1 failed\n"),
    codex_says("item/completed", item=COMMAND),
    codex_says("item/completed", item={"type": "fileChange", "id": "f", "changes": CHANGES}),
    *[codex_tokens(1800, 800)] * 2,
    codex_says("turn/started", threadId="subagent", turn={"id": "v"}),
    codex_tokens(1850, 50, threadId="subagent", turnId="v"),
    codex_says("turn/completed", threadId="subagent", turn={"status": "failed"}),
    codex_says("account/rateLimits/updated", rateLimits=WINDOWS),
    codex_says("item/agentMessage/delta", itemId="m", delta="Done."),
    *good("codex"),
]
GROK_USAGE = {"input_tokens": 800, "output_tokens": 45, "cache_read_input_tokens": 200}
GROK = [
    {"type": "text", "data": "Let me look."},
    {"type": "tool_call", "toolCallId": "c", "toolName": "read_file", "rawInput": {"path": "a.py"}},
    {"type": "tool_call_update", "toolCallId": "c", "status": "in_progress"},
    {"type": "tool_call_update", "toolCallId": "c", "status": "completed", "rawOutput": "x = 1"},
    {"type": "thought", "data": "hmm"},
    {"type": "text", "data": "All "},
    {"type": "text", "data": "done."},
    {"type": "usage", "usage": GROK_USAGE},
    {"type": "novel"},
    {"type": "end", "stopReason": "end_turn", "sessionId": "g1", "usage": GROK_USAGE, "total_cost_usd": 0.5},
]
SHELL_CALL = {"args": {"command": "ls"}, "result": {"success": {"stdout": "a.py"}}}
CURSOR = [
    {"type": "system", "subtype": "init", "session_id": "c1"},
    {"type": "assistant", "message": {"content": [{"type": "text", "text": "Looking."}]}},
    {"type": "tool_call", "subtype": "started", "call_id": "t", "tool_call": {"shellToolCall": SHELL_CALL}},
    {"type": "tool_call", "subtype": "completed", "call_id": "t", "tool_call": {"shellToolCall": SHELL_CALL}},
    {"type": "assistant", "message": {"content": [{"type": "text", "text": "Done."}]}},
    claude_result("Looking.Done.", usage={"inputTokens": 9, "outputTokens": 2, "cacheReadTokens": 30}),
]


@pytest.mark.parametrize("engine", RECORDED)
async def test_a_recorded_session_and_its_resume(tmp_path, engine):
    lines = recording(f"{RECORDED[engine]}-success")
    first = await Fake(tmp_path, engine, lines).send()
    assert isinstance(first[0], Spawned)
    assert [json.loads(raw.line) for raw in first.of(Raw)] == lines
    [start], [end], [session] = first.of(ToolStart), first.of(ToolEnd), first.of(SessionStarted)
    assert "echo hello > a.txt" in start.target
    assert (end.id, end.ok, end.result.strip()) == (start.id, True, "hello")
    assert first.end == Answer("Created a.txt.")
    assert replace(first.usage, cost=0) == Usage(250, 50, 2100, 50)

    fake = Fake(tmp_path, engine, recording(f"{RECORDED[engine]}-resume"))
    second = await fake.send(session=session.id, spent=first.usage)
    assert session.id in fake.call["args"]
    assert second.end == Answer("It says hello.")
    assert replace(second.usage, cost=0) == Usage(7, 5, 1300, 0)


@pytest.mark.parametrize("itemised", [True, False])
async def test_claude_cost_leaves_out_what_the_session_had_cost_before(tmp_path, itemised):
    lines = recording("claude-resume")
    if not itemised:
        del lines[-1]["model_usage_since_last_result"]
    stream = await Fake(tmp_path, "claude_code", lines).send(session="s", spent=Usage(cost=0.00267))
    assert astuple(stream.usage) == pytest.approx((7, 5, 1300, 0, 0.000388, 0))
    assert stream.of(Context)[-1] == Context(1307, 1_000_000)


async def test_the_last_of_two_claude_results_stands_and_both_are_paid_for(tmp_path):
    stream = await Fake(tmp_path, "claude_code", recording("claude-two-results")).send()
    assert stream.end == Answer("second")
    assert astuple(stream.usage) == pytest.approx((300, 60, 3000, 0, 0.003, 0))


async def test_repeated_claude_usage_counts_once_even_if_no_result_comes(tmp_path):
    rows = [
        {"type": "assistant", "message": {"id": "m", "usage": {"input_tokens": 10, "output_tokens": output}}}
        for output in (4, 4, 120)
    ]
    stream = await Fake(tmp_path, "claude_code", rows).send()
    assert stream.usage == Usage(10, 120)
    assert stream.end.kind == "crash"


async def test_a_tool_that_claude_was_denied_is_shown(tmp_path):
    stream = await Fake(tmp_path, "claude_code", recording("claude-permission-denied")).send()
    assert not stream.of(ToolEnd)[0].ok
    assert stream.of(Notice) == [Notice("claude was not allowed to use Bash.")]
    assert stream.end == Answer("done")


async def test_codex(tmp_path):
    stream = await Fake(tmp_path, "codex", CODEX).send()
    assert stream.end == Answer("Done.") and stream.usage == Usage(850)
    assert stream.of(Text | Thinking | ToolOutput) == [
        Thinking("Hm", True),
        ToolOutput("c", "1 failed\n"),
        Text("Done.", True),
    ]
    command, patch = stream.of(ToolStart)
    assert (command.kind, command.target, [end.ok for end in stream.of(ToolEnd)]) == (
        "command",
        "make test",
        [False, True],
    )
    assert patch.edits == (
        Edit("a.txt", "@@ -1 +1 @@\n-one\n+two"),
        Edit("b.txt", "@@ moved here from a.txt"),
        Edit("c.txt", "+new", "new\n"),
    )
    assert stream.of(PlanWindow) == [PlanWindow("5h", 0.42, 4102444800), PlanWindow("7d", 0.07)]


@pytest.mark.parametrize(
    ("info", "window"),
    [
        ({"rateLimitType": "five_hour", "resetsAt": 9}, PlanWindow("5h", None, 9)),
        ({"rateLimitType": "five_hour", "status": "rejected"}, PlanWindow("5h", 1)),
        ({"rateLimitType": "seven_day_opus", "utilization": 0.8}, PlanWindow("7d opus", 0.8)),
        ({"unifiedWindows": {"seven_day": {"utilization": 0, "resetsAt": 9}}}, PlanWindow("7d", 0, 9)),
    ],
)
async def test_claude_tells_of_its_plan(tmp_path, info, window):
    lines = [{"type": "rate_limit_event", "rate_limit_info": info}, claude_result()]
    assert (await Fake(tmp_path, "claude_code", lines).send()).of(PlanWindow) == [window]


async def test_a_steer_that_an_engine_never_reads_becomes_the_next_prompt(tmp_path):
    fake = Fake(tmp_path, "claude_code", [claude_result(session_id="s")], "time.sleep(600)")
    async with ENGINES["claude_code"].open(fake.request(timeouts=Timeouts(lingering=0.1))) as session:
        seen = []
        async for event in session.prompt("TASK"):
            if not seen:
                session.steer("USE-TABS")
            seen.append(event)
    assert [event for event in seen if isinstance(event, Steered | Answer)] == [
        Steered("USE-TABS"),
        Answer("Done."),
    ]
    assert "USE-TABS" in fake.call["stdin"] and fake.argument("--resume") == "s"


async def test_a_codex_reconnect_is_a_warning_and_only_a_completed_turn_passes(tmp_path):
    lines = [codex_retry("stream disconnected"), codex_message("Done.")]
    stream = await Fake(tmp_path, "codex", [*lines, codex_end()]).send()
    assert stream.end == Answer("Done.")
    assert [notice.retry for notice in stream.of(Notice)] == [True]
    assert (await Fake(tmp_path, "codex", lines).send()).end.kind == "crash"


async def test_a_pi_error_fails_despite_exit_0_unless_a_retry_succeeds(tmp_path):
    error = pi_message(reason="error", errorMessage="500: boom")
    assert (await Fake(tmp_path, "pi", [error]).send()).end == EngineFailure("crash", "500: boom")
    retried = [error, {"type": "agent_end"}, {"type": "auto_retry_start", "errorMessage": "500: boom"}]
    assert (await Fake(tmp_path, "pi", retried + good("pi")).send()).end == Answer("Done.")


async def test_pi_compaction_is_paid_for(tmp_path):
    compacted = {"type": "compaction_end", "result": {"usage": {"input": 70, "cost": {"total": 0.25}}}}
    stream = await Fake(tmp_path, "pi", [compacted, *good("pi")]).send()
    assert stream.usage == Usage(70, cost=0.25)


async def test_grok(tmp_path):
    stream = await Fake(tmp_path, "grok", GROK).send()
    assert stream.end == Answer("All done.")
    assert stream.of(SessionStarted) == [SessionStarted("g1")]
    assert stream.usage == Usage(800, 45, 200, 0, 0.5)
    assert stream.of(ToolStart | ToolEnd) == [
        ToolStart("c", "read_file", "a.py", {"path": "a.py"}),
        ToolEnd("c", True, "x = 1"),
    ]
    assert Raw('{"type": "novel"}') in stream


async def test_cursor(tmp_path):
    stream = await Fake(tmp_path, "cursor", CURSOR).send()
    assert stream.end == Answer("Done.")
    assert stream.of(SessionStarted) == [SessionStarted("c1")]
    assert stream.usage == Usage(9, 2, 30)
    assert stream.of(ToolStart | ToolEnd) == [
        ToolStart("t", "shell", "ls", {"command": "ls"}),
        ToolEnd("t", True, "a.py"),
    ]


async def test_a_50_mb_line_written_in_pieces_that_split_characters(tmp_path):
    script = """
text = "é\\u2028" * 10_000_000
block = {"type": "tool_result", "tool_use_id": "t", "content": text}
data = json.dumps({"type": "user", "message": {"content": [block]}}, ensure_ascii=False).encode() + b"\\n"
for start in range(0, len(data), 4099):
    os.write(1, data[start : start + 4099])
"""
    stream = await Fake(tmp_path, "claude_code", then=f"{script}say({claude_result()!r})").send()
    whole = stream.of(ToolEnd)[0].result == "é\u2028" * 10_000_000  # apart, or a failure would diff 50 MB
    assert whole
    assert stream.end == Answer("Done.")


@pytest.mark.parametrize("engine", [*RECORDED, "codex", "cursor", "grok"])
async def test_lines_that_are_no_events_are_skipped(tmp_path, engine):
    junk = ["", "plain", "[1]", "null", '{"type": {}}', '{"type":', "[" * 100_000, "9" * 5000]
    fake = Fake(tmp_path, engine, junk, f"os.write(1, b'\\xff\\xfe\\n'); say(*{good(engine)!r})")
    assert (await fake.send()).end == Answer("Done.")


SAMPLES = {"grok": GROK, "cursor": CURSOR, "codex": CODEX} | {
    engine: [
        line
        for path in sorted((FIXTURES / "engine-streams").glob(f"{name}-*.jsonl"))
        if not path.stem.endswith(("session", "rpc"))
        for line in recording(path.stem)
    ]
    for engine, name in RECORDED.items()
}
ANYTHING = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from([10**400, "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=4,
)


def spoil(value, random, odd):
    if random.random() < 0.12:
        return random.choice(odd)
    if isinstance(value, dict):
        return {key: spoil(inner, random, odd) for key, inner in value.items()}
    return [spoil(inner, random, odd) for inner in value] if isinstance(value, list) else value


@pytest.mark.parametrize("engine", SAMPLES)
@given(random=st.randoms(use_true_random=True), odd=st.lists(ANYTHING, min_size=1, max_size=4))
def test_any_field_may_hold_anything(engine, random, odd):
    nowhere = Path("/nonexistent")
    adapter = resolve_name(ENGINES[engine].driver)(
        Request(EngineChoice(engine), "", "", Executor(nowhere, {"HOME": str(nowhere)}), nowhere)
    )
    for line in random.choices(SAMPLES[engine], k=30):
        for event in [*adapter.read(json.dumps(spoil(line, random, odd))), *adapter.poll()]:
            if isinstance(event, Spend):
                assert all(0 <= part < 1e18 for part in astuple(event.usage))
            for name in {"id", "tool", "target", "result", "text"} & vars(event).keys():
                assert getattr(event, name).encode().decode() == getattr(event, name)
    assert isinstance(adapter.exited(0, ""), Answer | EngineFailure | None)
