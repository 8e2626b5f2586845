"""Sessions, commands and lanes as rows of a list, and the lines that sum one up."""

from pathlib import Path

from runtime.base import clock, text
from runtime.chat.transcripts.reading import Viewport
from runtime.chat.transcripts.telemetry import Command
from runtime.engines.catalog import ENGINES
from runtime.engines.events import Usage
from runtime.engines.session_files.model import Lane, Session
from widgets.spans import Line, Row, Span, column, spread

PROGRAM_NAMES = {name: engine.program for name, engine in ENGINES.items()}
_LARGE = 10_000_000  # bytes from which a file takes a moment to index, so the list names its size
_STATES: dict[str, Span] = {"running": ("● ", "phase"), "done": ("✓ ", "good"), "cut off": ("■ ", "warn")}


def label(session: Session) -> str:
    return PROGRAM_NAMES.get(session.origin, session.id)


def session_rows(session: Session, is_live: bool, with_folder: bool, width: int) -> list[Row]:
    left = column(label(session), 8 if session.origin == "run" else 6, "quiet")
    if with_folder:
        left += column(Path(session.cwd).name, 12, "quiet")
    left.append((session.title, "plain") if session.title else ("(no message)", "quiet"))
    right: list[Span] = [(f" {_size(session.size)} ", "quiet")] if session.size >= _LARGE else []
    right.append((f" {'● live':>11}", "phase") if is_live else (f" {_when(session.modified)}", "quiet"))
    return [spread(left, right, width)]


def command_rows(command: Command, width: int) -> list[Row]:
    figures = f" {text.tokens(command.usage.tokens):>6} {text.dollars(command.usage.cost):>7} " * (
        width >= 70
    )
    left: list[Span] = [_STATES[command.state], (text.headline(command.line), "plain")]
    return [spread(left, [(f"{figures} {_when(command.began)}", "quiet")], width)]


def lane_rows(lane: Lane, began: float, ended: float, width: int) -> list[Row]:
    """The bar shows when the lane was at work, between the first and the last moment of all."""
    name = column(lane.name, min(width // 4, 28))
    cost = text.dollars(lane.usage.cost) if lane.usage.cost else ""
    figures = f" {text.tokens(lane.usage.tokens) if lane.usage.tokens else '':>6} {cost:>7}"
    cells = max(width - min(width // 4, 28) - len(figures) - 3, 1)
    start = stop = 0
    if lane.began:
        scale = cells / max(ended - began, 0.001)
        start = min(int((lane.began - began) * scale), cells - 1)
        stop = max(round((lane.ended - began) * scale), start + 1)
    bar: Row = [("·" * start, "quiet"), ("━" * (stop - start), "phase"), ("·" * (cells - stop), "quiet")]
    return [spread([*name, *bar], [(figures, "quiet")], width)]


def session_summary(viewport: Viewport) -> list[Line]:
    lane, facts = viewport.lane, [label(viewport.session)]
    if lane:
        window = f" of {text.tokens(lane.window)}" * bool(lane.window)
        facts += [lane.model, f"context {text.tokens(lane.context)}{window}" * bool(lane.context)]
        facts.append(text.duration(lane.ended - lane.began) if lane.began else "")
    if viewport.branches:
        facts.append(f"{len(viewport.branches)} branches")
    lines = [Line(" · ".join(filter(None, facts)), wraps=False), _spend(viewport.usage)]
    flaws = [f"{text.count(viewport.damaged, 'damaged line')} skipped"] * bool(viewport.damaged)
    flaws += ["the last line is cut off"] * viewport.is_cut_off
    if viewport.unread:
        flaws.insert(0, f"reading {_size(viewport.size)}: {100 - 100 * viewport.unread // viewport.size}%")
    return lines + [Line(f"! {' · '.join(flaws)}", "warn", wraps=False)] * bool(flaws)


def command_summary(command: Command) -> list[Line]:
    facts = f"{command.state} · {text.duration(command.heard - command.began)} · session {command.session}"
    return [Line(facts, lead=[_STATES[command.state]], wraps=False), _spend(command.usage)]


def _spend(usage: Usage) -> Line:
    """An engine that names no price is not shown as free."""
    total = f"{text.tokens(usage.tokens)} tokens" + f" · {text.dollars(usage.cost)}" * bool(usage.cost)
    parts = map(text.tokens, (usage.input, usage.output, usage.cache_read, usage.cache_write))
    detail = "  in {} · out {} · cache {} read, {} written".format(*parts)
    return Line(detail if usage.tokens else "", "quiet", [(total, "strong")], wraps=False)


def _when(epoch: float) -> str:
    return clock.local(clock.stamp(epoch)) if epoch else ""


def _size(size: int) -> str:
    return f"{size / 1e6:,.0f} MB" if size >= 1e6 else f"{size / 1000:.0f} KB"
