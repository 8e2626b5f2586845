"""The cockpit while agents talk: how soon their words show, and keys on every screen beside eight runs."""

import re
import time

from imp_tui.app import LOGIN_DELAY
from runtime.trace import queries
from runtime.trace.reader import read
from tests.benchmarks import plan
from tests.benchmarks.cockpit import Terminal, p95
from tests.benchmarks.figures import Figure
from tests.benchmarks.talkers import now, talking
from tests.runtime.chat.transcripts.helpers import START, PiFile
from tests.screens.stage import Stage, commit

KEYS = 40
KEY, CHANGE = 16, 30  # the targets in milliseconds: for a key, and for a change of tab or panel
AGENTS = "agents:\n" + "".join(f"  - {{name: agent{n}, coding_agent: pi, model: a/b}}\n" for n in range(2))


def measure(scratch):
    project = _project(scratch)
    with Terminal(project.root) as terminal:
        terminal.wait_for("Latest runs")
        terminal.drain(LOGIN_DELAY + 2)
        with talking(project, 1):
            yield Figure("An agent's word to paint, p95, on Home", _words(terminal), "ms", 100)
            yield Figure("  CPU then, at 20 words/s", terminal.load(5), "%")
        with talking(project, 8):
            for name, way_there, presses, target in _rounds(project):
                for key, pattern in way_there:
                    terminal.press(key, pattern)
                    terminal.drain(0.5)
                if presses:
                    yield from terminal.keys(f"Eight runs stream. {name}", presses, target)
                else:
                    yield Figure(f"Eight runs stream. {name}", _words(terminal), "ms", target)
                    yield Figure("  CPU then", terminal.load(5), "%")


def _rounds(project):
    """Each has a name, the keys that lead to it, the keys that are timed, and a target."""

    def to_and_fro(*presses):
        return presses * (KEYS // len(presses))

    def typing(first):
        return [(chr(letter),) * 2 for letter in range(first, first + KEYS)]  # each shows only once typed

    live = [run["fda_id"] for run in read(project.db, queries.live_runs())]
    down = [("j", f"▌. {run_id}") for run_id in live[1:]]
    up = [("k", f"▌. {run_id}") for run_id in live[-2::-1]]
    yield "Key to paint, p95: Home", [("", r"Live \(8\)")], to_and_fro(*down[:4], *up[-4:]), KEY
    yield "Runs, down the list", [("3", "┏━ Runs")], to_and_fro(*down, *up), KEY
    yield "A word to paint", [], [], 100
    yield "From panel to panel", [], to_and_fro(("l", "╭─ Runs"), ("h", "┏━ Runs")), CHANGE
    yield "From tab to tab", [], to_and_fro(("1", "Latest runs"), ("3", "┏━ Runs")), CHANGE
    pages = to_and_fro(("g", "▌❯ You"), ("G", "· following"))
    yield "In the conversation, from end to end", [("l", "╭─ Runs")], pages, KEY
    yield "Typing a reply", [("m", "Steer the agent")], typing(0x100), KEY
    tasks = [("j", f"╭─ {number:02} Step") for number in range(2, 2 + KEYS)]
    yield "Work", [("\x1b", "Reply"), ("2", "01 Step 1")], tasks, KEY
    yield "Plan", [("4", "M1 Phase")], to_and_fro(("j", "╭─ 01 Step"), ("k", "╭─ M1")), KEY
    yield "Agents", [("5", "agent1")], to_and_fro(("j", "▌.{0,3}agent1"), ("k", "▌.{0,3}agent0")), KEY
    sessions = to_and_fro(("j", "▌[^▌]{0,30}Chat 1"), ("k", "▌[^▌]{0,30}Chat 0"))
    yield "Sessions", [("6", "Chat 1")], sessions, KEY
    yield "Health", [("8", "quality_scripts")], to_and_fro(("j", "▌"), ("k", "▌")), KEY
    review = [
        ("3", "╭─ Runs"),
        ("h", "┏━ Runs"),
        ("/", "Search"),
        ("Rewrite", "1 run found"),
        ("\r", "┏━ Runs"),
        ("d", "line_9 "),
    ]
    yield "Review", review, [("j", "▌")] * KEYS, KEY
    yield "Typing in Chat", [("\x1b", "┏━ Runs"), ("7", "Message")], typing(0x140), KEY


def _words(terminal):
    """Milliseconds from the narrator's hearing a word until the terminal is sent it."""
    terminal.wait_for(r"w\d{7}")
    terminal.drain(1)
    began, late, end = now(), {}, time.monotonic() + 8
    while time.monotonic() < end:
        sent, moment = terminal.read(1), now()
        for word in map(int, re.findall(rb"w(\d{7})", sent)):
            if word > began:
                late.setdefault(word, moment - word)
    return p95(list(late.values()))


def _project(scratch):
    project = plan.project_of(scratch / "streaming", 50)
    project.roster.write_text(AGENTS)
    sides = ({"a.py": "".join(f"line_{n} = {side}\n" for n in range(200))} for side in (1, 2))
    for number in range(5):
        PiFile(scratch, project.root, f"chat{number}", START - number * 60).user(f"Chat {number}")
    stage = Stage(project)
    stage.many_runs(200)
    stage.run("reviewed", "Rewrite").emit("landed", "commit", sha=commit(project.root, *sides)).end()
    stage.close()
    return project
