"""Whether a run could start here, and whether the install is whole. Nothing is written or spent."""

import asyncio
import os
import re
import shutil
from dataclasses import replace

from runtime.base import program, text
from runtime.base.errors import ImpError
from runtime.base.processes.sandbox_trial import best_kind
from runtime.config.commands import check_commands
from runtime.config.roster.agent import Agent
from runtime.config.roster.found import ask_logins
from runtime.config.roster.load import Roster, load_roster
from runtime.engines.catalog import ENGINES, FINDABLE
from runtime.engines.events import EngineChoice
from runtime.engines.login import Status, probe
from runtime.git.command import Git
from runtime.project import ROSTER, Project
from runtime.setup.doctor.audit import audit, roster_finding, tried
from runtime.setup.doctor.equipment import equipment
from runtime.setup.doctor.findings import Finding, Section
from runtime.setup.install.impactus_settings import unheeded
from runtime.trace import queries
from runtime.trace.reader import read


async def examine(project: Project) -> list[Section]:
    basics, roster, rest = await asyncio.to_thread(_read, project)
    enabled = roster.settings.sandbox.enabled if roster else True
    clash = [Finding("PATH", "warn", said)] if (said := program.clash()) else []
    ignored = [Finding("settings", "warn", " ".join(left))] if (left := unheeded()) else []
    basics = replace(basics, findings=[*basics.findings, await _sandbox(enabled), *clash, *ignored])
    engines, equipped = await asyncio.gather(_engines(project, roster), equipment(project))
    return [basics, Section("Engines", engines), *rest, *equipped]


def _read(project: Project) -> tuple[Section, Roster | None, list[Section]]:
    git = tried("git", lambda: _git(project))
    if not (project.is_set_up or project.in_git):
        absent = Finding("roster", "warn", f"{project.root} is not set up. Run `imp init`.")
        return (
            Section("Project", [replace(git, status="info") if git.status == "fail" else git, absent]),
            None,
            [],
        )
    ask_logins(project)
    loaded = roster_finding(project)
    trace = tried("trace", lambda: text.count(read(project.db, queries.totals())["runs"], "run"))
    roster = load_roster(project) if loaded.status == "ok" else None
    checks = [Section("Checks", _checks(project, roster))] if roster else []
    if roster and not project.is_set_up:
        found = Finding("roster", "ok", "none, so runs use the engines found. `imp init` writes one.")
        return Section("Project", [git, found, trace]), roster, checks
    # No run needs the stamped files, so here their absence only warns. In `imp verify` it fails.
    install = [replace(found, status="warn") if found.status == "fail" else found for found in audit(project)]
    if absent_names := [name for name in ("imp", program.OWN_NAME) if not shutil.which(name)]:
        said = f"The slash commands and hooks call `{absent_names[0]}`, but it is not on PATH. Add it."
        install.append(Finding("imp", "warn", said))
    return Section("Project", [git, loaded, trace]), roster, [*checks, Section("Install", install)]


def _git(project: Project) -> str:
    """Without a `Repo`, since making one writes imp's store of checkpoints."""
    git = Git(project.root)
    if tuple(map(int, re.findall(r"\d+", version := git("version"))[:2])) < (2, 38):
        raise ImpError(f"This is {version}. Upgrade it to 2.38 or newer.")
    if (done := git.run("rev-parse", "--show-toplevel")).returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise ImpError(said if "safe.directory" in said else "This is no repository. Run `git init`.")
    if git.maybe("var", "GIT_COMMITTER_IDENT") is None:
        raise ImpError("It does not know who you are. Set `git config --global user.name` and `user.email`.")
    return f"on {git('branch', '--show-current') or 'a detached HEAD'}"


async def _sandbox(enabled: bool) -> Finding:
    if not enabled:
        return Finding("sandbox", "warn", f"Off, so a run can write anywhere. See `sandbox` in {ROSTER}.")
    kind, passed_over = await best_kind()
    said = [f"{name} does not work here: {why.rstrip('.')}." for name, why in passed_over.items()]
    if "bubblewrap" in passed_over:
        said.append(
            "With it, a stray write lands in the run and probes are hidden. Install `bubblewrap`; "
            "Ubuntu also needs AppArmor's profile `bwrap-userns-restrict`."
        )
    lead = kind or "None, so a run can write anywhere"
    return Finding("sandbox", "ok" if kind else "warn", " ".join([lead + "." * bool(said), *said]))


async def _engines(project: Project, roster: Roster | None) -> list[Finding]:
    agents = roster.agents.values() if roster else ()
    targets = list(dict.fromkeys(_account(target) for agent in agents for target in agent.chain))
    targets += [
        EngineChoice(engine) for engine in FINDABLE if all(target.engine != engine for target in targets)
    ]
    answers = await asyncio.gather(*(probe(target, os.environ, project.root) for target in targets))
    found = dict(zip(targets, answers, strict=True))
    findings = [_engine(target, status) for target, status in found.items()]

    def works(target: EngineChoice) -> bool:
        return not found[_account(target)].fix

    def note(these: list[Agent], what: str) -> None:
        if these:
            fix = "Mend that engine, or pick another with `imp llm set`."
            findings.append(Finding(", ".join(agent.name for agent in these), "info", f"{what} {fix}"))

    hindered = [agent for agent in agents if not works(agent.chain[0])]
    note([agent for agent in hindered if any(map(works, agent.chain))], "A fallback stands in.")
    note([agent for agent in hindered if not any(map(works, agent.chain))], "Cannot run yet.")
    return findings


def _account(target: EngineChoice) -> EngineChoice:
    """Only an engine with providers has a login for each model."""
    return replace(target, level="", model=target.model * ENGINES[target.engine].has_providers)


def _engine(target: EngineChoice, status: Status) -> Finding:
    name = " ".join([str(target), *target.command[:1], *["(API billing)"] * (target.billing == "api")])
    if status.fix:
        return Finding(name, "info", f"{'Logged out' if status.installed else 'Not installed'}. {status.fix}")
    unknown = "installed" if target.command else "installed; its login is unknown"
    return Finding(name, "ok", "logged in" if status.logged_in else unknown)


def _checks(project: Project, roster: Roster) -> list[Finding]:
    try:
        commands = check_commands(project, roster.settings.checks)
    except ImpError as error:
        return [Finding("checks", "fail", str(error))]
    missing = Finding("test", "warn", f"None found. Set `checks.test` in {ROSTER}.")
    return [
        *(Finding(name, "ok", line) for name, line in commands.items()),
        *[missing] * ("test" not in commands),
    ]
