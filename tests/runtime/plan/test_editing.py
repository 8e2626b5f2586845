import difflib
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.base.errors import ImpError
from runtime.plan import notes
from runtime.plan.edit import add_milestone, add_task, edit_plan
from runtime.plan.plan import Plan
from runtime.plan.read import read_plan
from runtime.plan.save import Stale, save
from runtime.plan.values import INBOX, INDEX, MILESTONES, STATUSES, TASKS, Criterion
from tests.support.plans import SAMPLE, contents, copy_sample, task_file, write
from tests.support.project import IMP

TEXTS = contents(SAMPLE)
PLAN = Plan.of(TEXTS)
SEVEN = f"{TASKS}/07-recurring.md"


def diff(plan, changes):
    """The lines that go and come, by file name."""
    return {
        path.rpartition("/")[2]: [
            line
            for line in difflib.ndiff((plan.text(path) or "").splitlines(), (text or "").splitlines())
            if line[0] in "+-"
        ]
        for path, text in changes.items()
    }


def test_a_status_changes_in_the_file_and_the_index_and_nothing_else_does():
    assert edit_plan(PLAN, {7: {"status": "done"}}) == {
        SEVEN: TEXTS[SEVEN].replace("pending", "done"),
        INDEX: TEXTS[INDEX].replace("recurring.md) | pending", "recurring.md) | done"),
    }
    assert edit_plan(PLAN, {7: {"status": "pending", "title": "Recurring expenses"}}) == {}


def test_every_field_of_a_task():
    edit = {
        "title": "Rent | [monthly]",
        "blocked_by": [3, 4],
        "milestone": "m2",
        "priority": "",
        "budget": 90,
    }
    edit |= {"proof": "test `cat  x` = 1", "criteria": [("first", False), ("rent repeats monthly", True)]}
    assert diff(PLAN, edit_plan(PLAN, {7: edit})) == {
        "07-recurring.md": [
            "- # Task 07 — Recurring expenses",
            "+ # Task 07 — Rent | [monthly]",
            "- **Blocked by:** 02",
            "+ **Blocked by:** 03, 04",
            "- **Priority:** low",
            "- **Milestone:** M3",
            "+ **Milestone:** M2",
            "+ **Proof:** `` test `cat  x` = 1 ``",
            "+ **Budget:** 90 min",
            "+ - [ ] first",
            "- - [ ] rent repeats monthly",
            "+ - [x] rent repeats monthly",
        ],
        "task-master.md": [
            "- | 07 | [Recurring expenses](issues/07-recurring.md) | pending | 02 | low | small | M3 |",
            r"+ | 07 | [Rent \| \[monthly\]](issues/07-recurring.md) | pending | 03, 04 | — | small | M2 |",
        ],
        "milestones.md": [
            "- **Tasks:** 04, 05, 06",
            "+ **Tasks:** 04, 05, 06, 07",
            "- Tasks: 07, 08",
            "+ Tasks: 08",
        ],
    }


def test_a_whole_plan_from_nothing():
    first = {"title": "Café: log in", "delivers": "A form.\n\n# Why\nBecause.", "proof": "pytest -k login"}
    first |= {"criteria": [Criterion("it works")], "milestone": "M1"}
    stone = {"name": "First", "goal": "Be useful.", "done_when": ["one can log in"], "tasks": [2]}
    changes = edit_plan(Plan({}), {1: first, 2: {"title": "日本語", "blocked_by": [1]}}, {"M1": stone})
    assert changes == {
        f"{TASKS}/01-cafe-log-in.md": "# Task 01 — Café: log in\n\n**Status:** pending\n"
        "**Blocked by:** None\n**Milestone:** M1\n**Proof:** `pytest -k login`\n\n"
        "## What it delivers\n\nA form.\n\n### Why\nBecause.\n\n## Acceptance criteria\n\n- [ ] it works\n",
        f"{TASKS}/02-task.md": "# Task 02 — 日本語\n\n**Status:** pending\n**Blocked by:** 01\n"
        "**Milestone:** M1\n",
        INDEX: """\
# Tasks

| #   | Task                                     | Status  | Blocked by | Priority | Complexity | Milestone |
| --- | ---------------------------------------- | ------- | ---------- | -------- | ---------- | --------- |
| 01  | [Café: log in](issues/01-cafe-log-in.md) | pending | —          | —        | —          | M1        |
| 02  | [日本語](issues/02-task.md)              | pending | 01         | —        | —          | M1        |
""",
        MILESTONES: "# Milestones\n\n## M1 — First\n\n**Goal:** Be useful.\n**Done when:**\n"
        "- one can log in\n\n"
        "**Tasks:** 02, 01\n**Status:** pending\n",
    }
    assert Plan.of(changes).problems == []


