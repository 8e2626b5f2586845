"""The run relaxes neither the settings of lint and typecheck, nor the checks that later runs will detect."""

import posixpath
import re
import tomllib
from dataclasses import replace

from runtime.base.errors import ImpError
from runtime.config.detect.commands import detect
from runtime.config.detect.narrowing import narrows
from runtime.config.templates import Prompt
from runtime.git.trees import Entry
from runtime.suite.files import old_settings, scripts_of
from runtime.suite.paths import is_source
from runtime.suite.settings import package_scripts
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Question, Verdict
from runtime.verify.gates.quality import no_worse

_CHECKS = ("lint", "typecheck")
_SETTINGS = re.compile(
    r"\.eslint(?:rc.*|ignore)|(?:eslint|prettier|stylelint)\.config\.\w+|\.prettier(?:rc.*|ignore)"
    r"|biome\.jsonc?|\.oxlintrc\.json|[jt]sconfig.*\.json|\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.?pylintrc"
    r"|pyrightconfig\.json|setup\.cfg|\.golangci\.\w+|\.?clippy\.toml|\.rubocop.*\.yml"
)
_STARTS_CHECKS = re.compile(r"(?:^|/)(?:noxfile|manage|run_?tests|conftest|setup)\.py$|sh$")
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


class ChecksKept(Gate):
    """This run has the commands of its start. The next takes them from the files that this one leaves."""

    name = "checksKept"

    def applies(self, candidate: Candidate) -> bool:
        return bool(_detected(candidate) and _read_by_detection(candidate))

    async def judge(self, candidate: Candidate) -> Verdict:
        work = candidate.work
        try:
            lost = await _narrowed(candidate)
        except ImpError:  # a broken manifest fails its checks
            lost = {}
        if not lost:
            return Pass("later runs will check as much as this one")
        files, found = work.repo.listing(_read_by_detection(candidate)), "; ".join(lost.values())
        fact = f"After the changes to {files}, {found}."

        def refused(objections: list[str]) -> Problem:
            job = Prompt("repairs/checks_kept", fact=fact, objections=objections)
            return Problem(f"after the changes to {files}, {found}, which was not approved", job)

        if "reviewer" not in candidate.team.roster.agents and "test" not in lost:
            candidate.log.remark(self.name, fact)
        nobody = refused(["The roster has no `reviewer` who could approve that."])
        return Question(
            candidate.log.next_name("checks_review"),
            "Judge the changes to what later runs check",
            found,
            Prompt("reviews/checks", fact=fact),
            refused,
            unreviewed=nobody if "test" in lost else Pass(fact),
            approved=f"The reviewer approved that {found}.",
        )


def _detected(candidate: Candidate) -> list[str]:
    checks = candidate.checks
    return [
        name for name in (*_CHECKS, "test") if name in checks.at_start and not getattr(checks.settings, name)
    ]


def _read_by_detection(candidate: Candidate) -> list[str]:
    changes = candidate.work.changes()
    return [p for p in changes if _STARTS_CHECKS.search(p) or not (is_source(p) or p.endswith(".md"))]


async def _narrowed(candidate: Candidate) -> dict[str, str]:
    """A clause for each check that would be lost or cover less."""
    work, checks = candidate.work, candidate.checks.private

    def existed(path: str) -> bool:
        return bool(work.trees.entries(work.start.tree, work.repo.tree_path(path)))

    def compare(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
        return {
            name: f"later runs would use `{new[name]}` in place of `{old[name]}`"
            if name in new
            else f"later runs would no longer use `{old[name]}`"
            for name in _detected(candidate)
            if name in old and narrows(old[name], new.get(name, ""), existed)
        }

    if not compare(checks.at_start, detect(work.workspace.root)):
        return {}
    found = []  # in one place, since detection also looks at what is installed
    for tree in (work.start.tree, work.tree):
        async with checks.checked_out(tree, builds=False) as workspace:
            found.append(detect(workspace.root))
    return compare(*found)


def _checks(candidate: Candidate) -> list[str]:
    return [
        name for name in _CHECKS if name in candidate.checks.at_start and name not in candidate.log.skipped
    ]


def _old_settings(candidate: Candidate) -> dict[str, Entry | None]:
    """The entries that would bring back the settings of the start."""
    trees, found = candidate.work.trees, dict[str, Entry | None]()
    work, commands = candidate.work, candidate.checks.at_start
    trees_of_run = str(work.repo.prefix), work.start.tree, work.tree
    names = _checks(candidate) if _read_by_detection(candidate) else []
    scripts = {path for name in names for path in scripts_of(trees, *trees_of_run, commands[name])}
    for path, change in work.changes().items():
        name = posixpath.basename(path)
        if (path in scripts and change.old) or (
            _SETTINGS.fullmatch(name) and (change.old or "tsconfig" not in name)
        ):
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
