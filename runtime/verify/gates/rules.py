"""Lint and typecheck are not green merely because the run relaxed their settings."""

import posixpath
import re
import tomllib
from dataclasses import replace

from runtime.config.templates import Prompt
from runtime.git.trees import Entry
from runtime.suite.files import old_settings
from runtime.suite.settings import package_scripts
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Question, Verdict
from runtime.verify.gates.quality import no_worse

_CHECKS = ("lint", "typecheck")
_SETTINGS = re.compile(
    r"\.eslint(?:rc.*|ignore)|(?:eslint|prettier|stylelint)\.config\.\w+|\.prettier(?:rc.*|ignore)"
    r"|biome\.jsonc?|\.oxlintrc\.json|[jt]sconfig.*\.json|\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.?pylintrc"
    r"|pyrightconfig\.json|setup\.cfg|\.golangci\.\w+|\.?clippy\.toml|\.rubocop.*\.yml"
)
_TOOLS = ("ruff", "mypy", "pyright", "pylint", "black", "isort")


class RulesKept(Gate):
    name, phase, description = "rulesKept", "quality", "Run the project's other checks"

    def applies(self, candidate: Candidate) -> bool:
        return bool(_checks(candidate) and _old_settings(candidate))

    async def judge(self, candidate: Candidate) -> Verdict:
        work, view, old = candidate.work, candidate.views.main, _old_settings(candidate)
        tree = work.trees.edit(view.after, old)
        strict = replace(view, after=tree, about="with the settings of the start", is_aside=True)
        verdicts = [await no_worse(strict, name) for name in _checks(candidate)]
        if not (problems := [each for each in verdicts if isinstance(each, Problem)]):
            return Pass("lint and typecheck pass with the settings of the start too")
        files, found = work.repo.listing(old), ", and ".join(each.reason for each in problems)
        fact = f"The checks pass only with the changes to {files}."

        def refused(objections: list[str]) -> Problem:
            job = Prompt("repairs/rules", files=files, objections=objections)
            return Problem(f"the checks pass only with the changes to {files}, which were not approved", job)

        if "reviewer" not in candidate.team.roster.agents:
            candidate.log.remark(self.name, fact)
        return Question(
            candidate.log.next_name("rules_review"),
            "Judge the changes to the checks' settings",
            ascii([[work.trees.entry(view.after, path) for path in old], found]),
            Prompt("reviews/rules", files=files, problems=problems),
            refused,
            unreviewed=Pass(fact),
            approved=f"The reviewer approved the changes to {files}.",
            doubt=f"the checks pass only with the changes to {files}",
        )


def _checks(candidate: Candidate) -> list[str]:
    return [
        name for name in _CHECKS if name in candidate.checks.at_start and name not in candidate.log.skipped
    ]


def _old_settings(candidate: Candidate) -> dict[str, Entry | None]:
    """The entries that would bring back the settings of the start."""
    trees, found = candidate.work.trees, dict[str, Entry | None]()
    for path, change in candidate.work.changes().items():
        name = posixpath.basename(path)
        if _SETTINGS.fullmatch(name) and (
            change.old or "tsconfig" not in name
        ):  # a new package brings its own
            found[path] = old_settings(trees, name, change)
        elif name in ("package.json", "pyproject.toml") and change.old and change.new:
            old, new = map(trees.text, change)
            if _part(name, old) != _part(name, new):
                found[path] = old_settings(trees, name, change)
    return found


def _part(name: str, content: str) -> object:
    if name == "package.json":
        return {key: line for key, line in package_scripts(content).items() if re.search("lint|type", key)}
    try:
        return [tomllib.loads(content).get("tool", {}).get(tool) for tool in _TOOLS]
    except (tomllib.TOMLDecodeError, AttributeError):
        return None
