"""The line above the prompt, and a conversation's rows in the list."""

from textual.content import Content

from runtime.base import text
from runtime.engines.host import Status
from runtime.trace.spent import Spent
from widgets.spans import Row, Span, cut, spread, width_of

STATES: dict[str, Span] = {
    "idle": ("·", "quiet"),
    "starting": ("◔", "phase"),
    "working": ("●", "phase"),
    "asking": ("?", "warn"),
}
_STYLES = {"phase": "bold $text-primary", "warn": "bold $text-warning", "quiet": "$foreground 65%"}


def status_line(state: str, mode: str, status: Status, width: int) -> Content:
    """The model's provider gives way first, and then its name."""
    mark, tone = STATES[state]
    left: list[Span] = [(f" {mark} {state}  ", tone)] * (state != "idle") or [(" ", "plain")]
    left.append((f"{mode}  ", "warn" if mode == "plan mode" else "plain"))
    figures = [status.thinking * (status.thinking != "off")]
    if status.window:
        figures.append(f"{100 * status.context // status.window}% of {text.tokens(status.window)}")
    figures.append(cost_of(status))
    right: Row = [("".join(f" · {figure}" for figure in figures if figure) + " ", "quiet")]
    room = width - width_of(left) - width_of(right) - 1
    named = status.model if "/" in status.model else f"{status.engine} {status.model}".strip()
    model = cut([(named if len(named) <= room else status.model.split("/", 1)[-1], "plain")], room)
    row = spread(left, [*model, *right] if status.model or status.tokens else [], width)
    return Content.assemble(*((words, _STYLES.get(tone, "")) for words, tone in row))


def cost_of(status: Status) -> str:
    return Spent.of(status._asdict()).cost_text * bool(status.cost)


def conversation_rows(state: str, title: str, cost: str, width: int) -> list[Row]:
    mark, tone = STATES[state]
    return [spread([(f"{mark} ", tone), (title, "plain")], [(cost, "quiet")], width)]
