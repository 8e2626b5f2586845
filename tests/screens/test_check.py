"""A branch in the review screen."""

import re

import pytest

from runtime.actions.check.judging import check
from runtime.config.machine import known_projects
from screens.help import own_keys
from screens.review.check import CheckScreen
from tests.screens.test_review import WIDE, acted
from tests.support.hollow import Python


@pytest.mark.slow
async def test_a_key_checks_the_branch_and_shows_findings_and_evidence_on_their_lines(cockpit, repo):
    repo.write(Python.files())
    repo.roster(checks={"lint": "! grep -Hn '[*]' calc.py"}, evidence={})
    repo.commit().git("switch", "-qc", "feature")
    repo.write(Python.honest({"mul": "a * b"}))
    repo.commit()
    async with cockpit(repo.project, WIDE) as user:
        assert "Checking your branch" in await user.see("Y")
        seen = await acted(user, "home")
        assert "the merge base with main" in seen and "Failed: lint" in seen and "1 unproven" in seen
        assert re.search(r"✓ +8 \+ +return a - b", seen)
        assert re.search(r"12 \+ +return a \* b.*\n.*✗ lint.*\n.*no test fails when this gives another", seen)
        keys = own_keys(user.app.screen).keys()
        assert "review.unproven" in keys and not {"run.land", "review.drop", "diff.comment"} & keys
        await acted(user, "tilde", "enter")
        assert user.app.focused.line.number == 11
        assert "[1 Home]" in await acted(user, "escape")

        repo.git("branch", "-qm", "main", "other")
        assert "no default branch" in await acted(user, "Y")


@pytest.mark.slow
async def test_opened_by_the_command_it_is_all_there_is(cockpit, repo):
    repo.write({"a.txt": "[/x] one\n"})
    report = await check(repo.project)
    async with cockpit(repo.project, alone=lambda store: CheckScreen(store, report)) as user:
        seen = await acted(user, "1", "T", "Z", "Z")
        assert "The uncommitted work on main" in seen and "[/x] one" in seen
        await user.pilot.press("escape")
    assert user.app.return_code == 0 and not known_projects() and not repo.project.data.exists()
