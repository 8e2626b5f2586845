"""Keys as sentences name them. Every hint asks here, so that it follows the user's own keys."""

from collections.abc import Callable, Mapping

from textual.binding import Binding
from textual.keys import format_key

_own: dict[str, str] = {}


def use_keymap(keymap: Mapping[str, str]) -> None:
    _own.clear()
    _own.update(keymap)


def _in_words(binding: Binding) -> str:
    modifiers, key = binding.parse_key()
    shown = "Enter" if key == "enter" else format_key(key)
    parts = [*modifiers, shown]
    return shown if len(parts) == len(shown) == 1 else "+".join(part.capitalize() for part in parts)


def key_for(name: str, usual: str, display: Callable[[Binding], str] = _in_words) -> str:
    """The first key of the binding with this id, as in `n`, `Esc` or `Ctrl+L`.

    Looking the `usual` one up would load the binding's screen, so it is given, and a test compares the two.
    """
    first, *_ = Binding.make_bindings([Binding(_own.get(name, usual), "")])
    return display(first)
