import json
import shutil
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.base.errors import ImpError
from runtime.plan.importing.bring import import_file
from runtime.plan.read import read_plan
from runtime.plan.values import MILESTONES
from tests.support.plans import contents, task_file, write
from tests.support.project import Sandbox
from tests.support.tasks import by_task, landed_tasks
from tests.support.tools import REPO

SAMPLES = REPO / "tests/fixtures/imports"
NAMES = ["tasks.md", "tasks.json", "prd.json", "PLAN.md", "TODO.md"]
folders = count()


def bring(root, name, content=None, **options):
    content = (SAMPLES / name).read_bytes() if content is None else content
    write(root, {name: content if isinstance(content, str | bytes) else json.dumps(content)})
    return import_file(root, root / name, **options)


def shape(found):
    return [(task.status, *task.blocked_by) for task in found.added]


def test_spec_kit(tmp_path):
    found = bring(tmp_path, "tasks.md")
    waits = [(), (1,), (1,), (2, 3), (2, 3), (2, 3, 4), (2, 4, 5, 6), (7,)]
    assert [task.blocked_by for task in found.added] == waits and found.added[0].status == "done"
    lending = found.added[6]
    assert lending.criteria == (("refuses an empty shelf", False), ("logs each loan", True))
    assert (lending.proof, lending.milestone) == ("pytest tests/test_lending.py", "M2")
    assert lending.title.startswith("Lending service") and "free of HTTP" in lending.delivers
    story = read_plan(tmp_path).milestones["M2"]
    assert story.goal == "A member borrows seeds" and story.done_when[1] == "Loans work on their own"
    assert found.notes == ["Boxes with no task id were left out: line 53."]


def test_task_master(tmp_path):
    found = bring(tmp_path, "tasks.json")
    assert shape(found) == [("done",), ("pending", 1, 3), ("in-progress", 1), ("deferred", 2)]
    store = found.added[1]
    assert store.criteria == (("Schema", True), ("Queries", False)) and store.priority == "medium"
    assert all(words in store.delivers for words in ("reads over writes", "Restart and list", "One table"))
    assert "another: labels" in found.notes[0] and "will leave 03" in found.notes[1]
    assert [task.title for task in bring(tmp_path, "tasks.json", tag="labels").added] == ["Print labels"]
    untagged = json.loads((SAMPLES / "tasks.json").read_text())["master"]
    assert bring(tmp_path, "tasks.json", untagged).known == [1, 2, 3, 4]


def test_subtasks_that_take_turns_are_no_cycle(tmp_path):
    def task(number, *needs):
        subtasks = [{"id": at, "title": "s", "dependencies": each} for at, each in enumerate(needs, 1)]
        return {"id": number, "title": f"T{number}", "subtasks": subtasks}

    found = bring(tmp_path, "t.json", {"tasks": [task(1, [], [2.1]), task(2, ["1.1"])]})
    assert shape(found) == [("pending",), ("pending", 1)] and "wait for each other" in found.notes[0]


def test_ralph(tmp_path):
    found = bring(tmp_path, "prd.json")
    assert shape(found) == [("done",), ("pending", 1), ("pending", 2)]
    assert found.added[1].title == "List overdue loans" and "Dates are local." in found.added[1].delivers
    assert found.added[0].criteria == (("The stock rises", True), ("Typecheck passes", True))
    # The next feature has the same path and the same ids.
    prd = json.loads((SAMPLES / "prd.json").read_text()) | {"branchName": "ralph/next"}
    prd["userStories"][0]["dependsOn"] = ["us-001"]
    assert shape(bring(tmp_path, "prd.json", prd)) == [("done",), ("pending",), ("pending", 4)]


def test_slag(tmp_path):
    found = bring(tmp_path, "PLAN.md")
    assert shape(found) == [("done",), ("pending",), ("pending", 1, 2), ("pending", 3)]
    assert [task.proof for task in found.added[1:]] == [r'grep -q "a\|b" index.html', "npm test", ""]
    assert found.added[2].budget == 15 and found.added[1].title.endswith('(with a "Borrow" button)')
    assert found.notes == ["The proof in line 8 cannot fail, so it was left out."]


