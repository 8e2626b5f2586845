"""Making an entry fit to be shown or handed on: no secret, no control sequence, and a bounded length."""

from typing import TYPE_CHECKING

from runtime.base import text
from runtime.base.secrets import Masker

if TYPE_CHECKING:  # the audits need only `headline`, and start sooner without the engines
    from runtime.engines.session_files.model import Entry

LONGEST = 100_000  # characters of one text
_NEARBY = 2000
_MARGIN = 20_000  # longer than any secret


def clean(words: str, mask: Masker, limit: int = LONGEST, search: str = "") -> str:
    """A long text loses its middle, but for the first place there that has the `search`."""
    if len(words) <= limit:
        return _masked(words, mask)
    half = limit // 2
    parts = [_excerpt(words, 0, half, mask), _excerpt(words, len(words) - half, len(words), mask)]
    if search and (found := words.lower().find(search.lower(), half - len(search), -half + len(search))) > 0:
        parts.insert(1, _excerpt(words, found - _NEARBY, found + _NEARBY, mask))
    return f"\n[… cut from {len(words)} characters …]\n".join(parts)


def cleaned(entry: "Entry", mask: Masker, limit: int = LONGEST, search: str = "") -> "Entry":
    return entry._replace(
        text=clean(entry.text, mask, limit, search),
        title=headline(entry.title, mask),
        target=headline(entry.target, mask, 300),
        diff=entry.diff and clean(entry.diff, mask, limit, search),
        result=entry.result and clean(entry.result, mask, limit, search),
    )


def headline(words: str, mask: Masker, width: int = 120) -> str:
    is_long = len(words) > 2 * _MARGIN
    return text.headline(_excerpt(words, 0, _MARGIN, mask) if is_long else _masked(words, mask), width)


def _excerpt(words: str, start: int, stop: int, mask: Masker) -> str:
    """Masked with a margin that is then dropped, since half of a secret would no longer match."""
    before, after = min(start, _MARGIN), min(len(words) - stop, _MARGIN)
    return _masked(words[start - before : stop + after], mask)[before : -after or None]


def _masked(words: str, mask: Masker) -> str:
    return mask.text(text.printable(words))