def test_many_tasks_at_once():
    tasks = {
        n: {"title": f"Step {n}", "blocked_by": [n - 1] * (n > 1), "milestone": "M1"} for n in range(1, 201)
    }
    plan = Plan.of(edit_plan(Plan({}), tasks, {"M1": {"name": "All"}}))
    assert (plan.frontier, plan.problems, len(plan.milestones["M1"].tasks)) == ([1], [], 200)
    assert plan.after(edit_plan(plan, {n: {"status": "done"} for n in range(1, 200)})).frontier == [200]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"tasks": {2: {"blocked_by": [1, 6]}}}, "cycle.*: 02 → 06 → 05 → 02"),
        ({"tasks": {2: {"blocked_by": [2]}}}, "cycle.*: 02 → 02"),
        ({"tasks": {2: {"blocked_by": [40]}}}, "blocked by 40: there is no such task"),
        ({"tasks": {40: {"status": "done"}}}, "no task 40"),
        ({"tasks": {10_000: {"title": "x"}}}, "from 1 to 9999"),
        ({"tasks": {2: {"title": " \n"}}}, "needs a title"),
        ({"tasks": {2: {"title": "x" * 2001}}}, "longer than 2000"),
        ({"tasks": {2: {"status": "gone"}}}, "not a status"),
        ({"tasks": {2: {"budget": 0}}}, "above zero"),
        ({"tasks": {2: {"proof": "a\nb"}}}, "one line"),
        ({"tasks": {2: {"milestone": "M9"}}}, "no milestone M9"),
        ({"tasks": {2: {"delivers": "```\nopen"}}}, "open code fence"),
        ({"milestones": {"M1": {"tasks": [40]}}}, "no task 40"),
        ({"milestones": {"M1": {"name": ""}}}, "needs a name"),
        ({"milestones": {"soon": {"name": "x"}}}, "not a milestone's id"),
        ({"remove": [5]}, "05 blocks 06"),
    ],
)
def test_refusals(arguments, reason):
    with pytest.raises(ImpError, match=reason):
        edit_plan(PLAN, **arguments)


def test_a_broken_plan_can_be_mended_step_by_step():
    plan = Plan.of(task_file(1, "wat", "2, 9") | task_file(2, blocked_by="1") | task_file(3))
    plan = plan.after(edit_plan(plan, {1: {"status": "pending", "blocked_by": [2, 9, 3]}}))
    assert plan.text(INDEX).count("](issues/") == 3 and len(plan.problems) == 2
    assert plan.next_number == 10
    assert plan.after(edit_plan(plan, {1: {"blocked_by": []}})).problems == []
    conflicted = plan.after({INDEX: "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"})
    with pytest.raises(ImpError, match=r"task-master.md:1: A merge conflict"):
        edit_plan(conflicted, {3: {"status": "done"}})


def test_other_styles_are_kept():
    task = (
        "# Login\n\n- status: todo · Priority: high <!-- or low -->\n\n## Blocked by\n\n* 2 — the API\n* 3\n"
    )
    index = "Task|Status|Owner|Blocked by\n-|-|-|-\n[Login](issues/1_a.md)|todo\n"
    index += "2 - API|✅|me|\n3 - DB|⏳\n\nEnd."
    plan = Plan.of({f"{TASKS}/1_a.md": task, INDEX: index})
    edits = {1: {"status": "done", "blocked_by": [2, 4], "model": "opus"}, 3: {"status": "done"}}
    changes = edit_plan(plan, edits | {2: {"proof": "true"}, 4: {"title": "New"}})
    assert changes[f"{TASKS}/1_a.md"] == (
        "# Login\n\n- status: done · Priority: high <!-- or low -->\n- Model: opus\n\n"
        "## Blocked by\n\n* 2 — the API\n* 04\n"
    )
    assert changes[INDEX] == (
        "Task|Status|Owner|Blocked by\n-|-|-|-\n[Login](issues/1_a.md)|done | — | 02, 04\n2 - API|✅|me|\n"
        "3 - DB|done\n| [04 — New](issues/04-new.md) | pending | — | — |\n\nEnd."
    )
    # A row gets a file only for what the index has no column for.
    assert [task.file for task in plan.after(changes).tasks.values()][1:3] == [f"{TASKS}/02-api.md", None]


