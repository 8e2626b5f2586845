"""The audits: they read the project, spend no tokens and contact nothing."""

import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from imp_tui.cli.output import json_option, line_width, print_json, say
from runtime.audits.facts import Facts
from runtime.audits.findings import Finding, Report
from runtime.audits.scan.rules import SEVERITIES, Severity
from runtime.base.errors import UsageError
from runtime.project import Project
from runtime.trace.describe import Tone

F = TypeVar("F", bound=Callable[..., Any])

_MOST_SHOWN = 5  # pieces of evidence for a finding; a scan shows all that it keeps

html_option = click.option(
    "--html",
    is_flag=False,
    flag_value="",
    metavar="[FILE]",
    help="Also write the report as one page, by default in imp/reports/.",
)


def strict_option(when: str) -> Callable[[F], F]:
    return click.option("--strict", is_flag=True, help=f"Exit with 1 {when}.")


@click.command("launch-check")
@strict_option("on a blocker")
@html_option
@json_option
def launch_check(strict: bool, html: str | None, as_json: bool) -> int:
    """Show what stands between the project and its users."""
    from runtime.audits.launch.report import launch_report

    facts = Facts(Project.find())
    return _deliver(facts, launch_report(facts), strict, as_json, html)


@click.command()
@click.option(
    "--fail-on",
    type=click.Choice(SEVERITIES, case_sensitive=False),
    help="Exit with 1 on a finding this severe or worse, or on a file that cannot be read.",
)
@strict_option("as --fail-on high does")
@click.option("--sarif", "as_sarif", is_flag=True, help="Print only SARIF 2.1.0.")
@json_option
def scan(fail_on: Severity | None, strict: bool, as_sarif: bool, as_json: bool) -> int:
    """Search the code for keys and for unsafe patterns.

    A comment `imp-scan: ignore` on a line, or alone above it, waives the line.
    """
    from runtime.audits.scan_report import sarif, scan_report

    facts = Facts(Project.find())
    report = scan_report(facts, fail_on or "high")
    if as_sarif or as_json:
        print_json(sarif(facts) if as_sarif else report.data)
    else:
        _print(report, most=sys.maxsize)
    return int(bool(strict or fail_on) and not report.ok)


@click.command()
@strict_option("if a dimension is weak")
@html_option
@json_option
def health(strict: bool, html: str | None, as_json: bool) -> int:
    """Score how work gets done here, and compare models and workflows."""
    from runtime.audits.health import health_report

    facts = Facts(Project.find())
    return _deliver(facts, health_report(facts), strict, as_json, html)


@click.command()
@click.argument("pages", metavar="[PAGE]...", nargs=-1)
@click.option("--stamp", is_flag=True, help="Record that the stale pages, or those named, are up to date.")
@strict_option("if a page is stale")
@json_option
def wiki(pages: tuple[str, ...], stamp: bool, strict: bool, as_json: bool) -> int:
    """Show which pages of ai-docs/wiki/ the code has outgrown."""
    from runtime.audits import wiki as action

    if pages and not stamp:
        raise UsageError("Pages are named only to stamp them. Add --stamp, or leave them out.")
    facts = Facts(Project.find())
    stamped = action.stamp(facts.project, pages) if stamp else []
    if stamp and not as_json:
        say("\n".join(f"Stamped {path}" for path in stamped) or "Nothing was stale, so nothing was stamped.")
    return _deliver(facts, action.wiki_report(facts, stamped), strict, as_json)


@click.command()
@click.option("--run", "run_id", metavar="ID", help="One run that has ended.")
@click.option("--since", metavar="WHEN", help="The runs since 12h, 7d, 2w or 2026-03-02.")
@strict_option("if a run was not accepted")
@html_option
@json_option
def evolve(run_id: str | None, since: str | None, strict: bool, html: str | None, as_json: bool) -> int:
    """Show what went wrong in runs, and how often.

    --json prints the evidence from which /evolve recommends changes. Nothing is applied.
    """
    from runtime.audits.evolve import run_report, window_report

    if (run_id is None) == (since is None):
        raise UsageError("Give either --run ID or --since WHEN, as in `imp evolve --since 7d`.")
    facts = Facts(Project.find())
    report = window_report(facts, since) if since is not None else run_report(facts, run_id or "")
    return _deliver(facts, report, strict, as_json, html)


def _deliver(facts: Facts, report: Report, strict: bool, as_json: bool, html: str | None = None) -> int:
    gc.freeze()  # the audit has loaded much, which Python need not walk as it ends
    page = None
    if html is not None:
        from runtime.audits.saving import save_page

        page = save_page(facts.project, report, Path(html) if html else None)
    print_json(report.data) if as_json else _print(report)
    if page:
        say(f"Wrote {page}", err=as_json)
    return int(strict and not report.ok)


def _print(report: Report, most: int = _MOST_SHOWN) -> None:
    width = min(max((len(finding.title) for finding in report.findings), default=0), 30)
    for section in report.sections:
        say(f"{section.title}{': ' * bool(section.note)}{section.note}", "phase")
        for finding in section.findings:
            _print_finding(finding, width, most)
    for table in report.tables:
        say(f"\n{table.title}", "phase")
        for number, line in enumerate(table.aligned()):
            say(f"  {line}", "plain" if number else "quiet")
        if table.note:
            _wrapped("  ", table.note, "quiet")
    say(f"\n{report.title}: {report.verdict}", "phase")


def _print_finding(finding: Finding, width: int, most: int) -> None:
    _wrapped(f"  {finding.look.mark} {finding.title:<{width}}  ", finding.summary, finding.look.tone)
    if finding.status == "pass":
        return
    for each in finding.evidence[:most]:
        _wrapped("      ", "  ".join(filter(None, [each.place.replace("\n", " "), each.text])), "quiet")
    if more := len(finding.evidence[most:]) + finding.more:
        say(f"      and {more} more", "quiet")
    if finding.fix:
        _wrapped("      → ", finding.fix, "plain")
    if finding.command:
        say(f"      {'Tell your agent:' if finding.is_for_an_agent else '$'} {finding.command}")


def _wrapped(lead: str, words: str, tone: Tone) -> None:
    """On a terminal, a long line wraps beside its lead."""
    room = max(line_width() - len(lead), 20)
    lines = [words]
    if len(words) > room:
        import textwrap

        lines = textwrap.wrap(words, room, break_long_words=False, break_on_hyphens=False)
    say(lead + f"\n{' ' * len(lead)}".join(lines), tone)
