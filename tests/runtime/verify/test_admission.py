import asyncio
import os
import subprocess
from contextlib import ExitStack

import pytest

from runtime.base.files import write_private
from runtime.base.processes.executor import Executor
from runtime.git.repo import Repo
from runtime.project import Project
from runtime.verify import admission
from runtime.verify.admission import Admission, Demand, queued_processes
from runtime.verify.runners.run import run_check
from runtime.workspace.state import WorkState
from runtime.workspace.work import Work
from tests.support.project import Sandbox

SPINS = "while [ ! -e go ]; do :; done"
SLEEPS = "while [ ! -e go ]; do sleep 0.3; done"


class Log:
    seq = 0

    def __init__(self):
        self.notes = []

    def note(self, topic, sentence):
        self.notes.append(sentence)


class Machine:
    def __init__(self, box):
        self.root, self.log = box.root, Log()
        self.work = Work(Repo(Project(box.root)), WorkState(), self.log, ExitStack())

    def start(self, name, command, timeout=120):
        async def check():
            async with Admission(self.work).admitted(name, Executor(self.root, os.environ)) as executor:
                return await run_check(name, f"touch {name}; {command}", executor, timeout=timeout)

        return asyncio.create_task(check())

    def has_begun(self, *names):
        return all((self.root / name).exists() for name in names)

    async def finish(self, *checks):
        (self.root / "go").touch()
        assert all(result.passed for result in await asyncio.gather(*checks))
        assert not os.listdir(admission._queue())


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


@pytest.fixture
def machine(tmp_path, home, monkeypatch):
    """It has one core."""
    monkeypatch.setattr(admission, "_QUIET_SECONDS", 0)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    yield Machine(Sandbox(tmp_path, home))
    os.sched_setaffinity(0, cores)


async def test_on_a_busy_machine_checks_that_wait_take_no_room_and_one_that_computes_takes_it_all(machine):
    with subprocess.Popen(["sh", "-c", SPINS], cwd=machine.root) as stranger:
        try:
            checks = [machine.start(name, SLEEPS) for name in "abc"]
            await until(lambda: machine.has_begun(*"abc"))
            checks.append(machine.start("spins", SPINS))
            await until(lambda: machine.has_begun("spins"))
            await asyncio.sleep(0.3)
            machine.log.seq, machine.log.notes = 1, []
            checks.append(machine.start("last", "test -e go"))
            await until(lambda: machine.log.notes)
            assert "the processor is busy with" in machine.log.notes[0]
            assert queued_processes() == {os.getpid()}
            await machine.finish(*checks)
        finally:
            stranger.kill()
    assert Demand.model_validate_json((machine.work.repo.home / "demands/spins").read_bytes()).cores > 0.25


async def test_a_check_that_needed_more_memory_than_is_free_runs_alone(machine):
    write_private(machine.work.repo.home / "demands/large", Demand(bytes=1 << 50).model_dump_json())
    first = machine.start("small", SLEEPS)
    await until(lambda: machine.has_begun("small"))
    second = machine.start("large", "test -e go")
    await until(lambda: machine.log.notes)
    assert "memory is short beside 1 other check" in machine.log.notes[0]
    await machine.finish(first, second)


async def test_a_run_that_was_killed_or_suspended_holds_up_nobody(machine):
    with subprocess.Popen(["true"]) as killed:
        pass
    write_private(admission._queue() / f"1-{killed.pid}.runs", '{"cores": 99}')
    write_private(suspended := admission._queue() / f"2-{os.getpid()}.waits", "")
    os.utime(suspended, (1, 1))
    await machine.finish(machine.start("check", "true"))
    assert not machine.log.notes
