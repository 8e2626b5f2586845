"""Code holds the components to their registry, and the reviewer audits the changed frontend files."""

import hashlib

from runtime.base import text
from runtime.base.markdown import label
from runtime.config.templates import Prompt
from runtime.plan.brief import says
from runtime.plan.records.ui_rules import contract_rules, references
from runtime.suite.files import is_test_code
from runtime.verify import design_system
from runtime.verify.frontend import COMPONENTS
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Question, Verdict

PATTERNS = "ai-docs/ui/patterns.md"


class Ui(Gate):
    name = stage = "ui"
    repair, outcome = "fix_ui", "blocked_by_gate"

    def applies(self, candidate: Candidate) -> bool:
        return bool(_frontend(candidate) or _out_of_step(candidate))

    async def judge(self, candidate: Candidate) -> Verdict:
        """A verdict stands for as long as the files do. After a refusal, only its findings are looked at."""
        if faults := _out_of_step(candidate):
            reason = f"the components and their registry are out of step: {text.listing(faults, 3)}"
            return Problem(reason, Prompt("repairs/registry", faults=faults), details=faults)
        work, files = candidate.work, _frontend(candidate)
        contract, names = contract_rules(work.repo, work.start.tree), [*map(work.repo.in_project, files)]
        terms, blobs = (hashlib.sha256(ascii(each).encode()).hexdigest() for each in (contract, files))
        last = candidate.record.decisions.get(self.name)
        earlier = last.objections if last and last.subject.startswith(terms) else None
        # As they were at the start, so that a builder cannot bend them.
        own = work.trees.text(work.trees.entry(work.start.tree, work.repo.tree_path(PATTERNS))).strip()
        rules = references(_is_kit(candidate) or design_system.has_component(work, names))
        job = Prompt(
            "reviews/ui",
            earlier=earlier,
            files=names,
            references=rules,
            own_rules=own,
            contract=contract.strip(),
        )
        unaudited = f"The roster has no `reviewer`, so no UI audit was made of {text.listing(names, 3)}."
        if "reviewer" not in candidate.team.roster.agents:
            candidate.log.remark("ui", unaudited)
        return Question(
            candidate.log.next_name("ui_verify" if earlier else "ui_check", bare=True),
            "Audit the UI",
            terms + blobs,
            job,
            lambda found: Problem(
                f"the UI audit finds: {text.listing(found)}", Prompt("repairs/ui", findings=found)
            ),
            unreviewed=Pass(unaudited),
            is_routine=True,
            paths=list(files),
        )


def _is_kit(candidate: Candidate) -> bool:
    return says(candidate.brief.text, "Kind", "kit")


def _out_of_step(candidate: Candidate) -> list[str]:
    return design_system.new_faults(candidate.work, _is_kit(candidate))


def _frontend(candidate: Candidate) -> dict[str, str]:
    """The blobs by path. Plain HTML may be a report or a mail, so it counts only if the brief says so."""
    work, is_named = candidate.work, says(candidate.brief.text, "Surface", "ui")
    if label(candidate.brief.text, "Surface") and not is_named:
        return {}
    endings = (*COMPONENTS, ".html") if is_named else COMPONENTS
    return {
        path: change.new.oid
        for path, change in work.changes().items()
        if change.new and path.lower().endswith(endings) and not is_test_code(work.repo.in_project(path))
    }