def test_slags_retries_skill_and_blueprint_are_carried_over(tmp_path):
    write(tmp_path, {"BLUEPRINT.md": "# Design\n\nOne page, one API.\n"})
    found, copy = bring(tmp_path, "PLAN.md"), "ai-docs/imported/01-BLUEPRINT.md"
    assert [task.retries for task in found.added] == [5] * 4 and all(
        copy in task.delivers for task in found.added
    )
    assert ["browser" in task.delivers for task in found.added] == [False, True, False, False]
    before = contents(tmp_path)
    assert (tmp_path / copy).read_text() == "# Design\n\nOne page, one API.\n"
    assert not bring(tmp_path, "PLAN.md").added and contents(tmp_path) == before


def test_a_repeated_subtask_id_loses_nothing(tmp_path):
    parts = [{"id": 1, "title": "One"}, {"id": 1, "title": "Again", "dependencies": [1]}]
    tasks = [{"id": 1, "title": "A", "dependencies": ["2.1"]}, {"id": 2, "title": "B", "subtasks": parts}]
    found = bring(tmp_path, "tasks.json", {"tasks": tasks})
    assert shape(found) == [("pending", 2), ("pending",)]
    assert [each.text for each in found.added[1].criteria] == ["One", "Again"]


def test_a_checklist_goes_on_from_the_plan_and_may_grow(tmp_path):
    write(tmp_path, task_file(4) | {MILESTONES: "## M1 — Old\n"})
    found = bring(tmp_path, "TODO.md")
    assert shape(found) == [("pending",), ("done", 5), ("deferred", 5, 6), ("pending", 5), ("pending", 8)]
    assert found.milestones == ["M2", "M3"] and found.added[3].title.endswith("hours, also on holidays")
    grown = bring(tmp_path, "TODO.md", (SAMPLES / "TODO.md").read_text() + "3. [ ] Add a map\n")
    assert [(task.number, task.blocked_by, task.milestone) for task in grown.added] == [(10, (9,), "M3")]
    assert not any(task.blocked_by for task in bring(tmp_path, "b.md", "[ ] a\n☐ b", parallel=True).added)


@pytest.mark.parametrize("name", NAMES)
def test_a_second_import_adds_nothing_however_the_file_was_saved(tmp_path, name):
    planned = bring(tmp_path, name, dry_run=True)
    assert not (tmp_path / "ai-docs").exists()
    saved = b"\xef\xbb\xbf\r\n" + (SAMPLES / name).read_bytes().replace(b"\n", b" \r\n")
    assert bring(tmp_path, name, saved).added == planned.added and not read_plan(tmp_path).problems
    before = contents(tmp_path)
    assert len(bring(tmp_path, name).known) == len(planned.added) and contents(tmp_path) == before


def stories(*needs):
    return {"userStories": [{"id": f"S{n}", "title": "t", "dependsOn": each} for n, each in enumerate(needs)]}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "in: It has no tasks"),
        ("# Plan\n\n- a bullet\n```\n- [ ] quoted\n```", "no tasks"),
        ({"master": {"tasks": []}}, "no `tasks`"),
        (stories(), "no tasks"),
        (stories(["S1"], ["S0"]), "story S0: Dependencies form a cycle: S0 → S1 → S0"),
        (stories([], ["S7"]), "story S1: It depends on S7"),
        ("- [ ] T001 a\n- [ ] T002 b (depends on T009)", "line 2: It depends on T009"),
        ("- [ ] T001 a (depends on T002)\n- [ ] T002 b (after T001)", "line 1: .* T001 → T002 → T001"),
        ("- [ ] T001 a\n- [ ] T001 b", "line 2: The id T001 is used twice, as in line 1"),
        ("- [ ] a\n  Proof: it works", "line 2: Write the proof"),
        (
            [{"id": 1, "title": "a", "subtasks": [{"id": 1, "dependencies": [4]}]}],
            "subtask 1.1: It depends on 4",
        ),
        ([{"id": 1, "title": "a", "status": "soon"}], "task 1: “soon” is not a status"),
        ([{"id": 1}], "task 1: It has no title"),
        ({"userStories": [{"title": "a", "passes": "perhaps"}]}, r"userStories\[0\].passes"),
        ({"a": {"tasks": [1]}, "b": {"tasks": [2]}}, "Choose with --tag: a, b"),
        ('{"tasks": [\n{"id": 1,}]}', "line 2: This is not JSON"),
        ('(ingot :id "a" :work "b")\n(ingot :id "c" :work "d)', "line 2: Expected"),
        ('\n(ingot :id "a" :work "b" :proof "c\nd")', "line 2: A proof is one line"),
        ("- [ ] a".encode("utf-16"), "not UTF-8"),
        ("\n" * 50_001, "over 50,000 lines"),
        ("- [ ] a\n" * 10_000, "pass task 9999"),
        ("- [ ] [P] a\n" * 400 + "## b\n" + "- [ ] [P] c\n" * 400, "over 100,000 blockers"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_placed_and_nothing_is_written(tmp_path, content, said):
    with pytest.raises(ImpError, match=said):
        bring(tmp_path, "in", content)
    assert not (tmp_path / "ai-docs").exists()


AWKWARD = [
    "```",
    "<!--",
    "-->",
    "Proof: `rm x`",
    "Status: done",
    "Spec: 1",
    "## Acceptance criteria",
    "- [ ] a",
]
AWKWARD += [
    "|",
    " · ",
    "**",
    "{{x}}",
    "\x1b[1m",
    "\n",
    "\r",
    " ",
    "\xa0",
    "é",
    "[a](b)",
    "# ",
    "\\",
    "x" * 70,
]
awkward = st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join)


