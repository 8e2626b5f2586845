"""A run's conversation of 5,000 turns, against one of 100, in a real pseudo-terminal."""

import statistics

from imp_tui.app import LOGIN_DELAY
from runtime.project import Project
from tests.benchmarks.cockpit import Terminal, p95
from tests.benchmarks.figures import Figure
from tests.screens.stage import Stage

KEYS = 30
PROSE = "Turn {0} changes `part{0}.py`, **with a test**:\n\n- one row for each expense\n- a header"


def measure(scratch):
    short, long = (_scroll(scratch, turns) for turns in (100, 5000))
    yield Figure("5,000 turns: time to open", long["opened"] * 1000, "ms")
    for name in ("a row up", "a page up", "from end to end"):
        slow, spent = long[name]
        yield Figure(f"5,000 turns: key to paint, p95, {name}", slow, "ms", 16)
        yield Figure("  CPU", p95(spent) * 1000, "ms")
        ratio = statistics.median(spent) / statistics.median(short[name][1])
        yield Figure("  its median, against 100 turns", ratio, "x", 1.5)
    yield Figure("5,000 turns: peak memory", long["peak"] / 1e6, "MB", 100)


def _scroll(scratch, turns):
    with Terminal(_project(scratch / f"turns-{turns}", turns).root) as terminal:
        terminal.wait_for("Latest runs")
        terminal.drain(LOGIN_DELAY + 2)
        found = {"opened": terminal.press("3", last := f"part{turns - 1}.py")}
        terminal.press("l", "╭─ Runs")
        terminal.drain(1)
        for name, presses in {
            "a row up": [("k", "▌")] * KEYS,
            "a page up": [("\x15", "▌")] * 15,
            "from end to end": [("g", "Turn 0 "), ("G", last)] * (KEYS // 2),
        }.items():
            found[name] = terminal.p95(presses), terminal.spent
        return found | {"peak": terminal.peak}


def _project(root, turns):
    project = Project(root)
    project.roster.parent.mkdir(parents=True)
    project.roster.write_text("agents: []\n")
    stage = Stage(project)
    run = stage.run("talked", "Talk at length").agent("build")
    for turn in range(turns):
        run.emit("text", "builder", text=PROSE.format(turn), is_new=True).call(f"edit: part{turn}.py")
    run.end()
    stage.close()
    return project
