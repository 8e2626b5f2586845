import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.plan import graph, words
from runtime.plan.plan import FILES, Plan
from runtime.plan.progress import progress, signature
from runtime.plan.project_map import project_map
from runtime.plan.read import PlanReader, read_plan
from runtime.plan.values import COMPONENTS, INDEX, MAP, MILESTONES, ROUTES, SPECS, TASKS
from tests.support.plans import SAMPLE, contents, copy_sample, task_file, write

EXPECTED = json.loads(SAMPLE.with_suffix(".expected.json").read_text())


def padded(numbers):
    return [f"{number:02}" for number in numbers]


def one(text):
    return Plan.of({f"{TASKS}/05-some-name.md": text}).tasks[5]


def said(plan):
    return [
        f"{problem.file.rpartition('/')[2]}:{problem.line} {problem.message}" for problem in plan.problems
    ]


def everything(plan):
    lists = (plan.specs, plan.inbox, plan.routes, plan.stack, plan.components, plan.decisions)
    return plan.tasks, plan.milestones, plan.problems, lists


def test_the_sample_tasks_and_milestones_read_as_impactus_reads_them():
    plan = read_plan(SAMPLE)
    assert [
        {
            "num": f"{task.number:02}",
            "title": task.title,
            "status": task.status,
            "indexStatus": task.index_status,
            "statusMismatch": task.status != task.index_status,
            "blockedBy": padded(task.blocked_by),
            "blocks": padded(plan.blocks[task.number]),
            "priority": task.priority,
            "complexity": task.complexity,
            "milestone": task.milestone,
            "hasIssue": bool(task.file),
            "criteria": {"done": sum(each.done for each in task.criteria), "total": len(task.criteria)},
        }
        for task in plan.tasks.values()
    ] == EXPECTED["tasks"]
    assert [
        {
            "id": each.id,
            "name": each.name,
            "goal": each.goal,
            "status": each.status,
            "doneWhen": list(each.done_when),
            "progress": {"done": plan.done_of(each.tasks), "total": len(each.tasks)},
            "tasks": padded(each.tasks),
        }
        for each in plan.milestones.values()
    ] == EXPECTED["milestones"]
    found = progress(SAMPLE)
    counts = {name.replace("-p", "P"): count for name, count in found.counts.items()}
    assert {"total": found.total, **counts} == EXPECTED["task_counts"]
    assert (padded(found.frontier), f"{found.next.number:02}") == (EXPECTED["frontier"], EXPECTED["next"])
    assert [task.number for task in plan.tasks.values() if task.brief] == [2, 3, 4, 5]
    assert plan.problems == [] and found.problems == 0


