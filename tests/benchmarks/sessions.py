"""The Sessions tab on a 600 MB session file whose last line is cut off, beside a small one."""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from textual import events

from imp_tui.app import Cockpit
from runtime.project import Project
from screens.frame import frame_text
from screens.pi.source import Sessions
from tests.benchmarks.figures import Figure
from tests.runtime.chat.transcripts.helpers import START, PiFile, assistant, result, tool_call

SIZE = 600_000_000
ENOUGH_KEYS = 100


def write_session(file: PiFile, size: int) -> None:
    """Turns of four rows, with results from a line to 20 KB."""
    number = 0
    with file.path.open("a") as stream:
        while stream.tell() < size:
            output = "    total += expense.cents * share  # one line of source\n" * (number * 37 % 350 + 1)
            for message in (
                {"role": "user", "content": f"Look at part {number}"},
                assistant("I will read it.", tool_call(f"c{number}", "read", path=f"src/part{number}.py")),
                result(f"c{number}", output),
                assistant("It adds up the shares. " * 12),
            ):
                parent, file.leaf, number = file.leaf, f"r{number}", number + 1
                row = {"type": "message", "id": file.leaf, "parentId": parent, "message": message}
                stream.write(json.dumps(row) + "\n")
        stream.write('{"type":"message","id":"cut","message":{"role":"assis')
    os.utime(file.path, (file.now, file.now))


async def use(project: Project) -> dict:
    """Opens the newest session, and presses keys while it is indexed and then while it is searched."""
    app, process = Cockpit(project, "sessions"), psutil.Process()
    part, memory = app.store.part(Sessions), [0]

    async def until(words: str) -> float:
        began = time.perf_counter()
        while words not in frame_text(app):
            await asyncio.sleep(0.01)
        return time.perf_counter() - began

    async def press(key: str) -> float:
        began, painted = time.perf_counter(), asyncio.Event()
        view = app.focused
        before = view.around, view.border_subtitle, [view.is_lit(row) for row in range(45)]
        app.post_message(events.Key(key, None))
        while before == (view.around, view.border_subtitle, [view.is_lit(row) for row in range(45)]):
            await asyncio.sleep(0.001)
        view.call_after_refresh(painted.set)
        await painted.wait()
        return time.perf_counter() - began

    async def keys_while_busy() -> tuple[float, float]:
        began, spans = time.perf_counter(), []
        while not part.viewport.page.is_complete or len(spans) < ENOUGH_KEYS:
            spans.append(await press("jk"[len(spans) // 5 % 2]))
            memory.append(process.memory_info().rss)
            await asyncio.sleep(0.05)
        return statistics.quantiles(spans, n=20)[-1], time.perf_counter() - began

    async with app.run_test(size=(160, 45)) as pilot:
        first = await until("Look at part 0")
        await until("2 sessions")
        await pilot.press("enter")
        while not part.viewport:
            await asyncio.sleep(0.01)
        indexing, indexed = await keys_while_busy()
        await until("the last line is cut off")
        app.screen.query_one("Viewer").search.value = "no such words"
        while not part.viewport.page.search:
            await asyncio.sleep(0.01)
        searching, searched = await keys_while_busy()
    return {
        "first": first,
        "keys": max(indexing, searching),
        "indexed": indexed,
        "searched": searched,
        "memory": max(memory),
    }


def measure(scratch: Path) -> Iterator[Figure]:
    def run(name: str, size: int) -> dict:
        home, root = scratch / name, scratch / name / "project"
        root.mkdir(parents=True)
        PiFile(home, root, "small", START - 60).user("A small one")
        file = PiFile(home, root, "large")
        write_session(file, size)
        # In a process of its own, so that the memory is the cockpit's alone.
        argv, env = [sys.executable, "-m", __name__, root], {"HOME": str(home)}
        done = subprocess.run(argv, env=env, check=True, stdout=subprocess.PIPE, timeout=900)
        file.path.unlink()
        return json.loads(done.stdout)

    small, huge = run("small-session", SIZE // 1000), run("huge-session", SIZE)
    yield Figure(
        "600 MB session: time to its first rows, against 0.6 MB", huge["first"] / small["first"], "x", 2
    )
    name = "600 MB session: key to paint, p95, while it is indexed or searched"
    yield Figure(name, huge["keys"] * 1000, "ms")
    yield Figure("  against 0.6 MB at rest", huge["keys"] / small["keys"], "x", 3)
    yield Figure("600 MB session: peak memory", huge["memory"] / 1e6, "MB", 100)
    yield Figure("  against 0.6 MB", huge["memory"] / small["memory"], "x", 1.25)
    yield Figure("600 MB session: indexed to its end in", huge["indexed"], "s")
    yield Figure("600 MB session: searched to its end in", huge["searched"], "s")


if __name__ == "__main__":
    print(json.dumps(asyncio.run(use(Project(Path(sys.argv[1]))))))
