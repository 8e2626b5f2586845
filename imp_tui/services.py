"""The screen of `imp services`, as an app of its own."""

from imp_tui.shell import KEYS, Shell
from runtime.base.errors import ImpError
from runtime.setup.services.ledger import Outcome
from runtime.setup.services.offer import Offer
from screens.services.screen import Services


class ServicesApp(Shell):
    BINDINGS = [*KEYS]
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, offer: Offer) -> None:
        super().__init__()
        self.services = Services(offer)

    def on_mount(self) -> None:
        self.push_screen(self.services)


def choose_services(offer: Offer) -> dict[str, Outcome]:
    """What those that were set up came to."""
    app = ServicesApp(offer)
    app.run()
    if app.return_code or app.services.running:
        raise ImpError("The set-up was broken off. `imp services` goes on with it.")
    return app.services.outcomes
