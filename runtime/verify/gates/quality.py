"""Generate, lint, typecheck and build. Only what the run made worse counts."""

from dataclasses import replace

from runtime.base import text
from runtime.config.templates import Prompt
from runtime.plan.brief import says
from runtime.verify import together
from runtime.verify.blame import judge_commit
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Verdict
from runtime.verify.gates import findings
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import output, summary
from runtime.verify.views import View


class Quality(Gate):
    phase, description = "quality", "Run the project's other checks"
    on_commit, needs_green, unlocks_tests = True, False, True

    def __init__(self, name: str) -> None:
        self.name = self.stage = name

    def applies(self, candidate: Candidate) -> bool:
        if self._must_pass(candidate) and self.name not in candidate.checks.commands:
            candidate.log.remark("no_check", "The project has no build command to run.")
        commands = candidate.checks.commands
        due = candidate.checks.preparation.builders(commands) if self.name == "generate" else commands
        return self.name in due and bool(candidate.work.changes())

    async def judge(self, candidate: Candidate) -> Verdict:
        must_pass = self._must_pass(candidate)
        await together.run_ahead(candidate)
        return await judge_commit(candidate, lambda view: no_worse(view, self.name, must_pass))

    def _must_pass(self, candidate: Candidate) -> bool:
        return self.name == "build" and says(candidate.brief.text, "Kind", "foundation", "kit")


async def no_worse(view: View, name: str, must_pass: bool = False) -> Pass | Problem:
    result = await view.now(name)
    if result.passed:
        return Pass(f"`{result.command}` passes")
    is_old = name in view.checks.at_start and result.name == name and not must_pass
    if (new := added(view, await view.then(name), result) if is_old else None) == []:
        fact = f"`{result.command}` failed before the change too, and shows nothing new"
        view.checks.work.log.remark(
            "tolerated", f"{fact}. If it has several steps, the later ones did not run."
        )
        return Pass(fact)
    return failure(result, new)


def added(view: View, start: CheckResult, now: CheckResult) -> list[str] | None:
    """What a check that failed already finds now. None if it has failed anew."""
    if start.passed or start.timed_out != now.timed_out:
        return None
    if now.cases is not None:
        return sorted(now.failures - start.failures)
    repo = view.checks.work.repo
    fields = repo.trees.patch(view.before, view.after, "-z", "--name-status", "--diff-filter=R").split("\0")
    for old, new in zip(fields[1::3], fields[2::3], strict=False):
        names = repo.in_project(old), repo.in_project(new)
        start = replace(start, stdout=start.stdout.replace(*names), stderr=start.stderr.replace(*names))
    return findings.added(start, now, [*map(repo.in_project, repo.trees.changes(view.before, view.after))])


def failure(result: CheckResult, new: list[str] | None = None) -> Problem:
    said = output(result, 12_000)
    reason = f"finds something new: {text.listing(new, 3)}" if new else summary(result)
    job = Prompt("repairs/check", command=result.command, new=new, output=said)
    return Problem(f"`{result.command}` {reason}", job, output=said or reason, details=new or ())
