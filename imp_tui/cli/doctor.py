"""The commands that check the project and its gates."""

import asyncio
from dataclasses import asdict

import click

from imp_tui.cli.output import json_option, print_json, say
from runtime.base.errors import ImpError
from runtime.project import Project
from runtime.setup.doctor.findings import Finding, having


@click.command()
@click.option("--gates", is_flag=True, help="Try each gate with a defect, in throwaway projects.")
@click.option(
    "--trial", is_flag=True, help="Run the checks in a workspace, and say whose fault a failure is."
)
@json_option
def doctor(gates: bool, trial: bool, as_json: bool) -> int:
    """Check the engines, the project and the install. It only reads, and no tokens are spent."""
    from runtime.setup.doctor.gates import try_gates
    from runtime.setup.doctor.project import examine
    from runtime.setup.doctor.trial import try_checks

    sections = try_gates(in_words=not as_json) if gates else asyncio.run(examine(Project.find()))
    sections += [try_checks(Project.find())] if trial else []
    ok = not having(sections, "fail")
    if as_json:
        print_json({"ok": ok, "sections": [asdict(section) for section in sections]})
    for section in () if as_json else sections:
        say(section.title, "phase")
        print_findings(section.findings)
    return int(not ok)


def print_findings(findings: list[Finding]) -> None:
    for finding in findings:
        say(f"  {finding.mark} {finding.name}: {finding.detail}", finding.tone)


@click.command()
@click.option("--list", "only_list", is_flag=True, help="Name the probes, and run none.")
@click.option("--require", is_flag=True, help="Fail if there is no probe.")
@json_option
def holdout(only_list: bool, require: bool, as_json: bool) -> int:
    """Run the holdout probes on your checkout."""
    from runtime.actions.holdout import run_probes
    from runtime.verify.holdout import folder, probes

    project = Project.find()
    names, none = [probe.name for probe in probes(project)], f"There is no probe in {folder(project)}."
    if require and not names:
        raise ImpError(none)
    if only_list:
        print_json(names) if as_json else say("\n".join(names) or none)
        return 0
    results = run_probes(project)
    ok = all(result.passed for result in results)
    if as_json:
        print_json({"ok": ok, "probes": [asdict(result) for result in results]})
    elif not results:
        say(none)
    for result in () if as_json else results:
        say(f"✓ {result.name}", "good") if result.passed else say(f"✗ {result.name}\n{result.output}", "bad")
    return int(not ok)
