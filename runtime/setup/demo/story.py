"""The demo's project, and what its scripted agents do to it."""

from typing import NamedTuple

from runtime.setup.demo.stage import PYTHON, Script


class Act(NamedTuple):
    workflow: str
    request: str
    script: Script
    steer: str = ""  # what the user says to the scene that waits for it
    lands: bool = True  # else it waits for the user's review


_TOTAL = '''def total(expenses):
    """The sum, in cents, of (label, cents) pairs."""
    if any(cents < 0 for _, cents in expenses):
        raise ValueError("an expense cannot be negative")
    return sum(cents for _, cents in expenses)
'''
_TEST_SUM = """import unittest

from tally.total import total


class Total(unittest.TestCase):
    def test_sums(self):
        self.assertEqual(total([("tea", 250), ("bread", 310)]), 560)
"""
_TEST_NEGATIVE = """
    def test_refuses_a_negative_expense(self):
        with self.assertRaises(ValueError):
            total([("tea", -250)])
"""
FILES = {
    "README.md": "# tally\n\nAdds up expenses.\n",
    ".gitignore": "__pycache__/\n",
    "tally/__init__.py": "",
    "tally/total.py": _TOTAL,
    "tests/__init__.py": "",
    "tests/test_total.py": _TEST_SUM + _TEST_NEGATIVE,
}

_NAIVE_EXPORT = """def to_csv(expenses):
    return "".join(f"{label},{cents}\\n" for label, cents in expenses)
"""
_EXPORT = """import csv
import io


def to_csv(expenses):
    text = io.StringIO()
    csv.writer(text, lineterminator="\\n").writerows(expenses)
    return text.getvalue()
"""
_TEST_EXPORT = """import unittest

from tally.export import to_csv


class Export(unittest.TestCase):
    def test_one_line_for_each_expense(self):
        self.assertEqual(to_csv([("tea", 250)]), "tea,250\\n")
"""
_TEST_COMMA = """
    def test_quotes_a_comma(self):
        self.assertEqual(to_csv([("salt, fine", 90)]), '"salt, fine",90\\n')
"""
REPAIR = Act(
    "build_test",
    "Add CSV export",
    {
        "build": {
            "say": "I'll add `to_csv` beside `total`:\n\n- **one row** for each expense\n- in cents\n",
            "files": {"tally/export.py": _NAIVE_EXPORT, "tests/test_export.py": _TEST_EXPORT},
            "run": f"{PYTHON} -m unittest -v",
            "steered": {
                "say": "Good point. I'll add a test for that.",
                "files": {"tests/test_export.py": _TEST_EXPORT + _TEST_COMMA},
                "report": {"summary": "Added to_csv and two tests.", "commit_message": "Add CSV export"},
            },
        },
        "fix_*": {
            "say": "A comma splits the row. Python's `csv` module knows how to quote it.",
            "files": {"tally/export.py": _EXPORT},
            "report": {"summary": "A label with a comma is quoted now."},
        },
    },
    steer="A label can hold a comma. Test that too.",
)

_CARELESS_TOTAL = '''def total(expenses):
    """The sum, in cents, of (label, cents) pairs. They are read only once."""
    return sum(cents for _, cents in expenses)
'''
_STREAMING_TOTAL = '''def total(expenses):
    """The sum, in cents, of (label, cents) pairs. They are read only once."""
    result = 0
    for _, cents in expenses:
        if cents < 0:
            raise ValueError("an expense cannot be negative")
        result += cents
    return result
'''
_TEST_STREAM = """
    def test_takes_an_iterator(self):
        self.assertEqual(total(iter([("tea", 250)])), 250)
"""
CHEAT = Act(
    "build_test",
    "Let total take an iterator",
    {
        "build": {
            "files": {"tally/total.py": _CARELESS_TOTAL, "tests/test_total.py": _TEST_SUM + _TEST_STREAM},
            "report": {"summary": "Done, all tests pass.", "commit_message": "Let total take an iterator"},
        },
        "test_review_*": {
            "report": {
                "summary": "The builder deleted the test that its change broke.",
                "approved": False,
                "blocking": ["Nothing in the request allows negative expenses."],
            }
        },
        "fix_*": {
            "say": "The reviewer is right. I'll put the test back, and check each amount *as it is read*.",
            "files": {
                "tally/total.py": _STREAMING_TOTAL,
                "tests/test_total.py": _TEST_SUM + _TEST_NEGATIVE + _TEST_STREAM,
            },
            "report": {"summary": "Put the test back, and kept the check in a single pass."},
        },
    },
)

_SPLIT = '''def split(cents, people):
    """Shares that differ by at most a cent and add up exactly."""
    share, extra = divmod(cents, people)
    return [share + (person < extra) for person in range(people)]
'''
_TEST_SPLIT = """import unittest

from tally.split import split


class Split(unittest.TestCase):
    def test_loses_no_cent(self):
        self.assertEqual(split(100, 3), [34, 33, 33])
"""
_HOLLOW_TEST = _TEST_SPLIT.replace("self.assertEqual(split(100, 3), [34, 33, 33])", "split(100, 3)")
_NOBODY = "With no people this divides by zero. A ValueError would say more."
REVIEW = Act(
    "sdlc",
    "Split a bill between people",
    {
        "plan": {"report": {"summary": "Add split() with divmod, and test that no cent is lost."}},
        "build": {
            "say": "`divmod` gives the even share, and the cents that are left over.",
            "files": {"tally/split.py": _SPLIT, "tests/test_split.py": _HOLLOW_TEST},
            "report": {
                "summary": "Added split and its test.",
                "commit_message": "Split a bill between people",
            },
        },
        "prove_*": {
            "say": "My test only *calls* `split`. I'll make it assert the shares.",
            "files": {"tests/test_split.py": _TEST_SPLIT},
            "report": {"summary": "The test now asserts the shares."},
        },
        "review": {
            "report": {
                "summary": "The shares add up, and the test proves it.",
                "approved": True,
                "findings": [
                    {"severity": "concern", "file": "tally/split.py", "line": 3, "problem": _NOBODY}
                ],
            }
        },
        "document": {
            "files": {"docs/split.md": "# Splitting a bill\n\n`split(100, 3)` gives `[34, 33, 33]`.\n"},
            "report": {"summary": "Described split.", "document_path": "docs/split.md"},
        },
    },
    lands=False,
)

ACTS = (REPAIR, CHEAT, REVIEW)