def test_milestones_and_their_tasks_stay_in_step():
    edits = {
        "M2": {"done_when": ["a month exports as CSV", "it locks"], "tasks": [4, 5, 7], "status": "done"}
    }
    changes = edit_plan(PLAN, milestones=edits | {"M3": {"name": "More", "done_when": ["all is well"]}})
    after = PLAN.after(changes)
    assert [task.milestone for task in after.tasks.values()][3:] == ["M2", "M2", "", "M2", "M3"]
    assert (
        "**Done when:**\n- [ ] a month exports as CSV\n- [ ] it locks\n\n**Tasks:** 04, 05, 07\n"
        in changes[MILESTONES]
    )
    assert changes[MILESTONES].endswith(
        "## M3 — More\n\nGoal: comfort features.\nTasks: 08\nStatus: pending\nDone when:\n- all is well\n"
    )
    after = after.after(add_milestone(after, {"name": "Last", "tasks": [6]}))
    assert (after.milestones["M4"].tasks, after.tasks[6].milestone, after.problems) == ((6,), "M4", [])
    assert diff(after, edit_plan(after, remove=[6])).keys() == {
        "06-lock-month.md",
        "task-master.md",
        "milestones.md",
    }
    assert after.after(edit_plan(after, remove=[6])).problems == []


def test_a_condition_on_the_labels_own_line():
    plan = Plan.of({MILESTONES: "## **M1: One**\n- Done when: a\n  - b\n- Status: done\n"})
    assert plan.milestones["M1"][1:5] == ("One", "", "done", ("a", "b"))
    assert edit_plan(plan, milestones={"M1": {"name": "Two", "done_when": ["b", "c"]}}) == {
        MILESTONES: "## **M1: Two**\n- Done when:\n  - b\n  - c\n- Status: done\n"
    }


def test_notes():
    plan = Plan.of({INBOX: "\ufeff# Ideas\r\n\r\n* [ ] 2026-01-02 - old\r\n  and long"})
    plan = plan.after(notes.add_note(plan, " two\nlines \x1b[31m[red] "))
    plan = plan.after(notes.promote_note(plan, plan.inbox[0], {"title": "Old"}))
    plan = plan.after(notes.reword_note(plan, plan.inbox[1]._replace(line=1), "one line"))
    assert plan.text(INBOX) == (
        f"\ufeff# Ideas\r\n\r\n* [x] 2026-01-02 - old\r\n  and long → task 01\r\n"
        f"- [ ] {date.today()} — one line\r\n"
    )
    assert not plan.after(notes.tick_note(plan, plan.inbox[0], False)).inbox[0].done
    with pytest.raises(ImpError, match="no longer"):
        notes.tick_note(PLAN, plan.inbox[0], True)
    for inbox, text, reason in (("", " ", "empty"), ("```\n", "lost", "would not read back")):
        with pytest.raises(ImpError, match=reason):
            notes.add_note(Plan.of({INBOX: inbox}), text)


WORDS = st.lists(st.sampled_from([*"ab é|[]\\`*#:-1(", "Status", "x y"]), max_size=6).map("".join)
LINE = WORDS.map(lambda text: " ".join(f"a{text}z".split()))
EDITS = st.fixed_dictionaries(
    {},
    optional={
        "title": LINE,
        "status": st.sampled_from(STATUSES),
        "blocked_by": st.lists(st.integers(1, 5), unique=True, max_size=3).map(tuple),
        "milestone": st.sampled_from(["", "M1", "M2"]),
        "priority": LINE | st.just(""),
        "proof": WORDS.map(str.strip),
        "budget": st.none() | st.integers(1, 600),
        "delivers": st.lists(LINE, max_size=3).map("\n".join),
        "criteria": st.lists(
            st.tuples(LINE | st.just("rent repeats monthly"), st.booleans()), max_size=4
        ).map(tuple),
    },
)


