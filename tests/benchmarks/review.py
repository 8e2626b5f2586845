"""The review of a 20,000-line diff, in a real pseudo-terminal."""

from imp_tui.app import LOGIN_DELAY
from runtime.project import Project
from tests.benchmarks.cockpit import Terminal
from tests.benchmarks.figures import Figure
from tests.screens.stage import Stage, commit

LINE = "    total_{0} = sum(expense.amount for expense in expenses if expense.month == {0})  # {1}\n"
KEYS = 40


def measure(scratch):
    with Terminal(_project(scratch).root) as terminal:

        def press(key, pattern):
            """Milliseconds to paint: on the clock, and of CPU, git's included."""
            before = terminal.cpu()
            return terminal.press(key, pattern) * 1000, (terminal.cpu() - before) * 1000

        terminal.wait_for("Latest runs")
        terminal.drain(LOGIN_DELAY + 8)  # the cockpit loads the screen once it has started
        wall, cpu = press("d", "total_9 ")
        yield Figure("A 20,000-line diff: time to its first screen", wall, "ms", 200)
        yield Figure("  CPU", cpu, "ms")
        terminal.drain(8)
        terminal.press("j", "▌")
        yield from terminal.keys("Key to paint, p95, down the lines", [("j", "▌")] * KEYS, 16)
        slower = {
            "to the next file": ("}", "2/20"),
            "to the end": ("G", "20/20"),
            "to side by side": ("|", "│ +49"),
        }
        for name, keys in slower.items():
            wall, cpu = press(*keys)
            yield Figure(f"Key to paint, {name}", wall, "ms", 200)
            yield Figure("  CPU", cpu, "ms")
            terminal.drain(1.5)
        yield Figure("Peak memory", terminal.peak / 1e6, "MB")


def _project(scratch):
    project = Project(scratch / "large-diff")
    project.roster.parent.mkdir(parents=True)
    project.roster.write_text("agents: []\n")
    before, after = (
        {f"f{file}.py": "".join(LINE.format(number, side) for number in range(500)) for file in range(20)}
        for side in ("old", "new " * 8)
    )
    stage = Stage(project)
    stage.run("large", "Rewrite").emit("landed", "commit", sha=commit(project.root, before, after)).end()
    stage.close()
    return project
