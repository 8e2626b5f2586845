"""All that the builder and the reviewer are told in a QA run. The words are in assets/qa/."""

import shutil
from dataclasses import replace
from pathlib import Path
from string import Template

from runtime.agents.reports import GenericOutput
from runtime.base import text
from runtime.base.assets import asset
from runtime.base.files import remove, write_private
from runtime.base.text import bullets, fenced
from runtime.plan.records.ui_rules import contract_rules
from runtime.run.run import Run
from runtime.workflows.qa import trial
from runtime.workflows.qa.report import failures
from runtime.workflows.qa.results import WIDTHS, Case, Results
from runtime.workflows.qa.subject import Subject

_MOST_SCREENSHOTS = 90


class QaOutput(GenericOutput):
    asks = {"summary": "how the user can start the app, and what to try; if blocked, your question to them"}


def standard(run: Run) -> str:
    """What the interface is held to. The builder tests it, and the reviewer audits against it."""
    return _words("standard", widths=", ".join(map(str, WIDTHS))) + contract_rules(
        run.work.repo, run.work.start.tree
    )


def to_author(run: Run, subject: Subject) -> str:
    return _job("author", run, subject)


def to_mend(run: Run, subject: Subject, results: Results) -> str:
    if results.faults:
        return _job("no_verdict", run, subject, faults=failures(Results(faults=results.faults)))
    disputable = [case for case in results.failed if case.is_disputable]
    return _job(
        "second_look",
        run,
        subject,
        failures=failures(Results(_lend(run, disputable)), run.work.workspace.root),
    )


def to_audit(run: Run, subject: Subject, results: Results, changes: str) -> str:
    """`changes` is what became of the tests after they had failed, as a patch."""
    shots = [
        f"`{file.relative_to(run.work.workspace.root)}`: {case.name}, {case.width} px"
        for case in _lend(run, results.cases)
        for file in case.files
    ]
    rest = len(shots) - _MOST_SCREENSHOTS
    evidence = bullets([*shots[:_MOST_SCREENSHOTS], *[f"and {rest} more in that folder"] * (rest > 0)])
    if changes:
        evidence += (
            "\n\nThe tests were changed after QA had found fault. Block if that hides a fault "
            f"of the product:\n\n{fenced(text.shorten(changes, 40_000), 'diff')}"
        )
    return _job("audit", run, subject, evidence=evidence)


def _lend(run: Run, cases: list[Case]) -> list[Case]:
    """The cases with their screenshots in the workspace, since an engine may read nowhere else."""
    folder = run.work.handoff / "quality/screenshots"  # `quality` is not copied back as an agent's notes are
    remove(folder)
    folder.mkdir(parents=True)
    return [
        replace(case, files=[Path(shutil.copy(f, folder)) for f in case.files if f.suffix == ".png"])
        for case in cases
    ]


def _job(name: str, run: Run, subject: Subject, **values: str) -> str:
    script = run.work.handoff / "try-the-tests.sh"
    write_private(script, trial.command(subject.folder) + "\n")
    shared = {
        "scope": fenced(subject.description, "markdown"),
        "standard": standard(run),
        "folder": subject.folder,
    }
    return _words(name, trial=str(script.relative_to(run.work.workspace.root)), **shared, **values)


def _words(name: str, **values: str) -> str:
    return Template(asset(f"qa/{name}")).substitute(values).strip()
