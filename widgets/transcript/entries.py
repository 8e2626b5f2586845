"""The rows of one entry, folded or open."""

import re
from functools import lru_cache

from rich.cells import cell_len, chop_cells

from runtime.base import clock, text
from runtime.engines.session_files.model import Entry, Kind
from widgets.spans import Row, Span, Tone, cut, spread, width_of

MATCH: Tone = "match"
FOLDED_PROMPT = 6  # rows that stay in sight of a long message of the user's
FOLDED_DIFF = 10
FOLDED_OUTPUT = 6  # the last, of a running command or a failed check
_LONGEST_RENDERED = 50_000  # characters of Markdown
_MARKUP = re.compile(r"[`*_|]|\]\(|^ *(?:[#>+-]|\d+\.)", re.MULTILINE)
_DIFF_TONES: dict[str, Tone] = {"+": "good", "-": "bad"}
_SAYS: Row = [("● ", "phase")]
_BAR: Row = [("  │ ", "quiet")]
_VERDICTS: dict[str, Span] = {
    "phase": ("●", "phase"),
    "good": ("✓", "good"),
    "bad": ("✗", "bad"),
    "warn": ("!", "warn"),
    "asks": ("?", "warn"),
}

_PLAIN: dict[Kind, tuple[Span, Tone]] = {
    "assistant": (("● ", "phase"), "plain"),
    "notice": (("· ", "quiet"), "quiet"),
    "error": (("✗ ", "bad"), "bad"),
    "output": (("  ", "plain"), "plain"),
}
_LONGEST_KEPT = 2000  # characters of a line whose wrapping is remembered


def entry_rows(entry: Entry, is_open: bool, width: int) -> list[Row]:
    """An empty row is a gap."""
    rows: list[Row] = [()] if entry.fork or entry.kind in ("user", "assistant", "summary", "phase") else []
    if entry.fork:
        rows.append([(f"├─ {entry.fork} ".ljust(width, "─"), "phase")])
    if entry.kind == "user":
        return rows + _prompt(entry, is_open, width)
    if entry.kind == "phase":
        return [*rows, _heading(entry, width)]
    if entry.kind == "verdict":
        return rows + _verdict(entry, is_open, width)
    if entry.kind == "assistant" and not entry.title and (rendered := _markdown(entry.text, _SAYS, width)):
        return rows + rendered
    if entry.kind in _PLAIN:
        lead, tone = _PLAIN[entry.kind]
        if entry.title:
            lead = (f"  {entry.title}: ", "quiet")
        return rows + _block(entry.text, [lead], tone, width, [(" " * cell_len(lead[0]), "plain")])
    rows.append(_head(entry, is_open, width))
    if entry.diff and entry.failed and not is_open:  # nothing was changed, and the reason matters more
        rows += _block(text.headline(entry.result or "", 2 * width), _BAR, "quiet", width)
    elif entry.diff:
        rows += _diff(entry.diff, is_open, width)
    if entry.output:
        rows += _tail(entry.output, is_open, width)
    if is_open:
        rows += _block(
            "" if entry.diff else entry.text, _BAR, "plain" if entry.kind == "summary" else "quiet", width
        )
        if entry.result is not None:
            rows.append(
                [("  ├─ " + ("failed" if entry.failed else "result"), "bad" if entry.failed else "quiet")]
            )
            rows += _block(entry.result, _BAR, "plain", width)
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
        if entry.output is not None:
            left[1], size = ("● ", "phase"), "running"
        elif entry.diff and entry.result is not None and not entry.failed:
            signs = [line[:1] for line in entry.diff.split("\n")]
            size = " ".join(f"{shown}{signs.count(sign)}" for sign, shown in ("++", "-−") if sign in signs)
    else:
        left.append((f"≡ {entry.title} ", "phase") if entry.kind == "summary" else ("thinking ", "quiet"))
        left.append(("" if is_open else f" {text.headline(body, width)}", "quiet"))
    return spread(left, [(f" {size}", "quiet")], width)


def _heading(entry: Entry, width: int) -> Row:
    right = f" {entry.target}" * bool(entry.target)
    left = cut([(entry.title, "phase"), (f"  {entry.text} ", "quiet")], width - cell_len(right))
    return [*left, ("─" * (width - width_of(left) - cell_len(right)) + right, "quiet")]


def _verdict(entry: Entry, is_open: bool, width: int) -> list[Row]:
    sign, tone = _VERDICTS.get(entry.title, ("·", "quiet"))
    is_question = entry.title == "asks"  # an agent's words, not imp's
    who: Span = ("asks ", tone) if is_question else ("imp ", "strong" if tone != "quiet" else tone)
    lead: Row = [(f"{sign} ", tone), who]
    hang: Row = [(" " * width_of(lead), "plain")]
    if is_question and (rendered := _markdown(entry.text, lead, width)):
        return rendered
    rows = _block(entry.text, lead, "plain" if is_question or tone == "phase" else tone, width, hang)
    return rows + (_tail(entry.result, is_open, width) if entry.result and (is_open or entry.failed) else [])


def _markdown(words: str, lead: Row, width: int) -> list[Row]:
    if len(words) > _LONGEST_RENDERED or not _MARKUP.search(words):
        return []
    from widgets.transcript.markdown import markdown_rows  # slow to load

    hang: Row = [(" " * width_of(lead), "plain")]
    rows = markdown_rows(words.strip("\n"), max(width - width_of(lead), 8))
    return [[*(hang if number else lead), *row] for number, row in enumerate(rows)]


def _diff(diff: str, is_open: bool, width: int) -> list[Row]:
    lines = diff.strip("\n").split("\n")
    if not is_open:  # from just above the first change
        first = next((number for number, line in enumerate(lines) if line[:1] in _DIFF_TONES), 0)
        lines = lines[max(first - 2, 0) :]
    shown = lines if is_open or len(lines) <= FOLDED_DIFF + 1 else lines[:FOLDED_DIFF]
    rows = [
        row for line in shown for row in _block(line or " ", _BAR, _DIFF_TONES.get(line[:1], "quiet"), width)
    ]
    return rows + [[*_BAR, (f"… {len(lines) - len(shown)} more lines", "quiet")]] * (shown is not lines)


def _tail(output: str, is_open: bool, width: int) -> list[Row]:
    # A progress bar writes over itself, and only its last state counts.
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in output.strip("\n").split("\n")]
    if is_open:
        return _block("\n".join(lines), _BAR, "plain", width)
    shown = [line for line in lines if line.strip()][-FOLDED_OUTPUT:]
    return [[*_BAR, (line.expandtabs(4), "quiet")] for line in shown]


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
    for line in shown.split("\n") if body else ():
        for piece in (_wrapped if len(line) > _LONGEST_KEPT else _wrapped_before)(line, room):
            rows.append([*(hang if hang and rows else lead), (piece, tone)])
    return rows


def _wrapped(line: str, room: int) -> list[str]:
    """By a pattern: `textwrap` would hold up the keys for a long result."""
    pattern = rf"(.{{1,{room}}})(?: +|$)|(.{{{room}}})"
    pieces = [line] if len(line) <= room else ["".join(match) for match in re.findall(pattern, line)]
    # Some characters take two cells.
    return [part for piece in pieces for part in ([piece] if piece.isascii() else chop_cells(piece, room))]


_wrapped_before = lru_cache(4096)(_wrapped)  # of a streaming answer, only the last line is new
