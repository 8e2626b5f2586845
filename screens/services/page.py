"""The wizard's page about services. Nothing is set up before the review."""

from runtime.base.errors import ImpError
from runtime.setup.install.services import offer_of
from runtime.setup.services.catalog import called_for
from runtime.setup.services.keys import keys_of, read_keys
from screens.services import rows
from screens.services.keys import KeysForm
from screens.wizard.page import Page
from widgets.spans import Line, Row


class ServicesPage(Page):
    name, keys = "Services", ("toggle", "give_keys")
    _has_any = False

    def is_in_trail(self) -> bool:
        return self._has_any

    def applies(self) -> bool:
        answers, template = self.wizard.answers, self.wizard.template
        stack = self.wizard.survey.stack(answers).stack
        addons = (
            [*template.chosen(answers), *template.catalog.requires] if answers.template and template else []
        )
        self._offer = offer_of(answers, stack, called_for(answers.root, stack, addons))
        self._has_any = bool(self._offer.names)
        return self._has_any

    def enter(self) -> None:
        if file := self.wizard.answers.keys_file:
            self._offer.keys = read_keys(file)[0] | self._offer.keys

    def intro(self) -> str:
        return "Tick those to set up now, in your accounts. `imp services` does it later."

    def rows(self) -> dict[str, Row]:
        return {name: rows.row(self._offer, name) for name in self._offer.names}

    def detail(self, key: str) -> list[Line]:
        return rows.detail(self._offer, key)

    async def toggle(self, key: str) -> None:
        self._choose({*self._offer.chosen} ^ {key})

    async def give_keys(self, key: str) -> None:
        if not keys_of(key):
            raise ImpError("This one takes no keys.")
        if keys := await self.wizard.app.push_screen_wait(KeysForm(self._offer, key)):
            self._offer.keys |= keys
            self._choose({*self._offer.chosen, key})

    def _choose(self, names: set[str]) -> None:
        offer = self._offer
        offer.chosen = [name for name in offer.names if name in names]
        self.wizard.answer(services=offer.chosen, keys=offer.keys)
