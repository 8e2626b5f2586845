from runtime.plan.plan import Plan
from runtime.workflows.plan_rules import faults

FOUNDATION, KIT, API = "Kind: foundation", "Kind: kit", "Surface: api"


def plan(*tasks, frontend=""):
    """Each task is its blockers and one more line."""
    files = {
        f"ai-docs/todos/issues/{number:02}-task.md": (
            f"# Task {number:02} — Part {number}\n\nStatus: pending\nBlocked by: {blockers}\n{line}\n"
            f"Proof: `npm test -- {number}`\n\n## Acceptance criteria\n\n- [ ] It works\n"
        )
        for number, (blockers, line) in enumerate(tasks, 1)
    }
    stack = f"# Stack\n\n## Summary\n\n| Layer | Choice |\n|---|---|\n| Frontend | {frontend} |\n"
    return Plan.of(files | ({"ai-docs/stack.md": stack} if frontend else {}))


def test_the_kit_stands_between_a_new_foundation_and_its_screens():
    bare = [("None", FOUNDATION), ("01", ""), ("01", "")]
    (fault,) = faults(plan(), plan(*bare, frontend="Next.js"))
    assert "no task has `Kind: kit`" in fault
    early, late = faults(plan(), plan(("None", FOUNDATION), ("None", KIT), ("01", ""), ("02", "")))
    assert "02-task.md is the kit" in early and "03-task.md must be blocked by the kit, task 02" in late
    assert not faults(plan(), plan(("None", FOUNDATION), ("01", KIT), ("02", ""), ("03", ""), ("01", API)))


def test_no_kit_is_asked_of_one_screen_a_terminal_or_a_plan_that_was_there():
    bare = [("None", FOUNDATION), ("01", ""), ("01", "")]
    assert not faults(plan(), plan(*bare[:2], ("01", API)))
    assert not faults(plan(), plan(*bare, frontend="Textual"))
    assert not faults(plan(*bare), plan(*bare, ("01", ""), ("01", "")))
