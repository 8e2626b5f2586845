"""The user's own keys, from `keys` in the machine's settings."""

import inspect
import pkgutil
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module

from textual.binding import Binding
from textual.keys import Keys, key_to_character

from runtime.config.machine import machine_file


def read_keymap() -> dict[str, str]:
    """The reader of the settings would slow the first frame, so it loads only if they speak of keys."""
    with suppress(FileNotFoundError):
        if b"keys" in machine_file().read_bytes():
            from runtime.config.settings import machine_settings

            return machine_settings().keys
    return {}


def declared() -> list[Binding]:
    """Every key of every screen. It loads them all, which is slow."""
    names = ["imp_tui.app"]
    for package in map(import_module, ("screens", "widgets")):
        names += [found.name for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]
    classes = {kind for name in names for kind in vars(import_module(name)).values() if inspect.isclass(kind)}
    found = [binding for kind in classes for binding in vars(kind).get("BINDINGS", ())]
    return [binding for binding in Binding.make_bindings(found) if binding.id]


def problems(keymap: Mapping[str, str]) -> list[str]:
    """What in it can have no effect, and what it takes from another action."""
    from runtime.config.roster.validate import suggestion

    bindings, found = declared(), []
    ids = {binding.id or "" for binding in bindings}
    for name, keys in keymap.items():
        if name not in ids:
            found.append(f"No action has the id `{name}`.{suggestion(name, ids)}")
            continue
        own = {binding.key for binding in bindings if binding.id == name}
        for key in (binding.key for binding in Binding.make_bindings([Binding(keys, "")])):
            character = key_to_character(key)
            others = sorted({each.id or "" for each in bindings if each.key == key} - keymap.keys())
            if not _is_key(key):
                found.append(f"`{key}`, for `{name}`, is no key. Write it as in `x`, `ctrl+x` or `f2`.")
            elif character and others and key not in own:
                found.append(f"`{character}`, for `{name}`, is also `{others[0]}`. Give that another key.")
    return found


def _is_key(key: str) -> bool:
    *modifiers, last = key.split("+")
    is_known = key_to_character(last) or last in {each.value for each in Keys}
    return bool(is_known) and set(modifiers) <= {"ctrl", "alt", "shift", "super"}
