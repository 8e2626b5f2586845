"""A check for the review screen."""

import os
import sys
from collections.abc import Callable

from runtime.actions.check.values import Report
from runtime.actions.review import evidence
from runtime.actions.review.reading import changed_files
from runtime.actions.review.values import Diff, Note, Place
from runtime.base.errors import ImpError
from runtime.base.processes.child import spawn
from runtime.git.repo import Repo
from runtime.project import Project


async def check_apart(project: Project, say: Callable[[str], None]) -> Report:
    """In a process of its own, which ends if this is cancelled. `say` gets each line of progress."""
    argv, printed, said = [sys.executable, "-P", "-m", "imp_tui", "check", "--json"], [], ""
    async with spawn(argv, cwd=project.root, env=os.environ) as child:
        while line := await child.line():
            if line.stderr:
                said += f"\n{(words := line.data.decode(errors='replace'))}"
                say(words)
            else:
                printed.append(line.data)
        code = await child.wait()
    if not printed:
        raise ImpError(said.partition("\nimp: ")[2] or f"`imp check` ended with exit code {code}.")
    return Report.model_validate_json(b"\n".join(printed))


def as_diff(project: Project, report: Report) -> Diff:
    repo, notes = Repo(project), list[Note]()
    for gate in report.gates:
        about = Note("concern" if gate.ok else "fault", gate.name, gate.summary)
        notes += [about] * (gate.tone != "good" and gate.name != "evidence")
        for each in gate.findings:
            if each.path in report.files:
                notes.append(
                    about._replace(text=each.message, place=Place(repo.tree_path(each.path), each.line))
                )
            else:
                notes.append(about._replace(text=str(each)))
        if gate.output and not gate.findings:
            notes.append(about._replace(text=gate.output))
    if passed := [gate.name for gate in report.gates if gate.name != "evidence" and gate.tone == "good"]:
        notes.append(Note("praise", "passed", ", ".join(passed)))
    notes += [Note("concern", name, f"not run: {why}") for name, why in report.not_run.items()]
    notes += [Note("concern", "warning", each) for each in report.warnings]
    files = evidence.marked(repo, changed_files(repo.trees, *report.trees), report.evidence)
    notes += evidence.notes(repo, report.evidence)
    return Diff(trees=report.trees, files=files, notes=notes, committed=report.trees[0])
