"""Running one check, and saying in a few words how it went."""

import asyncio
import tempfile
from collections import Counter
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path

from runtime.base.processes import awake
from runtime.base.processes.executor import Executor
from runtime.base.secrets import Masker
from runtime.base.shell import strict_pipes
from runtime.base.text import duration, printable, shorten
from runtime.verify.runners.instrument import instrument
from runtime.verify.runners.junit import JunitWatch
from runtime.verify.runners.launch import Launch, group_of, own_env
from runtime.verify.runners.reports import merge, printed_tap, read_reports
from runtime.verify.runners.results import CheckResult


async def run_check(
    name: str, command: str, executor: Executor, *, timeout: float, junit: str | None = None
) -> CheckResult:
    """Run `sh -c command`. The checks `test` and `proof` also get a result for each test."""
    if name not in ("test", "proof"):
        return await _run(name, command, executor, timeout)
    watch = await asyncio.to_thread(JunitWatch, executor.cwd, executor.seen_cwd, command, junit)
    with tempfile.TemporaryDirectory(prefix="imp-check-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "reports")
        result = await _run(name, command, executor.with_env(instrument(executor.env, folder)), timeout)
        reports = await asyncio.to_thread(read_reports, folder, executor.seen_cwd)
    reports += await asyncio.to_thread(watch.fresh_reports, reports)
    reports = reports or printed_tap(result.stdout)
    if not reports:
        return result
    runners = ", ".join(sorted({report.runner for report in reports}))
    merged = merge(reports)
    causes = {name: case.cause for name, case in merged.items() if case.cause and case.status == "failed"}
    cases = {name: case.status for name, case in merged.items()}
    groups = [[group_of("::".join(case.parts)) for case in report.cases] for report in reports]
    order = (
        [group for group, _ in groupby(chain(*groups))] if all(each.is_in_turn for each in reports) else []
    )
    launches = [
        Launch(
            report.runner,
            tuple(report.argv),
            report.cwd,
            str(executor.seen_cwd),
            own_env(report.env, executor.env, scratch),
            frozenset(own),
        )
        for report, own in zip(reports, groups, strict=True)
        if report.argv
    ]
    return replace(result, runner=runners, cases=cases, causes=causes, order=order, launches=launches)


async def _run(name: str, command: str, executor: Executor, timeout: float) -> CheckResult:
    start = awake.now()
    done = await executor.capture(["/bin/sh", "-c", strict_pipes(command)], timeout)
    seconds = awake.now() - start
    refused = executor.sandbox.refused(f"{done.stdout}\n{done.stderr}") if executor.sandbox else []
    return CheckResult(
        name, command, done.code, seconds, done.stdout, done.stderr, done.timed_out, refused=refused
    )


def summary(result: CheckResult) -> str:
    if result.timed_out:
        return f"timed out after {duration(result.seconds)}"
    if result.cases is None:
        return "passed" if result.passed else f"failed with exit code {result.code}"
    tally = Counter(result.cases.values())
    counts = [f"{tally[each]} {each}" for each in ("passed", "failed", "broken", "skipped") if tally[each]]
    text = ", ".join(counts) or "no tests ran"
    return f"{text}, but the exit code was {result.code}" if result.code and not result.failures else text


def output(result: CheckResult, limit: int) -> str:
    streams = [stream.strip() for stream in (result.stdout, result.stderr) if stream.strip()]
    return printable("\n".join(shorten(stream, limit // len(streams)) for stream in streams))


def gist(result: CheckResult) -> str:
    return f"`{result.command}`: {summary(result)}. {output(result, 600)}".strip()


def masked(result: CheckResult, mask: Masker) -> CheckResult:
    cases = result.cases and {mask.text(case): status for case, status in result.cases.items()}
    said = {part: mask(getattr(result, part)) for part in ("command", "stdout", "stderr")}
    causes = {mask.text(case): mask.text(cause) for case, cause in result.causes.items()}
    return replace(result, cases=cases, causes=causes, order=[*map(mask.text, result.order)], **said)
