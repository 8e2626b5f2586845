"""`imp evolve`: what went wrong in a run or a stretch of time, and how often. It recommends nothing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from runtime.audits.bundle import MOST_RUNS, Collector
from runtime.audits.facts import Facts
from runtime.audits.findings import Evidence, Finding, Level, Report, Section, Table, failed, passed, unknown
from runtime.audits.rates import rate_tables, rates
from runtime.base import clock, text
from runtime.base.errors import ImpError, UsageError
from runtime.trace import insights, queries
from runtime.trace.insights import Played
from runtime.trace.reader import read
from runtime.trace.spent import Spent, total
from runtime.trace.words import of_gate, of_outcome

VERSION = 1  # of the bundle
MOST_PATTERNS = 10  # of each kind
MOST_EXAMPLES = 10  # of each pattern

_HOURS = {"h": 1, "d": 24, "w": 168}
# a kind of trouble → its section, and what the section says if there was none
_KINDS = {
    "outcome": ("How runs ended", "Every run was accepted."),
    "catch": ("What sent work back", "Nothing was sent back."),
    "engine": ("Engines", "No engine failed."),
    "tool": ("Tool calls that failed", "No tool call failed."),
    "warning": ("Warnings", "No run had a warning."),
}


class Trouble(NamedTuple):
    kind: str
    name: str  # under which it recurs
    said: str
    times: int = 1


def run_report(facts: Facts, run_id: str) -> Report:
    run = read(facts.project.db, queries.run(run_id))
    if run["status"] == "running":
        raise ImpError(f"Run {run['fda_id']} has not ended. Wait for it, or end it with `imp stop`.")
    runs = read(facts.project.db, insights.played_alone(run["fda_id"]))
    return _report(facts, runs, Collector(facts, runs), {"run": run["fda_id"]}, [])


def window_report(facts: Facts, since: str) -> Report:
    start = _start(since)
    runs = read(facts.project.db, insights.played(MOST_RUNS + 1, start))
    collector = Collector(facts, runs[:MOST_RUNS])
    if len(runs) > MOST_RUNS:
        collector.gaps.append(f"Only the latest {MOST_RUNS} runs are given.")
    if not runs:
        collector.gaps.append("No run began and ended in this time.")
    return _report(facts, runs[:MOST_RUNS], collector, {"since": start}, collector.commands(start))


def _start(since: str) -> str:
    with suppress(ValueError, OverflowError):
        if span := re.fullmatch(r"([1-9]\d{0,3})\s*([hdw])", since.strip().lower()):
            return clock.stamp(clock.epoch(clock.stamp()) - int(span[1]) * _HOURS[span[2]] * 3600)
        if (start := clock.stamp(datetime.strptime(since.strip(), "%Y-%m-%d").timestamp())) <= clock.stamp():
            return start
    raise UsageError(f"--since {since!r} is not a time in the past. Write it like 12h, 7d, 2w or 2026-03-02.")


def _report(
    facts: Facts,
    runs: Sequence[Played],
    collector: Collector,
    scope: dict[str, str],
    commands: list[dict[str, Any]],
) -> Report:
    records = collector.runs()
    sections = [_section(facts, records, kind) for kind in _KINDS] if runs else []
    patterns = [each.as_json() for section in sections for each in section.findings if each.status == "fail"]
    if collector.gaps:
        gap = unknown("The evidence is not whole.", evidence=map(Evidence, collector.gaps))
        sections.append(Section("Gaps", [gap.named("gaps", "info", facts.mask)]))
    figures, accepted = facts.mask(rates(runs)), sum(each.is_accepted for each in runs)
    spent = total(each.spent for each in runs).cost_text
    if "run" in scope:
        name = f"run-{scope['run']}"
        verdict = f"run {scope['run']} · {records[0]['outcome_text']} · {spent}"
    else:
        since = clock.local(scope["since"], "%Y-%m-%d %H:%M")
        name = f"since-{since[:10]}"
        verdict = f"since {since} · {accepted} of {text.count(len(runs), 'run')} accepted · {spent}"
    data = {
        "version": VERSION,
        "scope": scope,
        "limits": {"runs": MOST_RUNS, "characters": collector.longest, "items": collector.most},
        "patterns": patterns,
        "rates": figures,
        "runs": [collector.bounded(run) for run in records],
        "commands": commands,
        "gaps": collector.gaps,
    }
    tables = [_runs_table(records), _phases_table(records[0])] if "run" in scope else [_runs_table(records)]
    tables = [*tables, *(rate_tables(figures)[:2] if len(runs) > 1 else ())]
    return Report(
        f"evolution/{name}",
        "Evolve",
        verdict,
        accepted == len(runs),
        sections,
        data,
        [each for each in tables if each.rows],
    )


def _troubles(run: dict[str, Any]) -> Iterator[Trouble]:
    if not run["accepted"]:
        yield Trouble("outcome", run["outcome"], run["reason"] or run["request"])
    for each in run["catches"]:
        yield Trouble("catch", each["by"], f"{each['phase']}: {each['said']}")
    for each in run["engine_errors"]:
        yield Trouble("engine", f"{each['coding_agent']} {each['kind']}", each["message"])
    for each in run["failed_tools"]:
        start = " ".join(each["call"].replace(":", "", 1).split()[:2])
        yield Trouble("tool", start, each["call"], each["times"])
    for each in run["warnings"]:
        yield Trouble("warning", each["topic"], each["note"])


def _section(facts: Facts, records: list[dict[str, Any]], kind: str) -> Section:
    groups: dict[str, list[Evidence]] = {}
    times: Counter[str] = Counter()
    for run in records:
        for trouble in (trouble for trouble in _troubles(run) if trouble.kind == kind):
            name = text.headline(trouble.name, 30)
            groups.setdefault(name, []).append(Evidence(" ".join(trouble.said.split()), run=run["id"]))
            times[name] += trouble.times
    runs = Counter({name: len({each.run for each in evidence}) for name, evidence in groups.items()})
    title, none = _KINDS[kind]
    findings: list[Finding] = []
    for name, count in runs.most_common(MOST_PATTERNS):
        summary = f"{text.count(times[name], 'time')}, in {count} of {text.count(len(records), 'run')}."
        finding = failed(summary, "", f"imp tail {groups[name][0].run}", groups[name])
        level: Level = "warn" if count > 1 or kind == "outcome" else "info"
        words = of_outcome(name) if kind == "outcome" else of_gate(name) if kind == "catch" else ""
        findings.append(finding._replace(words=words).named(name, level, facts.mask, MOST_EXAMPLES))
    note = f"{len(groups) - MOST_PATTERNS} rarer ones are left out" if len(groups) > MOST_PATTERNS else ""
    return Section(title, findings or [passed(none).named("none", "info", facts.mask)], note)


def _runs_table(records: list[dict[str, Any]]) -> Table:
    rows = [
        (
            *(run["id"], text.headline(run["workflow"], 20), run["outcome_text"], str(run["repairs"])),
            *(Spent.of(run).cost_text, text.headline(run["request"], 60)),
        )
        for run in records
    ]
    return Table("Runs", ("Id", "Workflow", "Outcome", ">Repairs", ">Cost", "Request"), rows)


def _phases_table(run: dict[str, Any]) -> Table:
    names = ("name", "owner", "state", "error")
    rows = [[text.headline(phase[name], 60) for name in names] for phase in run["phases"]]
    return Table("Phases", ("Phase", "Owner", "State", "Error"), rows)
