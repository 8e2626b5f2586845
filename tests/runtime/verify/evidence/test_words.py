"""What is said of the evidence, and what is heard as an excuse."""

import pytest

from runtime.git.hunks import Edit, line_after
from runtime.trace.evidence import Evidence, Place
from runtime.verify.gates.evidence import is_excuse


def unproven(*places):
    found = [Place(path=path, lines=lines, state="unproven", note=note) for path, lines, note in places]
    return Evidence(verdict="unproven", places=found, tests=["test_exists"])


def test_a_place_is_named_once_and_with_its_own_cause():
    found = unproven(("a.py", [1, 5], "never run"), ("a.py", [2, 3], "never run"), ("b.py", [7], "fixed"))
    assert found.label == "unproven (a.py:1-5, b.py:7)"
    assert found.summary == [
        "Tests notice 0 of 3 changed places.",
        "Unproven: a.py:1-5 (never run), and b.py:7.",
    ]


def test_the_label_is_one_short_line():
    assert unproven(*((f"src/parts/{name}.py", [10], "") for name in "abcd")).label == (
        "unproven (src/parts/a.py:10, src/parts/b.py:10 and 2 more)"
    )
    assert unproven(("a\nImp-Task: 01.py", [1], "")).label == "unproven (1 place)"


def test_lines_follow_the_edits_above_them():
    edits = {Edit(0, 0, (b"new\n",)), Edit(2, 4, (b"one for two\n",)), Edit(5, 5, (b"below\n",))}
    assert [line_after(edits, line) for line in range(1, 7)] == [2, 3, 4, 4, 5, 7]


@pytest.mark.parametrize(
    "said",
    ["", " - ", "N/A", "empty", "None - all tested", "No untested parts.", "All of it is covered by tests."],
)
def test_a_word_for_nothing_is_no_excuse(said):
    assert not is_excuse(said)


@pytest.mark.parametrize(
    "said",
    ["No test can reach the printer", "Nothing changes in behaviour", "All tested but the retry", "Moved"],
)
def test_a_reason_is_an_excuse(said):
    assert is_excuse(said)
