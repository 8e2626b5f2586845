"""Keys in the kitty keyboard protocol, rewritten into the forms that Textual can read.

https://sw.kovidgoyal.net/kitty/keyboard-protocol/
"""

import re

REPORT_BASE_LAYOUT = "\x1b[=4;2u"  # adds the flag "report alternate keys" to those in force

_KEY = re.compile(r"\x1b\[(\d{1,7})(?::\d*(?::(\d{1,7}))?)?(?:;(\d{0,3})(?:;([\d:]*))?)?u")
_UNFINISHED = re.compile(r"\x1b(?:\[[\d:;]*)?\Z")
_CTRL_OR_ALT = 0b110
# For terminals that do not say which key of the base layout was pressed.
_RUSSIAN = str.maketrans("йцукенгшщзфывапролдячсмить", "qwertyuiopasdfghjklzxcvbnm")


class KittyKeys:
    def __init__(self) -> None:
        self._tail = ""  # of a sequence that a read has cut in two

    def feed(self, chunk: str) -> str:
        """An empty chunk says that nothing more is coming. `ESC [` is never held back: it may be two keys."""
        data, sent = self._tail + chunk, len(self._tail[:2])
        unfinished = _UNFINISHED.search(data) if chunk else None
        self._tail = unfinished[0] if unfinished else ""
        return _KEY.sub(_rewrite, data[: len(data) - len(self._tail[2:])])[sent:]


def _rewrite(found: re.Match[str]) -> str:
    code, base, modifiers, typed = found.groups(default="")
    if ":" in typed:  # a word from an input method. Textual gives up on a long sequence.
        return "".join(f"\x1b[0;;{point}u" for point in typed.split(":"))
    if (int(modifiers or 1) - 1) & _CTRL_OR_ALT and not typed and int(code) > 127:
        code = base or str(_RUSSIAN.get(int(code), code))
    return f"\x1b[{';'.join([code, modifiers, typed]).rstrip(';')}u"
