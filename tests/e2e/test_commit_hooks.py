"""The user's commit hooks are a gate."""

import pytest

from tests.support import tasks
from tests.support.project import report

# As pre-commit's fixers do: mend the file, leave it unstaged, and fail.
FIXER = "if grep -q ' $' new.txt; then sed -i 's/ *$//' new.txt; echo Fixed; exit 1; fi"
SHORT_LINES = """! grep -E '.{101,}' "$1" """
CONVENTIONAL = (
    """head -1 "$1" | grep -qE '^(feat|chore): [a-z]' || { echo 'type may not be empty'; exit 1; }"""
)


def hook(box, name, script):
    file = box.top / ".git/hooks" / name
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)


@pytest.mark.parametrize("workflow", ["build_test", "build"])
def test_a_fixers_change_lands(box, workflow):
    hook(box, "pre-commit", FIXER)
    box.agent(build="echo 'new  ' > new.txt")
    box.run(workflow=workflow)
    assert (
        box.read("new.txt") == "new\n" and box.git("status", "--porcelain") == "" and box.calls == ["build"]
    )


def test_a_fixers_change_is_tested(box):
    hook(box, "pre-commit", "if grep -q new new.txt; then echo BUG > new.txt; exit 1; fi")
    box.agent(build="echo new > new.txt", fix="echo fine > new.txt")
    box.run()
    assert "BUG" in box.prompt("fix_1") and box.read("new.txt") == "fine\n"


def test_what_a_hook_does_to_other_files_stays_out(box):
    hook(box, "pre-commit", "echo formatted > b.txt")
    box.run()
    assert box.landed() == {"new.txt"} and box.read("b.txt") == "b\n"


def test_a_refusal_goes_to_the_builder(box):
    hook(box, "pre-commit", "! git diff --cached | grep '^+var '")
    box.agent(build="echo 'var x' > new.txt", fix="echo 'let x' > new.txt")
    box.run()
    assert "pre-commit hook" in box.prompt("build") and "+var x" in box.prompt("fix_1")


def test_a_hook_that_refuses_any_commit_costs_no_agent(box):
    hook(box, "pre-commit", "echo 'Do not commit to main'; exit 1")
    assert "Do not commit to main" in box.run(outcome="not_landed")["outcome_reason"]
    hook(box, "pre-commit", "true")
    box.attempt("land", box.id)
    assert box.calls == ["build"] and box.landed() == {"new.txt"}


def test_a_long_line_is_wrapped(box):
    hook(box, "commit-msg", SHORT_LINES)
    body = " ".join(["because"] * 18)
    box.agent(build="echo new > new.txt" + report(commit_message=f"Add it\n{body}"))
    box.run()
    assert box.calls == ["build"] and " ".join(box.git("log", "-1", "--format=%b").split()).startswith(body)


def test_a_refused_message_goes_to_the_builder(box):
    hook(box, "commit-msg", CONVENTIONAL)
    box.agent(
        build="echo new > new.txt" + report(commit_message="Add it"),
        fix_message=report(commit_message="feat: add it"),
    )
    box.run()
    assert "type may not be empty" in box.prompt("fix_message_1")
    assert box.git("log", "-1", "--format=%s") == "feat: add it"


def test_work_whose_message_is_never_accepted_waits(box):
    hook(box, "commit-msg", "echo 'Name a ticket'; exit 1")
    assert "Name a ticket" in box.run(outcome="not_landed")["outcome_reason"]
    assert box.landed(f"imp/{box.id}") == {"new.txt"}


def test_imps_own_messages_are_made_to_fit(box):
    hook(box, "commit-msg", CONVENTIONAL)
    box.agent(map=tasks.write({1: {}}))
    box.imp("map", "Build a thing", "--yes")
    assert box.git("log", "-1", "--format=%s") == "chore: map the plan"


def test_of_huskys_stubs_only_those_with_a_script_are_run(box):
    stubs = [f".husky/_/{name}" for name in ("h", "pre-commit", "prepare-commit-msg", "commit-msg")]
    box.write(dict.fromkeys(stubs, '#!/bin/sh\nbasename "$0" >> $OUT/hooks\n'))
    box.write({".husky/_/.gitignore": "*\n", ".husky/pre-commit": "true\n"})
    box.sh("chmod +x .husky/_/*")
    box.commit().sh("git config core.hooksPath .husky/_")
    box.agent(build="echo new > new.txt")
    box.run()
    assert (box.out / "hooks").read_text() == "pre-commit\n"
