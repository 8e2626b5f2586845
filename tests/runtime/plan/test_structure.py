"""What Markdown's structure means for a plan, and that an edit changes only the bytes of its value."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.plan.edit import edit_plan
from runtime.plan.importing.checklists import read_checklist
from runtime.plan.page import Page
from runtime.plan.plan import Plan
from runtime.plan.tables import row, with_cells
from runtime.plan.values import INDEX, MILESTONES, TASKS
from tests.support.plans import task_file

NINE = f"{TASKS}/09-x.md"
TITLES = ["# 9. {title}", "#  Task 09: {title} ##", "Task 09 — {title}\n====", "# Task 9 {title} <!-- c -->"]
LABELS = [
    "**Status:** {status}\n**Blocked by:** {blocker}",
    "Status: {status}\nBlocked by: {blocker}\n---",
    "Status: {status}\n---\nBlocked by:\n\t- {blocker}",
    "- Status: {status} <!-- or\n  Blocked by: 03 -->\n- Blocked by:\n  - {blocker}",
    "## Status\n\n{status}\n---\n## Blocked by\n\n{blocker}\n---",
    "> Status: {status} · Blocked by: {blocker}",
    "Status\n------\n{status}\n\nBlocked by\n----------\n* {blocker}",
]
BOXES = [
    "## Acceptance criteria\n\n- [{tick}] {text}",
    "Acceptance criteria\n---\n1) [{tick}] {text} <!-- c -->",
]
NOISE = [
    "",
    "```\nStatus: blocked\n- [ ] no\n```",
    "<!--\n# No\n\nStatus: blocked\n-->",
    "> ```\n> Status: blocked",
]
OLD = {"title": "Old", "status": "pending", "blocker": "01", "tick": " ", "text": "it works"}
NEW = {"title": "New | [one]", "status": "done", "blocker": "02", "tick": "x", "text": "it `flies`"}


def with_nine(text):
    return Plan.of(task_file(1) | task_file(2) | {NINE: text})


@settings(max_examples=100)
@given(
    st.tuples(*map(st.sampled_from, (NOISE, TITLES, NOISE, LABELS, NOISE, BOXES, NOISE))),
    st.sets(st.sampled_from(list(NEW)), min_size=1),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\ufeff"]),
)
def test_an_edit_changes_only_its_values_however_the_file_is_written(blocks, names, newline, bom):
    template = bom + "\n\n".join(blocks).replace("\n", newline)
    new = OLD | {name: NEW[name] for name in names}
    edit = {"title": new["title"], "status": new["status"], "blocked_by": [int(new["blocker"])]}
    edit["criteria"] = [(new["text"], new["tick"] == "x")]
    assert edit_plan(with_nine(template.format(**OLD)), {9: edit})[NINE] == template.format(**new)


CELLS = st.text("ab|\\`é ", min_size=1, max_size=5).map(str.strip).filter(bool)


@given(
    st.sampled_from(["|a|b|", "a | b", "|  a  |  | <!-- c -->"]), st.dictionaries(st.integers(0, 3), CELLS)
)
def test_setting_cells_keeps_the_others(line, values):
    page = Page(line)
    old, new = row(page, 0), row(Page(with_cells(page, 0, values)), 0)
    wanted = {**dict(enumerate(old.cells)), **values}
    assert {column: new.cell(column) for column in wanted} == wanted


def test_what_is_added_goes_below_a_headings_underline():
    plan = with_nine("Nine\n====\n").after({MILESTONES: "M1 — One\n--------\n"})
    changes = edit_plan(plan, {9: {"milestone": "M1", "delivers": "Why\n===\nBecause."}})
    assert changes[NINE] == "Nine\n====\n\n**Milestone:** M1\n\n## What it delivers\n\n### Why\nBecause.\n"
    assert changes[MILESTONES] == "M1 — One\n--------\n\n**Tasks:** 09\n"


def test_a_title_may_end_in_a_hash():
    plan = with_nine("# Nine\n")
    assert plan.after(edit_plan(plan, {9: {"title": "Search by #"}})).tasks[9].title == "Search by #"


@pytest.mark.parametrize(
    ("text", "is_held"),
    [
        ("    Status: deferred\n", True),
        ("Blocked by:\n\n    - 01\n", True),
        ("## Blocked by\n\n\t- 01\n", True),
        ("## Acceptance criteria\n    - [ ] it works\n", True),
        ("    Status: done\n\nStatus: pending\n", False),
        ("## Example\n\n    Status: 200\n    Proof: none\n", False),
    ],
)
def test_a_value_in_indented_code_holds_its_task_back_unless_it_is_an_example(text, is_held):
    plan = with_nine(f"# Nine\n\n{text}")
    assert (9 not in plan.frontier, "indented as code" in plan.tasks[9].fault) == (is_held, is_held)


def test_an_index_that_github_would_not_draw_is_read_and_edited():
    index = "| Task | Status | Blocked by |\n\n|—|—|\n\n| [One](issues/1 one.md) | todo |\n"
    index += "<!-- c -->\n| 2 - Two | todo |\n"
    plan = Plan.of({INDEX: index})
    assert [task.title for task in plan.tasks.values()] == ["One", "Two"]
    assert edit_plan(plan, {1: {"status": "done"}}) == {INDEX: index.replace("todo", "done", 1)}


def test_an_import_reads_what_stands_below_a_boxs_text_and_names_boxes_in_code():
    listing = read_checklist(
        "Phase 1: Start\n---\n\n    - [ ] sample\n\n- [ ] One\n\n      Proof: `make`\n\n      ☐ it works\n"
        "      ```\n      [ ] kept\n      ```\n"
    )
    (item,) = listing.items
    assert (item.phase.name, item.proof, item.criteria) == ("Start", "make", [("it works", False)])
    assert item.details[0].strip() == "```\n[ ] kept\n```"
    assert listing.notes == ["Boxes that are indented as code were left out: line 4."]
