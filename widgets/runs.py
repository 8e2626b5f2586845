"""A run in a line or a few: for lists, for the live cards and for the head of its detail."""

from typing import TYPE_CHECKING

from runtime.base import clock, text
from runtime.plan.progress import Progress as PlanProgress
from runtime.trace import times
from runtime.trace.rows import AgentRow, RunRow, workflow_name
from runtime.trace.spent import Spent
from runtime.trace.words import of_run
from widgets import pulls
from widgets.picker import Item
from widgets.spans import Line, Row, Span, Tone, column, cut, spread, width_of
from widgets.stages import PHASE_MARKS, stage_chips
from widgets.values import Progress, Totals, Trouble, Vitals

if TYPE_CHECKING:
    from runtime.trace.pulls import PullState

_OUTCOME_MARKS: dict[str | None, Span] = {
    "blocked": ("?", "warn"),
    "not_landed": ("!", "warn"),
    "stopped_by_request": ("■", "quiet"),
    "discarded": ("■", "quiet"),
}
_GAUGE_CELLS = 10


def mark(run: RunRow) -> Span:
    if run["status"] == "running":
        return (
            ("?", "warn")
            if run["waits_for"]
            else ("◔", "warn")
            if run["waits_until"]
            else PHASE_MARKS["running"]
        )
    return _OUTCOME_MARKS.get(run["outcome"]) or PHASE_MARKS.get(run["status"], PHASE_MARKS["fail"])


def took(run: RunRow, now: str) -> str:
    """Empty for a run that was killed: nobody wrote down when."""
    end = now if run["status"] == "running" else run["ended_at"]
    return "" if (span := times.between(run["started_at"], end)) is None else text.duration(span)


def _dotted(*facts: str) -> str:
    return " · ".join(filter(None, facts))


def totals_note(totals: Totals) -> str:
    return _dotted(text.count(totals.runs, "run"), f"{totals.accepted} accepted", totals.spent.words(" · "))


def listed(run: RunRow | None, now: str, attempts: int = 1, pull: "PullState | None" = None) -> Item:
    """A run as one row of a list. None stands for a run that is still being read."""
    return Item(_list_rows, (run, now if run and run["status"] == "running" else "", attempts, pull))


def _list_rows(
    run: RunRow | None, now: str, attempts: int, pull: "PullState | None", width: int
) -> list[Row]:
    """The narrower the list, the fewer columns stand beside the request."""
    if run is None:
        return [[("…", "quiet")]]
    (sign, tone), state = mark(run), of_run(run)
    if pull := pull if run["status"] == "success" else None:  # the run is over, and its request goes on
        (sign, tone), state = pulls.mark(pull), pulls.label(pull)
    title: Span = (text.headline(run["request"].lstrip("# ")), "plain")
    again: Span = (f" ×{attempts}" * (attempts > 1), "warn")
    if width < 44:
        number: Row = [(f"#{pull.number}", tone)] if pull else [again] * (attempts > 1)
        return [spread([(f"{sign} ", tone), title], number, width)]
    left: list[Span] = [(f"{sign} ", tone), *column(run["fda_id"], 8, "quiet")]
    if width >= 100:
        left += column(workflow_name(run), 15, "quiet")
    right: list[Span] = [(f" {state:>11}" if width >= 70 else f" {state}", tone)]
    if width >= 100:
        right.append((f" {took(run, now):>7} {Spent.of(run).tokens_text:>7}", "quiet"))
    if width >= 70:
        right.append((f" {Spent.of(run).cost_text:>7}  {times.local(run['started_at'])}", "quiet"))
    return [spread([*left, title], [again, *right], width)]


def live_card(progress: Progress, now: str, events: int, vitals: Vitals | None, width: int) -> list[Row]:
    """Three rows, and one more for each of the `events` that led up to what it is doing."""
    run = progress.run
    figures = _dotted(took(run, now), Spent.of(run).words(" · "))
    indent: Span = ("  ", "plain")
    load = _load(vitals) if vitals and progress.phases and progress.phases[-1]["kind"] == "agent" else ""
    latest = progress.recent[-1].text if progress.recent and not events else ""
    return [
        spread(_title(run, "strong", width), [(f" {figures}", "plain")], width),
        spread(
            [indent, *stage_chips(progress, width - 2 - len(load) - bool(load))],
            [(load, "quiet")] if load else [],
            width,
        ),
        *(
            [indent, *line.lead, (line.text, line.tone)]
            for line in (progress.recent[-events:] if events else ())
        ),
        [indent, *activity(progress, now, width - 2, latest)],
    ]


def need_card(run: RunRow, pull: "PullState | None", width: int) -> list[Row]:
    """What the run, or its pull request, wants of the user."""
    if pull and pull.needs_user and not run["waits_for"] and run["fda_id"] == (pull.repair or pull.run):
        title: Row = [
            pulls.mark(pull),
            (f" {run['fda_id']}  ", "quiet"),
            (text.headline(pull.title), "plain"),
        ]
        return [title, cut([(f"  pull request #{pull.number}: {pull.needs_user}", "warn")], width)]
    reason = " ".join((run["outcome_reason"] or "")[:600].split())
    if run["outcome"] == "blocked" or run["waits_for"]:
        reason = text.headline(run["waits_for"] or "", 600) or reason
    elif run["waiting_branch"] and run["outcome"] in ("not_landed", "goal_met"):
        where = "" if run["waiting_branch"] in reason else f"the work waits on {run['waiting_branch']}. "
        reason = where + reason
    said = f"{of_run(run)}: {reason}" if reason else of_run(run)
    return [_title(run, "plain", width), cut([(f"  {said}", mark(run)[1])], width)]


