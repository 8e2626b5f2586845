"""A pull request in a mark, a line or a page, as imp last saw it."""

from typing import TYPE_CHECKING

from runtime.base import text
from widgets.hints import key_for
from widgets.spans import Line, Row, Span, paragraphs, spread

if TYPE_CHECKING:  # slow to load
    from runtime.actions.pulls.decide import Destination
    from runtime.trace.pulls import PullState

_INDENT: Row = [("  ", "plain")]
_CHECKS: dict[str, Span] = {  # in the order in which they are listed
    "failed": ("✗ ", "bad"),
    "errored": ("! ", "warn"),
    "pending": ("◔ ", "plain"),
    "passed": ("✓ ", "good"),
    "skipped": ("» ", "quiet"),
}


def mark(pull: "PullState") -> Span:
    if pull.state != "open":
        return "✓" if pull.state == "merged" else "■", pull.tone
    return {"warn": "!", "bad": "✗"}.get(pull.tone, "◇"), pull.tone


def label(pull: "PullState") -> str:
    return f"#{pull.number} {pull.standing}"


def headline(pull: "PullState", is_watched: bool, width: int) -> list[Row]:
    """For the head of its run."""
    left: Row = [(f"{mark(pull)[0]} {label(pull)}", pull.tone), (_threads(pull), "plain")]
    watched = (" watched" if is_watched else " not watched") * (pull.state == "open")
    rows: list[Row] = [
        spread([*left, (f"  {pull.url}" * (width >= 100), "quiet")], [(watched, "quiet")], width)
    ]
    return [*rows, [(f"  {pull.needs_user}", "warn")]] if pull.needs_user else rows


def page(pull: "PullState") -> list[Line]:
    lines = [
        Line(text.headline(pull.title, 300), "strong"),
        Line(pull.url),
        Line(f"{pull.branch} at {pull.head[:8]} → {pull.base}", "quiet"),
    ]
    facts = {
        f"It is stacked on {pull.stacked_on}, which is merged first.": pull.stacked_on,
        f"It conflicts with {pull.base}.": pull.has_conflict,
        "A reviewer has approved it.": pull.review == "approved",
        "A reviewer asks for changes.": pull.review == "changes_requested",
        f"The run {pull.repair} is repairing it.": pull.repair and not pull.needs_user,
        f"It has had {text.count(pull.rounds, 'repair')}.": pull.rounds,
    }
    lines += [Line(words) for words, holds in facts.items() if holds]
    if pull.needs_user:
        lines += [Line(), *paragraphs(pull.needs_user, "warn", [("! ", "warn")])]
    lines += [Line(), Line("Checks", "phase")]
    for check in sorted(pull.checks, key=lambda each: list(_CHECKS).index(each.state)):
        lines.append(Line(f"{check.name}: {check.state}", lead=[_CHECKS[check.state]]))
        lines += [Line(check.url, "quiet", _INDENT)] * (
            bool(check.url) and check.state in ("failed", "errored")
        )
    if not pull.checks:
        again = f" Press {key_for('run.sync', 'at')} to look again." * (pull.state == "open")
        lines.append(Line(f"None was seen.{again}", "quiet"))
    lines += [Line(), Line("Open threads", "phase")] * bool(pull.threads)
    for thread in pull.threads:
        place = f"{thread.path}:{thread.line}" if thread.path else "the whole change"
        due = ", which the builder has yet to answer" * thread.is_due
        lead: Span = ("? ", "warn") if thread.is_due else ("· ", "quiet")
        lines += [Line(f"{thread.author} on {place}{due}", "strong", [lead])]
        lines += paragraphs(thread.text, lead=_INDENT)
    return lines


def opening(where: "Destination") -> str:
    return (
        f"Push it to {where.remote} ({where.repository}) as {where.branch}, for a pull request to "
        f"{where.base}? It is tested on that first, and your checkout stays as it is."
    )


def merging(pull: "PullState") -> list[Line]:
    return [
        Line(f"Merge the commit {pull.head[:8]} of {pull.branch} into {pull.base}?", "strong"),
        Line(pull.url, "quiet"),
        Line(),
        Line(f"As last seen: {pull.standing}{_threads(pull)}."),
        Line("If its head has moved since, nothing is merged."),
    ]


def _threads(pull: "PullState") -> str:
    return f", {text.count(len(pull.threads), 'open thread')}" * bool(pull.threads)
