"""Running one check of a run, and recording it in the trace and in a log of its own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from runtime.base import text
from runtime.base.files import write_private
from runtime.base.processes.executor import Executor
from runtime.config.roster import models
from runtime.trace import events
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import masked, output, run_check, summary
from runtime.verify.surroundings import Surroundings
from runtime.workspace.work import Work


class CheckRunner:
    def __init__(self, work: Work, settings: models.Checks, surroundings: Surroundings) -> None:
        self._work, self._settings, self._surroundings = work, settings, surroundings
        self.results: list[CheckResult] = []  # all that this attempt has run or recalled
        self._told: set[object] = set()
        self._is_off_the_record = False

    async def run(
        self,
        name: str,
        command: str,
        executor: Executor,
        about: str = "",
        should_fail: bool = False,
        shown: str = "",
        is_no_news: Callable[[CheckResult], bool] = lambda _: False,
        is_aside: bool = True,
    ) -> CheckResult:
        """Run one check on the files as they are, and record it. The result's output is masked.

        `shown` stands for the command. With `is_aside`, a result `about` something is no verdict.
        """
        log, seconds, shown = self._work.log, self._settings.timeout_minutes * 60, shown or command
        executor = executor.with_env({"CI": "true"})  # or a runner may watch for changes, or write snapshots
        if self._settings.tolerate_existing:  # so `pytest -x` must not stop at the old failures
            executor = executor.with_env({"IMP_TEST_GO_ON": "1"})
        check = partial(run_check, name, command, timeout=seconds, junit=self._settings.junit)
        if self._is_off_the_record:
            return await check(executor)
        log.emit(events.CheckStart(name=f"quality:{name}", command=shown, about=about))
        kind = "some tests" if name == "test" and shown != command else name  # they ask less of the machine
        result = await self._surroundings.around(kind, executor, check)
        result = masked(replace(result, command=shown), log.mask)
        self.results.append(result)
        is_aside, line = is_aside and bool(about), (shown, about, should_fail, summary(result))
        is_told = (is_aside or should_fail) and line in self._told
        self._told.add(line)
        log.emit(
            events.CheckEnd(
                name=f"quality:{name}",
                command=shown,
                about=about,
                returncode=result.code,
                passed=result.passed,
                should_fail=should_fail,
                summary=summary(result),
                runner=result.runner,
                failed=sorted(result.failures)[:50],
                output_tail=output(result, 8000),
                output_artifact=log.shown(self._write_log(name, result)),
                quiet=is_told or is_no_news(result),
                aside=is_aside,
            )
        )
        return result

    @contextmanager
    def off_the_record(self) -> Iterator[None]:
        """For trees that are spoiled on purpose, whose builds are no news."""
        self._is_off_the_record = True
        try:
            yield
        finally:
            self._is_off_the_record = False

    def refusal(self, since: int = 0) -> str:
        """A clause on the writes that checks were refused, but for those that a check has survived."""
        harmless = {path for result in self.results if result.passed for path in result.refused}
        for result in self.results[since:]:
            if paths := [path for path in result.refused if path not in harmless]:
                return (
                    f"the sandbox did not let `{result.command}` write to {text.listing(paths, 3)}. "
                    "If it should, add that to `sandbox.write` in the roster"
                )
        return ""

    def _write_log(self, name: str, result: CheckResult) -> Path:
        logs, stem = self._work.kept_notes / "quality", f"{self._work.log.seq:02}_{name}"
        again = len(list(logs.glob(f"{stem}*")))
        file = logs / f"{stem}{f'_{again + 1}' if again else ''}" / "command.log"
        write_private(
            file,
            f"$ {result.command}\nexit: {result.code}\nduration_seconds: {result.seconds:.3f}\n\n"
            f"--- stdout ---\n{result.stdout}\n--- stderr ---\n{result.stderr}",
        )
        return file
