"""Plans as people type them: what is read from them, and what an edit leaves of their words."""

import pytest

from runtime.base.errors import ImpError
from runtime.plan import notes
from runtime.plan.edit import add_milestone, edit_plan
from runtime.plan.editor import follow_file
from runtime.plan.plan import Plan
from runtime.plan.values import INBOX, INDEX, MILESTONES, TASKS
from tests.support.plans import SAMPLE, contents, task_file

TEXTS = contents(SAMPLE)
SEVEN, NINE = f"{TASKS}/07-recurring.md", f"{TASKS}/09-x.md"


def with_nine(text):
    return Plan.of(task_file(1) | task_file(2) | task_file(3) | {NINE: f"# X\n\n{text}"})


def edited(text, **edit):
    return edit_plan(with_nine(text), {9: edit})[NINE].removeprefix("# X\n\n")


@pytest.mark.parametrize("milestone", ["", "**Milestone:** none\n"])
def test_a_label_taken_out_in_an_editor_goes_from_the_index_and_the_milestone(milestone):
    before = Plan.of(TEXTS)
    text = TEXTS[SEVEN].replace("**Blocked by:** 02\n", "").replace("**Milestone:** M3\n", milestone)
    plan = before.after({SEVEN: text})
    changes = follow_file(plan, before, SEVEN)
    assert changes.keys() == {INDEX, MILESTONES}
    assert "recurring.md) | pending | — | low | small | — |" in changes[INDEX]
    assert plan.after(changes).milestones["M3"].tasks == (8,)


def test_a_file_whose_name_is_not_utf_8_gets_its_row():
    plan = Plan.of({f"{TASKS}/10_caf\udce9 (é).md": "No title.\n"})
    index = edit_plan(plan, {10: {"status": "done"}})[INDEX]
    assert "| 10  | [caf (é)](issues/10_caf%E9%20%28é%29.md) | done   |" in index


def test_reworded_entries_keep_their_places_and_comments():
    text = (
        "## Acceptance criteria\n\n- [ ] `a  b` <!-- c --> d\n\n"
        "### API\n1. [ ] one <!-- ask Ann -->\n   - [ ] two\n\n### UI\n2. [ ] three\n"
    )
    criteria = [(each.text, False) for each in with_nine(text).tasks[9].criteria]
    criteria[1:] = [("ONE", False), ("TWO", True), ("THREE", False)]
    expected = text.replace("one", "ONE").replace("[ ] two", "[x] TWO").replace("three", "THREE")
    assert edited(text, criteria=criteria) == expected
    plan = Plan.of({INBOX: "- [ ] old <!-- ask Ann -->\n"})
    assert notes.reword_note(plan, plan.inbox[0], "new") == {INBOX: "- [ ] new <!-- ask Ann -->\n"}


@pytest.mark.parametrize(
    ("old", "blockers", "new"),
    [
        (" 01 (the schema, first)", [1, 2], " 01 (the schema, first), 02"),
        (" [One](01-step.md), [Two](02-step.md)", [2, 3], " [Two](02-step.md), 03"),
        (" 1,2", [1, 2, 3], " 01, 02, 03"),
        (" None (for now)", [1], " 01"),
        ("\n- 01\n- legal sign-off", [1, 2], "\n- 01\n- legal sign-off\n- 02"),
        ("\n- 01\n- legal sign-off", [], "\n- None\n- legal sign-off"),
    ],
)
def test_blockers_keep_their_remarks(old, blockers, new):
    assert edited(f"Blocked by:{old}\n", blocked_by=blockers) == f"Blocked by:{new}\n"


@pytest.mark.parametrize(
    "line",
    [
        "Status: done | Owner: Ann | Blocked by: 01, 02",
        "Status: done, Blocked by: 01, 02",
        "**Status:** done  **Blocked by:** 01, 02",
        "Blocked by: 01, Task 02: Two; Status: done",
    ],
)
def test_labels_that_share_a_line(line):
    assert with_nine(line).tasks[9][2:4] == ("done", (1, 2))
    assert edited(line, status="blocked") == line.replace("done", "blocked")


@pytest.mark.parametrize(
    ("value", "blockers"),
    [
        ("Task 02: Move to React 19", (2,)),
        ("\n- **01** — Add OAuth 2 login\n- 3 - Keep 30 days", (1, 3)),
        ("1 — Login and 2 — Logout, 3", (1, 2, 3)),
        ("01 — once 02 lands, as does task 3", (1, 2, 3)),
    ],
)
def test_a_number_in_a_blockers_title_is_no_blocker(value, blockers):
    assert with_nine(f"Blocked by: {value}\n").tasks[9].blocked_by == blockers


