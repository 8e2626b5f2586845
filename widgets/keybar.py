"""The bottom line: the keys that apply now, as many as fit. Textual's Footer rebuilds a widget for each."""

from collections.abc import Callable, Sequence

from rich.cells import cell_len
from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget


class KeyBar(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "KeyBar { dock: bottom; height: 1; background: $footer-background; text-wrap: nowrap; }"

    def __init__(self, applies: Callable[[str], bool] = bool, spare: Sequence[str] = ()) -> None:
        super().__init__()
        self._applies, self._spare = applies, ("app.projects", *spare)
        self._shown: list[Binding] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._collect())
        self._collect()

    def on_click(self, event: events.Click) -> None:
        edge = 0
        for binding in self._fitting():
            edge += self._cells_of(binding)
            if event.x < edge:
                return self.app.simulate_key(binding.key)

    def render(self) -> Content:
        return Content("").join(
            Content.assemble(
                (f" {self.app.get_key_display(binding)} ", "bold $footer-key-foreground"),
                f"{binding.description} ",
            )
            for binding in self._fitting()
        )

    def _collect(self) -> None:
        found: dict[str, Binding] = {}
        for _, binding, enabled, _ in self.screen.active_bindings.values():
            if binding.show and enabled and self._applies(binding.action):
                found.setdefault(binding.action, binding)
        if list(found.values()) != self._shown:
            self._shown = list(found.values())
            self.refresh()

    def _fitting(self) -> list[Binding]:
        """The spare ones give way first and then the last ones, but never the help, which lists them all."""
        kept, over = self._shown[:], sum(map(self._cells_of, self._shown)) - self.size.width - 1
        spare = [binding for name in self._spare for binding in self._shown if binding.id == name]
        for binding in (*spare, *reversed(self._shown)):
            if over > 0 and binding.id != "app.help" and binding in kept:
                kept.remove(binding)
                over -= self._cells_of(binding)
        return kept

    def _cells_of(self, binding: Binding) -> int:
        return cell_len(self.app.get_key_display(binding) + binding.description) + 3
