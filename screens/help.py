"""The keys that work where the user is, read from the bindings themselves."""

from textual.app import App, ComposeResult
from textual.binding import ActiveBinding, Binding
from textual.screen import ModalScreen, Screen

from screens.tabs import TABS
from widgets.hints import key_for
from widgets.pager import Pager
from widgets.spans import Line, column, fold

WIDTH = 80
_GROUPS = {"run": "Runs", "panel": "Moving about", "tab": "Moving about", "app": "Everywhere"}  # by id
_HERE, _NOT_NOW = "Here", "Not now"
_LEGEND = "● running  ◔ waiting  ✓ passed  ✗ failed  ? asks  ! not landed  ■ stopped"


def own_keys(screen: Screen[object]) -> dict[str, list[ActiveBinding]]:
    """The active bindings by id. Textual's built-in ones have none."""
    keys: dict[str, list[ActiveBinding]] = {}
    for active in screen.active_bindings.values():
        if active.binding.id:
            keys.setdefault(active.binding.id, []).append(active)
    return keys


def why_not(screen: Screen[object], binding: Binding) -> str:
    """A screen may say why a key does not apply now, as a `Tab` does."""
    return str(screen.why_not(binding.action)) if hasattr(screen, "why_not") else ""


def grouped_keys(app: App[None]) -> dict[str, list[tuple[str, str]]]:
    """Under each heading, the keys and what they do."""
    groups: dict[str, list[tuple[str, str]]] = {title: [] for title in (_HERE, *_GROUPS.values(), _NOT_NOW)}
    tabs = []
    for name, actives in own_keys(app.screen).items():
        binding, (owner, _, action) = actives[0].binding, name.partition(".")
        keys = " ".join(dict.fromkeys(app.get_key_display(active.binding) for active in actives))
        if owner == "app" and action in TABS and TABS[action].number:
            tabs.append((keys, action.title()))
        elif reason := why_not(app.screen, binding):
            groups[_NOT_NOW].append((keys, f"{binding.description}. {reason}"))
        else:
            said = ": ".join(filter(None, [binding.description, binding.tooltip]))
            groups[_GROUPS.get(owner, _HERE)].append((keys, said))
    if tabs:
        numbers, names = zip(*tabs, strict=True)
        is_usual = numbers == tuple(str(entry.number) for entry in TABS.values() if entry.number)
        span = f"{numbers[0]} to {numbers[-1]}"
        groups["Everywhere"][:0] = [(span, ", ".join(names))] if is_usual else tabs
    return {title: keys for title, keys in groups.items() if keys}


class Help(ModalScreen[None]):
    BINDINGS = [Binding("escape,question_mark,q", "dismiss", "Close the help", id="help.close")]
    DEFAULT_CSS = f"""
    Help {{ align: center top; }}
    Help Pager {{ width: {WIDTH}; max-width: 100%; max-height: 1fr; margin-top: 2; }}
    """

    def __init__(self, app: App[None]) -> None:
        super().__init__()
        groups = grouped_keys(app)
        width = max(len(keys) for listed in groups.values() for keys, _ in listed) + 1
        self._lines = []
        for title, listed in groups.items():
            is_off = title == _NOT_NOW
            self._lines.append(Line(title, "strong"))
            for keys, said in listed:
                lead = column(f" {keys}", width, "quiet" if is_off else "phase")
                self._lines.append(Line(said, "quiet" if is_off else "plain", lead))
            self._lines.append(Line())
        self._lines.append(Line(_LEGEND, "quiet"))

    def compose(self) -> ComposeResult:
        pager = Pager("Keys")
        pager.styles.height = sum(len(fold(line, WIDTH - 4)) for line in self._lines) + 2
        arrows = f"{key_for('panel.up', 'up')} {key_for('panel.down', 'down')}"
        pager.show(self._lines, note=f"{arrows} scroll · {key_for('help.close', 'escape')} closes")
        yield pager

    def on_click(self) -> None:
        self.dismiss()