def test_no_value_below_its_label_is_passed_over():
    assert with_nine("## Blocked by\n\n- None\n- 02\n").tasks[9].blocked_by == (2,)
    for text in ("**Status:**\ndone\n", "**Blocked by:**\n02\n", "Blocked by: 01,\n  02\n"):
        plan = with_nine(text)
        assert 9 not in plan.frontier and [each.line for each in plan.problems] == [3]
        assert "goes on in the next line" in plan.tasks[9].fault
    assert 9 in with_nine("Status:\nBlocked by:\n3 columns are added.\n").frontier


def test_a_task_with_two_files_is_not_half_deleted():
    with pytest.raises(ImpError, match="Two files are task 07"):
        edit_plan(Plan.of(TEXTS | task_file(7)), remove=[7])


def test_a_task_moved_to_another_milestone_in_only_one_place():
    plan = Plan.of(
        TEXTS | {MILESTONES: TEXTS[MILESTONES].replace("05, 06", "05, 06, 07").replace("07, 08", "08")}
    )
    assert [each.message for each in plan.problems] == ["M2 lists 07, but that task is in M3. Change one."]
    assert plan.after(edit_plan(plan, {7: {"milestone": "M2"}})).problems == []


def test_a_milestones_name_may_start_with_a_dot():
    plan = Plan.of({MILESTONES: "## M1. First\n"})
    plan = plan.after(add_milestone(plan, {"name": ".NET port"}))
    assert [each.name for each in plan.milestones.values()] == ["First", ".NET port"]


def test_inline_code_in_three_backticks_opens_no_fence():
    assert with_nine("```npm test``` must pass.\n\nStatus: done\n").tasks[9].status == "done"


@pytest.mark.parametrize(
    "form", ["> **{}:** {}\n", ">{}: {}\r\n", "> - {}: {}\n", "## {}: {}\n\n", "### **{}:** {}\n"]
)
def test_a_label_in_a_quote_or_a_heading_is_read_and_edited_in_its_place(form):
    text = form.format("Status", "deferred") + form.format("Blocked by", "02")
    task = with_nine(text).tasks[9]
    assert (task.status, task.blocked_by, task.fault) == ("deferred", (2,), "")
    new = text.replace("deferred", "done").replace("02", "01, 03")
    assert edited(text, status="done", blocked_by=[1, 3]) == new


@pytest.mark.parametrize(
    "text", ["> Status: done\n\nStatus: pending\n", "## Notes\n\n> Status: done\n> Proof: `false`\n"]
)
def test_a_quote_gives_way_to_a_plain_label_and_is_prose_in_a_section(text):
    task = with_nine(text).tasks[9]
    assert (task.status, task.proof) == ("pending", "")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("| Field | Value |\n|---|---|\n| **Blocked by** | 02 |\n", "5: Blocked by is in a table"),
        ("| Status | done |\n|---|---|\n", "3: Status is in a table"),
        ("## Metadata\n\n| Owner | Proof |\n|---|---|\n| me | `make` |\n", "7: Proof is in a table"),
        ("> Blocked by:\n> - 02\n", "3: Blocked by goes on in the next line"),
    ],
)
def test_a_value_that_is_not_read_holds_its_task_back(text, said):
    plan = with_nine(text)
    assert 9 not in plan.frontier
    assert [str(problem).startswith(f"{NINE}:{said}") for problem in plan.problems] == [True]


@pytest.mark.parametrize(
    "text",
    [
        "Status: pending\n\n| Status | done |\n|---|---|\n",
        "| Status | Meaning |\n|---|---|\n| 404 | gone |\n",
        "| Step | Status |\n|---|---|\n| a | done |\n| b | todo |\n",
        "## What it delivers\n\n| Status | done |\n|---|---|\n",
    ],
)
def test_other_tables_hold_no_task_back(text):
    assert 9 in with_nine(text).frontier


def test_an_edit_makes_no_twin_of_a_file_in_another_letter_case():
    plan = Plan.of(task_file(1) | {"ai-docs/INBOX.md": "- [ ] old\n", "ai-docs/todos/Task-Master.md": ""})
    with pytest.raises(ImpError, match=f"INBOX.md.*Rename it to {INBOX}"):
        notes.add_note(plan, "new")
    with pytest.raises(ImpError, match=f"Task-Master.md.*Rename it to {INDEX}"):
        edit_plan(plan, {1: {"status": "done"}})
