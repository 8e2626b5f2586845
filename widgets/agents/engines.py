"""Whether each engine is installed and logged in, and the fix if it is not."""

from collections.abc import Mapping
from typing import NamedTuple

from runtime.config.roster.agent import Agent
from runtime.engines.billing import billing_warning
from runtime.engines.catalog import ENGINES, FINDABLE
from runtime.engines.events import EngineChoice, EngineName
from runtime.engines.login import Status
from runtime.engines.plans import Plans
from widgets.agents.meters import meters
from widgets.spans import Line, Tone, column
from widgets.values import Trouble


class Account(NamedTuple):
    """What has a login of its own."""

    engine: EngineName
    detail: str = ""


Statuses = Mapping[Account, Status | None]  # None: installed, and being asked


class State(NamedTuple):
    mark: str
    words: str
    tone: Tone
    fix: str = ""


def account_of(target: EngineChoice) -> Account:
    if ENGINES[target.engine].has_providers:
        return Account(target.engine, target.model.partition("/")[0])
    if target.command:
        return Account(target.engine, target.command[0])
    return Account(target.engine, "API billing" if target.billing == "api" else "")


def state_of(account: Account, statuses: Statuses) -> State:
    status = statuses.get(account)
    if status is None:
        return State("…", "checking the login", "quiet")
    if not status.installed:
        return State("✗", "not installed", "bad", status.fix)
    if status.logged_in is False:
        return State("✗", "logged out", "bad", status.fix)
    if status.logged_in or not ENGINES[account.engine].program:
        return State("✓", "logged in" if status.logged_in else "installed", "good")
    return State("?", "installed, login unknown", "plain")


def troubles(agents: Mapping[str, Agent], statuses: Statuses) -> dict[str, Trouble]:
    """By engine, what keeps an agent from starting on its first choice."""
    found = {}
    for name, agent in reversed(list(agents.items())):
        account = account_of(agent.chain[0])
        if (state := state_of(account, statuses)).fix:
            title = f"{' '.join(account).strip()} is {state.words}, and the {name} needs it"
            found[str(account.engine)] = Trouble(title, state.fix)
    return found


def engine_lines(agents: Mapping[str, Agent], statuses: Statuses, plans: Plans, room: int) -> list[Line]:
    """Warnings, then the engines in use with their troubles first, then the others."""
    lines, users = [], dict[Account, dict[str, None]]()
    for name, agent in agents.items():
        for target in agent.chain:
            users.setdefault(account_of(target), {})[name] = None
            if warning := billing_warning(target):
                lines.append(Line(warning, "warn", [("! ", "warn"), *column(name, 11, "warn")]))
    spare = [Account(engine) for engine in FINDABLE if all(used.engine != engine for used in users)]
    absent = [account for account in spare if (status := statuses.get(account)) and not status.installed]
    spare, unshown = [account for account in spare if account not in absent], dict(plans)
    for account in sorted(users, key=lambda account: not state_of(account, statuses).fix) + spare:
        mark, words, tone, fix = state_of(account, statuses)
        if fix and account not in users:
            mark, tone = "○", "quiet"  # no agent misses it
        words = f"{account.detail}: {words}" if account.detail else words
        used = f" · for {', '.join(users[account])}" if account in users else ""
        words += f". {fix}" if fix else used if len(words + used) <= room - 15 else ""
        lines.append(Line(words, tone, [(f"{mark} ", tone), *column(account.engine, 11, "strong")]))
        if windows := unshown.pop(account.engine, None):
            row = [*column("  plan", 13, "quiet"), *meters(windows, room - 15)]
            lines.append(Line(lead=row, wraps=False))
    if absent:
        names = ", ".join(account.engine for account in absent)
        lines.append(Line(f"Not installed: {names}. `imp doctor` says how.", "quiet", [("○ ", "quiet")]))
    return lines
