"""Running the project's checks on a checkpoint, and on nothing that a commit would not hold."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace

from runtime.agents import writes
from runtime.base import text
from runtime.base.files import write_private
from runtime.base.secrets import Masker
from runtime.run.run import Run
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import run_check, summary
from runtime.workspace.dependencies import dependencies_changed


class SetupFailed(Exception):
    def __init__(self, result: CheckResult) -> None:
        self.result = result


def output(result: CheckResult, limit: int) -> str:
    streams = [stream.strip() for stream in (result.stdout, result.stderr) if stream.strip()]
    return text.printable("\n".join(text.shorten(stream, limit // len(streams)) for stream in streams))


def masked(result: CheckResult, mask: Masker) -> CheckResult:
    cases = result.cases and {mask.text(case): status for case, status in result.cases.items()}
    said = {part: mask(getattr(result, part)) for part in ("command", "stdout", "stderr")}
    causes = {mask.text(case): mask.text(cause) for case, cause in result.causes.items()}
    return replace(result, cases=cases, causes=causes, **said)


def gist(result: CheckResult) -> str:
    return f"`{result.command}`: {summary(result)}. {output(result, 600)}".strip()


async def check(
    run: Run,
    name: str,
    command: str | None = None,
    env: Mapping[str, str] | None = None,
    should_fail: bool = False,
) -> CheckResult:
    """Run one check on the workspace as it is, and record it. The result's output is masked."""
    command = command or run.commands[name]
    run.trace.emit("tool_start", f"quality:{name}", command=command)
    settings = run.settings.checks
    result = await run_check(
        name,
        command,
        cwd=run.workspace.root,
        env={**run.workspace.env(), **(env or {})},
        timeout=settings.timeout_minutes * 60,
        junit=settings.junit,
    )
    result = masked(result, run.mask)
    logs = run.folder / "context_handoff/quality"
    again = len(list(logs.glob(f"{run.seq:02}_{name}*")))
    log = logs / f"{run.seq:02}_{name}{f'_{again + 1}' if again else ''}" / "command.log"
    write_private(
        log,
        f"$ {result.command}\nexit: {result.code}\nduration_seconds: {result.seconds:.3f}\n\n"
        f"--- stdout ---\n{result.stdout}\n--- stderr ---\n{result.stderr}",
    )
    run.trace.emit(
        "tool_call",
        f"quality:{name}",
        command=command,
        returncode=result.code,
        passed=result.passed,
        should_fail=should_fail,
        summary=summary(result),
        runner=result.runner,
        failed=sorted(result.failures)[:50],
        output_tail=output(result, 8000),
        output_artifact=run.shown(log),
    )
    return result


async def run_setup(run: Run, tree: str) -> CheckResult | None:
    """Run `checks.setup` if there is one. Returns its result only if it failed."""
    if "setup" not in run.commands:
        return None
    result = await check(run, "setup")
    run.workspace.after_setup(tree)
    return None if result.passed else result


@asynccontextmanager
async def holding(run: Run, tree: str) -> AsyncIterator[None]:
    """The workspace holds exactly `tree` and the ignored files it was given, then the run's checkpoint."""
    workspace = run.workspace
    # An agent that declares a new dependency has also installed it.
    keep = dependencies_changed(run.repo.trees, run.changes())
    workspace.restore(tree)
    try:
        given = workspace.ignored_paths()
        writes.reset_ignored(run, keep)
        declared = keep or dependencies_changed(run.repo.trees, run.repo.trees.changes(run.state.tree, tree))
        if (declared or given - workspace.ignored_paths()) and (failed := await run_setup(run, tree)):
            raise SetupFailed(failed)
        if run.state.rebuild and "build" in run.commands:
            await check(run, "build")  # the agent's own build output was reset, and tests may need one
        yield
    finally:
        workspace.after_check(run.state.tree, keep)


async def check_tree(run: Run, tree: str, name: str, command: str | None = None) -> CheckResult:
    """The check's result, or that of `checks.setup` if it did not get that far."""
    try:
        async with holding(run, tree):
            return await check(run, name, command)
    except SetupFailed as failure:
        return failure.result
