"""Work and Plan in a real pseudo-terminal: a plan of 1,000 tasks against one of 50, and a 200 KB document."""

import time

from runtime.plan.importing.bring import import_file
from runtime.project import Project
from tests.benchmarks.cockpit import Terminal, p95
from tests.benchmarks.figures import Figure

KEYS = 40
SECTION = "## Part {0}\n\nSome *words* on `it`, and a [link](x).\n\n- one\n- two\n\n|a|b|\n|-|-|\n|1|2|\n\n"


def measure(scratch):
    (small, _), (large, load) = (_lists(project_of(scratch, tasks)) for tasks in (50, 1000))
    for name, value in large.items():
        yield Figure(f"1,000 tasks: {name}", value * 1000, "ms", 16 if "p95" in name else None)
        yield Figure("  against 50 tasks", value / small[name], "x", 2 if "p95" in name else None)
    yield Figure("1,000 tasks: CPU when idle on Work", load, "%", 2)
    yield from _choices(project_of(scratch, 1500))
    yield from _document(project_of(scratch, 1))


def project_of(scratch, tasks):
    project = Project(scratch / f"plan-{tasks}")
    project.roster.parent.mkdir(parents=True)
    project.roster.write_text("agents: []\n")
    lines = [
        f"## Phase {n // 20}\n" * (n % 20 == 0)
        + f"- [ ] {'[P] ' * (n % 4 > 0)}Step {n + 1}.\n  - [ ] it works"
        for n in range(tasks)
    ]
    (project.root / "todo.md").write_text("\n".join(lines))
    import_file(project.root, project.root / "todo.md")
    return project


def _lists(project):
    with Terminal(project.root) as terminal:

        def down(first):
            slow = terminal.p95(("j", rf"╭─ {number:02} Step") for number in range(first, first + KEYS))
            terminal.press("g", "╭─ 01 Step")
            return slow / 1000

        terminal.wait_for("No runs yet")
        found = {"time to open Work": terminal.press("2", "01 Step 1")}
        load = terminal.load()
        found["key to paint, p95, down the tasks"] = down(2)
        found["time to turn to the graph"] = terminal.press("]", "← 01")
        found["key to paint, p95, down the graph"] = down(2)
    return found, load


def _choices(project):
    with Terminal(project.root) as terminal:
        terminal.wait_for("No runs yet")
        terminal.press("2", "01 Step 1")
        terminal.press("B", "add 02")
        keys = [("1", r"add 100\b"), ("\x7f", "add 02")] * (KEYS // 2)  # each leaves hundreds
        yield from terminal.keys("A choice of 1,500: key to paint, p95, typing to narrow it", keys, 16)


def _document(project):
    parts = [SECTION.format(number) for number in range(200_000 // len(SECTION))]
    (project.root / "ai-docs/big.md").write_text("".join(parts))
    with Terminal(project.root) as terminal:
        terminal.wait_for("No runs yet")
        terminal.press("4", "Step 1")
        terminal.press("[", "can be read")

        def there_and_back():
            waits = []
            for key, pattern in ("l", "┏━ big.md"), ("h", "╭─ big.md"):
                waits.append(terminal.press(key, pattern))
                terminal.drain(0.1)
            return waits

        terminal.shown, began, busy = "", time.perf_counter(), []
        yield Figure("A 200 KB document: time to its first rows", terminal.press("[", "Part 0") * 1000, "ms")
        while "ai-docs/big.md" not in terminal.shown.partition("reading on")[2]:
            busy += there_and_back()
        yield Figure("A 200 KB document: laid out to its end in", time.perf_counter() - began, "s")
        yield Figure("A 200 KB document: from panel to panel meanwhile, p95", p95(busy) * 1000, "ms", 30)
        terminal.press("l", "┏━ big.md")
        ends = [("G", f"Part {len(parts) - 1}"), ("g", "Part 0")] * (KEYS // 2)
        yield from terminal.keys("A 200 KB document: key to paint, p95, from end to end", ends, 16)
