import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.workflows.super_dev import documents
from tests.e2e.test_super_dev import PAPERS


def faults(name, document):
    return documents.faults(name, document, PAPERS, "a.txt".__eq__)


@pytest.mark.parametrize("name", PAPERS)
def test_a_document_as_models_write_it_reads_like_a_plain_one(name):
    dressed = "# Title\n\n" + PAPERS[name].replace("## ", "### 1. " if name == "design" else "### ")
    for word in ("Covers:", "Scenarios:", "Deliverables:", "Given", "AC-1", "Goal"):
        dressed = dressed.replace(word, f"**{word.upper()}**")
    dressed = dressed.replace("\n", "  \r\n\r\n")
    assert faults(name, dressed) == []
    assert documents.phases(dressed) == documents.phases(PAPERS[name])


@pytest.mark.parametrize(
    ("name", "old", "new", "fault"),
    [
        ("requirements", "Parts.", "TBD", "`## Goal` with content"),
        ("requirements", "- AC-1:", "-", "no criterion"),
        ("requirements", "exist\n", "exist\n- AC-01: again\n", "AC-1 is defined twice"),
        ("bdd", "Covers: AC-1", "", "AC-1 is in no scenario"),
        ("bdd", "AC-1", "AC-1, AC-7", "AC-7 is named, but"),
        ("bdd", "Then it is there", "Then", "no `Then` step"),
        ("research", "## Sources", "```\n## Sources\n```", "`## Sources`"),
        ("debug", "a.txt", "b.txt", "names no file"),
        ("assessment", "a.txt", "made/up.py", "`made/up.py` is listed"),
        ("spec", "Scenarios: SC-2", "Scenarios: none", "SC-2 is in no phase"),
        ("spec", "`p1.txt`: `done`", "the code", "lists no path"),
        ("spec", "p1.txt", "a/../../p1.txt", "no path from the project's root"),
        ("spec", "## Phase", "## Step", "needs 1 to 12 phases"),
    ],
)
def test_each_rule_refuses(name, old, new, fault):
    assert fault in "\n".join(faults(name, PAPERS[name].replace(old, new)))


@given(
    st.sampled_from(list(PAPERS)),
    st.lists(st.sampled_from([*"".join(PAPERS.values()).split("\n"), "```", ""])),
)
def test_any_jumble_of_lines_is_judged(name, lines):
    assert all(fault.startswith(name) for fault in faults(name, "\n".join(lines)))
