"""Masking a text that comes in pieces."""

import re

from runtime.base.secrets import Masker

_LONGEST_WORD = 2000  # characters
_LONGEST_HELD = 20_000  # longer than any secret
_WORD = re.compile(r"[!-~]*")
_OPEN_KEY = re.compile(r"-----BEGIN [A-Z ]*(?:KEY-----[A-Za-z0-9+/=\s\\]*|(?:KEY-*)?)\Z")


class SecretStream:
    """An end that may be the start of a secret waits, since half of one would not be known."""

    def __init__(self, mask: Masker) -> None:
        self._mask, self._held = mask, ""

    def add(self, piece: str) -> str:
        """What can be shown now, masked."""
        text = self._held + piece
        word = _WORD.match(text[: -_LONGEST_WORD - 1 : -1])
        cut = len(text) - (word.end() if word else 0) % _LONGEST_WORD
        if key := _OPEN_KEY.search(text, max(cut - _LONGEST_HELD, 0), cut):
            cut = key.start()
        for value in self._mask.values:
            breaks = (at + 1 for at, letter in enumerate(value) if not "!" <= letter <= "~")
            cut -= max((at for at in breaks if text.endswith(value[:at], 0, cut)), default=0)
        self._held = text[cut:]
        return self._mask.text(text[:cut])

    def end(self) -> str:
        rest, self._held = self._held, ""
        return self._mask.text(rest)
