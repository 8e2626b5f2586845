"""The checks that some runs must pass besides the suite: lint, typecheck and the project's build."""

from runtime.agents.prompts import bullets, fenced
from runtime.base import text
from runtime.config.detect.commands import detect
from runtime.run import options
from runtime.run.run import Run
from runtime.verify import checking
from runtime.verify.gates import findings
from runtime.verify.runners.run import summary
from runtime.workflows.roles import Problem
from runtime.workflows.steps import changed_files


async def judge(run: Run) -> list[Problem]:
    names = [name for name in ("lint", "typecheck") if run.is_light and not run.skips(name)]
    names += ["build"] if options.says(run.request, "Kind", "foundation", "kit") else []
    if not (commands := _commands(run, names)):
        run.state.passed_checks = []
        return []
    async with run.phase(run.next_name("quality"), "code", "quality", f"Run {', '.join(commands)}") as phase:
        found = {name: await _problem(run, name, command) for name, command in commands.items()}
        for name, problem in found.items():
            run.gate(name, [problem.reason] if problem else [])
        problems = [problem for problem in found.values() if problem]
        phase.error = "; ".join(problem.reason for problem in problems) or None
    run.state.passed_checks = [name for name, problem in found.items() if not problem]
    return problems


def _commands(run: Run, names: list[str]) -> dict[str, str]:
    """The run may have brought a check with it, as a foundation does."""
    unset = [name for name in names if getattr(run.settings.checks, name) is None]
    known = {**(detect(run.workspace.root) if unset else {}), **run.commands}
    commands = {name: known[name] for name in names if name in run.commands or name in known.keys() & unset}
    for name in (name for name in names if name not in commands):
        (run.remark if name == "build" else run.note)(
            "no_check", f"The project has no {name} command to run."
        )
    return commands


async def _problem(run: Run, name: str, command: str) -> Problem | None:
    result = await checking.check_tree(run, run.state.tree, name, command)
    if result.passed:
        return None
    reason, new = f"`{result.command}` {summary(result)}", []
    if name != "build" and result.name == name and name in run.commands:
        if (key := (run.start.tree, name)) not in run.checks_at_start:
            run.checks_at_start[key] = await checking.check_tree(run, run.start.tree, name)
        if not (start := run.checks_at_start[key]).passed and start.timed_out == result.timed_out:
            if not (new := findings.added(start, result, changed_files(run))):
                run.remark("tolerated", f"`{command}` failed before the run too, and shows nothing new.")
                return None
            reason = f"`{command}` finds something new: {text.listing(new, 3)}"
    own = f"Only these are yours:\n\n{bullets(new[:40])}\n\n" if new else ""
    output = fenced(checking.output(result, 12_000))
    return Problem(reason, f"`{result.command}` fails. Mend the cause. {own}It printed:\n\n{output}")
