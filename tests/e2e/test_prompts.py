"""What agents are told, and how a project changes that."""

import re

import pytest

from runtime.config import templates
from tests.support import tasks
from tests.support.project import APPROVE, report
from tests.support.tasks import by_task

NOTES = "imp/data/sessions/$FIA_FDA_RUN/context_handoff"
OWN = "imp/data/prompt_engineering/templates"


def test_the_builder_and_the_reviewer_get_the_plans_text_and_no_section_is_empty(box):
    plan = f'echo "Use the frobnicator" > {NOTES}/plan.md\n'
    plan += f"""report '{{"status": "success", "artifacts": ["'{NOTES}/plan.md'"]}}'"""
    box.agent(plan=plan, build="echo BUG > new.txt", fix="echo new > new.txt", review=APPROVE)
    box.run(workflow="sdlc", request="Add {{ 7 * 7 }} and {% raw %}")
    for phase in box.calls:
        prompt = box.prompt(phase)
        assert (
            prompt.count("Use the frobnicator") == (phase != "plan")
            and "Add {{ 7 * 7 }} and {% raw %}" in prompt
        )
        assert not re.search(r"(?m)^(#+) .*\n\s*(\1 |\Z)|\n\n\n|\(nothing\)|\bNone\b", prompt), prompt


def test_a_task_gets_the_architecture_and_what_its_blockers_did(box):
    box.roster(["builder"], checks=box.checks)
    box.write({**tasks.files({1: {}, 2: {"after": [1]}}), "ai-docs/architecture.md": "Money is in cents.\n"})
    box.commit().agent(
        build=by_task() + report(summary="Added the ledger.", notes_for_next_agent="It is append-only.")
    )
    box.attempt("task")
    box.attempt("task")
    prompt = box.prompt("build", 2)
    for words in (
        "Money is in cents.",
        "### Task 01",
        "Added the ledger.",
        "append-only",
        "It changed t1.txt.",
    ):
        assert words in prompt


def test_a_task_that_is_tried_again_gets_the_answer_and_the_last_failure(box):
    box.roster(["builder"], checks=box.checks, stop={"attempt_cap": 1})
    box.write(tasks.files({1: {}}))
    box.commit().agent(build=report(status="blocked", summary="Which currency?"))
    box.attempt("task", outcome="blocked")
    box.agent(build="touch t1.txt; echo BUG in euros > wrong.txt")
    box.attempt("resume", box.id, "--answer", "Euros, always", outcome="no_progress")
    box.agent(build="touch t1.txt")
    box.attempt("task", "1")
    prompt = box.prompt("build", 3)
    for words in ("Which currency?", "Euros, always", "wrong.txt | 1 +", "wrong.txt:BUG in euros"):
        assert words in prompt


def test_a_project_replaces_a_template_and_a_broken_one_is_named(box):
    assert {"name": "jobs/build", "own": False} in box.json("prompts")
    assert "Did you mean `jobs/build`?" in box.imp("prompts", "job/build", code=1).stderr
    box.imp("prompts", "jobs/build", "--copy")
    text = box.read(f"{OWN}/jobs/build.md").replace("Carry out", "Mit Sorgfalt: carry out")
    box.write(
        {
            f"{OWN}/jobs/build.md": "\ufeff" + text.replace("\n", "\r\n"),
            f"{OWN}/roles/builder.md": "Be brief.",
        }
    )
    box.run()
    assert "Mit Sorgfalt" in box.prompt("build") and "Be brief." in box.prompt("build")
    assert "\r" not in box.prompt("build") and "is judged on" in box.prompt("build")
    for broken, said in [("\n{% if %}", "jobs/build.md:2: "), ("{{ nothing }}", "'nothing' is undefined")]:
        box.write({f"{OWN}/jobs/build.md": broken})
        assert said in box.run(outcome="failed")["outcome_reason"]


@pytest.mark.parametrize("folder", ["", "follow_ups", "jobs", "qa", "repairs", "reviews"])
def test_each_template_is_used(folder):
    package = templates.BUILT_IN.parents[1]
    code = "".join(path.read_text() for path in [*package.rglob("*.py"), *templates.BUILT_IN.rglob("*.md")])
    names = [name for name in templates.names() if name.rpartition("/")[0] == folder]
    assert (
        names
        and [
            name for name in names if f'"{name.removeprefix("qa/")}"' not in code and f'"{name}"' not in code
        ]
        == []
    )
