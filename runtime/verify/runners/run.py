"""Running one check, and saying in a few words how it went."""

import asyncio
import tempfile
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from runtime.base.processes.child import capture
from runtime.base.text import duration
from runtime.verify.runners.instrument import instrument
from runtime.verify.runners.junit import JunitWatch
from runtime.verify.runners.reports import merge, read_reports
from runtime.verify.runners.results import CheckResult


async def run_check(
    name: str, command: str, *, cwd: Path, env: Mapping[str, str], timeout: float, junit: str | None = None
) -> CheckResult:
    """Run `sh -c command`. The checks `test` and `proof` also get a result for each test."""
    if name not in ("test", "proof"):
        return await _run(name, command, cwd, env, timeout)
    watch = await asyncio.to_thread(JunitWatch, cwd, command, junit)
    with tempfile.TemporaryDirectory(prefix="imp-check-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "reports")
        result = await _run(name, command, cwd, instrument(env, folder), timeout)
        reports = await asyncio.to_thread(read_reports, folder, cwd)
    reports += await asyncio.to_thread(watch.fresh_reports, reports)
    if not reports:
        return result
    runners = ", ".join(sorted({report.runner for report in reports}))
    merged = merge(reports)
    causes = {name: case.cause for name, case in merged.items() if case.cause and case.status == "failed"}
    cases = {name: case.status for name, case in merged.items()}
    return replace(result, runner=runners, cases=cases, causes=causes)


async def _run(name: str, command: str, cwd: Path, env: Mapping[str, str], timeout: float) -> CheckResult:
    start = time.monotonic()
    done = await capture(["/bin/sh", "-c", command], cwd=cwd, env=env, timeout=timeout)
    seconds = time.monotonic() - start
    return CheckResult(name, command, done.code, seconds, done.stdout, done.stderr, done.timed_out)


def summary(result: CheckResult) -> str:
    if result.timed_out:
        return f"timed out after {duration(result.seconds)}"
    if result.cases is None:
        verdict = "passed" if result.passed else f"failed with exit code {result.code}"
        if result.name == "test":
            return f"{verdict}; the test runner is unknown, so only the exit code was judged"
        return verdict
    tally = Counter(result.cases.values())
    counts = [f"{tally[each]} {each}" for each in ("passed", "failed", "broken", "skipped") if tally[each]]
    text = ", ".join(counts) or "no tests ran"
    return f"{text}, but the exit code was {result.code}" if result.code and not result.failures else text
