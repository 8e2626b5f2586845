"""The rows of one entry, folded or open."""

import re
from functools import lru_cache

from rich.cells import cell_len, chop_cells

from runtime.base import clock, text
from runtime.base.markdown import Document
from runtime.engines.session_files.model import Entry, Kind
from widgets.spans import Row, Span, Tone, spread, width_of

MATCH: Tone = "warn"  # the view draws this tone reversed, and uses it for nothing else
FOLDED_PROMPT = 6  # rows that stay in sight of a long message of the user's

_PLAIN: dict[Kind, tuple[Span, Tone]] = {
    "assistant": (("● ", "phase"), "plain"),
    "notice": (("· ", "quiet"), "quiet"),
    "error": (("✗ ", "bad"), "bad"),
    "output": (("  ", "plain"), "plain"),
}
_LONGEST_KEPT = 2000  # characters of a line whose wrapping is remembered


def entry_rows(entry: Entry, is_open: bool, width: int) -> list[Row]:
    """An empty row is a gap."""
    rows: list[Row] = [()] if entry.fork or entry.kind in ("user", "assistant", "summary") else []
    if entry.fork:
        rows.append([(f"├─ {entry.fork} ".ljust(width, "─"), "phase")])
    if entry.kind == "user":
        return rows + _prompt(entry, is_open, width)
    if entry.kind in _PLAIN:
        lead, tone = _PLAIN[entry.kind]
        if entry.title:
            lead = (f"  {entry.title}: ", "quiet")
        return rows + _block(entry.text, [lead], tone, width, [(" " * cell_len(lead[0]), "plain")])
    rows.append(_head(entry, is_open, width))
    if is_open:
        bar: Row = [("  │ ", "quiet")]
        rows += _block(entry.text, bar, "plain" if entry.kind == "summary" else "quiet", width)
        if entry.result is not None:
            rows.append(
                [("  ├─ " + ("failed" if entry.failed else "result"), "bad" if entry.failed else "quiet")]
            )
            rows += _block(entry.result, bar, "plain", width)
    return rows


def highlighted(row: Row, search: str) -> Row:
    pattern = re.compile(f"({re.escape(search)})", re.I)
    return [
        (piece, MATCH if number % 2 else tone)
        for words, tone in row
        for number, piece in enumerate(pattern.split(words))
    ]


def _head(entry: Entry, is_open: bool, width: int) -> Row:
    body = entry.text if entry.kind != "tool" else entry.result or ""
    left: list[Span] = [("▾ " if is_open else "▸ ", "quiet")]
    size = text.count(body.strip("\n").count("\n") + 1, "line") if body.strip() else ""
    if entry.kind == "tool":
        left.append(
            ("… ", "phase") if entry.result is None else ("✗ ", "bad") if entry.failed else ("✓ ", "good")
        )
        left += [(f"{entry.title or 'result'} ", "strong"), (entry.target, "plain")]
        size = "no result" if entry.result is None else size
    else:
        left.append((f"≡ {entry.title} ", "phase") if entry.kind == "summary" else ("thinking ", "quiet"))
        left.append(("" if is_open else f" {text.headline(body, width)}", "quiet"))
    return spread(left, [(f" {size}", "quiet")], width)


def _prompt(entry: Entry, is_open: bool, width: int) -> list[Row]:
    when = clock.local(clock.stamp(entry.at)) if entry.at else ""
    head = spread([(f"❯ {entry.title or 'You'}", "phase")], [(when, "quiet")], width)
    body = _block(entry.text, [("  ", "plain")], "strong", width)
    if len(body) > FOLDED_PROMPT + 2 and not is_open:
        body[FOLDED_PROMPT:] = [[(f"▸ {len(body) - FOLDED_PROMPT} more lines", "quiet")]]
    return [head, *body]


def _block(body: str, lead: Row, tone: Tone, width: int, hang: Row = ()) -> list[Row]:
    room = max(width - width_of(lead), 8)
    rows: list[Row] = []
    shown = text.printable(body).expandtabs(4).strip("\n")
    may_have_titles = (
        hang and tone == "plain" and "# " in shown
    )  # parsing is slow, and most answers have none
    titles = {each.line for each in Document(shown).headings} if may_have_titles else ()
    for number, line in enumerate(shown.split("\n") if body else ()):
        style = "strong" if number in titles else tone
        for piece in (_wrapped if len(line) > _LONGEST_KEPT else _wrapped_before)(line, room):
            rows.append([*(hang if hang and rows else lead), (piece, style)])
    return rows


def _wrapped(line: str, room: int) -> list[str]:
    """By a pattern: `textwrap` would hold up the keys for a long result."""
    pattern = rf"(.{{1,{room}}})(?: +|$)|(.{{{room}}})"
    pieces = [line] if len(line) <= room else ["".join(match) for match in re.findall(pattern, line)]
    # Some characters take two cells.
    return [part for piece in pieces for part in ([piece] if piece.isascii() else chop_cells(piece, room))]


_wrapped_before = lru_cache(4096)(_wrapped)  # of a streaming answer, only the last line is new
