"""All that the builder and the reviewer are told in a QA run. The words are in the templates `qa/`."""

import shutil
from dataclasses import replace
from pathlib import Path

from runtime.agents.reports import GenericOutput
from runtime.base.files import remove, write_private
from runtime.config.templates import Prompt
from runtime.plan.records import sign_ins
from runtime.plan.records.ui_rules import contract_rules, references
from runtime.run.run import Run
from runtime.workflows.qa import trial
from runtime.workflows.qa.report import failures
from runtime.workflows.qa.results import WIDTHS, Case, Results
from runtime.workflows.qa.subject import Subject


class QaOutput(GenericOutput):
    asks = {"summary": "how the user can start the app, and what to try; if blocked, your question to them"}


def to_author(run: Run, subject: Subject) -> Prompt:
    return _job("author", run, subject)


def to_mend(run: Run, subject: Subject, results: Results) -> Prompt:
    if results.faults:
        return _job("no_verdict", run, subject, faults=failures(Results(faults=results.faults)))
    disputable = [case for case in results.failed if case.is_disputable]
    return _job(
        "second_look",
        run,
        subject,
        failures=failures(Results(_lend(run, disputable)), run.work.workspace.root),
    )


def to_audit(run: Run, subject: Subject, results: Results, changes: str) -> Prompt:
    """`changes` is what became of the tests after they had failed, as a patch."""
    shots = [
        f"`{file.relative_to(run.work.workspace.root)}`: {case.name}, {case.width} px"
        for case in _lend(run, results.cases)
        for file in case.files
    ]
    return _job("audit", run, subject, screenshots=shots, changes=changes)


def _lend(run: Run, cases: list[Case]) -> list[Case]:
    """The cases with their screenshots in the workspace, since an engine may read nowhere else."""
    folder = run.work.handoff / "quality/screenshots"  # `quality` is not copied back as an agent's notes are
    remove(folder)
    folder.mkdir(parents=True)
    return [
        replace(case, files=[Path(shutil.copy(f, folder)) for f in case.files if f.suffix == ".png"])
        for case in cases
    ]


def _job(name: str, run: Run, subject: Subject, **values: object) -> Prompt:
    script = run.work.handoff / "try-the-tests.sh"
    write_private(script, trial.command(subject.folder) + "\n")
    return Prompt(
        f"qa/{name}",
        scope=subject.description,
        folder=subject.folder,
        widths=WIDTHS,
        references=references(with_components=True),
        test_users=sign_ins.listed(run.work.workspace.root),
        contract=contract_rules(run.work.repo, run.work.start.tree).strip(),
        trial=str(script.relative_to(run.work.workspace.root)),
        **values,
    )
