"""The screen of `imp services`: tick, give keys, log in, set up, and see what is left to do."""

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.setup.services.keys import keys_of
from runtime.setup.services.ledger import Outcome
from runtime.setup.services.offer import Offer
from runtime.setup.services.programs import LOGINS
from runtime.setup.services.steps import SERVICES
from screens.services import rows
from screens.services.keys import KeysForm
from widgets.hints import key_for
from widgets.keybar import KeyBar
from widgets.options import Options
from widgets.pager import Pager


class Services(Screen[None]):
    BINDINGS = [
        Binding("enter", "set_up", "Set up", id="services.set_up"),
        Binding("space", "tick", "Tick", id="services.tick"),
        Binding("e", "keys", "Enter keys", id="services.keys"),
        Binding("C", "log_in", "Log in", id="services.log_in"),
        Binding("tab,shift+tab", "app.focus_next", "List or details", key_display="tab", id="services.panel"),
    ]
    DEFAULT_CSS = """
    Services {
        align-horizontal: center;
        #head { dock: top; background: $panel; text-style: bold; }
        #page { max-width: 120; }
        #intro { margin: 1 2 0 2; max-height: 4; }
        Pager { width: 100%; height: 1fr; }
    }
    """

    def __init__(self, offer: Offer) -> None:
        super().__init__()
        self.offer, self.running, self._problem = offer, "", ""
        self.outcomes: dict[str, Outcome] = {}
        self._intro, self._rows, self._detail = Static(id="intro"), Options("framed"), Pager()

    def compose(self) -> ComposeResult:
        yield Static(Content(text.printable(f" imp services  {self.offer.project.root.name}")), id="head")
        yield Vertical(self._intro, self._rows, self._detail, id="page")
        yield KeyBar()

    def on_mount(self) -> None:
        self._draw()
        self._point_at(self.offer.chosen)
        self.set_focus(self._rows)

    def on_resize(self) -> None:
        self._draw()

    def on_option_list_option_highlighted(self) -> None:
        self._draw()

    def on_option_list_option_selected(self) -> None:
        self.action_tick()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        fits = {"set_up": self.offer.chosen, "tick": True, "keys": keys_of(self._name_here)}
        fits["log_in"] = self._name_here in LOGINS
        return action not in fits or (bool(fits[action]) and not self.running)

    def action_tick(self) -> None:
        if not self.running:
            self.offer.chosen = list({*self.offer.chosen} ^ {self._name_here})
            self._draw()

    def action_keys(self) -> None:
        name = self._name_here

        def take(keys: dict[str, str] | None) -> None:
            if keys:
                self.offer.keys |= keys
                self.offer.chosen = list({*self.offer.chosen, name})
                self._draw()

        self.app.push_screen(KeysForm(self.offer, name), take)

    def action_log_in(self) -> None:
        self._problem = ""
        with self.app.suspend():
            try:
                self.offer.log_in(self._name_here)
            except (ImpError, OSError, KeyboardInterrupt) as error:  # leaving the block would skip the resume
                self._problem = str(error)
        self._draw()

    def action_set_up(self) -> None:
        self.running, self._problem = next(name for name in self.offer.names if name in self.offer.chosen), ""
        self._set_up()

    @property
    def _name_here(self) -> str:
        return self._rows.selected or self.offer.names[0]

    @work
    async def _set_up(self) -> None:
        try:
            outcomes = await self.offer.set_up(self._tell)
            self.offer.chosen = []  # each try takes a new consent
            self._point_at([name for name, outcome in outcomes.items() if outcome.todo])
        except (ImpError, OSError) as error:
            self._problem = str(error)
        self.running = ""
        self._draw()

    def _tell(self, name: str, outcome: Outcome | None) -> None:
        self.running = name
        if outcome:
            self.outcomes[name] = outcome
            self.offer.read()
        self._draw()

    def _point_at(self, names: list[str]) -> None:
        if names:
            self._rows.select(names[0])

    def _words(self) -> str:
        if self.running:
            return f"Setting up {SERVICES[self.running].title}…"
        if chosen := [SERVICES[name].title for name in self.offer.names if name in self.offer.chosen]:
            return f"{key_for('services.set_up', 'enter')} sets up {text.listing(chosen, 15)}."
        left = sum(bool(self.offer.ledger.of(name).todo) for name in self.offer.names)
        return (
            f"{text.count(left, 'to-do')} left. " * bool(left)
            + f"{key_for('services.tick', 'space')} ticks a service. Only those are set up."
        )

    def _draw(self) -> None:
        offer, problem = self.offer, text.printable(self._problem)
        self._intro.update(
            Content.styled(f"✗ {problem}", "$text-error") if problem else Content(self._words())
        )
        self._rows.show({name: rows.row(offer, name, name == self.running) for name in offer.names})
        self._rows.styles.max_height = max(self.size.height * 4 // 9, 3)
        self._detail.caption(SERVICES[self._name_here].title)
        self._detail.show(rows.detail(offer, self._name_here), self._name_here)
        self.refresh_bindings()
