"""A project that has been worked in for a while: code, a plan, records, conversations and runs."""

import os

from runtime.project import Project
from tests.benchmarks import big_trace
from tests.runtime.chat.transcripts.helpers import PiFile
from tests.support.project import AGENTS, Sandbox, report

# At size 1:
TASKS, MODULES, RUNS, RECORDS, CONVERSATIONS = 50, 200, 100, 10, 20

_SOURCE = 'def share_{0}(cents, people):\n    """Each one\'s part."""\n    return cents // people + {0}\n\n\n'
_TASK = """# Task {0:02} — Part {0}

**Status:** {1}
**Blocked by:** {2}
**Priority:** medium
**Milestone:** M{3}
Proof: `test -e {4}`

## What it delivers

Part {0}, usable from the server. It keeps *every* cent, and says so in `README.md`.

## Acceptance criteria

- [x] every debt is covered
- [x] an empty month gives an empty list
"""
_SPEC = """# Spec {0:04} — Feature {0}

Status: done
Tasks: {0:02}

## Requirements

- FR-1: amounts are cents

## Traceability

| Requirement | Scenario | Test |
|---|---|---|
| FR-1 | S-1 | `tests/test_part{0}.py` |
"""
_DECISION = """---
command: grill
topic: Question {0}
status: closed
opened: 2026-03-02 08:34
---

# Decision log — /grill — Question {0}

## Decisions

### 1. Who is it for?
- Recommendation: Flatmates
- Answer: Flatmates (accepted)
"""


def grown(scratch, size, imp):
    """Its last run, `latest`, is a real one, and changed 5 files for each unit of `size`."""
    folder = scratch / f"grown-{size}"
    (folder / "home").mkdir(parents=True)
    box = Sandbox(folder, folder / "home")
    box.env["PATH"] = f"{os.path.dirname(imp)}:{os.defpath}"  # no real engine is on it
    box.write(_code(MODULES * size) | _plan(TASKS * size) | _records(RECORDS * size))
    box.roster(AGENTS, checks={"test": "true"})
    box.commit()
    big_trace.fill(Project(box.root), RUNS * size)
    for number in range(CONVERSATIONS * size):
        file = PiFile(box.home, box.root, f"talk{number}")
        for _ in range(20):
            file.user("What does it add up?").reply("It adds up the shares. " * 12)
    box.agent(build=f"for n in $(seq {5 * size}); do echo '# More.' >> src/area0/part$n.py; done" + report())
    return box


def _code(modules):
    files = {"pyproject.toml": '[project]\nname = "shop"\nversion = "0.1.0"\n', "README.md": "# Shop\n"}
    for n in range(modules):
        files[f"src/area{n // 100}/part{n}.py"] = "".join(_SOURCE.format(each) for each in range(30))
        if n % 4 == 0:
            files[f"tests/test_part{n}.py"] = f"def test_part():\n    assert {n} + 1\n"
    return files


def _plan(tasks):
    files, rows = {}, ["# Tasks\n", "| # | Task | Status | Blocked by |", "|---|---|---|---|"]
    for n in range(1, tasks + 1):
        status = "done" if n <= tasks // 2 else "pending"
        blockers = ", ".join(f"{each:02}" for each in sorted({n - 4, n // 2}) if each > 0) or "None"
        facts = n, status, blockers, (n - 1) // 25 + 1, "README.md" if status == "done" else f"part{n}.txt"
        files[f"ai-docs/todos/issues/{n:02}-part.md"] = _TASK.format(*facts)
        rows.append(f"| {n:02} | [Part {n}](issues/{n:02}-part.md) | {status} | {blockers} |")
    stages = (f"## M{n + 1} — Stage\n\nStatus: pending\nDone when:\n- it works\n" for n in range(tasks // 25))
    return files | {
        "ai-docs/todos/task-master.md": "\n".join(rows),
        "ai-docs/milestones.md": "\n".join(stages),
    }


def _records(count):
    numbers = range(1, count + 1)
    columns = "| Component | Category | Origin | File | Install | URL | Status | Role | When to use |"
    rows = [f"| Part{n} | parts | custom | `README.md` | | | installed | default | Any |" for n in numbers]
    table = ["<!-- registry:start -->", columns, "|---" * 9 + "|", *rows, "<!-- registry:end -->"]
    files = {
        "ai-docs/PRD.md": "# Shop\n\n" + "Flatmates share their expenses, and settle up monthly.\n\n" * count,
        "ai-docs/inbox.md": "# Inbox\n\n" + "".join(f"- [ ] 2026-03-02 — Idea {n}\n" for n in numbers),
        "ai-docs/components/registry.md": "\n".join(["# Components\n", *table, ""]),
    }
    for n in numbers:
        files[f"ai-docs/specs/{n:04}-feature.md"] = _SPEC.format(n)
        files[f"ai-docs/decisions/{n:03}-grill-2026-03-02.md"] = _DECISION.format(n)
        files[f"ai-docs/wiki/part{n}.md"] = (
            f"---\nsources: src/area0/part{n - 1}.py\ndigest: 0\n---\n# Part\n"
        )
    return files