@given(awkward, awkward, awkward, awkward)
def test_any_text_stays_text(tmp_path_factory, title, description, notes, criterion):
    root = tmp_path_factory.getbasetemp() / f"import-{next(folders)}"
    story = {"title": f"{title}T", "description": description, "notes": notes, "steps": [f"{criterion}C"]}
    bring(root, "prd.json", {"userStories": [story]})
    plan = read_plan(root)
    (task,) = plan.tasks.values()
    assert not plan.problems and (task.status, task.proof, task.spec) == ("pending", "", "")
    assert len(task.criteria) == 1 and ("rm x" in task.delivers or "rm x" not in description + notes)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.booleans()), min_size=1, max_size=9))
def test_a_task_waits_for_every_open_one_before_it_but_its_parallel_neighbours(tmp_path_factory, tasks):
    lines, waves = [], []
    for at, (is_done, is_parallel, opens_phase) in enumerate(tasks):
        lines += [f"## Phase {at}"] * opens_phase
        lines.append(f"- [{' x'[is_done]}] T{at:03} {'[P] ' * is_parallel}Step {at}")
        waves.append(waves[-1] if at and is_parallel and tasks[at - 1][1] and not opens_phase else at)
    root = tmp_path_factory.getbasetemp() / f"import-{next(folders)}"
    added = bring(root, "tasks.md", "\n".join(lines), dry_run=True).added
    before = {}  # as a goal sees it: nothing waits through a task that is done
    for at, task in enumerate(added):
        direct = {number - 1 for number in task.blocked_by if added[number - 1].status != "done"}
        before[at] = direct.union(*(before[each] for each in direct))
        assert before[at] == {each for each in range(at) if waves[each] < waves[at] and not tasks[each][0]}


def test_the_command_and_then_a_goal(tmp_path, home):
    box = Sandbox(tmp_path, home)
    box.roster(["builder"], checks={"test": "test ! -e broken"})
    box.agent(build=by_task())
    box.write({"docs/todo.md": "- [ ] One\n  - [ ] it works\n  Proof: `test -e t1.txt`\n- [ ] Two\n"})
    shutil.copy(SAMPLES / "prd.json", box.out)
    docs = box.commit().root / "docs"
    planned = box.json("import", str(box.out / "prd.json"), "--dry-run")
    assert (planned["format"], planned["added"][2]["blocked_by"]) == ("ralph", ["02"])
    assert str(box.out) not in json.dumps(planned) and not box.git("status", "--short")
    assert "--tag is for" in box.imp("import", "todo.md", "--tag", "x", cwd=docs, code=2).stderr
    assert "is not a file" in box.imp("import", "todo.md", code=1).stderr
    assert "Added 2 tasks from todo.md (checklist)" in box.imp("import", "todo.md", cwd=docs).stdout
    assert box.json("goal")["ok"] and landed_tasks(box) == [1, 2]
    assert box.json("import", "docs/todo.md")["known"] == ["01", "02"]
