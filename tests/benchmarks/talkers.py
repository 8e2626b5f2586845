"""`python -m tests.benchmarks.talkers ROOT COUNT`: live runs whose agents talk, until standard input ends.

Each says 20 words a second through the real narrator, and calls a tool after every paragraph.
A word is `w` and the millisecond at which it was said, so whoever sees it knows how late it is.
"""

import asyncio
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from types import SimpleNamespace

from runtime.base import clock


@contextmanager
def talking(project, runs):
    """In a process of their own, or they would hold up the thread that takes the time."""
    argv = [sys.executable, "-m", __name__, project.root, str(runs)]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as talkers:
        assert talkers.stdout.readline(), "the runs did not start"
        yield


def now():
    return int(time.monotonic() * 1000) % 10**7


async def _talk(narrator, run, delay):
    from runtime.engines import events

    await asyncio.sleep(delay)
    for turn in count():
        for number in range(60):
            word = "**so** " * (number == 9) + f"w{now():07} "
            narrator.hear(events.Text(word, is_new=not number))
            await asyncio.sleep(0.047)
        narrator.end_message()
        run.call(f"read: src/file{turn}.py").spend(1000, 0.01)


async def _main(root, runs):
    from runtime.agents.narrator import Narrator
    from runtime.base.secrets import Masker
    from runtime.project import Project
    from runtime.trace.writer import Writer
    from tests.screens.stage import Stage

    stage, started, talks = Stage(project := Project(root)), [], []
    for number in reversed(range(runs)):
        stage.now = clock.epoch(clock.stamp()) - number
        started.append(run := stage.run(f"t{now() % 10**6:06}{number}", f"Talk {number}").agent("build"))
        writer = Writer(project.db, project.sessions / run.id, lambda value: value)
        writer.phase_id = run.writer.phase_id
        narrator = Narrator(SimpleNamespace(emit=writer.emit, mask=Masker(root)), "builder")
        talks.append(asyncio.gather(narrator.keep_up(), _talk(narrator, run, number * 0.37)))
    print("started", flush=True)
    await asyncio.to_thread(sys.stdin.read)
    for talk, run in zip(talks, started, strict=True):
        talk.cancel()
        run.end()
    await asyncio.gather(*talks, return_exceptions=True)


if __name__ == "__main__":
    asyncio.run(_main(Path(sys.argv[1]), int(sys.argv[2])))
