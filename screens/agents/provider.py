"""The form that adds a provider to Pi."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Label

from runtime.engines.pi.providers import Added, add_provider
from widgets.dialogs import Dialog, line_field


class AddProvider(Dialog[Added]):
    BINDINGS = [
        Binding("enter,ctrl+s", "add", "Try and save", id="provider.add", priority=True),
        Binding("tab", "app.focus_next", "Next field", id="provider.next", priority=True),
    ]
    DEFAULT_CSS = "AddProvider Label { text-style: bold; }"

    def __init__(self) -> None:
        super().__init__("Add an OpenAI-compatible provider to Pi")
        self._fields = {
            "Name": line_field(placeholder="As in: ollama"),
            "Address": line_field(placeholder="As in: http://localhost:11434/v1"),
            "API key": line_field(placeholder="None, for a local server"),
            "Models": line_field(placeholder="All that the server lists"),
        }
        self._fields["API key"].password = True

    def compose_body(self) -> ComposeResult:
        for label, field in self._fields.items():
            yield from (Label(label), field)

    def action_add(self) -> None:
        (self.focused or self).call_later(self._add)  # behind the letters that the field has yet to take in

    def _add(self) -> None:
        name, url, key, models = (field.value.strip() for field in self._fields.values())
        self.attempt(lambda: add_provider(name, url, models.replace(",", " ").split(), key))
