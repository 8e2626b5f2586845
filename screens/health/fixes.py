"""Starting a finding's fix. Whatever spends, or changes anything, is shown and asked for first."""

import shlex

from runtime.audits.findings import Finding
from runtime.base import text
from screens.tab import Tab
from widgets.dialogs import Ask

# The tab that does what a command does, and what it is to reveal.
_PLACES = {
    "imp status": ("plan", "problems"),
    "imp map": ("work", "tasks"),
    "imp goal": ("work", "tasks"),
    "imp tui --tab work": ("work", "tasks"),
    "imp tui --tab plan": ("work", "inbox"),
    "imp scan": ("health", "scan"),
    "imp launch-check": ("health", "launch"),
    "imp wiki": ("health", "wiki"),
}
_THEN_WAIT = '(eval "$1"); code=$?; printf "\\nEnter goes back to imp. "; read -r _; exit $code'


def start_fix(tab: Tab, finding: Finding) -> None:
    """The finding has a command."""
    if place := _PLACES.get(finding.command):
        tab.post_message(tab.Go(*place))
        return
    match shlex.split(finding.command):
        case ["imp", "tail", run]:
            tab.post_message(tab.Go("runs", run))
        case ["imp", "run", workflow, request]:
            _start_run(tab, finding, workflow, request)
        case _:
            _hand_over(tab, finding)


def _start_run(tab: Tab, finding: Finding, workflow: str, request: str) -> None:
    started = []

    def start(words: str) -> None:
        from runtime.actions.launch import launch  # slow to load
        from runtime.workflows.launch.start import prepare_run

        started.append(launch(prepare_run(tab.store.project, workflow, words)))

    def watch(_: str | None) -> None:
        if started:
            tab.post_message(tab.Go("runs", started[0]))

    tab.app.push_screen(Ask(f"Fix it in a {workflow} run", finding.summary, request, act=start), watch)


def _hand_over(tab: Tab, finding: Finding) -> None:
    """A /command goes to Pi, and any other to a shell. Either gets the terminal."""
    from runtime.chat.transcripts.terminal import Visit, open_pi  # slow to load
    from screens.pi.visits import leave_for

    def plan(command: str) -> Visit:
        if finding.is_for_an_agent:
            return open_pi(tab.store.project, [command])
        return Visit(["sh", "-c", _THEN_WAIT, "sh", command], tab.store.project.root)

    def answered(command: str | None) -> None:
        if command and command.strip():
            leave_for(tab.app, lambda: plan(command))
            tab.call_later(tab.run_action, "again")

    title = "Fix it with Pi" if finding.is_for_an_agent else "Run this in your checkout"
    tab.app.push_screen(
        Ask(title, text.headline(finding.fix or finding.summary, 400), finding.command), answered
    )
