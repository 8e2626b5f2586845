"""The user's commit hooks accept the commit and its message."""

import re
import textwrap
from dataclasses import replace
from functools import partial

from runtime.agents.reports import BuildOutput
from runtime.base import text
from runtime.base.processes.executor import Executor
from runtime.config.templates import Prompt
from runtime.git.command import Git
from runtime.git.merge import carry
from runtime.verify import hooks
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Verdict
from runtime.verify.gates import evidence, quality
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import output
from runtime.workspace.private import PrivateWorkspace

RETIRES = "Imp-Retires"
_WIDTH = 72


class PreCommit(Gate):
    name = phase = "hooks"
    description = "Run your pre-commit hook"
    on_commit, needs_green, unlocks_tests = True, False, True

    def applies(self, candidate: Candidate) -> bool:
        return bool(candidate.views.proposal and hooks.present(candidate.work.repo, *hooks.ON_FILES))

    async def judge(self, candidate: Candidate) -> Verdict:
        work, head, (main, commit, _, proposal) = candidate.work, candidate.head, candidate.views
        assert proposal
        if tip := candidate.tip:
            run = partial(_on_batch, candidate, tip)
            result = await candidate.checks.once_in_batch(tip, f"pre-commit on {head}", run)
            return Pass() if result.passed else Problem("the pre-commit hook objects")
        async with candidate.checks.private.checked_out((commit or main).after) as workspace:
            assert isinstance(workspace, PrivateWorkspace)
            result, fixed = await hooks.fix_files(workspace, head, proposal.tree, _runner(candidate))
            new = None
            if not result.passed:
                nothing = _runner(candidate, "with nothing to commit")
                start, _ = await hooks.fix_files(workspace, head, work.trees.of(head), nothing)
                new = quality.added(commit or main, start, result)
        if fixed != proposal.tree:
            merged = carry(work.trees, proposal.tree, fixed, work.tree)
            if merged.conflicts:
                return Problem("a commit hook rewrote lines that you have changed too", owner="user")
            names = work.repo.listing(work.trees.changes(proposal.tree, fixed))
            work.log.note("hooks", f"Took the hook's changes to {names}.")
            work.move_to(merged.tree)
        if result.passed:
            return Pass("the pre-commit hook passes")
        problem = quality.failure(result, new)._replace(reason=hooks.refusal(result))
        if new == []:
            why = f"your pre-commit hook refuses even a commit with no change: {output(result, 1500)}"
            return problem._replace(owner="user", reason=why.removesuffix(": "))
        return problem


async def _on_batch(candidate: Candidate, tip: str) -> CheckResult:
    """A hook that mends files fails here, since its changes belong in one run's commit."""
    main, commit, *_ = candidate.views
    async with candidate.checks.private.checked_out((commit or main).after) as workspace:
        assert isinstance(workspace, PrivateWorkspace)
        result, fixed = await hooks.fix_files(workspace, candidate.head, tip, _runner(candidate, main.about))
    return result if fixed == tip else replace(result, code=1)


class CommitMessage(Gate):
    name, phase, description = "commitMessage", "message", "Run your hooks on the commit message"
    on_commit, repair = True, "fix_message"

    def applies(self, candidate: Candidate) -> bool:
        return bool(candidate.views.proposal and hooks.present(candidate.work.repo, *hooks.ON_MESSAGE))

    def key(self, candidate: Candidate) -> str:
        return f"{candidate.views.key} {message(candidate)}"

    async def judge(self, candidate: Candidate) -> Verdict:
        (main, commit, _, proposal), written = candidate.views, message(candidate)
        assert proposal
        # Where the builder did not word it, imp did, and tries the commonest convention too.
        is_own = not (candidate.work.state.message and candidate.team.state.edits)
        async with candidate.checks.private.checked_out((commit or main).after) as workspace:
            assert isinstance(workspace, PrivateWorkspace)
            for draft in [written, *[f"chore: {written[:1].lower()}{written[1:]}"] * is_own]:
                refusal, final = await hooks.check_message(
                    workspace, candidate.head, proposal.tree, draft, _runner(candidate)
                )
                if not refusal:
                    candidate.record.messages[written] = final
                    return Pass()
        assert refusal
        said = output(refusal, 6000)
        job = Prompt("repairs/message", message=written, output=said)
        problem = Problem(hooks.refusal(refusal), job, output=said or "no output", may_wait=True)
        return problem if candidate.team.state.author else problem._replace(owner="user")

    def repaired(self, candidate: Candidate, report: BuildOutput) -> None:
        candidate.work.name_commit(report.commit_message or candidate.work.state.message)


def message(candidate: Candidate) -> str:
    """The commit's message, before any hook."""
    log, task = candidate.log, candidate.job.task
    subject = text.headline(log.mask.text(candidate.brief.text), _WIDTH) or f"Run {log.id}"
    first, *body = (text.shorten(candidate.work.state.message, 10_000) or subject).split("\n")
    trailers = [f"Imp-Run: {log.id}", *([] if task is None else [f"Imp-Task: {task:02}"])]
    trailers += [f"{RETIRES}: {number:02}" for number in sorted(candidate.record.retired)]
    if (found := evidence.of(candidate)) and found.verdict != "not_needed":
        work, proposal = candidate.work, candidate.views.proposal
        committed = found.carried(work.repo, work.tree, proposal.tree) if proposal else found
        trailers.append(f"Imp-Evidence: {committed.label}")
    gap = [""] * bool(body and body[0].strip())
    return "\n".join([first, *gap, *map(_wrapped, body), "", *trailers, ""])


def _wrapped(line: str) -> str:
    """Indented lines are code, and a trailer must stay on one line."""
    if len(line) <= _WIDTH or re.match(r"\s|\w+(?:-\w+)+: ", line):
        return line
    indent = " " * len(bullet[0]) if (bullet := re.match(r"(?:[-*]|\d+\.) ", line)) else ""
    return textwrap.fill(
        line, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _runner(candidate: Candidate, about: str = "") -> hooks.RunHook:
    async def run(name: str, command: str, executor: Executor) -> CheckResult:
        def has_mended(result: CheckResult) -> bool:
            """A fixer fails when it changes a file, and is then run again."""
            return not result.passed and Git(executor.cwd).maybe("diff", "--quiet") is None

        shown = f"{name} hook"
        return await candidate.checks.run(name, command, executor, about, shown=shown, is_no_news=has_mended)

    return run