def test_the_rest_of_the_sample_reads_as_impactus_reads_it():
    reader = PlanReader(SAMPLE)
    plan = reader.read()
    for spec, expected in zip(plan.specs, EXPECTED["specs"], strict=True):
        rows = expected["traceability"]["rows"]
        assert [trace[:4] for trace in spec.traces] == [tuple(row.values()) for row in rows]
        assert (
            f"{spec.number:04}",
            *spec[1:5],
            padded(spec.tasks),
            spec.has_diagram,
            list(spec.gate_log),
        ) == (
            *(expected[key] for key in ("id", "title", "status", "created", "updated", "tasks")),
            *(expected["hasDiagram"], expected["gateLog"]),
        )
    done = sum(note.done for note in plan.inbox)
    assert {"open": len(plan.inbox) - done, "done": done, "total": len(plan.inbox)} == EXPECTED["inbox"]
    for found, name in ((plan.routes, "screens"), (plan.components, "components")):
        assert [{key: getattr(each, key) for key in EXPECTED[name][0]} for each in found] == EXPECTED[name]
    assert [
        (each.number, each.file, each.command, each.topic, each.status, each.questions)
        for each in plan.decisions
    ] == [tuple(each.values()) for each in EXPECTED["decisions"]]
    about = project_map(plan.sources[MAP])
    assert about.project == {**EXPECTED["project"], "audience": "flatmates, travel groups"}
    steps = [{"key": s.key, "status": s.status(reader.stamps), "declared": s.declared} for s in about.steps]
    assert {"status": about.status, "steps": steps} == EXPECTED["workflow"]
    assert [layer.choice for layer in plan.stack if not layer.decided] == ["decide later", "Pick a host"]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "  \n").rstrip(),
        lambda text: text.replace("Status", "STATUS").replace("Blocked by", "blocked-by"),
        lambda text: text.replace(":** ", ":**\xa0"),
    ],
)
def test_files_as_people_save_them_read_like_clean_ones(resave):
    texts = contents(SAMPLE)
    assert everything(Plan.of({path: resave(text) for path, text in texts.items()})) == everything(
        Plan.of(texts)
    )


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("010, 10 and 10_name.md", (10,)),
        ("#3; Task 4 / T012", (3, 4, 12)),
        ("[Login](02-oauth2-step-3.md), `issues/07-add-2fa.md`", (2, 7)),
        ("02 (needs 3 columns), 1000", (2, 1000)),
        ("the API (task 03)", (3,)),
        ("01-03, 7–8", (1, 2, 3, 7, 8)),
        ("None — can start after 5 pm", ()),
        ("—", ()),
        ("nenhuma", ()),
        ("the login task", None),
    ],
)
def test_lists_of_tasks(text, numbers):
    assert words.task_numbers(text) == numbers


def test_a_status_is_read_by_its_first_words():
    cases = {
        "done": ["✅ Done (2026-01-02)", "**Concluída**", "completed", "✅"],
        "pending": [
            "not done",
            "Não concluído",
            "unblocked",
            "pending | done",
            "{{status}}",
            "ready-for-agent",
        ],
        "blocked": ["blocked until 03 is done"],
        "in-progress": ["IN_PROGRESS", "em andamento"],
        None: ["cancelled", "almost done", "undone"],
    }
    assert {status: [words.status(text) for text in texts] for status, texts in cases.items()} == {
        status: [status] * len(texts) for status, texts in cases.items()
    }


def test_the_ways_to_write_a_task():
    task = one(
        "# Tarefa 5: Relatório\n<!--\nStatus: done\n-->\n```\nStatus: done\n```\n"
        "- **STATUS**: Fazendo <!-- or done -->\n- Prioridade: alta · Marco: Milestone 2 — Later\n"
        "Workflow: `sdlc`\nBudget: 1.5 h\n\n## Blocked by\n\n- #1\n- 02-x.md\n\n## Escopo\n- [ ] not one\n"
        "- Model: a user has reports\n\n## Critérios de aceite\n* [X] one\n  that wraps\n1. [ ] two\n\n"
        "Proof: `` test `date` | grep -q '<!-- a: b -->' ``\n"
    )
    assert task[:6] == (5, "Relatório", "in-progress", (1, 2), "M2", "alta")
    assert task.criteria == (("one that wraps", True), ("two", False))
    assert (task.workflow, task.model, task.budget, task.fault) == ("sdlc", "", 90, "")
    assert task.proof == "test `date` | grep -q '<!-- a: b -->'"
    assert one("Just words.\n- [ ] anywhere")[1:3] == ("some name", "pending")
    assert one("---\nstatus: done\nblocked_by:\n  - 3\n  - 4\n---\n# 05 - Name").blocked_by == (3, 4)


