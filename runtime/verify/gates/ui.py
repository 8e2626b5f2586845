"""The reviewer audits the frontend files that a run has changed."""

import hashlib

from runtime.base import text
from runtime.base.markdown import label
from runtime.config.templates import Prompt
from runtime.plan.brief import says
from runtime.plan.records.ui_rules import contract_rules
from runtime.suite.files import is_test_code
from runtime.verify.frontend import COMPONENTS
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Question, Verdict

PATTERNS = "ai-docs/ui/patterns.md"


class Ui(Gate):
    name = stage = "ui"
    repair, outcome = "fix_ui", "blocked_by_gate"

    def applies(self, candidate: Candidate) -> bool:
        return bool(_frontend(candidate))

    async def judge(self, candidate: Candidate) -> Verdict:
        """A verdict stands for as long as the files do. After a refusal, only its findings are looked at."""
        work, files = candidate.work, _frontend(candidate)
        contract, names = contract_rules(work.repo, work.start.tree), [*map(work.repo.in_project, files)]
        terms, blobs = (hashlib.sha256(ascii(each).encode()).hexdigest() for each in (contract, files))
        last = candidate.record.decisions.get(self.name)
        earlier = last.objections if last and last.subject.startswith(terms) else None
        # As they were at the start, so that a builder cannot bend them.
        own = work.trees.text(work.trees.entry(work.start.tree, work.repo.tree_path(PATTERNS))).strip()
        job = Prompt("reviews/ui", earlier=earlier, files=names, own_rules=own, contract=contract.strip())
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
