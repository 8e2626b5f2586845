"""The keys that work where the user is, read from the bindings themselves."""

from textual.app import App, ComposeResult
from textual.binding import ActiveBinding, Binding
from textual.screen import ModalScreen, Screen

from widgets.pager import Pager
from widgets.spans import Line, column

_EVERYWHERE = ("panel.", "tab.", "app.")  # listed after the keys of this place
_LEGEND = "● running  ◔ waiting  ✓ passed  ✗ failed  ? asks  ! not landed  ■ stopped"


def own_keys(screen: Screen[object]) -> dict[str, list[ActiveBinding]]:
    """The active bindings by id. Textual's built-in ones have none."""
    keys: dict[str, list[ActiveBinding]] = {}
    for active in screen.active_bindings.values():
        if active.binding.id:
            keys.setdefault(active.binding.id, []).append(active)
    return keys


class Help(ModalScreen[None]):
    BINDINGS = [Binding("escape,question_mark,q", "dismiss", "Close the help", id="help.close")]
    DEFAULT_CSS = """
    Help { align: center top; }
    Help Pager { width: 80; max-width: 100%; max-height: 1fr; margin-top: 2; }  /* clear of the banner */
    """

    def __init__(self, app: App[None]) -> None:
        super().__init__()
        listed = []
        groups = own_keys(app.screen)
        for group in (groups[name] for name in sorted(groups, key=lambda name: name.startswith(_EVERYWHERE))):
            keys = " ".join(app.get_key_display(active.binding) for active in group)
            said = ": ".join(filter(None, [group[0].binding.description, group[0].binding.tooltip]))
            listed.append((keys, said))
        width = max(len(keys) for keys, _ in listed)
        self._lines = [Line(said, lead=column(keys, width, "phase")) for keys, said in listed]
        self._lines += [Line(), Line(_LEGEND, "quiet")]

    def compose(self) -> ComposeResult:
        pager = Pager("Keys")
        pager.styles.height = len(self._lines) + 2
        pager.show(self._lines, note="j k scroll · esc closes")
        yield pager

    def on_click(self) -> None:
        self.dismiss()
