"""The wizard, and the way from it into the cockpit."""

from imp_tui.app import Cockpit
from imp_tui.cli.output import say
from imp_tui.shell import KEYS, Shell
from runtime.setup.install.answers import Answers
from screens.wizard.screen import Pages


class Wizard(Shell):
    BINDINGS = [*KEYS]
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, answers: Answers) -> None:
        super().__init__()
        self.pages = Pages(answers)

    def on_mount(self) -> None:
        self.push_screen(self.pages, lambda _: self.exit())


def set_up(answers: Answers) -> int:
    """The exit code is 1 if the user left before the install had ended."""
    wizard = Wizard(answers)
    wizard.run()
    state = wizard.pages.wizard
    if wizard.return_code or not state.is_installed:
        say(
            "The install was broken off. `imp init` goes on with it."
            if state.has_begun
            else "Nothing was written."
        )
        return wizard.return_code or 1
    if not wizard.pages.wants_cockpit:
        return 0
    cockpit = Cockpit(state.survey.project)
    cockpit.run()
    return cockpit.return_code or 0
