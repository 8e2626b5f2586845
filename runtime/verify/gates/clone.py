"""The commit needs no file that git ignores, and that only this machine has."""

from runtime.base.globs import Globs
from runtime.base.secret_files import is_secret_file
from runtime.verify.checks import Checks
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Verdict
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import output, summary
from runtime.workspace import mentions
from runtime.workspace.private import PrivateWorkspace

_MAKERS = ("setup", "generate", "build")  # a clone runs these too
_CHECKS = ("typecheck", "lint", "test")
_MOST_TRIED = 4  # one by one


class FreshClone(Gate):
    name, phase, description = "freshClone", "test", "Run the tests"
    on_commit = True

    def applies(self, candidate: Candidate) -> bool:
        return bool(_named(candidate))

    async def judge(self, candidate: Candidate) -> Verdict:
        view, paths = candidate.views.commit or candidate.views.main, _named(candidate)
        checks, repo = view.checks.private, candidate.work.repo
        needed: dict[str, CheckResult] = {}
        if red := await _failure(checks, view.after, paths):
            for group in [[path] for path in paths] if len(paths) <= _MOST_TRIED else [paths]:
                alone = red if group == paths else await _failure(checks, view.after, group)
                if alone and not await _failure(checks, view.before, group, is_start=True):
                    needed |= dict.fromkeys(group, alone)
        if not needed:
            return Pass("it needs no ignored file that the code of the start did not")
        red, fix = next(iter(needed.values())), "If that is meant, list it in `checks.copy_ignored`"
        fix += "" if any(map(is_secret_file, needed)) else ", and else commit it first"
        reason = (
            f"it passes only with {repo.listing(needed)}, which git ignores, so no clone has it. {fix}; "
            f"without it, `{red.command}`: {summary(red)}"
        )
        return Problem(reason, owner="user", output=output(red, 12_000))


def _named(candidate: Candidate) -> list[str]:
    view, declared = candidate.views.commit or candidate.views.main, candidate.checks.settings.copy_ignored
    return mentions.ignored_files(candidate.work.workspace, view.before, view.after, Globs(declared))


async def _failure(checks: Checks, tree: str, paths: list[str], is_start: bool = False) -> CheckResult | None:
    """The first check of `tree` that is worse without these files."""
    work, commands = checks.work, checks.at_start if is_start else checks.commands
    about = "at the start, " * is_start + f"without your ignored {work.repo.listing(paths, 2)}"
    results = {}
    async with checks.checked_out(tree) as workspace:
        assert isinstance(workspace, PrivateWorkspace)
        with workspace.ignored.without(paths):
            for name in (*_MAKERS, *_CHECKS):
                if name in commands and name not in work.log.skipped:
                    results[name] = await checks.run(name, commands[name], workspace.executor(), about)
                if name in _MAKERS and all((workspace.top / path).exists() for path in paths):
                    return None
    for name, result in results.items():
        if not result.passed and name != "setup":
            usual = await checks.known(tree, name)
            if usual.passed or result.failures - usual.failures:
                return result
    return None
