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
    "pi": TabEntry(6, "screens.pi.tab:Pi"),
    "chat": TabEntry(7, "screens.chat.tab:Chat"),
    "health": TabEntry(8, "screens.health.tab:Health"),
}


def tab_named(name_or_number: str) -> str:
    for name, entry in TABS.items():
        if name_or_number.lower() in (name, str(entry.number)):
            return name
    known = ", ".join(f"{name} ({entry.number})" for name, entry in TABS.items())
    raise UsageError(f"There is no tab {name_or_number!r}. The tabs are {known}.")
