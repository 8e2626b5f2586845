"""The UI gate: the reviewer audits the frontend files that a run has changed."""

import hashlib

from runtime.agents.prompts import asset, bullets
from runtime.base import text
from runtime.base.markdown import label
from runtime.plan.records.ui_rules import contract_rules
from runtime.run import options
from runtime.run.run import Run, RunEnded
from runtime.verify.repair import test_and_repair
from runtime.verify.reviewer import ask_reviewer
from runtime.verify.test_files import is_test_code
from runtime.workflows import roles
from runtime.workflows.qa.frontend import COMPONENTS
from runtime.workspace import plan_trees

PATTERNS = "ai-docs/ui/patterns.md"


def rubric(run: Run) -> str:
    """The project's rules are read as they were at the start, so that a builder cannot bend them."""
    trees = run.repo.trees
    own = trees.text(trees.entry(run.start.tree, plan_trees.tree_path(run.repo, PATTERNS))).strip()
    overrides = (
        f"\nThe project's own rules, from `{PATTERNS}`, win over those:\n\n{text.shorten(own, 40_000)}"
    )
    return asset("jobs/ui_rubric") + (overrides if own else "")


async def audit(run: Run) -> None:
    if not (files := _frontend(run)) or run.skips("ui"):
        return
    if "reviewer" not in run.roster.agents:
        names = text.listing([run.repo.in_project(path) for path in files], 3)
        run.remark("ui", f"The roster has no `reviewer`, so no UI audit was made of {names}.")
        return
    if violations := await _violations(run):
        job = f"The UI audit found these. Mend each, and nothing else:\n\n{bullets(violations)}"
        await roles.repair(run, "fix_ui", "Mend what the UI audit found", job)
        if not (violations := await _violations(run)):
            await test_and_repair(run)
            violations = await _violations(run)  # free, unless a repair of the tests touched these files
    if violations:
        raise RunEnded("blocked_by_gate", f"The UI audit still finds: {text.listing(violations)}")


def _frontend(run: Run) -> dict[str, str]:
    """The blobs by path. Plain HTML may be a report or a mail, so it counts only if the brief says so."""
    is_named = options.says(run.request, "Surface", "ui")
    if label(run.request, "Surface") and not is_named:
        return {}
    endings = (*COMPONENTS, ".html") if is_named else COMPONENTS
    return {
        path: change.new.oid
        for path, change in run.changes().items()
        if change.new and path.lower().endswith(endings) and not is_test_code(run.repo.in_project(path))
    }


async def _violations(run: Run) -> list[str]:
    """A verdict stands for as long as the files do. After a refusal, only its findings are looked at."""
    files, state, contract = _frontend(run), run.state, contract_rules(run)
    terms, blobs = (hashlib.sha256(ascii(each).encode()).hexdigest() for each in (contract, files))
    key = terms + blobs
    phase, judged, earlier = state.marks.get("ui", ("", "", []))
    # `imp verdict --redo` has taken it back, or the user has changed the contract before a resume
    if phase not in state.finished or not judged.startswith(terms):
        judged, earlier = "", []
    if not files or judged == key:
        return list(earlier) if files else []
    task = (
        f"An audit found these faults. Decide only whether each is mended:\n\n{bullets(earlier)}"
        if earlier
        else f"Audit only how these files follow the rules below:\n\n"
        f"{bullets(map(run.repo.in_project, files))}\n\n{rubric(run)}{contract}"
    )
    phase = run.next_name("ui_verify" if earlier else "ui_check", bare=True)
    verdict = await ask_reviewer(run, phase, "Audit the UI", f"{task}\n\n{roles.diff_so_far(run, *files)}")
    violations = [] if verdict.accepts else run.mask(verdict.objections)
    state.marks["ui"] = (phase, key, violations)
    run.gate("ui", violations)
    run.save()
    return violations
