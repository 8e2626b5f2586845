from hypothesis import given
from hypothesis import strategies as st

from runtime.plan.plan import Plan
from runtime.plan.specs import read_spec
from runtime.plan.values import INDEX
from runtime.verify.gates import checklist, specs
from tests.support.plans import task_file

labels = st.lists(st.from_regex(r"[a-zé]{1,8}( [a-z]{1,8}){0,2}", fullmatch=True), min_size=1, max_size=6)


@given(labels, st.sampled_from(["-", "*", "+", "1.", "  2)"]), st.sampled_from(["\n", "\r\n"]), st.data())
def test_every_box_must_be_ticked_and_none_may_go(labels, bullet, newline, data):
    def brief(marks):
        return newline.join(f"{bullet} [{mark}] {label}" for mark, label in zip(marks, labels, strict=False))

    before, marks = brief(" " * len(labels)), [data.draw(st.sampled_from(" xX")) for _ in labels]
    assert len(checklist.violations(before, brief(marks))) == marks.count(" ")
    assert "removed" in checklist.violations(before, brief("x" * (len(labels) - 1)))[0]


def test_a_waiver_needs_a_reason():
    assert checklist.violations("- [ ] dark mode", "- [x] dark mode — N/A (no UI)") == []
    assert "without a reason" in checklist.violations("- [ ] dark mode", "- [x] dark mode — N/A")[0]


def test_only_real_boxes_count_and_a_remark_may_follow_one():
    samples = "```\n- [ ] a\n```\n<!--\n- [ ] b\n-->\n\n    - [ ] c\n\n> - [ ] d\n\n"
    assert checklist.violations(f"{samples}- [ ] e", f"{samples}- [x] e\n  See the test.") == []
    assert "removed" in checklist.violations("- [ ] e", "<!--\n- [x] e\n-->")[0]


def test_a_marker_covers_only_its_own_spec_and_whole_ids():
    promised = specs.promise("# Task\r\n\r\n**spec:** 0003 (FR-1, s-2)\r\n")
    assert specs.uncovered(promised, ["// spec:0003 covers:FR-1", "# SPEC:3 covers: s-2"]) == []
    assert len(specs.uncovered(promised, ["// spec:0004 covers:FR-1", "// spec:0003 covers:S-20"])) == 2


@given(st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "## Gate log\n\n- Defined\n\n## Notes\nkept\n"]))
def test_closing_a_spec_keeps_its_other_lines_and_their_endings(newline, rest):
    spec = f"# Spec 0001\n\nStatus: in progress\n\n{rest}".replace("\n", newline)
    closed = specs.closed(spec, "2030-01-02", "abc")
    assert read_spec("1.md", closed).status == "done" and closed.count("\n") == closed.count(newline)
    assert set(spec.split(newline)) - set(closed.split(newline)) == {"Status: in progress"}


def test_a_spec_waits_for_its_tasks_as_the_plan_reads_them():
    index = {INDEX: "| # | Task | Status |\n|-|-|-|\n| 3 | Only a row | done |\n"}
    plan = Plan.of(task_file(1, "✅") | task_file(2, "blocked until 03 is done") | task_file(1200) | index)
    spec = read_spec("1.md", "# Spec 0001\n\n## Status\n\ndraft\n\nTasks: 1-4, 1200 (see 9)\n")
    assert specs.still_open(spec, 4, plan) == "it waits for 02, 1200"
    assert specs.still_open(spec._replace(tasks=(1, 2, 3)), 2, plan) is None
    assert read_spec("1.md", specs.closed("# S\n\n## Status\n\ndraft\n", "2030-01-02", "a")).status == "done"
