"""Building a spec phase by phase: tests that fail, then the code and the files that the phase promised."""

import os

from pydantic import StrictBool

from runtime.agents.reports import BuildOutput
from runtime.agents.state import ONLY_TESTS, Scope
from runtime.base import text
from runtime.base.globs import is_within
from runtime.base.text import fenced
from runtime.config.templates import Prompt
from runtime.run.run import Run
from runtime.run.state import RedTests
from runtime.suite.files import TestFiles
from runtime.verify.gate import Problem
from runtime.verify.gates import reproduction
from runtime.verify.gates.tests import judge_suite
from runtime.verify.views import views
from runtime.workflows import roles
from runtime.workflows.baseline import start_results
from runtime.workflows.super_dev import documents
from runtime.workflows.super_dev.documents import Phase
from runtime.workflows.super_dev.specialists import Kind, consult, kept


class Tests(BuildOutput):
    already_met: StrictBool = False

    asks = {**BuildOutput.asks, "already_met": "true only if an earlier phase made these tests pass"}


def phases_of(run: Run) -> list[Phase]:
    """Without a spec, all is one phase."""
    written = kept(run)
    everything = Phase(
        "The whole request", list(dict.fromkeys(documents.ids("SC", written.get("bdd", "")))), []
    )
    return documents.phases(written.get("spec", "")) or [everything]


def judge_since(run: Run, tree: str) -> TestFiles:
    return TestFiles(
        run.work.repo.trees, str(run.work.repo.prefix), tree, run.tree, run.checks.commands.get("test", "")
    )


async def write_tests(run: Run, name: str, agent: str, phase: Phase, kind: Kind) -> None:
    if not phase.scenarios and "bdd" in kept(run):
        return
    reds = run.progress.steps.tests_first

    async def first(report: Tests) -> list[str]:
        written = "\n".join(new for _, new in judge_since(run, run.work.start.tree).tests.values())
        named = documents.ids("SC", written)
        if faults := [f"no test names {each}" for each in phase.scenarios if each not in named]:
            return faults
        is_later = bool(reds.keys() - {phase.title})
        failing: list[str] = []
        if report.already_met and is_later:
            run.log.remark(
                "tests_first", f"The tests of “{text.headline(phase.title)}” were never seen to fail."
            )
        elif kind != "refactor" and _has_suite(run):  # a refactoring's tests pin what works already
            result = await run.checks.on(run.tree, "test", should_fail=True)
            start = await start_results(run)
            rule = reproduction.faults if kind == "bug" and not is_later else reproduction.not_red
            if faults := rule(start, result):
                return faults
            failing = [*result.having("failed").intersection(reproduction.new_failures(start, result))]
        reds[phase.title] = RedTests(run.tree, failing)
        return []

    more = Prompt("specialists/phase", phase=phase, tests_for=kind)
    await consult(run, name, agent, Tests, more, scope=ONLY_TESTS, gates={"testsFirst": first})


async def build_phase(run: Run, name: str, agent: str, phase: Phase) -> BuildOutput:
    async def green(_: BuildOutput) -> list[str]:
        if not _has_suite(run):
            return []
        view = views(run.checks, run.work.start.head).main
        if isinstance(verdict := await judge_suite(view, run.verifier.record.unsteady), Problem):
            return [f"{verdict.reason}:\n\n{fenced(text.shorten(verdict.output, 6000))}"]
        passed = (await view.checks.known(view.after, "test")).having("passed")
        red = run.progress.steps.tests_first.get(phase.title, RedTests("", []))
        return [f"{case} was written first, and no longer runs" for case in red.failing if case not in passed]

    gates = {"deliverables": lambda _: _undelivered(run, phase), "phaseGreen": green}
    more = (Prompt("specialists/phase", phase=phase, tests_for=None), roles.duties(run, tested=False))
    return await consult(run, name, agent, BuildOutput, *more, scope=Scope(), gates=gates)


def _has_suite(run: Run) -> bool:
    return "test" not in run.spec.skip and "test" in run.checks.commands


def _undelivered(run: Run, phase: Phase) -> list[str]:
    """A deliverable without a text to hold may be a folder, or a file that is deleted."""
    changed, faults = run.work.changed_files(), []
    for path, words in phase.deliverables:
        file = run.work.workspace.root / path
        if not any(is_within(each, {path}) for each in changed):
            faults.append(f"git shows no change to the deliverable {path}")
        elif words and not (os.path.isfile(file) and words in file.read_text("utf-8", "replace")):
            faults.append(f"the deliverable {path} does not hold `{words}`")
    return faults
