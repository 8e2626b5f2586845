import asyncio
from contextlib import aclosing

import psutil
import pytest

from runtime.engines.events import Answer, Notice, Raw, Timeouts
from tests.runtime.engines.harness import Fake, claude_result, codex_retry, good, recording, send

HANG = "time.sleep(600)"
WAITING = codex_retry("waiting for network")


def claude_retry(status):
    return {"type": "system", "subtype": "api_retry", "error_status": status}


@pytest.mark.parametrize("engine", ["pi", "claude_code", "codex", "cursor", "grok"])
async def test_an_engine_that_lingers_is_ended_and_its_result_kept(tmp_path, engine):
    fake = Fake(tmp_path, engine, good(engine), HANG)
    assert (await fake.send(timeouts=Timeouts(0, 0, lingering=0.1))).end == Answer("Done.")
    assert not psutil.pid_exists(fake.call["pid"])


async def test_chatter_after_the_result_does_not_keep_it_alive(tmp_path):
    fake = Fake(tmp_path, "grok", good("grok"), "while True: say('still here'); time.sleep(0.01)")
    assert (await fake.send(timeouts=Timeouts(0, 0, lingering=0.2))).end == Answer("Done.")


async def test_claude_gets_longer_while_a_background_task_runs(tmp_path):
    lines = recording("claude-two-results")
    fake = Fake(tmp_path, "claude_code", lines[:7], f"time.sleep(0.8); say(*{lines[7:]!r})")
    assert (await fake.send(timeouts=Timeouts(lingering=0.4))).end == Answer("second")


async def test_a_background_command_that_never_ends_leaves_the_first_result(tmp_path):
    fake = Fake(tmp_path, "claude_code", recording("claude-two-results")[:7], HANG)
    assert (await fake.send(timeouts=Timeouts(0, 0, lingering=0.02))).end == Answer("first")


async def test_claude_is_not_lingering_while_a_subagent_works(tmp_path):
    tasks = {"type": "system", "subtype": "background_tasks_changed", "tasks": [{"task_type": "local_agent"}]}
    then = f"time.sleep(0.5); say({claude_result('second')!r})"
    fake = Fake(tmp_path, "claude_code", [tasks, claude_result("first")], then)
    assert (await fake.send(timeouts=Timeouts(lingering=0.01))).end == Answer("second")


@pytest.mark.parametrize(
    ("engine", "lines"), [("claude_code", recording("claude-success")[:4]), ("command", [])]
)
async def test_silence_is_a_stall(tmp_path, engine, lines):
    failure = (await Fake(tmp_path, engine, lines, HANG).send(timeouts=Timeouts(silent=0.5))).end
    assert failure.kind == "stall"
    assert "wrote nothing" in failure.message


async def test_an_unfinished_line_is_not_silence(tmp_path):
    fake = Fake(tmp_path, "command", then="for _ in range(30): os.write(1, b'.'); time.sleep(0.05)")
    assert (await fake.send(timeouts=Timeouts(silent=1))).end == Answer("." * 30)


async def test_a_slow_reader_loses_no_second_result(tmp_path):
    fake = Fake(tmp_path, "cursor", [claude_result("first"), "noise", claude_result("second")])
    async with aclosing(send(fake.request(timeouts=Timeouts(lingering=0.3)))) as events:
        async for event in events:
            if event == Raw("noise"):
                await asyncio.sleep(0.5)
    assert event == Answer("second")


async def test_endless_retries_are_a_stall(tmp_path):
    fake = Fake(tmp_path, "codex", then=f"while True: say({WAITING!r}); time.sleep(0.02)")
    failure = (await fake.send(timeouts=Timeouts(retrying=0.2))).end
    assert failure.kind == "stall"
    assert "waiting for network" in failure.message


async def test_long_thought_after_a_retry_is_no_stall(tmp_path):
    fake = Fake(tmp_path, "codex", [WAITING], f"time.sleep(0.4); say(*{good('codex')!r})")
    assert (await fake.send(timeouts=Timeouts(retrying=0.1, lingering=0.4))).end == Answer("Done.")


@pytest.mark.parametrize(("status", "kind", "notices"), [(401, "login", 2), (429, "throttle", 3)])
async def test_hopeless_retries_are_cut_short(tmp_path, status, kind, notices):
    stream = await Fake(tmp_path, "claude_code", [claude_retry(status)] * 10, HANG).send()
    assert stream.end.kind == kind
    assert len(stream.of(Notice)) == notices


async def test_retries_with_progress_between_them_do_not_add_up(tmp_path):
    lines = [claude_retry(429), claude_retry(429), claude_retry(401), {"type": "assistant"}] * 3
    assert (await Fake(tmp_path, "claude_code", [*lines, claude_result()]).send()).end == Answer("Done.")


async def test_leaving_early_ends_the_engine(tmp_path):
    fake = Fake(tmp_path, "command", ["up"], HANG)
    async with aclosing(send(fake.request())) as events:
        while await anext(events) != Raw("up"):
            pass
    assert not psutil.pid_exists(fake.call["pid"])


async def test_cancelling_ends_the_engine(tmp_path):
    fake = Fake(tmp_path, "command", ["up"], HANG)
    up = asyncio.Event()

    async def follow():
        async with aclosing(send(fake.request())) as events:
            async for event in events:
                if event == Raw("up"):
                    up.set()

    task = asyncio.create_task(follow())
    await up.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not psutil.pid_exists(fake.call["pid"])