def test_the_file_wins_and_the_index_fills_gaps():
    index = (
        "# Plan\n\n| Legend | Status |\n|-|-|\n| 9 | done |\n\nTask | Status | Depende de | Marco\n:-|-|-|-\n"
        "[One](issues/01-step.md) | done | 02\n02 — Only a \\| row | done\n\n## Later\n\n"
        "| # | Task | Status | Blocked by |\n|-|-|-|-|\n| 3 | Three | pending | 2 |\n\n| | Lost | pending |\n"
    )
    plan = Plan.of({INDEX: index, **task_file(1), f"{TASKS}/003_x.md": "Words."})
    assert [task[:4] for task in plan.tasks.values()] == [
        (1, "Step 1", "pending", ()),
        (2, "Only a | row", "done", ()),
        (3, "Three", "pending", (2,)),
    ]
    assert plan.frontier == [1, 3] and plan.tasks[2].file is None
    assert said(plan) == [
        "task-master.md:9 Blocked by of task 01 is 02 here, but none in its file, which wins.",
        "task-master.md:9 Status of task 01 is done here, but pending in its file, which wins.",
        "task-master.md:18 This row has no task number. Give it one.",
    ]


def test_what_cannot_be_read_is_a_problem_and_never_on_the_frontier(tmp_path):
    files = task_file(1, "cancelled") | task_file(2, blocked_by="99") | task_file(3, blocked_by="the login")
    files |= task_file(4, blocked_by="5") | task_file(5, blocked_by="4") | task_file(6) | task_file(12)
    files |= task_file(7, more="Proof: it looks right\n") | task_file(8, more="Budget: a while\n")
    files |= {f"{TASKS}/006_twin.md": "x", f"{TASKS}/09-old.md": b"# T\n\ncaf\xe9", f"{TASKS}/stray.md": "x"}
    files |= task_file(10, more="<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n") | {f"{TASKS}/11-e.md": ""}
    files |= {f"{TASKS}/13-big.md": "x" * 2_000_001, MAP: "a: b\nc: [\n", INDEX: "Nothing here"}
    files |= {MILESTONES: "## M1 — A\nTasks: 77\n## M1 — B\n## Launch\nTasks: 1\n", "ai-docs/INBOX.md": ""}
    for name in ("README.md", "_draft.md", "00-template.md", "TEMPLATE.md", "notes.txt"):
        files[f"{TASKS}/{name}"] = files[f"{SPECS}/{name}"] = "Status: pending"
    write(tmp_path, files | {f"{TASKS}/14-x.md": "# Task 14 — {{title}}", f"{SPECS}/0000-x.md": "x"})
    os.mkfifo(tmp_path / TASKS / "15-pipe.md")
    (tmp_path / TASKS / "loop").symlink_to(tmp_path / "ai-docs")
    plan = read_plan(tmp_path)
    assert (list(plan.tasks), plan.frontier, plan.specs) == (list(range(1, 14)), [12], [])
    expected = [
        "INBOX.md:1 It is not read. Rename it to ai-docs/inbox.md",
        "map.yaml:3 This is not valid YAML",
        "milestones.md:1 M1 lists 77",
        "milestones.md:3 M1 is here twice",
        "milestones.md:4 This milestone has no number",
        "01-step.md:3 Status “cancelled” cannot be read",
        "02-step.md:4 Task 02 is blocked by 99",
        "03-step.md:4 Blocked by “the login” cannot be read",
        "04-step.md:4 Blockers form a cycle: 04 → 05 → 04",
        "06-step.md:1 Task 06 is also 006_twin.md",
        "07-step.md:5 Proof “it looks right” cannot be read",
        "08-step.md:5 Budget “a while” cannot be read",
        "09-old.md:3 This is not UTF-8",
        "10-step.md:5 A merge conflict",
        "11-e.md:1 The file is empty",
        "13-big.md:1 The file is larger than 2 MB",
        "stray.md:1 Its name has no number",
        "task-master.md:1 No table has the columns",
    ]
    assert [line[: len(start)] for line, start in zip(said(plan), expected, strict=True)] == expected


