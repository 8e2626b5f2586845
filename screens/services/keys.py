"""The form for one service's keys. A secret shows as dots, and one that is set is never shown again."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from runtime.base.errors import ImpError
from runtime.setup.services.keys import keys_of
from runtime.setup.services.offer import Offer
from runtime.setup.services.steps import SERVICES
from widgets.dialogs import Dialog, line_field


class KeysForm(Dialog[dict[str, str]]):
    BINDINGS = [
        Binding("enter,ctrl+s", "take", "OK", id="keys.take", priority=True),
        Binding("down,tab", "app.focus_next", "Move", key_display="↑↓", id="keys.next"),
        Binding("up", "app.focus_previous", "Up", show=False, id="keys.previous"),
    ]
    DEFAULT_CSS = """
    KeysForm {
        #about { margin: 1 0; }
        Horizontal { height: 1; }
        Horizontal Static { width: 35; }
        Input { width: 1fr; }
    }
    """

    def __init__(self, offer: Offer, name: str) -> None:
        super().__init__(f"Keys for {SERVICES[name].title}")
        self._offer = offer
        self._fields = {key: line_field() for key in keys_of(name)}
        for key, field in self._fields.items():
            state = offer.state_of(key)
            field.password, field.placeholder = (
                key.is_secret,
                key.form if state == "not set" else f"({state})",
            )

    def compose_body(self) -> ComposeResult:
        yield Static("Paste those you have. An empty field changes nothing.", id="about")
        for key, field in self._fields.items():
            yield Horizontal(Static(Content(self._offer.name_of(key))), field)

    def action_take(self) -> None:
        (self.focused or self).call_later(self._take)  # behind the letters that the field has yet to take in

    def _take(self) -> None:
        keys: dict[str, str] = {}
        for key, field in self._fields.items():
            try:
                keys |= {key.name: key.checked(field.value)} if field.value.strip() else {}
            except ImpError as error:
                field.focus().select_all()
                return self.refuse(str(error))
        self.dismiss(keys)
