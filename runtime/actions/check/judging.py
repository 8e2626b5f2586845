"""Setting the verifier to work on the checkout's change, as if a run had made it."""

import os
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from runtime.actions.check import base, results
from runtime.actions.check.values import GateResult, Report
from runtime.agents.limits import Limits
from runtime.agents.state import TeamState
from runtime.agents.team import Shared, Team
from runtime.base import locks
from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.config.commands import check_commands
from runtime.config.roster.load import Roster
from runtime.config.roster.models import RosterFile
from runtime.config.settings import project_settings
from runtime.git.repo import Repo
from runtime.plan.brief import Assignment, Brief
from runtime.project import ROSTER, Project
from runtime.trace.evidence import Evidence
from runtime.trace.recorder import Recorder, RunEnded
from runtime.trace.writer import Listener, Writer
from runtime.verify import holdout, secrets
from runtime.verify.checks import Checks
from runtime.verify.gates import evidence
from runtime.verify.record import Record
from runtime.verify.trial import NotTheCode, Trial, is_red
from runtime.verify.verifier import Verifier
from runtime.workspace import isolation
from runtime.workspace.base import Start
from runtime.workspace.carried import Carried, snapshot
from runtime.workspace.state import WorkState
from runtime.workspace.work import Work

# Each set is judged apart, so that a fault in one hides nothing in another.
_GUARDS = {"secrets", "stillIgnored", "envFiles", "fileSize"}
_QUALITY = {"generate", "lint", "typecheck", "build", "rulesKept"}
_ON_GREEN_TESTS = ("testsKept", "holdout", "evidence")


@dataclass
class _NoRun:
    """Nothing is saved, and nothing ends it from outside."""

    tree: str = ""
    interruption: RunEnded | None = None

    def check_limits(self) -> None: ...

    def save(self) -> None: ...


async def check(
    project: Project, named: str | None = None, strict: bool = False, listener: Listener | None = None
) -> Report:
    """`named` is the base. With `strict`, unproven work fails."""
    repo, settings, mask = Repo(project), project_settings(project), Masker(project.root)
    mask.add(target.url for target in settings.notify.targets)
    mask.add_files(secrets.files_of(repo))
    if strict:
        enabled = settings.evidence.model_copy(update={"enabled": True})
        settings = settings.model_copy(update={"evidence": enabled})
    trees, commands = repo.trees, check_commands(project, settings.checks)
    async with locks.holding(repo.home / "checkout.lock"):  # never halfway through a landing
        now, carried = snapshot(
            repo, in_place=False, has_setup="setup" in commands, also=settings.checks.copy_ignored
        )

    def tree_of(commit: str | None) -> str:
        """As a snapshot of it would be."""
        tree = trees.of(commit)
        return trees.edit(tree, dict.fromkeys(trees.entries(tree, repo.probes, *repo.own_paths)))

    chosen = base.choose(repo, named, now.tree != tree_of(now.head))
    start = Start(chosen.commit, now.branch, tree_of(chosen.commit))
    report = Report(
        base=chosen,
        branch=now.branch,
        trees=(start.tree, now.tree),
        prefix=f"{repo.prefix}/".removeprefix("./"),
        files=[*map(repo.in_project, trees.changes(start.tree, now.tree))],
    )
    if report.files:
        with ExitStack() as on_close:
            team = _team(repo, settings, mask, start, listener, on_close)
            team.log.note("check", f"Checking {chosen.about}.")
            try:
                commands = await _fill(team, now, carried, commands)
                await _judge(team, commands, report, strict)
            except RunEnded as ended:
                why = ended.reason.replace("Resume ", "Check again ").replace("and resume", "and check again")
                raise ImpError(mask.text(why)) from None
    return Report.model_validate(mask(report.model_dump()))


def _team(
    repo: Repo,
    settings: RosterFile,
    mask: Masker,
    start: Start,
    listener: Listener | None,
    on_close: ExitStack,
) -> Team:
    """One without agents, whose trace is thrown away."""
    scratch = Path(on_close.enter_context(tempfile.TemporaryDirectory(dir=repo.home)))
    folder = scratch / f"check-{os.urandom(4).hex()}"
    writer = Writer(scratch / "trace.db", folder, mask, listener)
    on_close.callback(writer.close)
    log = Recorder(repo.project, writer, mask, _NoRun(), {})
    log.folder = folder
    work = Work(repo, WorkState(start=start, tree=start.tree), log, on_close)
    limits = Limits(repo.project, log.id, settings.stop, None)
    return Team(Roster(settings, {}), Brief(text=""), Assignment(), work, limits, TeamState(), Shared(False))