def trouble_card(trouble: Trouble, width: int) -> list[Row]:
    return [[("! ", "warn"), (trouble.title, "plain")], [(f"  {trouble.fix}", "warn")]]


def plan_row(plan: PlanProgress) -> Row:
    done = plan.counts["done"]
    facts: list[Span] = [(f" {done} of {text.count(plan.total, 'task')} done", "plain")]
    if plan.problems:
        facts.append((f" · ! {text.count(plan.problems, 'problem')}", "warn"))
    if plan.next:
        facts.append((f" · {len(plan.frontier)} ready, next: {plan.next.number} {plan.next.title}", "plain"))
    return [("Plan ", "strong"), *_bar(done / max(plan.total, 1), "good"), *facts]


def activity(progress: Progress, now: str, width: int, latest: str = "") -> Row:
    """What a live run is doing, and who. Between tool calls: the `latest` event, or what the phase is for."""
    if until := progress.run["waits_until"]:
        left = text.duration(clock.elapsed(now, until))
        return [(f"goes on in {left}, at {clock.local(until, '%H:%M')}: {progress.doing}", "warn")]
    if question := progress.run["waits_for"]:
        return [(f"? {text.headline(question, 300)}", "warn")]
    purpose = progress.phases[-1]["description"] if progress.phases else "Starting"
    doing: Span = (f"▸ {progress.doing or latest or purpose}", "plain")
    owner = progress.phases[-1]["owner"] if progress.phases else None
    agent = next((agent for agent in progress.agents if agent["agent"] == owner), None)
    if agent is None or (width < 90 and not gauge(agent)):
        return [doing]
    who = f"{owner} on {engine(agent)}" if width >= 90 else str(owner)
    return spread([doing], [(f"{who}  " if gauge(agent) else who, "quiet"), *gauge(agent)], width)


def engine(agent: AgentRow) -> str:
    return text.headline(f"{agent['coding_agent']} {agent['model'] or ''}", 50)


def gauge(agent: AgentRow) -> Row:
    used, window = agent["context_tokens"], agent["context_window"]
    if not used or not window:
        return [(f"context {text.tokens(used)}", "quiet")] if used else []
    share = min(used / window, 1)
    tone: Tone = "bad" if share >= 0.9 else "warn" if share >= 0.7 else "good"
    return [("context ", "quiet"), *_bar(share, tone), (f" {share:.0%}", tone)]


def summary(progress: Progress, now: str, size: str, width: int) -> list[Line]:
    """The head of an open run: what it is, what it has cost, and how far it has come."""
    run, (sign, tone), spent = progress.run, mark(progress.run), Spent.of(progress.run)
    agent = progress.agents[-1] if progress.agents else None
    is_live, is_wide = run["status"] == "running", width >= 100
    title: Row = [(f"{sign} ", tone), (text.headline(run["request"].lstrip("# "), 300), "strong")]
    facts = _dotted(
        run["fda_id"],
        workflow_name(run),
        text.headline(agent["model"] or agent["coding_agent"] or "", 24) if agent else "",
        took(run, now),
        spent.words(" · ") if width >= 70 else spent.cost_text * any(spent),
    )
    commit = f" · commit {run['commit_sha'][:8]}" if run["commit_sha"] else ""
    state: Row = [(f" {of_run(run)}", tone), (commit * is_wide, "quiet")]
    if is_live and is_wide and agent and gauge(agent):
        state = [(" ", "plain"), *gauge(agent)]
    changed: Row = [(f" {size}  " if is_wide else f" {size}", "plain")] if size else []
    if is_wide:
        state = [*changed, *state]
        rows = [
            spread(title, [(f" {facts}", "quiet")], width),
            spread(stage_chips(progress, width - width_of(state) - 1), state, width),
        ]
    else:
        rows = [
            spread(title, state, width),
            [(facts, "quiet")],
            spread(stage_chips(progress, width - width_of(changed) - 1), changed, width),
        ]
    if run["waits_until"]:
        rows.append(list(activity(progress, now, width)))
    return [Line(lead=row, wraps=False) for row in rows]


def _bar(share: float, tone: Tone) -> Row:
    full = round(share * _GAUGE_CELLS)
    return [("━" * full, tone), ("─" * (_GAUGE_CELLS - full), "quiet")]


def _load(vitals: Vitals) -> str:
    cpu = "" if vitals.cpu is None else f"CPU {vitals.cpu:.0%} · "
    return f" {cpu}{vitals.memory / 1e6:.0f} MB"


def _title(run: RunRow, tone: Tone, width: int) -> Row:
    workflow = f" {workflow_name(run)}" if width >= 90 else ""
    return [
        mark(run),
        (f" {run['fda_id']}{workflow}  ", "quiet"),
        (text.headline(run["request"]), tone),
    ]
