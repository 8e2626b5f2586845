"""A small project in git whose trace has 10,000 runs of 100 events each, shaped like those of real runs."""

import random
import subprocess

from runtime.base import clock
from runtime.project import Project
from runtime.trace.writer import apply, open_for_writing, transaction

RUNS, EVENTS_A_RUN = 10_000, 100

_FILES = {
    "imp/fia.config.yaml": "agents: []\n",
    "README.md": "# Shop\n\nIt sells things.\n",
    "pyproject.toml": '[project]\nname = "shop"\nversion = "0.1.0"\n\n[tool.pytest.ini_options]\n',
    "src/app.py": "def total(prices):\n    return sum(prices)\n",
    "tests/test_app.py": "from src.app import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n",
}
_MODELS = [("claude_code", "sonnet"), ("claude_code", "opus"), ("codex", "gpt-5"), ("pi", "local/qwen")]
_GATES = ["changed_something", "committable", "tests_kept", "checks_kept", "env_files", "users_files"]
_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


def project(scratch):
    """Made once, and shared by the benchmarks."""
    made = Project(scratch / "big-trace")
    if not made.is_set_up:
        commit(made.root, _FILES)
        fill(made, RUNS)
    return made


def commit(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content)
    author = ["-c", "user.name=you", "-c", "user.email=you@example.com"]
    for step in ["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "Add files"]:
        subprocess.run(["git", *author, *step], cwd=root, check=True, capture_output=True)


def fill(project, runs):
    """Add a run every ten minutes, up to now."""
    project.make_data()
    db, began = open_for_writing(project.db), clock.epoch(clock.stamp()) - runs * 600
    (first,) = db.execute("SELECT count(*) FROM sessions").fetchone()
    dice = random.Random(first)
    db.execute("PRAGMA cache_size = -500000")
    with transaction(db):
        for number in range(first, first + runs):
            run_id = f"{number * 2654435761 % 2**32:08x}"
            for at, (phase, kind, name, tokens, payload) in enumerate(_Run(number, dice).events):
                record = {
                    "event_id": f"evt_{number * EVENTS_A_RUN + at:016x}",
                    "ts": clock.stamp(began + (number - first) * 600 + at * 3),
                    "fda_id": run_id,
                    "phase_id": phase and f"{run_id}_{phase}",
                }
                apply(db, {**record, "type": kind, "name": name, "tokens": tokens, "payload": payload})
    db.close()


class _Run:
    """A quarter need a repair, a seventh fail, and a few change engine."""

    def __init__(self, number, dice):
        self.dice, self.events, self.phase, self.phases = dice, [], "", 0
        is_sdlc, is_accepted = dice.random() < 0.6, number % 7 > 0
        request = f"Add feature {number}\n\n{'It must handle the usual cases. ' * 30}"
        self.emit(
            "run_start", "fda_sdlc" if is_sdlc else "fda_build_test", request=request, engineer="you", pid=0
        )
        self.emit("log", "request", input=request)
        self.checks("baseline", is_green=True)
        if is_sdlc:
            self.agent("plan", "planner")
        work = self.agent("build", "builder")
        if not is_accepted or dice.random() < 0.15:
            self.checks("test", is_green=False)
            self.agent("fix_1", "builder")
        self.checks("test", is_accepted)
        if is_accepted:
            self.land(is_sdlc)
        outcome, self.phase = "goal_met" if is_accepted else "attempt_cap", ""
        self.emit("run_end", outcome, outcome=outcome, reason="", accepted=is_accepted)
        self.events[work:work] = self.tools(self.events[work][0], EVENTS_A_RUN - len(self.events))
        assert len(self.events) == EVENTS_A_RUN

    def emit(self, type, name, tokens=None, /, **payload):
        self.events.append((self.phase, type, name, tokens, payload))

    def start(self, name, kind, owner):
        self.phases += 1
        self.phase = f"{self.phases:02}_{name}"
        self.emit("phase_start", name, kind=kind, owner=owner, description="Do the work", tree=_TREE)

    def end(self, name, error=None):
        self.emit("phase_end", name, status="fail" if error else "success", error=error, tree=_TREE)

    def agent(self, name, agent, **report):
        """Returns the place of its tool calls."""
        engine, model = self.dice.choice(_MODELS)
        choice = {"coding_agent": engine, "model": model}
        self.start(name, "agent", agent)
        if self.dice.random() < 0.02:
            self.emit("engine_fallback", agent, to=choice, reason="Its limit is reached.")
        self.emit("agent_start", agent, **choice, level="medium", session_id="5e55" * 8, pid=0)
        work, tokens = len(self.events), self.dice.randrange(5_000, 400_000, 2)
        cost = 0 if engine == "pi" else round(tokens * 1.3e-6, 6)
        estimate = cost * (engine == "codex")
        for _ in range(2):
            window = {"context_tokens": 9000, "context_window": 200_000}
            self.emit("usage", agent, tokens // 2, cost=cost / 2, estimated_cost=estimate / 2, **window)
        parts = {"input": 900, "output": 800, "cache_read": tokens - 2000, "cache_write": 300}
        self.emit("agent_end", agent, tokens, **choice, **parts, cost=cost, estimated_cost=estimate)
        report |= {"status": "success", "summary": "It is done, and the tests cover it. " * 5}
        self.emit("report", agent, output_type=f"{agent}_report", attempt=1, valid=True, report=report)
        self.emit("agent_exit", agent)
        self.end(name)
        return work

    def checks(self, name, is_green):
        is_cheat = not is_green and self.dice.random() < 0.3
        self.start(name, "code", "quality")
        for gate in _GATES if name != "baseline" else ():
            said = ["tests/test_app.py lost an assertion."] * (is_cheat and gate == "tests_kept")
            self.emit("gate_fail" if said else "gate_pass", gate, attempt=1, checks=1, violations=said)
        for check, passed in ("lint", True), ("test", is_green or is_cheat):
            result = {"passed": passed, "summary": "41 passed" if passed else "1 failed", "about": ""}
            self.emit("tool_start", f"quality:{check}", command=f"make {check}")
            self.emit(
                "tool_call", f"quality:{check}", command=f"make {check}", **result, output_tail="." * 600
            )
        self.end(name, None if is_green else "The work was refused.")

    def land(self, is_reviewed):
        verdict = self.dice.choice(["proven", "proven", "unproven", "not_needed"])
        places = [{"path": "src/app.py", "lines": [2, 3], "state": "proven", "note": ""}]
        self.emit("evidence", "evidence", verdict=verdict, places=places, tree=_TREE, lines=["1 place."])
        if is_reviewed:
            blocking = ["The empty list is not handled."] * (self.dice.random() < 0.1)
            self.agent("review", "reviewer", approved=not blocking, blocking=blocking)
        self.start("commit", "code", "git")
        self.emit("landed", "commit", sha=f"{self.dice.getrandbits(160):040x}", message="Add it", files=2)
        self.end("commit")

    def tools(self, phase, count):
        call = {"agent": "builder", "tool": "read", "call": "call_1"}
        turn = [
            ("text", "builder", {"text": "I will read the file first. ", "is_new": True}),
            ("tool_start", "read: src/app.py", {**call, "kind": "read"}),
            ("tool_call", "read: src/app.py", {**call, "args": "{}", "ok": True, "result": "source " * 25}),
        ]
        return [(phase, kind, name, None, payload) for kind, name, payload in (turn * count)[:count]]
