"""What each kind of sandbox adds to the start and end of a process."""

import asyncio
import os
import statistics
import time

from runtime.base.processes.caches import cache_rules
from runtime.base.processes.executor import Executor
from runtime.base.processes.sandbox import Rule, Sandbox
from runtime.base.processes.sandbox_trial import KINDS
from tests.benchmarks.figures import Figure


def measure(scratch):
    (workspace := scratch / "workspace").mkdir(exist_ok=True)
    (checkout := scratch / "checkout").mkdir(exist_ok=True)
    rules = (*cache_rules(os.environ), Rule(workspace, "write"), Rule(checkout, "write", workspace))
    plain = Executor(workspace, os.environ)
    for kind in KINDS:
        inside = Executor(workspace, os.environ, Sandbox(kind, rules))
        added = statistics.median(
            asyncio.run(_seconds(inside)) - asyncio.run(_seconds(plain)) for _ in range(41)
        )
        yield Figure(f"What {kind} adds to a process", added * 1000, "ms", 20)


async def _seconds(executor):
    began = time.perf_counter()
    done = await executor.capture(["true"], 10)
    assert done.code == 0, done.stderr
    return time.perf_counter() - began
