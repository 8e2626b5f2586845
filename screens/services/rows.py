"""An offer of services as rows and details."""

from runtime.setup.services.keys import keys_of
from runtime.setup.services.offer import Offer
from runtime.setup.services.steps import SERVICES
from widgets.spans import Line, Row, Span, column

_STATES: dict[str, Span] = {
    "open": ("", "quiet"),
    "running": ("● working…", "phase"),
    "done": ("✓ done", "good"),
    "todo": ("! to do", "warn"),
}


def row(offer: Offer, name: str, is_running: bool = False) -> Row:
    words, tone = _STATES["running" if is_running else offer.ledger.of(name).status]
    return [
        ("[x] ", "good") if name in offer.chosen else ("[ ] ", "plain"),
        *column(SERVICES[name].title, 20),
        *column(words, 10, tone),
        ("sends your code" * SERVICES[name].sends_code, "quiet"),
    ]


def detail(offer: Offer, name: str) -> list[Line]:
    outcome = offer.ledger.of(name)
    keys = [
        Line(state, "quiet" if state == "not set" else "good", column(offer.name_of(key), 33, "quiet"))
        for key in keys_of(name)
        for state in [offer.state_of(key)]
    ]
    return [
        *[Line(outcome.todo, "warn", [("! ", "warn")])] * bool(outcome.todo),
        *(Line(note, lead=[("· ", "quiet")]) for note in outcome.notes),
        Line(offer.does(name)),
        *keys,
    ]