async def _fill(team: Team, now: Start, carried: Carried, commands: dict[str, str]) -> dict[str, str]:
    """Returns the commands of the base, so that a change which removes a check does not escape it."""
    work, state, repo = team.work, team.work.state, team.work.repo
    work.isolation = await isolation.choose(repo, team.settings, commands.values())
    if not work.isolation.sandbox:
        why = f"There is no sandbox ({work.isolation.why_none}), so the checks can write anywhere."
        team.log.note("sandbox", why, warning=True)
    work.workspace = workspace = await work.take_workspace()
    workspace.fill(work.start, work.start.tree, carried)
    with suppress(ImpError):  # the change may mend a broken manifest
        commands = check_commands(Project(workspace.root), team.settings.checks)
    work.move_to(now.tree)
    state.ignored_digest, state.rebuild = carried.digest(repo.top), carried.has_built_code
    state.probes = [probe.name for probe in holdout.due(repo.project)]
    if work.start.head:  # for the secrets gate
        span = f"{work.start.head}..{now.head}"
        state.message = repo.git("log", "--no-show-signature", "--format=%B", span)
    return commands


async def _judge(team: Team, commands: dict[str, str], report: Report, strict: bool) -> None:
    def new_verifier() -> Verifier:
        return Verifier(team, Checks(team.work, team.settings.checks, commands), Record())

    verifier, head = new_verifier(), team.work.start.head
    tree = verifier.candidate(head).views.main.after
    trial = Trial(verifier.checks, tree)
    gates = await _ask(verifier, _GUARDS, _QUALITY, {"test"})
    if await _is_mended(verifier.checks, trial, tree):
        team.log.remarks.clear()
        gates = await _ask(verifier := new_verifier(), _GUARDS, _QUALITY, {"test"})
    if "test" not in gates:
        report.not_run["test"] = f"no test command was found; set `checks.test` in {ROSTER}"
    if "test" in gates and not gates["test"].ok:
        report.not_run |= dict.fromkeys(("testsKept", "evidence"), "the tests must pass first")
    else:
        gates |= await _ask(verifier, *({"test", name} for name in _ON_GREEN_TESTS))
    if found := evidence.of(verifier.candidate(head)):
        is_unproven = found.verdict == "unproven"
        is_ok = gates["evidence"].ok and not (strict and is_unproven)
        said = found.summary[0] if gates["evidence"].ok else gates["evidence"].summary
        gates["evidence"] = GateResult(name="evidence", ok=is_ok, warns=is_unproven, summary=said)
    elif "evidence" not in gates:
        report.not_run.setdefault("evidence", "`evidence.enabled` is false")
    report.evidence = found or Evidence(verdict="unproven")
    report.gates = [gates[name] for name in verifier.gates if name in gates]
    report.ok, report.warnings = all(gate.ok for gate in report.gates), team.log.remarks
    for gate in report.gates:
        if gate.summary in report.warnings:
            gate.warns = True
            report.warnings.remove(gate.summary)


async def _ask(verifier: Verifier, *sets: set[str]) -> dict[str, GateResult]:
    gates = {}
    for names in sets:
        verifier.record.required = names
        candidate = verifier.candidate(verifier.team.work.start.head)
        for gate, problem in await verifier.judge(candidate):
            gates[gate.name] = results.failed(candidate, gate.name, problem)
        gates |= {
            name: GateResult(name=name, ok=True, summary=fact) for name, fact in verifier.results.items()
        }
    return gates


async def _is_mended(checks: Checks, trial: Trial, tree: str) -> bool:
    """A red check may only lack a build or fresh packages in imp's copy, as at the start of a run."""
    is_mended, was_built = False, checks.work.state.rebuild
    red = [name for name in checks.judging if (seen := checks.seen(tree, name)) and is_red(seen)]
    for name in red:
        try:
            is_mended |= not is_red(await trial.result(name))
        except NotTheCode as cause:
            checks.work.log.remark("trial", f"{cause}.".replace(", or run with `--in-place`", ""))
            return False
    trial.passed()
    return is_mended or checks.work.state.rebuild != was_built
