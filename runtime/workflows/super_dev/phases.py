"""Building a spec phase by phase: tests that fail, then the code and the files that the phase promised."""

import os

from pydantic import StrictBool

from runtime.agents.prompts import bullets, fenced
from runtime.base import text
from runtime.base.globs import is_within
from runtime.verify import checking, testing
from runtime.verify.gates import reproduction
from runtime.verify.test_files import TestFiles
from runtime.workflows import api as flow
from runtime.workflows import roles
from runtime.workflows.super_dev import documents
from runtime.workflows.super_dev.documents import Phase
from runtime.workflows.super_dev.specialists import Kind, consult, kept

RED = "tests first"  # a mark: for each phase, the tree that held its tests and those of them that failed


class Tests(flow.BuildOutput):
    already_met: StrictBool = False

    asks = {**flow.BuildOutput.asks, "already_met": "true only if an earlier phase made these tests pass"}


def phases_of(run: flow.Run) -> list[Phase]:
    """Without a spec, all is one phase."""
    written = kept(run)
    everything = Phase(
        "The whole request", list(dict.fromkeys(documents.ids("SC", written.get("bdd", "")))), []
    )
    return documents.phases(written.get("spec", "")) or [everything]


def judge_since(run: flow.Run, tree: str) -> TestFiles:
    return TestFiles(run.repo.trees, str(run.repo.prefix), tree, run.state.tree, run.commands.get("test", ""))


async def write_tests(run: flow.Run, name: str, agent: str, phase: Phase, kind: Kind) -> None:
    if not phase.scenarios and "bdd" in kept(run):
        return
    reds = run.state.marks.setdefault(RED, {})

    async def first(report: Tests) -> list[str]:
        written = "\n".join(new for _, new in judge_since(run, run.start.tree).tests.values())
        named = documents.ids("SC", written)
        if faults := [f"no test names {each}" for each in phase.scenarios if each not in named]:
            return faults
        is_later = bool(reds.keys() - {phase.title})
        failing: list[str] = []
        if report.already_met and is_later:
            run.remark("tests_first", f"The tests of “{text.headline(phase.title)}” were never seen to fail.")
        elif kind != "refactor" and _has_suite(run):  # a refactoring's tests pin what works already
            result = await checking.check_tree(run, run.state.tree, "test")
            rule = reproduction.faults if kind == "bug" and not is_later else reproduction.not_red
            if faults := rule(run.baseline, result):
                return faults
            failing = [*result.having("failed").intersection(reproduction.new_failures(run.baseline, result))]
        reds[phase.title] = (run.state.tree, failing)
        return []

    aim = {
        "feature": "They must fail until the phase is built.",
        "bug": "The first phase's tests reproduce the bug, and must fail on an assertion.",
        "refactor": "They pin down behaviour that must not change, so they pass already.",
    }[kind]
    more = (_naming(phase), aim)
    await consult(run, name, agent, Tests, *more, scope=flow.ONLY_TESTS, gates={"testsFirst": first})


async def implement(run: flow.Run, name: str, agent: str, phase: Phase) -> flow.BuildOutput:
    async def green(_: flow.BuildOutput) -> list[str]:
        if not _has_suite(run):
            return []
        result, fault = await testing.run_suite(run, run.state.tree)
        _tree, failing = run.state.marks.get(RED, {}).get(phase.title, ("", []))
        if fault:
            return [f"{fault}:\n\n{fenced(checking.output(result, 6000))}"]
        return [
            f"{case} was written first, and no longer runs"
            for case in failing
            if case not in result.having("passed")
        ]

    gates = {"deliverables": lambda _: _undelivered(run, phase), "phaseGreen": green}
    more = (_naming(phase), " ".join(roles.duties(run)))
    return await consult(run, name, agent, flow.BuildOutput, *more, scope=flow.Scope(), gates=gates)


async def catch_up(run: flow.Run) -> None:
    """What a verdict, or a conflict with the user's changes, has left to do."""
    if run.state.owed:
        await roles.repair(run, "continue", "Do what is still owed", " ".join(roles.duties(run)))
        run.state.owed = []
    if not roles.built_something(run):
        flow.fail("The phases changed nothing, so nothing was built.")


def _has_suite(run: flow.Run) -> bool:
    return "test" not in run.state.skip and testing.has_suite(run)


def _naming(phase: Phase) -> str:
    scenarios = f" Its scenarios are {', '.join(phase.scenarios)}." if phase.scenarios else ""
    files = [f"`{path}`" + (f", holding `{words}`" if words else "") for path, words in phase.deliverables]
    return f"This phase: {phase.title}.{scenarios}" + (f" It delivers:\n\n{bullets(files)}" if files else "")


def _undelivered(run: flow.Run, phase: Phase) -> list[str]:
    """A deliverable without a text to hold may be a folder, or a file that is deleted."""
    changed, faults = flow.changed_files(run), []
    for path, words in phase.deliverables:
        file = run.workspace.root / path
        if not any(is_within(each, {path}) for each in changed):
            faults.append(f"git shows no change to the deliverable {path}")
        elif words and not (os.path.isfile(file) and words in file.read_text("utf-8", "replace")):
            faults.append(f"the deliverable {path} does not hold `{words}`")
    return faults