def test_specs_routes_and_components_beyond_the_sample():
    plan = Plan.of(
        {
            f"{SPECS}/3-pay.md": "Status: draft | done\n````\n```mermaid\n```\n````\n## Requirements\n"
            "- **FR-1**: pay\n- NFR-2 — fast\n## Traceability\n"
            "Requirement|Scenario(s)|Test\n-|-|-\nFR-1|S-1|TBD",
            ROUTES: "## Implemented\n|Rota|Notas|\n|-|-|\n|/a||\n|/b|not implemented|\n"
            "|/c/[id]|⏳|\n|/c/[id]|🔄|",
            COMPONENTS: "<!-- registry:start -->\n|A|c|o|f|i|u|planned|forms|\n<!-- |B|c|o|f|i|u|s|w| -->\n"
            "<!-- registry:end -->\n|C|c|o|f|i|u|s|w|",
        }
    )
    (spec,) = plan.specs
    assert (spec.title, spec.status, spec.has_diagram, spec.uncovered) == (
        "pay",
        "draft",
        False,
        ["FR-1", "NFR-2"],
    )
    assert {each.route: each.status for each in plan.routes} == {
        "/a": "implemented",
        "/b": "todo",
        "/c/[id]": "partial",
    }
    assert plan.components == [("A", "c", "f", "planned", "forms", 2)]


def test_only_what_changed_is_read_again(tmp_path):
    assert signature(tmp_path) == 0 and progress(tmp_path).total == 0
    reader = PlanReader(copy_sample(tmp_path))
    first, mark = reader.read(), signature(tmp_path)
    write(tmp_path, {"ai-docs/PRD.md": "Other words"})
    assert reader.read() is first and signature(tmp_path) == mark != 0
    write(tmp_path, task_file(9))
    second = reader.read()
    assert second.frontier == [7, 9] and signature(tmp_path) != mark
    assert all(second.sources[path] is source for path, source in first.sources.items())
    write(tmp_path, {path: text.replace("pending", "blocked") for path, text in task_file(9).items()})
    third = read_plan(tmp_path)  # another reader shares what is parsed, and sees what has changed
    assert third.tasks[9].status == "blocked" and second.tasks[9].status == "pending"
    assert all(third.sources[path] is source for path, source in first.sources.items())


def test_progress_loads_nothing_heavy():
    code = (
        f"import sys, pathlib, runtime.plan.progress as p; p.progress(pathlib.Path({str(SAMPLE)!r}));"
        "print({'pydantic', 'ruamel', 'rich', 'asyncio'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@given(st.dictionaries(st.integers(1, 8), st.lists(st.integers(1, 9), max_size=3, unique=True)))
def test_cycles_and_order_agree_with_brute_force(blockers):
    reach = {number: set(waits) & set(blockers) for number, waits in blockers.items()}
    for _ in blockers:
        reach = {number: seen.union(*(reach[each] for each in seen)) for number, seen in reach.items()}
    groups = {tuple(sorted(b for b in reach[a] if a in reach[b])) for a in blockers if a in reach[a]}
    assert graph.cycles(blockers) == sorted(groups)
    order = graph.order(blockers)
    assert sorted(order) == sorted(blockers)
    assert groups or all(order.index(b) < order.index(a) for a in blockers for b in reach[a])


def test_a_long_chain_needs_no_recursion():
    ring = {number: [number % 5000 + 1] for number in range(1, 5001)}
    assert [len(group) for group in graph.cycles(ring)] == [5000]
    assert graph.way_round(ring, 1) == "01 → 02 → 03 → 04 → 05 → … → 4998 → 4999 → 5000 → 01"


PIECES = [
    "\n",
    "\r\n",
    "# ",
    "## ",
    "M1",
    "Status",
    "Task",
    "Blocked by",
    "Done when",
    ":",
    "|",
    "-",
    "- [ ] ",
]
PIECES += ["1", "```", "`", "<!--", "-->", "**", " · ", " ", "[a](1.md)", "---", "{{x}}", "Proof", "²", "\\"]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_no_text_crashes_the_reader(text):
    plan = Plan.of(dict.fromkeys([*FILES, f"{TASKS}/1.md", f"{SPECS}/1.md", "ai-docs/decisions/1.md"], text))
    assert all(problem.line >= 1 for problem in everything(plan)[2])
