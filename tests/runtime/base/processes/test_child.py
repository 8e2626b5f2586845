"""No process outlives the program that started it, and no other process is touched."""

import asyncio
import os
import subprocess
import sys
import time

import psutil
import pytest

from runtime.base.processes.child import Finished, capture, spawn
from runtime.base.processes.liveness import is_alive, started
from tests.support.tools import REPO

# Starts a child that ignores SIGTERM and a daemon in a session of its own. Both keep stdout open.
FAMILY = """
import os, signal, sys, time
ready, tell = os.pipe()
def stay():
    os.write(tell, b"%10d" % os.getpid())
    time.sleep(120)
    os._exit(0)
if sys.argv[1] != "alone":
    if os.fork() == 0:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        stay()
    if os.fork() == 0:
        os.setsid()
        if os.fork() == 0:
            stay()
        os._exit(0)
    print(os.getpid(), int(os.read(ready, 10)), int(os.read(ready, 10)), flush=True)
if sys.argv[1] != "exit":
    time.sleep(120)
"""
RUNNER = """
import asyncio, os, sys
from runtime.base.processes.child import spawn
async def main():
    async with spawn(sys.argv[1:], cwd=".", env={}) as child:
        print((await child.line()).data.decode(), flush=True)
        await child.wait()
asyncio.run(main())
"""


@pytest.fixture
def family(tmp_path):
    """The command line, less its last word. The same program runs on its own too, and must survive."""
    script = tmp_path / "agent.py"
    script.write_text(FAMILY)
    argv = [sys.executable, "-IS", str(script)]
    with subprocess.Popen([*argv, "alone"]) as stranger:
        yield argv
        survived = stranger.poll() is None
        stranger.kill()
    assert survived


def living(pids):
    assert len(pids.split()) == 3
    return [pid for pid in map(int, pids.split()) if started(pid) is not None]


async def test_leftovers_that_hold_stdout_neither_stall_capture_nor_survive(family, tmp_path):
    finished = await capture([*family, "exit"], cwd=tmp_path, env={}, timeout=60)
    assert (finished.code, finished.timed_out) == (0, False)
    assert living(finished.stdout) == []


async def test_a_timeout_ends_the_family_and_keeps_the_output(family, tmp_path):
    finished = await capture([*family, "stay"], cwd=tmp_path, env={}, timeout=1.5)
    assert (finished.code, finished.timed_out) == (124, True)
    assert living(finished.stdout) == []


async def test_cancelling_ends_the_family(family, tmp_path):
    pids = asyncio.Future()

    async def run():
        async with spawn([*family, "stay"], cwd=tmp_path, env={}) as child:
            pids.set_result((await child.line()).data)
            await child.wait()

    task = asyncio.create_task(run())
    assert len(living(await pids)) == 3
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert living(pids.result()) == []


async def test_a_stopped_script_does_not_go_on_to_its_next_step(tmp_path):
    nested = 'if [ $1 = 0 ]; then echo deep; exec sleep 120; fi; sh "$0" $(($1 - 1)); echo $1 >> went-on'
    (tmp_path / "nested.sh").write_text(nested)
    async with spawn(["sh", "nested.sh", "30"], cwd=tmp_path, env={"PATH": os.defpath}) as child:
        assert (await child.line()).data == b"deep"
    assert not (tmp_path / "went-on").exists()


def test_sigkill_of_the_runner_ends_the_family_within_five_seconds(family):
    argv = [sys.executable, "-c", RUNNER, *family, "stay"]
    with subprocess.Popen(argv, cwd=REPO, stdout=subprocess.PIPE) as runner:
        pids = runner.stdout.readline()
        assert len(living(pids)) == 3
        runner.kill()
    deadline = time.monotonic() + 5
    while living(pids) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert living(pids) == []


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("echo out; printf 'err\\377' >&2; exit 3", Finished(3, "out\n", "err\ufffd\n", False)),
        ("kill -9 $$", Finished(137, "", "", False)),
        ("kill 0", Finished(143, "", "", False)),
        ("yes | head -1", Finished(0, "y\n", "", False)),
    ],
)
async def test_exit_codes_and_output(tmp_path, script, expected):
    assert await capture(["sh", "-c", script], cwd=tmp_path, env={"PATH": os.defpath}, timeout=60) == expected


async def test_the_time_in_which_imp_is_suspended_does_not_count(tmp_path, monkeypatch):
    script, loop = "touch ready; until [ -e go ]; do sleep 0.02; done", asyncio.get_running_loop()
    task = asyncio.create_task(
        capture(["sh", "-c", script], cwd=tmp_path, env={"PATH": os.defpath}, timeout=600)
    )
    while not (tmp_path / "ready").exists():
        await asyncio.sleep(0.02)
    monkeypatch.setattr(loop, "time", lambda: time.monotonic() + 3600)
    await asyncio.sleep(0.01)
    (tmp_path / "go").touch()
    assert await task == Finished(0, "", "", False)


async def test_a_program_that_is_not_there(tmp_path):
    finished = await capture(["no-such-program"], cwd=tmp_path, env={"PATH": os.defpath}, timeout=60)
    assert finished.code == 127
    assert "no-such-program" in finished.stderr


async def test_a_program_need_not_read_its_input(tmp_path):
    async with spawn(["/bin/echo", "hi"], cwd=tmp_path, env={}, stdin=b"x" * 5_000_000) as child:
        assert (await child.line()).data == b"hi"
        assert await child.line() is None
        assert await child.wait() == 0


async def test_no_descriptor_is_left_open(tmp_path):
    before = psutil.Process().num_fds()
    await capture(["/bin/echo"], cwd=tmp_path, env={}, timeout=60)
    with pytest.raises(FileNotFoundError):
        await capture(["/bin/echo"], cwd=tmp_path / "gone", env={}, timeout=60)
    assert psutil.Process().num_fds() <= before


def test_liveness_takes_the_pid_and_the_start_time():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        start = started(process.pid)
        assert is_alive(process.pid, start)
        assert not is_alive(process.pid, start - 60)
    assert not is_alive(process.pid, start)


@pytest.mark.parametrize("turns", range(4))
async def test_a_cancellation_that_comes_as_a_program_is_cleared_away_is_not_lost(tmp_path, turns):
    async def cancel(task):
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()

    async def work():
        async with spawn(["true"], cwd=tmp_path, env=os.environ) as child:
            await child.wait()
            cancelling = asyncio.create_task(cancel(asyncio.current_task()))
        await asyncio.wait([cancelling])
        await asyncio.sleep(0)

    await asyncio.wait([task := asyncio.create_task(work())])
    assert task.cancelled()