@settings(max_examples=100)
@given(st.lists(st.tuples(st.sampled_from([7, 9]), EDITS), min_size=1, max_size=3), st.booleans())
def test_edits_set_what_they_name_and_keep_all_else(steps, windows):
    plan = Plan.of({p: "\ufeff" + t.replace("\n", "\r\n") for p, t in TEXTS.items()}) if windows else PLAN
    plan = plan.after(add_task(plan, {"title": "Nine"}))
    for number, edit in steps:
        changes = edit_plan(plan, {number: edit})
        after = plan.after(changes)
        expected = plan.tasks[number]._replace(**edit)
        assert after.tasks == {**plan.tasks, number: expected._replace(index_status=expected.status)}
        assert after.problems == []
        without_file = after.after({expected.file: None}).tasks[number]
        assert without_file[:7] == expected[:7]
        assert "## Scope\n\nOne module in src/ and its test.\n" in after.text(SEVEN).replace("\r", "")
        for path in changes.keys() & TEXTS.keys() if windows else ():
            assert changes[path][0] == "\ufeff" and "\n" not in changes[path].replace("\r\n", "")
        plan = after


def test_saving_keeps_modes_and_links_and_refuses_what_changed(tmp_path):
    copy_sample(tmp_path)
    (tmp_path / SEVEN).chmod(0o664)
    (tmp_path / INDEX).rename(tmp_path / "index.md")
    (tmp_path / INDEX).symlink_to(tmp_path / "index.md")
    seen = read_plan(tmp_path)

    def finish(plan):
        return edit_plan(plan, {7: {"status": "done"}})

    save(tmp_path, lambda plan: add_task(plan, {"title": "Meanwhile"}))
    assert save(tmp_path, finish, seen, [SEVEN]).tasks == read_plan(tmp_path).tasks
    assert read_plan(tmp_path).tasks[9].index_status == "pending" and (tmp_path / INDEX).is_symlink()
    assert (tmp_path / SEVEN).stat().st_mode & 0o777 == 0o664
    with pytest.raises(Stale, match=r"07-recurring.md changed on disk"):
        save(tmp_path, finish, seen, [SEVEN])

    def racing(plan):
        write(tmp_path, {INDEX: "Saved by an editor"})
        return edit_plan(plan, {7: {"status": "blocked"}})

    before = contents(tmp_path)
    with pytest.raises(Stale, match=r"task-master.md"):
        save(tmp_path, racing)
    assert contents(tmp_path) == {**before, INDEX: "Saved by an editor"}
    write(tmp_path, {INBOX: b"caf\xe9"})
    with pytest.raises(ImpError, match="not UTF-8"):
        save(tmp_path, lambda plan: notes.add_note(plan, "new"))
    assert (tmp_path / INBOX).read_bytes() == b"caf\xe9"


def test_writers_at_the_same_time_lose_nothing(tmp_path):
    others = [
        subprocess.Popen([IMP, "note", f"idea {n}"], cwd=tmp_path, stdout=subprocess.DEVNULL)
        for n in range(3)
    ]

    def both(n):
        save(tmp_path, lambda plan: add_task(plan, {"title": f"T{n}"}) | notes.add_note(plan, f"note {n}"))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(both, range(12)))
    assert [other.wait() for other in others] == [0] * 3
    plan = read_plan(tmp_path)
    assert (len(plan.inbox), list(plan.tasks), plan.text(INDEX).count("](")) == (15, list(range(1, 13)), 12)
    assert os.listdir(tmp_path) == ["ai-docs"]


@pytest.mark.parametrize("locked", [SEVEN, TASKS, INDEX])
@pytest.mark.parametrize("edit", [{"remove": [7]}, {"tasks": {7: {"status": "done"}}}])
def test_a_read_only_file_or_folder_leaves_every_file_as_it_was(tmp_path, monkeypatch, locked, edit):
    root = copy_sample(tmp_path.resolve())
    monkeypatch.setattr(os, "access", lambda path, _: path != root / locked)  # modes do not bind root
    with pytest.raises(ImpError, match="is read-only"):
        save(root, lambda plan: edit_plan(plan, **edit))
    assert contents(root) == TEXTS
