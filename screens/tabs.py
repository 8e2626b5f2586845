"""The table of tabs. It imports no screen, so each is loaded when it is first opened."""

from typing import NamedTuple

from runtime.base.errors import UsageError


class TabEntry(NamedTuple):
    number: int
    screen: str  # module:class


TABS = {
    "home": TabEntry(1, "screens.home:Home"),
    "work": TabEntry(2, "screens.work.tab:Work"),
    "runs": TabEntry(3, "screens.runs:Runs"),
    "plan": TabEntry(4, "screens.plan.tab:Plan"),
    "agents": TabEntry(5, "screens.agents.tab:Agents"),
    "sessions": TabEntry(6, "screens.pi.tab:SessionsTab"),
    "chat": TabEntry(7, "screens.chat.tab:Chat"),
    "health": TabEntry(8, "screens.health.tab:Health"),
    "projects": TabEntry(0, "screens.projects:Projects"),
}


def tab_named(name_or_number: str) -> tuple[str, str]:
    """The tab, and what it is to reveal."""
    if name_or_number.lower() == "pi":
        return "sessions", "engine:pi"
    for name, entry in TABS.items():
        if name_or_number.lower() in (name, str(entry.number)):
            return name, ""
    known = ", ".join(f"{name} ({entry.number})" for name, entry in TABS.items())
    raise UsageError(f"There is no tab {name_or_number!r}. The tabs are {known}.")
